#pragma once

// Matches the detections of one class in one image to its ground truth, by the rule of each protocol.

#include "engine/data/detection_dataset.h"

namespace partscope {

enum class Match { TruePositive, FalsePositive, Ignored };

/// Every function takes `detections` in descending order of score, and returns one Match per detection.
using Boxes = std::vector<Box>;

/// Compares each detection with the box of highest IoU, even if that box is already matched or difficult.
std::vector<Match> matchVoc(const Boxes& detections, const Annotations& groundTruth, double minIou);

struct AreaRange {
    double minArea = 0;
    double maxArea = 1e10;

    bool contains(double area) const { return area >= minArea && area <= maxArea; }
    /// Whether the COCO protocol counts `truth` as an object to detect.
    bool isEvaluated(const Annotation& truth) const {
        return !truth.isIgnored() && contains(truth.area > 0 ? truth.area : truth.box.area());
    }
};

/// Matches each detection to the unmatched box of highest IoU. Difficult boxes count as outside `range`.
std::vector<Match> matchCoco(const Boxes& detections, const Annotations& groundTruth, double minIou, AreaRange range);

/// Agarwal, Awan and Roth's tolerance ellipsoid on the centre and, unless `isSingleScale`, the width.
std::vector<Match> matchUiuc(const Boxes& detections, const Annotations& groundTruth, bool isSingleScale);

} // namespace partscope
