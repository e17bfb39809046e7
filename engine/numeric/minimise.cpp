#include "engine/numeric/minimise.h"

#include "engine/core/sequences.h"

#include <lbfgs.h>

#include <cmath>

namespace partscope {
namespace {

struct SolverState {
    const Objective& objective;
    L1Penalty penalty;
    /// The last accepted iterate.
    std::span<float> solution;
    std::vector<float> objectiveValues;
};

double evaluateObjective(void* instance, const double* x, double* gradient, int dimensionCount, double /*step*/) {
    auto& state = *static_cast<SolverState*>(instance);
    std::vector<float> floatGradient(dimensionCount);
    const double value = state.objective(std::vector<float>(x, x + dimensionCount), floatGradient);
    std::ranges::copy(floatGradient, gradient);
    if (state.objectiveValues.empty()) {
        const double norm = std::accumulate(x + state.penalty.firstIndex, x + dimensionCount, 0.0,
                                            [](double sum, double element) { return sum + std::abs(element); });
        state.objectiveValues.push_back(static_cast<float>(value + state.penalty.strength * norm));
    }
    return value;
}

int recordIteration(void* instance, const double* x, const double* /*gradient*/, double value, double /*xNorm*/,
                    double /*gradientNorm*/, double /*step*/, int dimensionCount, int /*iteration*/,
                    int /*evaluations*/) {
    auto& state = *static_cast<SolverState*>(instance);
    if (!std::isfinite(value)) {
        return 1;
    }
    std::copy_n(x, dimensionCount, state.solution.begin());
    state.objectiveValues.push_back(static_cast<float>(value));
    return 0;
}

} // namespace

std::vector<float> minimise(std::span<float> x, const Objective& objective, int maxIterations, L1Penalty penalty) {
    lbfgs_parameter_t parameters;
    lbfgs_parameter_init(&parameters);
    parameters.max_iterations = maxIterations;
    parameters.max_linesearch = 12;
    parameters.past = 4;
    parameters.delta = 1e-4;
    if (penalty.strength > 0 && penalty.firstIndex < sizeOf(x)) {
        parameters.orthantwise_c = penalty.strength;
        parameters.orthantwise_start = penalty.firstIndex;
        parameters.linesearch = LBFGS_LINESEARCH_BACKTRACKING;
    }
    SolverState state{objective, penalty, x};
    std::vector<double> point(x.begin(), x.end());
    // The status is ignored: after the iteration limit or a line search failure, `x` holds the last accepted iterate.
    lbfgs(sizeOf(point), point.data(), nullptr, evaluateObjective, recordIteration, &state, &parameters);
    return state.objectiveValues;
}

} // namespace partscope
