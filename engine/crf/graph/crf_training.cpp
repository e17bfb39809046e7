#include "engine/crf/graph/crf_training.h"

#include "engine/numeric/minimise.h"

namespace partscope {
namespace {

float computeRms(std::span<const float> values) {
    return std::sqrt(dot(values, values) / sizeOf(values));
}

/// Weights, and the centre of their prior. The optimiser's variables are (weights - mean) / deviation.
struct ParameterBlock {
    std::span<float> weights;
    std::vector<float> mean;
    float deviation = 0;
};

} // namespace

CrfModel createStarCrf(int nodeCount, float gain, const std::vector<float>& svmWeights) {
    constexpr float kCoupling = 0.5F;
    constexpr float kGlobalFraction = 0.25F;
    const int localCount = nodeCount - 1;
    const int svmCount = sizeOf(svmWeights);
    CrfModel crf;
    const auto addNode = [&](float totalWeight) {
        addScaled(std::span(crf.w.emplace_back(svmCount + 1)).first(svmCount), totalWeight, svmWeights);
    };
    for (int n = 0; n < localCount; ++n) {
        // A weak field h sends the global node a message of h * tanh(coupling).
        addNode(gain / 2 * (1 - kGlobalFraction) / (localCount * std::tanh(kCoupling)));
        Edge& edge = crf.edges.emplace_back(NodePair{n, localCount}, Matrix(4, 2 * (svmCount + 1)));
        for (int labelPair = 0; labelPair < edge.e.rows; ++labelPair) {
            edge.e(labelPair, svmCount) = labelPair % 3 == 0 ? kCoupling : -kCoupling;
        }
    }
    addNode(gain / 2 * (localCount > 0 ? kGlobalFraction : 1));
    return crf;
}

CrfTrainer::CrfTrainer(CrfModel initialCrf, LabelledWindows windows, const std::vector<bool>& isHeldOut, float sparsity)
    : priorMean_(std::move(initialCrf)), windows_(std::move(windows)),
      fittingWindows_(windows_.selectWindows(filterIndices(sizeOf(isHeldOut), [&](int k) { return !isHeldOut[k]; }))),
      heldOutWindows_(
          windows_.selectWindows(filterIndices(sizeOf(isHeldOut), [&](int k) -> bool { return isHeldOut[k]; }))),
      sparsity_(sparsity), crf_(priorMean_), triedPairs_(mapToVector(crf_.edges, &Edge::nodeIndices)) {}

std::vector<float> CrfTrainer::maximisePosterior(CrfModel& crf, const LabelledWindows& windows,
                                                 bool isLastEdgeOnly) const {
    constexpr int kMaxIterations = 12;
    constexpr float kUnaryDeviation = 0.1F;
    // The global node's constant absorbs the class prior, and its weight is larger than that of a local node.
    constexpr float kGlobalDeviation = 0.3F;
    constexpr float kEdgeDeviation = 0.3F;
    const int unaryCount = isLastEdgeOnly ? 0 : sizeOf(crf.w);
    const int firstEdge = isLastEdgeOnly ? sizeOf(crf.edges) - 1 : 0;
    std::vector<ParameterBlock> blocks;
    blocks.reserve(crf.w.size() + crf.edges.size());
    for (int n = 0; n < unaryCount; ++n) {
        blocks.push_back({crf.w[n], priorMean_.w[n], n + 1 == unaryCount ? kGlobalDeviation : kUnaryDeviation});
    }
    const int normalCount = sumOf(blocks, 0, [](const ParameterBlock& block) { return sizeOf(block.weights); });
    for (Edge& edge : crf.edges | std::views::drop(firstEdge)) {
        const auto initialEdge = std::ranges::find(priorMean_.edges, edge.nodeIndices, &Edge::nodeIndices);
        blocks.push_back(
            {edge.e.values,
             initialEdge != priorMean_.edges.end() ? initialEdge->e.values : std::vector<float>(edge.e.values.size()),
             kEdgeDeviation});
    }
    std::vector<float> x;
    for (const auto& [weights, mean, deviation] : blocks) {
        x.append_range(mapIndices(sizeOf(weights), [&](int i) { return (weights[i] - mean[i]) / deviation; }));
    }
    const auto assignWeights = [&](std::span<const float> variables) {
        for (auto variable = variables.begin(); auto& [weights, mean, deviation] : blocks) {
            for (int i = 0; i < sizeOf(weights); ++i) {
                weights[i] = mean[i] + deviation * *variable++;
            }
        }
    };
    const auto evaluateObjective = [&](std::span<const float> variables, std::span<float> gradient) {
        assignWeights(variables);
        const Likelihood likelihood(crf, windows);
        auto output = gradient.begin();
        for (int b = 0; b < sizeOf(blocks); ++b) {
            const std::vector<float> derivatives =
                b < unaryCount ? likelihood.computeUnaryGradient(b)
                               : likelihood.computeEdgeGradient(firstEdge + b - unaryCount).values;
            output = std::ranges::transform(derivatives, output, [&](float derivative) {
                         return -derivative * blocks[b].deviation;
                     }).out;
        }
        addScaled(gradient.first(normalCount), 1, variables);
        return dot(variables.first(normalCount), variables.first(normalCount)) / 2 - likelihood.value();
    };
    const std::vector<float> values =
        minimise(x, evaluateObjective, kMaxIterations, {kEdgeDeviation * sparsity_, normalCount});
    assignWeights(x);
    const float totalWeight = std::ranges::fold_left(windows.weights, 1e-6F, std::plus());
    return mapToVector(values, [&](float value) { return value / totalWeight; });
}

TopologyRound CrfTrainer::fitWeights() {
    std::vector<float> history = maximisePosterior(crf_, windows_, false);
    return {.edges = mapToVector(crf_.edges, &Edge::nodeIndices),
            .edgeNorms = mapToVector(crf_.edges, &Edge::computeNorm),
            .objectiveHistory = std::move(history)};
}

std::vector<NodePair> CrfTrainer::rankUntriedPairs() const {
    const Likelihood likelihood(selectionCrf_, fittingWindows_);
    std::vector<NodePair> pairs;
    std::vector<float> gradientNorms;
    for (int m = 0; m < sizeOf(crf_.w); ++m) {
        for (int n = m + 1; n < sizeOf(crf_.w); ++n) {
            if (!std::ranges::contains(triedPairs_, NodePair{m, n})) {
                pairs.push_back({m, n});
                gradientNorms.push_back(computeRms(likelihood.computeTopologyGradient(m, n)));
            }
        }
    }
    return gatherByIndex(pairs, argsortDescending(gradientNorms));
}

bool CrfTrainer::testEdge(NodePair pair) {
    // In nats; a smaller gain is likely to be noise.
    constexpr double kMinGain = 0.5F;
    triedPairs_.push_back(pair);
    const Edge edge{pair, Matrix(4, windows_.inputs[pair[0]].rows + windows_.inputs[pair[1]].rows)};
    CrfModel trialCrf = selectionCrf_;
    trialCrf.edges.push_back(edge);
    maximisePosterior(trialCrf, fittingWindows_, true);
    if (trialCrf.edges.back().computeNorm() == 0 ||
        Likelihood(trialCrf, heldOutWindows_).value() < Likelihood(selectionCrf_, heldOutWindows_).value() + kMinGain) {
        return false;
    }
    crf_.edges.push_back(trialCrf.edges.back());
    selectionCrf_ = std::move(trialCrf);
    return true;
}

TopologyRound CrfTrainer::growTopology() {
    constexpr int kPairsPerRound = 2;
    // tau_1 in the paper. tau_2 is `sparsity_`, the largest gradient for which the L1 prior keeps a weight at zero.
    constexpr float kMinEdgeNorm = 0.1F;
    if (selectionCrf_.w.empty()) {
        selectionCrf_ = priorMean_;
        maximisePosterior(selectionCrf_, fittingWindows_, false);
    }
    TopologyRound round{.addedEdges = rankUntriedPairs()};
    truncate(round.addedEdges, kPairsPerRound);
    round.prunedEdges = filterToVector(round.addedEdges, [&](NodePair pair) { return !testEdge(pair); });
    if (round.prunedEdges != round.addedEdges) {
        round.objectiveHistory = maximisePosterior(crf_, windows_, false);
        const Likelihood likelihood(crf_, windows_);
        for (int e = 0; e < sizeOf(crf_.edges); ++e) {
            if (crf_.edges[e].computeNorm() < kMinEdgeNorm &&
                computeRms(likelihood.computeEdgeGradient(e).values) < sparsity_) {
                round.prunedEdges.push_back(crf_.edges[e].nodeIndices);
            }
        }
        for (CrfModel* crf : {&crf_, &selectionCrf_}) {
            std::erase_if(crf->edges,
                          [&](const Edge& edge) { return std::ranges::contains(round.prunedEdges, edge.nodeIndices); });
        }
    }
    round.edges = mapToVector(crf_.edges, &Edge::nodeIndices);
    round.edgeNorms = mapToVector(crf_.edges, &Edge::computeNorm);
    return round;
}

} // namespace partscope
