#include "engine/eval/precision_recall.h"

#include "engine/core/sequences.h"

namespace partscope {

PrCurve computePrecisionRecall(std::vector<ScoredPrediction> predictions, int positiveCount) {
    if (positiveCount == 0) {
        return {};
    }
    std::ranges::stable_sort(predictions, std::greater(), &ScoredPrediction::score);
    PrCurve curve;
    double truePositiveCount = 0;
    for (const ScoredPrediction& prediction : predictions) {
        truePositiveCount += prediction.isCorrect ? 1 : 0;
        curve.push_back({truePositiveCount / positiveCount, truePositiveCount / (sizeOf(curve) + 1), prediction.score});
    }
    return curve;
}

double computeAveragePrecision(const PrCurve& curve) {
    double area = 0;
    double maxPrecision = 0;
    for (int i = sizeOf(curve) - 1; i >= 0; --i) {
        maxPrecision = std::max(maxPrecision, curve[i].precision);
        area += maxPrecision * (curve[i].recall - (i > 0 ? curve[i - 1].recall : 0));
    }
    return area;
}

} // namespace partscope
