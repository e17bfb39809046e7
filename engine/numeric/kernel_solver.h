#pragma once

#include "engine/core/matrix.h"
#include "engine/numeric/coordinate_descent.h"

#include <memory>

namespace partscope {

/// The Gaussian Gram matrix of `points`. It dominates training memory, so it is stored in 16 bits.
class GramMatrix {
public:
    explicit GramMatrix(const Matrix& points);

    int size() const { return size_; }
    /// sum += weight * row(rowIndex)
    void addRow(std::span<float> sum, float weight, int rowIndex) const;

private:
    int size_;
    std::unique_ptr<std::int16_t[]> values_; // NOLINT(modernize-avoid-c-arrays): left uninitialised
};

/// Fits one kernel SVM or ridge regression with a fixed bias. Stores a reference to `gram`.
struct KernelSolver {
    KernelSolver(const GramMatrix& gramMatrix, float bias)
        : gram(gramMatrix), outputs(gram.size(), bias), duals(gram.size()) {}

    float getOutput(int i) const { return outputs[i]; }
    float getKernelDiagonal(int /*i*/) const { return 1; }
    void applyDualUpdate(int i, float step) { gram.addRow(outputs, step, i); }

    /// Warm-starts from the previous solution, after zeroing the duals of unconstrained samples.
    void solveDual(const std::vector<LossConstraint>& constraints, int maxPassCount, float tolerance);

    const GramMatrix& gram;
    std::vector<float> outputs;
    std::vector<float> duals;
};

} // namespace partscope
