#include "engine/numeric/kernel_machine.h"

#include <cmath>

namespace partscope {

CompactMatrix CompactMatrix::fromMatrix(const Matrix& matrix) {
    constexpr float kMaxCode = 0xFFFF;
    CompactMatrix result{matrix.rows,
                         std::vector<float>(matrix.columns, matrix.rows > 0 ? HUGE_VALF : 0),
                         {},
                         std::vector<std::uint16_t>(matrix.values.size())};
    std::vector<float> maxima(matrix.columns, matrix.rows > 0 ? -HUGE_VALF : 0);
    for (int r = 0; r < matrix.rows; ++r) {
        std::ranges::transform(result.offsets, matrix.row(r), result.offsets.begin(),
                               [](float a, float b) { return std::min(a, b); });
        std::ranges::transform(maxima, matrix.row(r), maxima.begin(), [](float a, float b) { return std::max(a, b); });
    }
    result.steps =
        mapIndices(matrix.columns, [&](int c) { return std::max((maxima[c] - result.offsets[c]) / kMaxCode, 1e-20F); });
    auto code = result.codes.begin();
    for (int r = 0; r < matrix.rows; ++r) {
        for (int c = 0; c < matrix.columns; ++c) {
            *code++ = static_cast<std::uint16_t>(
                std::min(kMaxCode, (matrix(r, c) - result.offsets[c]) / result.steps[c] + 0.5F));
        }
    }
    return result;
}

Matrix CompactMatrix::toMatrix() const {
    Matrix matrix(rowCount, sizeOf(steps));
    auto code = codes.begin();
    for (int r = 0; r < matrix.rows; ++r) {
        for (int c = 0; c < matrix.columns; ++c) {
            matrix(r, c) = offsets[c] + steps[c] * *code++;
        }
    }
    return matrix;
}

KernelMachine::KernelMachine(Parameters parameters) : parameters_(std::move(parameters)) {
    const Matrix landmarks = parameters_.landmarks.toMatrix();
    if (parameters_.kernel == Kernel::Gaussian) {
        gaussianKernel_ = GaussianKernel(landmarks);
        return;
    }
    primalWeights_ = Matrix(parameters_.duals.rows, landmarks.columns);
    for (int r = 0; r < primalWeights_.rows; ++r) {
        addWeightedRows(primalWeights_.row(r), parameters_.duals.row(r), landmarks);
    }
}

KernelMachine KernelMachine::fromDuals(Kernel kernel, const Matrix& points, const Matrix& duals,
                                       std::vector<float> biases) {
    const std::vector<int> supportIndices = filterIndices(duals.columns, [&](int i) {
        return std::ranges::any_of(std::views::iota(0, duals.rows), [&](int r) { return duals(r, i) != 0; });
    });
    return KernelMachine({kernel, CompactMatrix::fromMatrix(points.gatherRows(supportIndices)),
                          duals.gatherColumns(supportIndices), std::move(biases)});
}

Matrix KernelMachine::computeOutputs(const Matrix& points) const {
    const bool isLinear = parameters_.kernel == Kernel::Linear;
    const Matrix features = isLinear ? points : gaussianKernel_.computeMatrix(points);
    const Matrix& weights = isLinear ? primalWeights_ : parameters_.duals;
    Matrix outputs(weights.rows, points.rows);
    for (int i = 0; i < points.rows; ++i) {
        for (int r = 0; r < weights.rows; ++r) {
            outputs(r, i) = parameters_.biases[r] + dot(weights.row(r), features.row(i));
        }
    }
    return outputs;
}

} // namespace partscope
