#pragma once

// The vector Z of eq. 8 for an image. Words and compounds are computed separately, as training caches them separately.

#include "engine/hierarchy/image_evidence.h"
#include "engine/hierarchy/model.h"

namespace partscope {

/// The activation of a node with an empty belief, and the lower bound of all activations, so that one outlier image
/// cannot determine a feature's scale.
inline constexpr float kMinActivation = -24;

struct WordActivations {
    /// For each word: the maximum of eq. 4, and the square root of the fraction of regions assigned to it.
    std::vector<float> peaks;
    std::vector<float> frequencies;
};
struct WordMatching {
    /// One entry for each graph.
    std::vector<WordActivations> words;
    /// For each region, the nearest word over all graphs.
    std::vector<NodeId> nearestWords;
};
/// `matchesByGraph` has the result of Observation::matchWords() for each graph.
WordMatching computeWordActivations(const Graphs& graphs, const std::vector<BestMatches>& matchesByGraph);
WordMatching computeWordActivations(const Graphs& graphs, const Observation& observation);

/// The beliefs after the sweeps enabled in the options. Empty for nodes that `requestedNodes` do not depend on.
std::vector<Kde> inferBeliefs(const ClassGraph& graph, const Observation& observation,
                              const std::vector<int>& requestedNodes);

struct NodeActivation {
    int node;
    float peak;
};
/// The activations of the requested compounds and, after a downward pass, of all nodes that it reached. For a bag of
/// features, returns counts instead.
std::vector<NodeActivation> computeCompoundActivations(const ClassGraph& graph, const Observation& observation,
                                                       const std::vector<int>& requestedNodes);

/// Appends the features of `graph` to `z`.
void appendActivations(std::vector<float>& z, const ClassGraph& graph, const WordActivations& words,
                       const std::vector<NodeActivation>& compounds, float compoundFloor);

} // namespace partscope
