#pragma once

// Zhu, Pan and Chai's conditional random field for one class, equations 1 to 5.
//
// The denominators of eq. 2 and 3 do not depend on the labels, so they cancel against Z and leave
//     P(l | I)  proportional to  exp(sum_n l_n w_n . F_n  +  sum_mn [F_m, F_n] . e_mn[l_m, l_n])

#include "engine/numeric/dot_products.h"
#include "engine/numeric/ising.h"

#include <cmath>

namespace partscope {

using NodePair = std::array<int, 2>;

struct Edge {
    NodePair nodeIndices{};
    /// One row per label pair: (1, 1), (1, -1), (-1, 1), (-1, -1). One column per element of [F_m, F_n].
    Matrix e;

    float computeNorm() const { return std::sqrt(dot(e.values, e.values)); }
};

struct CrfModel {
    /// The unary weights of each node. The last node is the global one, whose label is that of the window.
    std::vector<std::vector<float>> w;
    std::vector<Edge> edges;
};

/// F_n for each node: one row per SVM output, then a row of ones; one column per window.
using CrfInputs = std::vector<Matrix>;

/// Eq. 1 for each window, as an Ising model.
IsingModels computePotentials(const CrfModel& crf, const CrfInputs& inputs);

/// The marginal log odds, with one row per node and one column per window.
inline Matrix inferNodeLogOdds(const CrfModel& crf, const CrfInputs& inputs) {
    return runBeliefPropagation(computePotentials(crf, inputs)).logOdds;
}

/// Only the label of the global node is observed; the other labels are hidden.
struct LabelledWindows {
    CrfInputs inputs;
    /// 1 or -1.
    std::vector<float> labels;
    std::vector<float> weights;
    /// Added to the global node's log odds: the scanning filter's term of the score.
    std::vector<float> offsets;

    LabelledWindows selectWindows(const std::vector<int>& indices) const;
};

/// The conditional log likelihood without the priors, and its gradients.
class Likelihood {
public:
    /// Stores references to `crf` and `windows`.
    Likelihood(const CrfModel& crf, const LabelledWindows& windows);

    double value() const { return value_; }

    /// Eq. 4, corrected: the sum over windows of F_n (E[l_n | y] - E[l_n]).
    std::vector<float> computeUnaryGradient(int nodeIndex) const;
    /// Eq. 5, corrected: the sum of [F_m, F_n] (P(l_m, l_n | y) - P(l_m, l_n)), in the shape of Edge::e.
    Matrix computeEdgeGradient(int edgeIndex) const;
    /// Eq. 6: the gradient for labels (1, 1) minus that for (-1, -1). Nodes `m` and `n` need not be connected.
    std::vector<float> computeTopologyGradient(int m, int n) const;

private:
    std::vector<float> correlateEndpoints(NodePair nodeIndices, std::span<const float> residuals) const;

    const CrfModel& crf_;
    const CrfInputs& inputs_;
    double value_ = 0;
    /// The derivatives for each Ising field and coupling, times the window weight.
    Matrix fieldResiduals_;
    Matrix couplingResiduals_;
};

} // namespace partscope
