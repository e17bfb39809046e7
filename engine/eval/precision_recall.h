#pragma once

#include <vector>

namespace partscope {

struct ScoredPrediction {
    float score = 0;
    bool isCorrect = false;
};

/// Precision and recall of the predictions with score >= `threshold`.
struct PrPoint {
    double recall = 0;
    double precision = 0;
    float threshold = 0;
};
using PrCurve = std::vector<PrPoint>;

/// One point per prediction, in stable descending order of score. `positiveCount` is the denominator of recall.
PrCurve computePrecisionRecall(std::vector<ScoredPrediction> predictions, int positiveCount);

/// The area under the interpolated (non-increasing) precision curve, in [0, 1].
double computeAveragePrecision(const PrCurve& curve);

} // namespace partscope
