#pragma once

// Section 5: feature selection by Fisher score, and SVM training on the selected features.

#include "engine/hierarchy/model.h"

namespace partscope {

struct DecisionTrainingResult {
    LinearDecisionModel decision;
    /// Eq. 9 for every element of Z.
    std::vector<float> fisherScores;
    /// For each training image, the class probabilities from the fold that held it out.
    Matrix outOfFoldProbabilities;
};

/// True if `options` allow `feature` to be selected.
bool isSelectable(const Feature& feature, const Graphs& graphs, const ClassifierOptions::Svm& options);

/// `activations` holds the vector Z of each training image.
DecisionTrainingResult trainDecisionModel(const Graphs& graphs, const Matrix& activations,
                                          const std::vector<int>& labels, const ClassifierOptions::Svm& options,
                                          Fingerprint seed, const Workers& workers);

} // namespace partscope
