#pragma once

// The dense products that dominate training and inference, using the widest SIMD instruction set of the processor.

#include "engine/core/aligned.h"
#include "engine/core/matrix.h"

namespace partscope {

/// The dot product of two vectors of this Euclidean norm fits in 32 bits.
inline constexpr float kQuantizedNorm = 32'000;

/// Quantizes `values` to 16-bit integers of Euclidean norm `norm`. Returns the scale: value = scale * quantized.
float quantizeToNorm(std::span<const float> values, float norm, std::int16_t* quantized);

/// Vectors of equal size, interleaved for multiplication with several rows at once. Both operands are quantized to 16
/// bits, which doubles the speed; the error is about 1e-5 times the product of their norms.
class QuantizedMatrix {
public:
    /// The number of vectors per interleaved panel.
    static constexpr int kPanelWidth = 32;

    QuantizedMatrix() = default;
    /// Quantizes and packs the rows of `vectors`.
    explicit QuantizedMatrix(const Matrix& vectors);

    int count() const { return count_; }
    /// Pairs of values per vector; SIMD multiplies one pair per lane.
    int pairCount() const { return pairCount_; }
    int paddedCount() const { return (count_ + kPanelWidth - 1) / kPanelWidth * kPanelWidth; }
    /// Points to the first pair of the vector; the stride is kPanelWidth pairs.
    const std::int16_t* getValues(int vectorIndex) const { return values_.data() + computeOffset(vectorIndex); }
    const float* getScales(int vectorIndex) const { return &scales_[vectorIndex]; }

private:
    std::size_t computeOffset(int vectorIndex) const {
        const std::size_t lane = vectorIndex % kPanelWidth;
        return 2 * ((vectorIndex - lane) * pairCount_ + lane);
    }

    int count_ = 0;
    int pairCount_ = 0;
    AlignedVector<std::int16_t> values_;
    std::vector<float> scales_;
};

/// result(r, v) = rows[r] . vectors[v] + biases[r]
Matrix multiplyQuantized(const Matrix& rows, std::span<const float> biases, const QuantizedMatrix& vectors);
inline Matrix multiplyQuantized(const Matrix& rows, const QuantizedMatrix& vectors) {
    return multiplyQuantized(rows, {}, vectors);
}
/// result(r, v) = rows[r] . vectors[v] + offsets[v]
Matrix multiplyWithOffsets(MatrixView rows, const QuantizedMatrix& vectors, std::span<const float> offsets);

/// The row and column maxima of multiplyQuantized(), computed without storing the products.
struct BestMatches {
    std::vector<float> rowMaxima;
    std::vector<float> vectorMaxima;
    /// For each vector, the first row that attains its maximum.
    std::vector<int> argmaxRows;
};
BestMatches findBestMatches(const Matrix& rows, std::span<const float> biases, const QuantizedMatrix& vectors);

/// result[r] = rows[r] . vector
std::vector<float> multiplyMatrixVector(const Matrix& rows, std::span<const float> vector);
float dot(std::span<const float> a, std::span<const float> b);
float dot(std::span<const float> a, std::span<const std::int16_t> b);
inline void scaleValues(std::span<float> values, float factor) {
    std::ranges::transform(values, values.begin(), [factor](float value) { return value * factor; });
}
/// Scales to unit L2 norm; a zero vector stays zero.
void normalise(std::span<float> vector);
/// -|row|^2 / 2 for each row: the bias that turns a dot product into a negative squared distance.
inline std::vector<float> computeDistanceBiases(const Matrix& rows) {
    return mapIndices(rows.rows, [&](int r) { return -dot(rows.row(r), rows.row(r)) / 2; });
}

/// sum += weight * term
void addScaled(std::span<float> sum, float weight, std::span<const float> term);
void addScaled(std::span<float> sum, float weight, std::span<const std::int16_t> term);
void addScaled(std::span<float> sum, float weight, std::span<const std::int8_t> term);
/// sum += weights[r] * rows[firstRow + r] for each index r of `weights`.
void addWeightedRows(std::span<float> sum, std::span<const float> weights, const Matrix& rows, int firstRow = 0);

} // namespace partscope
