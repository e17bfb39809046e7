#pragma once

#include "engine/crf/graph/window_pool.h"
#include "engine/crf/model.h"

namespace partscope {

/// A candidate of the pool, scored by a model that was not trained on it.
struct CalibrationSample {
    int classIndex = 0;
    int windowIndex = 0;
    float margin = 0;
    /// The inverse of its inclusion probability.
    float weight = 1;
};

/// Fits Platt scaling and the F1-optimal threshold to the samples that pass NMS. `objectCount` counts the objects of
/// the images that the samples represent.
Calibration fitCalibration(const WindowPool& pool, const std::vector<CalibrationSample>& samples, int objectCount,
                           const DetectorOptions& options);

/// The mean average precision of the samples, averaged over IoU thresholds of 0.5 and 0.7. From 0 to 1. `objectCounts`
/// has one element per class.
double computeHeldOutScore(const WindowPool& pool, const std::vector<CalibrationSample>& samples,
                           const std::vector<int>& objectCounts, const DetectorOptions& options);

} // namespace partscope
