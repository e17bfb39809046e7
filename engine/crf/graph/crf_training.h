#pragma once

// Section 3: CRF parameter learning by conditional likelihood, and structure learning by edge gradients.

#include "engine/crf/graph/crf.h"

namespace partscope {

struct TopologyRound {
    /// The edges that remain at the end of the round.
    std::vector<NodePair> edges;
    std::vector<float> edgeNorms;
    /// The pairs that were tested in this round, and the edges that were rejected or pruned.
    std::vector<NodePair> addedEdges;
    std::vector<NodePair> prunedEdges;
    /// The negative log posterior per window, at each iteration.
    std::vector<float> objectiveHistory;
};

/// A star whose nodes have one SVM per element of `svmWeights`, which sum to 1. For small margins, the global node's
/// log odds are `gain` times a weighted mean of the margins.
CrfModel createStarCrf(int nodeCount, float gain, const std::vector<float>& svmWeights = {1});

/// Learns the weights and the topology of one CRF. The priors, normal on w and L1 on e, are centred on `initialCrf`.
class CrfTrainer {
public:
    /// The windows for which `isHeldOut` is true decide which edges are kept.
    CrfTrainer(CrfModel initialCrf, LabelledWindows windows, const std::vector<bool>& isHeldOut, float sparsity);

    /// Section 3.1: maximises the posterior on all windows.
    TopologyRound fitWeights();

    /// Section 3.2: tests the untried pairs that eq. 6 ranks highest, and keeps each that improves the held-out
    /// likelihood. Then refits, and prunes edges with a small norm and a small gradient.
    TopologyRound growTopology();

    const CrfModel& crf() const { return crf_; }

private:
    /// Fits all weights, or only those of the last edge. Returns the objective at each iteration.
    std::vector<float> maximisePosterior(CrfModel& crf, const LabelledWindows& windows, bool isLastEdgeOnly) const;
    std::vector<NodePair> rankUntriedPairs() const;
    /// Adds the edge if it improves the held-out likelihood.
    bool testEdge(NodePair pair);

    CrfModel priorMean_;
    LabelledWindows windows_;
    LabelledWindows fittingWindows_;
    LabelledWindows heldOutWindows_;
    float sparsity_;
    CrfModel crf_;
    /// Has the topology of `crf_`, but is fitted on `fittingWindows_` only. Has no nodes before the first round.
    CrfModel selectionCrf_;
    std::vector<NodePair> triedPairs_;
};

} // namespace partscope
