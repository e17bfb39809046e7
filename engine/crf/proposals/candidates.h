#pragma once

#include "engine/crf/options.h"
#include "engine/crf/proposals/scan.h"

namespace partscope {

/// A response above this score always becomes a candidate, so that crowded images keep their recall.
inline constexpr float kHighConfidenceScore = -0.4F;

/// A box that passed the first stage.
struct Candidate {
    Box box;
    /// Per class, the maximum score of the responses that overlap `box`, or kMinFilterScore.
    std::vector<float> filterScores;
    /// Converts the box's size to the scale of the training images. It is 1 unless only a resized image explains the
    /// size.
    float pixelScale = 1;

    float getFilterScore(int classIndex) const {
        return classIndex < sizeOf(filterScores) ? filterScores[classIndex] : kMinFilterScore;
    }

    /// Whether the second stage scores the box for this class: if its filter responded, or any filter did so with high
    /// confidence.
    bool isPlausible(int classIndex) const {
        return getFilterScore(classIndex) > kMinFilterScore || std::ranges::max(filterScores) > kHighConfidenceScore;
    }
};

/// Applies box regression, clipping and class-agnostic NMS to the responses. Each class has its own quota of
/// low-confidence responses, unless there is a `sharedLimit` on the candidate count. In descending order of score.
std::vector<Candidate> selectCandidates(const Scan& scan, const std::vector<Filter>& filters, int classCount,
                                        Size imageSize, const DetectorOptions& options, int sharedLimit = 0);

} // namespace partscope
