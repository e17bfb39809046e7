#pragma once

#include <functional>
#include <span>
#include <vector>

namespace partscope {

/// Returns the objective value at `x` and writes its gradient to `gradient`.
using Objective = std::function<double(std::span<const float> x, std::span<float> gradient)>;

/// `strength` times the sum of |x_i| for i >= firstIndex.
struct L1Penalty {
    float strength = 0;
    int firstIndex = 0;
};

/// L-BFGS, or OWL-QN with an L1 penalty, which yields exact zeros. Returns the penalised objective value at the start
/// and after each iteration. `objective` must not throw.
std::vector<float> minimise(std::span<float> x, const Objective& objective, int maxIterations, L1Penalty penalty = {});

} // namespace partscope
