#include "engine/hierarchy/activations.h"

#include "engine/hierarchy/bag.h"

#include <ranges>

namespace partscope {

WordMatching computeWordActivations(const Graphs& graphs, const std::vector<BestMatches>& matchesByGraph) {
    const int regionCount = sizeOf(matchesByGraph.front().vectorMaxima);
    std::vector<float> maxSimilarities(regionCount, std::numeric_limits<float>::lowest());
    std::vector<NodeId> nearestWords(regionCount);
    std::vector<WordActivations> activations;
    for (int g = 0; g < sizeOf(graphs); ++g) {
        const BestMatches& matches = matchesByGraph[g];
        WordActivations& words = activations.emplace_back(matches.rowMaxima, std::vector<float>(graphs[g]->wordCount));
        for (auto [word, peak] : std::views::enumerate(words.peaks)) {
            peak = std::max(graphs[g]->computeLogWeight(word, peak), kMinActivation);
        }
        for (int regionIndex = 0; regionIndex < regionCount; ++regionIndex) {
            if (matches.vectorMaxima[regionIndex] > maxSimilarities[regionIndex]) {
                maxSimilarities[regionIndex] = matches.vectorMaxima[regionIndex];
                nearestWords[regionIndex] = {g, matches.argmaxRows[regionIndex]};
            }
        }
    }
    for (const NodeId word : nearestWords) {
        ++activations[word.graph].frequencies[word.node];
    }
    for (WordActivations& words : activations) {
        for (float& frequency : words.frequencies) {
            frequency = std::sqrt(frequency / regionCount);
        }
    }
    return {std::move(activations), std::move(nearestWords)};
}

WordMatching computeWordActivations(const Graphs& graphs, const Observation& observation) {
    const auto matchGraph = [&](const auto& graph) { return observation.matchWords(*graph); };
    return computeWordActivations(graphs, mapToVector(graphs, matchGraph));
}

std::vector<Kde> inferBeliefs(const ClassGraph& graph, const Observation& observation,
                              const std::vector<int>& requestedNodes) {
    const auto& options = observation.options.beliefs;
    const ImageEvidence evidence(observation, graph);
    if (!options.useDownwardPass) {
        return propagateUp(graph, evidence, options, requestedNodes);
    }
    // In the downward pass, any compound can affect any node.
    std::vector<int> requiredNodes = requestedNodes;
    requiredNodes.append_range(std::views::iota(graph.wordCount, graph.nodeCount()));
    return propagateDown(graph, evidence, options, propagateUp(graph, evidence, options, requiredNodes));
}

std::vector<NodeActivation> computeCompoundActivations(const ClassGraph& graph, const Observation& observation,
                                                       const std::vector<int>& requestedNodes) {
    if (observation.options.svm.encoding == FeatureEncoding::Counts) {
        return countCompounds(graph, observation);
    }
    const auto compounds = filterToVector(requestedNodes, [&](int node) { return !graph.isWord(node); });
    const std::vector<Kde> beliefs = inferBeliefs(graph, observation, compounds);
    const int firstNode = observation.options.beliefs.useDownwardPass ? 0 : graph.wordCount;
    std::vector<NodeActivation> activations;
    for (int node = firstNode; node < graph.nodeCount(); ++node) {
        if (!beliefs[node].kernels.empty()) {
            activations.push_back({node, std::max(findPeak(beliefs[node]).logDensity, kMinActivation)});
        }
    }
    return activations;
}

void appendActivations(std::vector<float>& z, const ClassGraph& graph, const WordActivations& words,
                       const std::vector<NodeActivation>& compounds, float compoundFloor) {
    const int offset = sizeOf(z);
    z.append_range(words.peaks);
    z.resize(offset + graph.nodeCount(), compoundFloor);
    for (const NodeActivation& activation : compounds) {
        z[offset + activation.node] =
            graph.isWord(activation.node) ? activation.peak : std::max(activation.peak, compoundFloor);
    }
    z.append_range(words.frequencies);
}

} // namespace partscope
