#pragma once

// The bounded set of training windows of the second stage. Classes select from it separately, and share the features.

#include "engine/core/fingerprint.h"
#include "engine/crf/proposals/candidates.h"
#include "engine/numeric/quantized_vector.h"

namespace partscope {

struct PoolWindow {
    enum class Source { GroundTruth, Augmentation, Candidate, Rejection };

    Fingerprint imageVersion;
    Source source = Source::GroundTruth;
    /// The box, with the filter scores of the candidates that overlap it.
    Candidate candidate;
    /// Per class, the maximum IoU with an object; 0 for class indices beyond the end.
    std::vector<float> classIous;
    /// For a rejection in a partially labelled image, the only class for which it is a negative; otherwise -1.
    int restrictedClassIndex = -1;
    /// The regression target: from the box to the object with the highest IoU.
    BoxDelta delta{};
    /// Cross-validation groups: splitting a group between folds would leak training data into the test fold.
    Fingerprint imageGroup;
    Fingerprint objectGroup;
    /// An exponentially distributed random number. All candidates of an image have the same one.
    float samplingKey = 0;
    QuantizedVector features;

    float getIou(int classIndex) const { return classIndex < sizeOf(classIous) ? classIous[classIndex] : 0; }
    float maxIou() const { return classIous.empty() ? 0 : std::ranges::max(classIous); }
    /// The target margin for `classIndex`: linear in IoU, from -1 at 0.25 to 1 at 0.75, and clamped.
    float computeTarget(int classIndex) const { return std::clamp((getIou(classIndex) - 0.5F) / 0.25F, -1.F, 1.F); }
};

/// The training windows of one class.
struct ClassSample {
    /// Indices into WindowPool::windows().
    std::vector<int> windowIndices;
    /// The first candidateWeights.size() windows are a sample of the class's candidates that was drawn without regard
    /// to their labels. Each weight is the inverse of the inclusion probability, so weighted sums are unbiased.
    std::vector<float> candidateWeights;
};

class WindowPool {
public:
    /// Each class has up to `classCapacity` windows.
    void setCapacity(int classCount, int classCapacity);
    /// The maximum number of windows on and around the objects of one class.
    int positiveCapacity() const;

    /// False if addWindows() would certainly discard the candidate `window`, whose features are thus not required.
    bool canAdmitCandidate(const PoolWindow& window) const;
    void addWindows(std::vector<PoolWindow> windows);
    void removeImageWindows(Fingerprint imageVersion);

    /// Discards the windows that no class selects, and returns the sample of each class.
    std::vector<ClassSample> selectSamples();

    const std::vector<PoolWindow>& windows() const { return windows_; }
    /// One feature vector per row.
    Matrix gatherFeatures(std::span<const int> windowIndices) const;

private:
    ClassSample selectClassSample(int classIndex);

    int classCapacity_ = 0;
    std::vector<PoolWindow> windows_;
    int retainedCount_ = 0;
    /// Per class, the priority that a candidate requires. Never decreases, because discarded candidates cannot return.
    std::vector<float> minPriorities_;
};

} // namespace partscope
