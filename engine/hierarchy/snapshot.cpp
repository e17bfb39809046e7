#include "engine/hierarchy/snapshot.h"

namespace partscope {

const CompoundRecord& ClassifierSnapshot::getCompoundRecord(NodeId id) const {
    return *record.classes[id.graph].compounds[id.node - model.getGraph(id).wordCount];
}

Image ClassifierSnapshot::renderNode(NodeId id) const {
    const bool isWord = model.getGraph(id).isWord(id.node);
    const CodebookRecord& codebook = *record.classes[id.graph].codebook;
    const auto& [side, examples] = isWord ? codebook.examples : getCompoundRecord(id).examples;
    const long top = isWord ? 1L * id.node * side : 0;
    if ((isWord && !model.options.usesPretrained()) || side == 0 || side > examples.width ||
        top + side > examples.height) {
        return isWord ? codebook.meanPatches[id.node] : getCompoundRecord(id).meanPatch;
    }
    Image patch(side, side);
    for (int y = 0; y < side; ++y) {
        std::copy_n(examples.pixels.begin() + (top + y) * examples.width, side, &patch.at(0, y));
    }
    return patch;
}

std::vector<float> ClassifierSnapshot::computeImportances(int graphIndex) const {
    // Node indices are in descending order of frequency.
    auto importances = mapIndices(model.graphs[graphIndex]->nodeCount(), [](int node) { return -1.F - node; });
    if (!record.results.empty()) {
        for (const LevelResult::FeatureScore& score : record.results.back()->scores) {
            if (score.feature.node.graph == graphIndex && (score.feature.kind == Feature::Kind::Activation ||
                                                           model.options.svm.encoding == FeatureEncoding::Counts)) {
                importances[score.feature.node.node] = score.trainingScore;
            }
        }
    }
    return importances;
}

NodeId ClassifierSnapshot::findMostDiscriminativeNode(int graphIndex) const {
    NodeId bestNode;
    std::pair bestRank(false, std::numeric_limits<float>::lowest());
    for (int g = std::max(graphIndex, 0); g < (graphIndex < 0 ? sizeOf(model.graphs) : graphIndex + 1); ++g) {
        const std::vector<float> importances = computeImportances(g);
        for (int node = 0; node < sizeOf(importances); ++node) {
            const int level = model.graphs[g]->getLevel(node);
            if (const std::pair rank(level > 1, importances[node] * (1 + 0.25F * level)); rank > bestRank) {
                bestNode = {g, node};
                bestRank = rank;
            }
        }
    }
    return bestNode;
}

} // namespace partscope
