#pragma once

#include "engine/core/matrix.h"
#include "engine/numeric/gaussian_mixture.h"

#include <array>
#include <string>

namespace partscope {

/// A node above the codebook: two children at a stable offset, and a patch around them. Its frame is centred between
/// the children, which are at (-0.5, 0) and (0.5, 0).
struct Compound {
    int level = 2;
    std::array<int, 2> children{};
    /// The four conditionals of eq. 3, each over offsets in the frame of the conditioning node: psi(compound | child)
    /// and psi(child | compound), for both children.
    std::array<GaussianMixture, 2> fromChild;
    std::array<GaussianMixture, 2> toChild;
    /// (sx, sy) of eq. 6: the patch size, in units of the distance between the children.
    Vec2 patchSize{1, 1};
};

/// The hierarchy of one class. Nodes are indexed words first, then compounds by ascending level.
struct ClassGraph {
    std::string name;
    int wordCount = 0;
    std::vector<Compound> compounds;
    /// The appearance model of each node.
    Matrix means;
    Matrix variances;
    /// An observation's log weight is (similarity - offsets[nodeIndex]) / temperature; see node_calibration.h.
    std::vector<float> offsets;
    float temperature = 1;

    int nodeCount() const { return wordCount + sizeOf(compounds); }
    bool isWord(int nodeIndex) const { return nodeIndex < wordCount; }
    const Compound& getCompound(int nodeIndex) const { return compounds[nodeIndex - wordCount]; }
    int getLevel(int nodeIndex) const { return isWord(nodeIndex) ? 1 : getCompound(nodeIndex).level; }
    int levelCount() const { return compounds.empty() ? 1 : compounds.back().level; }
    float computeLogWeight(int nodeIndex, float similarity) const {
        return (similarity - offsets[nodeIndex]) / temperature;
    }

    std::vector<int> listLevelNodes(int level) const {
        return filterIndices(nodeCount(), [&](int nodeIndex) { return getLevel(nodeIndex) == level; });
    }
    std::vector<int> findParents(int nodeIndex) const;
    /// `nodes` and their descendants, in ascending order.
    std::vector<int> collectDescendants(const std::vector<int>& nodes) const;
    /// `nodes` and their ancestors, in ascending order.
    std::vector<int> collectAncestors(const std::vector<int>& nodes) const;
};

/// Identifies a node by the index of its class's graph and its index in that graph.
struct NodeId {
    int graph = 0;
    int node = 0;

    friend auto operator<=>(NodeId, NodeId) = default;
};

} // namespace partscope
