#include "engine/hierarchy/level_result.h"

#include "engine/numeric/statistics.h"

namespace partscope {

LevelResult evaluateLevel(int level, const ClassifierModel& model, const DecisionTrainingResult& trainingResult,
                          const ActivationTable& training, const ActivationTable& heldOut) {
    const LinearDecisionModel& decision = trainingResult.decision;
    LevelResult result{level, !heldOut.labels.empty(), {.classes = model.classes()}};
    for (int i = 0; i < sizeOf(heldOut.labels); ++i) {
        const std::vector<float> margins = decision.computeMargins(heldOut.activations.row(i), sizeOf(model.graphs));
        result.predictions.addImage(heldOut.names[i], heldOut.labels[i], softmax(margins, decision.inverseTemperature));
    }
    if (!result.isHeldOut) {
        result.predictions = {model.classes(), training.names, training.labels, trainingResult.outOfFoldProbabilities};
    }

    const std::vector<Feature> features = listFeatures(model.graphs);
    std::vector<float> heldOutScores = computeFisherScores(heldOut.activations, heldOut.labels);
    heldOutScores.resize(features.size());
    for (int f = 0; f < sizeOf(features); ++f) {
        const int nodeLevel = model.getGraph(features[f].node).getLevel(features[f].node.node);
        result.scores.push_back({features[f], nodeLevel, trainingResult.fisherScores[f], heldOutScores[f]});
    }
    for (const int f : decision.selectedIndices) {
        result.scores[f].isSelected = true;
    }
    std::erase_if(result.scores, [&](const LevelResult::FeatureScore& score) {
        return !isSelectable(score.feature, model.graphs, model.options.svm);
    });
    return result;
}

} // namespace partscope
