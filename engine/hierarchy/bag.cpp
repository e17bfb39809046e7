#include "engine/hierarchy/bag.h"

namespace partscope {
namespace {

/// The aspect ratio in half octaves, so that compounds can share random patches.
int computeAspectBin(const Compound& compound) {
    return static_cast<int>(std::lround(2 * std::log2(compound.patchSize.x / compound.patchSize.y)));
}

const QuantizedMatrix& getAspectDescriptors(int aspectBin, const Observation& observation) {
    constexpr int kPatchCount = 400;
    const auto [entry, isNew] = observation.descriptorsByAspect.try_emplace(aspectBin);
    if (isNew) {
        auto frames = Random("shaped", aspectBin + 64).sampleElements(observation.features.regions, kPatchCount);
        const float stretch = std::exp2(aspectBin / 4.F);
        for (AffineFrame& frame : frames) {
            frame.pose = frame.pose * Mat2::diagonal(stretch, 1 / stretch);
        }
        const AppearanceSpace& space = observation.space;
        entry->second = space.quantizeDescriptors(space.computeDescriptors(observation.features.source, frames));
    }
    return entry->second;
}

/// The entropy of the counts, times their sum.
double computeWeightedEntropy(const std::vector<int>& counts) {
    const auto xLogX = [](double count) { return count > 0 ? count * std::log(count) : 0; };
    return sumOf(counts, xLogX(std::reduce(counts.begin(), counts.end())), [&](int count) { return -xLogX(count); });
}

} // namespace

std::vector<NodeActivation> countCompounds(const ClassGraph& graph, const Observation& observation) {
    std::map<int, std::vector<int>> nodesByAspect;
    for (int node = graph.wordCount; node < graph.nodeCount(); ++node) {
        nodesByAspect.try_emplace(computeAspectBin(graph.getCompound(node)), makeIndices(graph.wordCount))
            .first->second.push_back(node);
    }
    std::vector<NodeActivation> activations;
    for (const auto& [aspectBin, candidateNodes] : nodesByAspect) {
        const Templates templates = createTemplates(observation.space, graph, candidateNodes);
        const std::vector<int> nearestIndices =
            findBestMatches(templates.rows, templates.biases, getAspectDescriptors(aspectBin, observation)).argmaxRows;
        for (int i = graph.wordCount; i < sizeOf(candidateNodes); ++i) {
            activations.push_back(
                {candidateNodes[i], std::sqrt(1.F * std::ranges::count(nearestIndices, i) / sizeOf(nearestIndices))});
        }
    }
    return activations;
}

std::vector<float> findBinaryThresholds(const Matrix& counts, const std::vector<int>& labels) {
    std::vector<int> classCounts(std::ranges::max(labels) + 1);
    for (const int label : labels) {
        ++classCounts[label];
    }
    std::vector<float> thresholds;
    for (int c = 0; c < counts.columns; ++c) {
        // I(B; C) = H(C) - H(C | B), so the best threshold minimises the conditional entropy.
        const std::vector<float> column = counts.copyColumn(c);
        const std::vector<int> order = argsortDescending(column);
        std::vector<int> countsAbove(classCounts.size());
        std::vector<int> countsBelow = classCounts;
        std::pair bestSplit(computeWeightedEntropy(classCounts), column[order.front()]);
        for (int rank = 0; rank + 1 < sizeOf(order); ++rank) {
            ++countsAbove[labels[order[rank]]];
            --countsBelow[labels[order[rank]]];
            if (const float nextValue = column[order[rank + 1]]; nextValue < column[order[rank]]) {
                const double entropy = computeWeightedEntropy(countsAbove) + computeWeightedEntropy(countsBelow);
                bestSplit = std::min(bestSplit, {entropy, std::midpoint(nextValue, column[order[rank]])});
            }
        }
        thresholds.push_back(bestSplit.second);
    }
    return thresholds;
}

} // namespace partscope
