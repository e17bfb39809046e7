#include "engine/hierarchy/model.h"

namespace partscope {
namespace {

/// The coefficient of the decision value of `binarySvm` in the margin of `label`.
float computeVoteWeight(const BinarySvm& binarySvm, int label, int classCount) {
    const float weight = binarySvm.negativeClass == BinarySvm::kRest ? 1 : 1.F / (classCount - 1);
    return (binarySvm.positiveClass == label ? weight : 0) - (binarySvm.negativeClass == label ? weight : 0);
}

} // namespace

std::vector<Feature> listFeatures(const Graphs& graphs) {
    std::vector<Feature> features;
    for (int graph = 0; graph < sizeOf(graphs); ++graph) {
        for (int node = 0; node < graphs[graph]->nodeCount(); ++node) {
            features.push_back({{graph, node}, Feature::Kind::Activation});
        }
        for (int word = 0; word < graphs[graph]->wordCount; ++word) {
            features.push_back({{graph, word}, Feature::Kind::Frequency});
        }
    }
    return features;
}

float LinearDecisionModel::computeCentredFeature(std::span<const float> z, int selectedIndex) const {
    const float value = z[selectedIndices[selectedIndex]];
    return (thresholds.empty() ? value : static_cast<float>(value > thresholds[selectedIndex])) - means[selectedIndex];
}

std::vector<float> LinearDecisionModel::computeMargins(std::span<const float> z, int classCount) const {
    const auto features = mapIndices(sizeOf(selectedIndices), [&](int i) { return computeCentredFeature(z, i); });
    std::vector<float> values(binarySvms.size());
    for (int m = 0; m < sizeOf(binarySvms); ++m) {
        values[m] = dot(weights.row(m), features) + binarySvms[m].bias;
        if (!textureMean.empty()) {
            values[m] +=
                dot(textureWeights.row(m), z.last(textureMean.size())) - dot(textureWeights.row(m), textureMean);
        }
    }
    return computeClassMargins(binarySvms, values, classCount);
}

float LinearDecisionModel::computeEffectiveWeight(int selectedIndex, int label, int classCount) const {
    return sumOf(std::views::iota(0, sizeOf(binarySvms)), 0.F, [&](int m) {
        return computeVoteWeight(binarySvms[m], label, classCount) * weights(m, selectedIndex);
    });
}

std::vector<float> LinearDecisionModel::computeTextureWeights(int label, int classCount) const {
    std::vector<float> result(textureMean.size());
    for (int m = 0; m < textureWeights.rows; ++m) {
        addScaled(result, computeVoteWeight(binarySvms[m], label, classCount), textureWeights.row(m));
    }
    return result;
}

} // namespace partscope
