#include "engine/hierarchy/class_graph.h"

namespace partscope {
namespace {

std::vector<bool> createMask(int count, const std::vector<int>& nodes) {
    std::vector<bool> mask(count);
    for (const int nodeIndex : nodes) {
        mask[nodeIndex] = true;
    }
    return mask;
}

} // namespace

std::vector<int> ClassGraph::findParents(int nodeIndex) const {
    return filterIndices(nodeCount(), [&](int parent) {
        return !isWord(parent) && std::ranges::contains(getCompound(parent).children, nodeIndex);
    });
}

std::vector<int> ClassGraph::collectDescendants(const std::vector<int>& nodes) const {
    std::vector<bool> mask = createMask(nodeCount(), nodes);
    for (int nodeIndex = nodeCount() - 1; nodeIndex >= wordCount; --nodeIndex) {
        for (const int child : getCompound(nodeIndex).children) {
            mask[child] = mask[child] || mask[nodeIndex];
        }
    }
    return filterIndices(nodeCount(), [&](int nodeIndex) -> bool { return mask[nodeIndex]; });
}

std::vector<int> ClassGraph::collectAncestors(const std::vector<int>& nodes) const {
    std::vector<bool> mask = createMask(nodeCount(), nodes);
    for (int nodeIndex = wordCount; nodeIndex < nodeCount(); ++nodeIndex) {
        for (const int child : getCompound(nodeIndex).children) {
            mask[nodeIndex] = mask[nodeIndex] || mask[child];
        }
    }
    return filterIndices(nodeCount(), [&](int nodeIndex) -> bool { return mask[nodeIndex]; });
}

} // namespace partscope
