#pragma once

#include "engine/core/aligned.h"
#include "engine/core/matrix.h"
#include "engine/features/pretrained/row_operations.h"

#include <functional>
#include <memory>

namespace partscope {

/// The input of a DenseLayer: 8-bit codes, with a separate range for each row.
struct QuantizedRows {
    QuantizedRows(int rowCount, int columnCount) : codes(std::size_t{1} * rowCount * columnCount), ranges(rowCount) {}

    void setRow(int rowIndex, std::span<const float> row) {
        ranges[rowIndex] = quantizeRow(row, &codes[rowIndex * row.size()]);
    }

    AlignedVector<std::uint8_t> codes;
    std::vector<RowQuantization> ranges;
};

/// A fully connected layer with 7-bit weights, computed by oneDNN on the calling thread. With 8 bits, the 16-bit sums
/// of AVX2 would saturate. Thread-safe.
class DenseLayer {
public:
    /// `weights` has one row per output.
    DenseLayer(const Matrix& weights, std::vector<float> biases);

    int outputCount() const { return sizeOf(biases_); }
    /// Writes outputCount() values per row of `input` to `output`, and passes each row to `consumeRow` while it is in
    /// the CPU cache.
    void multiplyRows(const QuantizedRows& input, float* output,
                      const std::function<void(int rowIndex, std::span<float> row)>& consumeRow) const;

private:
    struct PackedWeights;

    std::shared_ptr<const PackedWeights> weights_;
    std::vector<float> scales_;
    std::vector<float> weightSums_;
    std::vector<float> biases_;
};

} // namespace partscope
