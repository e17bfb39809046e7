#pragma once

// Dual coordinate descent (Hsieh et al., 2008), for models with too many dimensions for Newton's method. Fits f = sum
// of dual_i * kernel(x_i, .) under squared losses, which may be one-sided: an SVM, or ridge regression.

#include "engine/core/random.h"

#include <span>

namespace partscope {

struct LossConstraint {
    enum class Kind { None, LowerBound, UpperBound, Equality };

    Kind kind = Kind::None;
    float target = 0;
    /// The loss is cost * violation^2; the regulariser is |f|^2 / 2.
    float cost = 1;

    /// An SVM's constraint: a lower bound if `target` > 0, else an upper bound.
    static LossConstraint fromMargin(float target, float cost) {
        return {target > 0 ? Kind::LowerBound : Kind::UpperBound, target, cost};
    }
    /// Projects `dual` onto the feasible range of this constraint.
    float projectDual(float dual) const {
        return (kind == Kind::LowerBound && dual < 0) || (kind == Kind::UpperBound && dual > 0) ? 0 : dual;
    }
};

/// `model` has getOutput(i), getKernelDiagonal(i) and applyDualUpdate(i, delta), and must initially be consistent with
/// `duals`. Stops when no output changes by more than `tolerance`.
void solveDualCoordinateDescent(auto& model, const std::vector<LossConstraint>& constraints, std::span<float> duals,
                                int maxPassCount, float tolerance) {
    std::vector<int> sampleIndices = Random("descent").samplePermutation(sizeOf(constraints));
    std::erase_if(sampleIndices, [&](int i) { return constraints[i].kind == LossConstraint::Kind::None; });
    Random random("passes");
    std::vector<int> activeIndices = sampleIndices;
    for (int pass = 1; pass <= maxPassCount; ++pass) {
        const bool isFullPass = activeIndices.size() == sampleIndices.size();
        float maxUpdate = 0;
        for (const int i : activeIndices) {
            const float diagonalShift = 0.5F / constraints[i].cost;
            const float curvature = model.getKernelDiagonal(i) + diagonalShift;
            const float newDual = constraints[i].projectDual(
                duals[i] + (constraints[i].target - model.getOutput(i) - diagonalShift * duals[i]) / curvature);
            const float update = std::abs(newDual - duals[i]) * curvature;
            maxUpdate = std::max(maxUpdate, update);
            if (update > tolerance / 4) {
                model.applyDualUpdate(i, newDual - duals[i]);
                duals[i] = newDual;
            }
        }
        if (isFullPass && maxUpdate < tolerance) {
            return;
        }
        // Shrinking: skip samples with duals[i] == 0, except on every third pass or when maxUpdate < tolerance.
        activeIndices = gatherByIndex(sampleIndices, random.samplePermutation(sizeOf(sampleIndices)));
        if (pass % 3 != 0 && maxUpdate >= tolerance) {
            std::erase_if(activeIndices, [&](int i) { return duals[i] == 0; });
        }
    }
}

} // namespace partscope
