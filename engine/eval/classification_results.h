#pragma once

#include "engine/core/matrix.h"
#include "engine/eval/precision_recall.h"

#include <string>

namespace partscope {

/// The predictions of a classifier on labelled images.
struct ClassificationResults {
    std::vector<std::string> classes;
    std::vector<std::string> imageNames;
    std::vector<int> labels;
    /// One row per image, one column per class.
    Matrix probabilities;
    /// Not serialised.
    std::vector<std::string> warnings;

    void addImage(std::string imageName, int label, std::span<const float> classProbabilities);

    int imageCount() const { return sizeOf(labels); }
    int getPrediction(int imageIndex) const { return argmax(probabilities.row(imageIndex)); }
    int countCorrect() const;
    /// In percent.
    double computeAccuracy() const { return labels.empty() ? 0 : 100.0 * countCorrect() / imageCount(); }
    /// counts[true class][predicted class]
    std::vector<std::vector<int>> computeConfusionMatrix() const;
    /// The one-vs-rest curve of class `label`.
    PrCurve computePrCurve(int label) const;
};

} // namespace partscope
