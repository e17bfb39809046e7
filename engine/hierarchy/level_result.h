#pragma once

#include "engine/hierarchy/selection.h"
#include "engine/hierarchy/snapshot.h"

namespace partscope {

/// The vector Z of each image of a labelled set.
struct ActivationTable {
    std::vector<std::string> names;
    std::vector<int> labels;
    Matrix activations;
};

/// Evaluates `trainingResult` on `heldOut`, or by cross-validation if `heldOut` is empty.
LevelResult evaluateLevel(int level, const ClassifierModel& model, const DecisionTrainingResult& trainingResult,
                          const ActivationTable& training, const ActivationTable& heldOut);

} // namespace partscope
