#include "engine/eval/classification_results.h"

namespace partscope {

void ClassificationResults::addImage(std::string imageName, int label, std::span<const float> classProbabilities) {
    imageNames.push_back(std::move(imageName));
    labels.push_back(label);
    probabilities.appendRow(classProbabilities);
}

int ClassificationResults::countCorrect() const {
    return sizeOf(filterIndices(imageCount(), [this](int i) { return getPrediction(i) == labels[i]; }));
}

std::vector<std::vector<int>> ClassificationResults::computeConfusionMatrix() const {
    std::vector counts(classes.size(), std::vector<int>(classes.size()));
    for (int imageIndex = 0; imageIndex < imageCount(); ++imageIndex) {
        ++counts[labels[imageIndex]][getPrediction(imageIndex)];
    }
    return counts;
}

PrCurve ClassificationResults::computePrCurve(int label) const {
    auto predictions =
        mapIndices(imageCount(), [&](int i) { return ScoredPrediction{probabilities(i, label), labels[i] == label}; });
    // Images are sorted by class, so ties would otherwise favour the first classes.
    std::ranges::stable_partition(predictions, std::logical_not(), &ScoredPrediction::isCorrect);
    return computePrecisionRecall(std::move(predictions), static_cast<int>(std::ranges::count(labels, label)));
}

} // namespace partscope
