#pragma once

// The transformer's element-wise operations, on one token at a time. Row lengths must be multiples of 16.

#include <cstdint>
#include <span>

namespace partscope {

/// `value` must be in [-128, 127]. Unlike std::lround, this vectorises on every instruction set.
inline std::int8_t roundToInt8(float value) {
    return static_cast<std::int8_t>(static_cast<int>(value + 128.5F) - 128);
}

/// value = minimum + step * code
struct RowQuantization {
    float minimum = 0;
    float step = 0;
};

RowQuantization quantizeRow(std::span<const float> row, std::uint8_t* codes);

/// row[i] = scales[i] * (step * row[i] + minimum * weightSums[i]) + biases[i]
void dequantizeRow(std::span<float> row, RowQuantization input, const float* scales, const float* weightSums,
                   const float* biases);

/// output = gains * (row - mean) / sqrt(variance + epsilon) + biases
void applyLayerNorm(std::span<const float> row, const float* gains, const float* biases, float epsilon, float* output);

/// In place, with an absolute error below 3e-4.
void applyGelu(std::span<float> row);

} // namespace partscope
