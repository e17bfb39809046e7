#pragma once

#include "engine/numeric/dot_products.h"

namespace partscope {

inline constexpr int kChiSquaredMapSize = 3;

/// Vedaldi and Zisserman's explicit feature map of order 1: the dot product of two mapped rows approximates the sum of
/// 2xy / (x + y). For x < 0, map(x) = -map(-x). Each output row has three blocks of the input row's size.
Matrix mapChiSquared(const Matrix& rows);

/// exp(-|a - b|^2 / 2) between samples a and fixed centres b.
class GaussianKernel {
public:
    explicit GaussianKernel(const Matrix& centres) : centres_(centres), offsets_(computeDistanceBiases(centres)) {}

    /// One row per sample and one column per centre.
    Matrix computeMatrix(const Matrix& samples) const;

private:
    QuantizedMatrix centres_;
    std::vector<float> offsets_;
};

} // namespace partscope
