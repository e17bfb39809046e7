#include "engine/crf/graph/window_pool.h"

#include <utility>

namespace partscope {
namespace {

using Source = PoolWindow::Source;

/// Fractions of a class's capacity. The remainder is for other negatives.
constexpr double kCandidateFraction = 0.55;
constexpr double kPositiveFraction = 0.35;

/// Priority sampling (Duffield, Lund and Thorup, 2007): ln of a candidate's importance, which favours hard negatives.
float computeLogImportance(const PoolWindow& window, int classIndex) {
    constexpr float kInverseTemperature = 5;
    return kInverseTemperature * std::min(window.candidate.getFilterScore(classIndex), kHighConfidenceScore);
}

float computePriority(const PoolWindow& window, int classIndex) {
    return computeLogImportance(window, classIndex) + window.samplingKey;
}

/// Up to `maxCount` of `values`, in stable descending order of `computeKey`.
std::vector<int> selectHighest(const std::vector<int>& values, int maxCount, const auto& computeKey) {
    std::vector<int> indices = argsortDescending(mapToVector(values, computeKey));
    truncate(indices, maxCount);
    return gatherByIndex(values, indices);
}

} // namespace

void WindowPool::setCapacity(int classCount, int classCapacity) {
    classCapacity_ = classCapacity;
    minPriorities_.resize(classCount, -HUGE_VALF);
}

int WindowPool::positiveCapacity() const {
    return static_cast<int>(classCapacity_ * kPositiveFraction);
}

bool WindowPool::canAdmitCandidate(const PoolWindow& window) const {
    return window.maxIou() >= 0.5 || std::ranges::any_of(std::views::iota(0, sizeOf(minPriorities_)), [&](int c) {
               return window.candidate.isPlausible(c) && computePriority(window, c) >= minPriorities_[c];
           });
}

void WindowPool::addWindows(std::vector<PoolWindow> windows) {
    windows_.append_range(windows | std::views::as_rvalue);
    if (sizeOf(windows_) > retainedCount_ + std::max(2 * classCapacity_, retainedCount_ / 4)) {
        selectSamples();
    }
}

void WindowPool::removeImageWindows(Fingerprint imageVersion) {
    std::erase_if(windows_, [&](const PoolWindow& window) { return window.imageVersion == imageVersion; });
}

ClassSample WindowPool::selectClassSample(int classIndex) {
    const auto getPriority = [&](int w) { return computePriority(windows_[w], classIndex); };
    float& minPriority = minPriorities_[classIndex];
    const auto isCandidate = [&](int w) {
        return windows_[w].source == Source::Candidate && windows_[w].candidate.isPlausible(classIndex) &&
               getPriority(w) >= minPriority;
    };
    const int candidateCapacity = static_cast<int>(classCapacity_ * kCandidateFraction);
    ClassSample sample{selectHighest(filterIndices(sizeOf(windows_), isCandidate), candidateCapacity, getPriority)};
    if (sizeOf(sample.windowIndices) == candidateCapacity) {
        minPriority = getPriority(sample.windowIndices.back());
    }
    std::vector<bool> isSelected(windows_.size());
    for (const int w : sample.windowIndices) {
        isSelected[w] = true;
        sample.candidateWeights.push_back(
            std::exp(std::max(0.F, minPriority - computeLogImportance(windows_[w], classIndex))));
    }

    // The windows on and around this class's objects; then rejections, and the most confusable objects of other
    // classes.
    std::vector<int> positives;
    std::vector<int> negatives;
    for (const auto& [w, window] : std::views::enumerate(windows_)) {
        if (isSelected[w] || (window.restrictedClassIndex >= 0 && window.restrictedClassIndex != classIndex)) {
            continue;
        }
        if (window.source != Source::Rejection &&
            window.getIou(classIndex) >= (window.source == Source::Candidate ? 0.5 : 0.25)) {
            positives.push_back(w);
        } else if (window.source != Source::Candidate) {
            negatives.push_back(w);
        }
    }
    sample.windowIndices.append_range(selectHighest(positives, positiveCapacity(), [&](int w) {
        return std::pair(windows_[w].source == Source::GroundTruth, windows_[w].samplingKey);
    }));
    sample.windowIndices.append_range(
        selectHighest(negatives, static_cast<int>(classCapacity_ * (1 - kCandidateFraction - kPositiveFraction)),
                      [&](int w) { return std::pair(windows_[w].source == Source::Rejection, getPriority(w)); }));
    return sample;
}

std::vector<ClassSample> WindowPool::selectSamples() {
    std::vector<ClassSample> samples = mapIndices(sizeOf(minPriorities_), [&](int c) { return selectClassSample(c); });
    auto selectedIndices = samples | std::views::transform(&ClassSample::windowIndices) | std::views::join;
    std::vector<int> newIndices(windows_.size(), -1);
    for (const int w : selectedIndices) {
        newIndices[w] = 0;
    }
    std::vector<PoolWindow> retainedWindows;
    for (int w = 0; w < sizeOf(windows_); ++w) {
        if (newIndices[w] == 0) {
            newIndices[w] = sizeOf(retainedWindows);
            retainedWindows.push_back(std::move(windows_[w]));
        }
    }
    for (int& w : selectedIndices) {
        w = newIndices[w];
    }
    windows_ = std::move(retainedWindows);
    retainedCount_ = sizeOf(windows_);
    return samples;
}

Matrix WindowPool::gatherFeatures(std::span<const int> windowIndices) const {
    Matrix vectors(sizeOf(windowIndices), windows_.front().features.size());
    for (int r = 0; r < vectors.rows; ++r) {
        windows_[windowIndices[r]].features.addScaledTo(vectors.row(r), 1);
    }
    return vectors;
}

} // namespace partscope
