#pragma once

// Loopy belief propagation on many Ising models of one graph at once: P(l) is proportional to
// exp(sum of field_n l_n + sum of coupling_mn l_m l_n), with each l either 1 or -1.

#include "engine/core/matrix.h"

#include <array>

namespace partscope {

/// Each column of the matrices is one model.
struct IsingModels {

    std::vector<std::array<int, 2>> edges;
    Matrix fields;
    Matrix couplings;
};

struct IsingBeliefs {
    /// ln P(l_n = 1) / P(l_n = -1), and E[l_n].
    Matrix logOdds;
    Matrix means;
    /// E[l_m l_n] for each edge.
    Matrix correlations;
    /// The Bethe approximation; exact on a tree.
    std::vector<float> logPartitions;
};

/// On a strongly coupled loop, propagation converges to one aligned state (all 1 or all -1) and ignores the other. If
/// those two states alone exceed the Bethe estimate of the partition function, the beliefs are computed from them.
IsingBeliefs runBeliefPropagation(const IsingModels& models, int maxSweepCount = 20);

} // namespace partscope
