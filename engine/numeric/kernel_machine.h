#pragma once

#include "engine/numeric/kernel_maps.h"

namespace partscope {

/// A matrix stored in 16 bits: value(r, c) = offsets[c] + steps[c] * codes[r * columnCount + c].
struct CompactMatrix {
    int rowCount = 0;
    std::vector<float> offsets;
    std::vector<float> steps;
    std::vector<std::uint16_t> codes;

    static CompactMatrix fromMatrix(const Matrix& matrix);
    Matrix toMatrix() const;
};

/// output_r(x) = biases[r] + sum over i of duals(r, i) * kernel(x, landmark_i): SVMs or regressions that share
/// landmarks.
class KernelMachine {
public:
    /// Gaussian is exp(-|a - b|^2 / 2).
    enum class Kernel : std::uint8_t { Linear, Gaussian };

    struct Parameters {
        Kernel kernel = Kernel::Gaussian;
        CompactMatrix landmarks;
        Matrix duals;
        std::vector<float> biases;
    };

    KernelMachine() = default;
    explicit KernelMachine(Parameters parameters);

    /// `duals` has one column per row of `points`. Only the support vectors become landmarks.
    static KernelMachine fromDuals(Kernel kernel, const Matrix& points, const Matrix& duals, std::vector<float> biases);

    const Parameters& parameters() const { return parameters_; }

    /// One row per output, one column per row of `points`.
    Matrix computeOutputs(const Matrix& points) const;

private:
    Parameters parameters_;
    GaussianKernel gaussianKernel_{Matrix()};
    /// For the linear kernel: the weight vector of each output.
    Matrix primalWeights_;
};

} // namespace partscope
