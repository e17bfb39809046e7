#pragma once

// Attribution of a class margin to its terms, nodes and image regions, and ablation of nodes.

#include "engine/hierarchy/classifier.h"
#include "engine/hierarchy/evidence_map.h"
#include "engine/hierarchy/image_evidence.h"

#include <set>

namespace partscope {

struct NodeAttribution {
    Contribution contribution;
    /// The peak of the node's belief.
    Peak peak;
    /// True if the node's feature exceeds its training mean; otherwise the contribution is due to the node's absence.
    bool isPresent = false;
};

struct MarginTerm {
    enum class Kind {
        /// The margin when every feature equals its training mean.
        Bias,
        /// The activations of the nodes on `level`.
        Activations,
        WordFrequencies,
        Texture,
        ClassToken,
        /// The effect of clamping the decision values of one-vs-one SVMs.
        VoteClamping,
    };

    Kind kind = Kind::Bias;
    int level = 0;
    /// Sums to the term.
    EvidenceMap evidence;
};

struct Explanation {
    int label = 0;
    /// Before calibration.
    float margin = 0;
    /// The terms that the model has, which sum to `margin`. The first is the bias.
    std::vector<MarginTerm> terms;
    /// The largest positive and negative contributions, in descending order of magnitude.
    std::vector<NodeAttribution> positiveNodes;
    std::vector<NodeAttribution> negativeNodes;

    /// The sum of the maps of all terms.
    EvidenceMap sumEvidence() const;
};

/// One explanation for each of `labels`.
std::vector<Explanation> explainPrediction(const Classifier& classifier, const Observation& observation,
                                           const Classification& prediction, const std::vector<int>& labels);

/// Disables `nodes` without retraining: their parents receive only the outlier term, and their SVM weights are zero.
ClassifierModel ablateModel(ClassifierModel model, const std::set<NodeId>& nodes);

} // namespace partscope
