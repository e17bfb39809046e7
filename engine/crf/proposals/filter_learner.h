#pragma once

#include "engine/core/fingerprint.h"
#include "engine/crf/proposals/filter.h"
#include "engine/crf/proposals/whitening.h"
#include "engine/numeric/quantized_vector.h"

#include <memory>
#include <set>

namespace partscope {

struct FilterSample {
    /// The TrainingImage::version of the source image.
    Fingerprint imageVersion;
    /// Unique within the image. Also a random priority: the positives with the largest keys are evicted first.
    Fingerprint key;
    bool isPositive = false;
    /// Scales the SVM cost, so that the augmented copies of one box have a bounded total weight.
    float weight = 1;
    /// The whitened features.
    QuantizedVector window;
    /// For a positive: the regression target, from the window to the object.
    BoxDelta delta{};
    /// True for a proposal that the user rejected; false for a mined negative.
    bool isRejected = false;

    /// The dual variables of the SVM and the 4 regressions, stored for a warm start.
    std::array<float, 5> duals{};
    float score = 0;
};

/// The SVM and box regression of one filter, with a bounded cache of training samples.
class FilterLearner {
public:
    static constexpr int kMaxPositiveCount = 2000;
    static constexpr int kMaxNegativeCount = 6000;

    FilterLearner(int classIndex, Size shape, std::shared_ptr<const Whitener> whitener);

    QuantizedVector whitenWindow(const FeatureMap& window) const {
        return QuantizedVector(whitener_->whitenWindow(window).values);
    }
    const Filter& filter() const { return filter_; }
    int positiveCount() const { return std::ranges::count_if(samples_, &FilterSample::isPositive); }
    /// The SVM's primal objective after the last refit.
    double objective() const { return objective_; }

    void setObjectStatistics(const SizeRange& sizeRange, float objectsPerImage) {
        filter_.sizeRange = sizeRange;
        filter_.objectsPerImage = objectsPerImage;
    }
    /// Skips samples whose image version and key are already stored.
    void addSamples(std::vector<FilterSample> samples);
    void removeImageSamples(Fingerprint imageVersion);
    /// No effect if the samples are unchanged. Without mined negatives, fits the whitened positive mean (LDA).
    /// The SVM omits the samples of the images `heldOutVersions`, unless they include most of the positives.
    void refitFilter(float cost, const std::set<Fingerprint>& heldOutVersions);

private:
    void fitMean();
    void fitSvm(float cost, const std::set<Fingerprint>& heldOutVersions);
    FeatureMap createWeights() const { return {filter_.weights.shape(), whitener_->depth()}; }
    void fitBoxRegression();
    void trimPositives();
    void trimNegatives();

    std::shared_ptr<const Whitener> whitener_;
    std::vector<FilterSample> samples_;
    Filter filter_;
    double objective_ = 0;
    bool hasChanged_ = false;
    bool havePositivesChanged_ = false;
};

} // namespace partscope
