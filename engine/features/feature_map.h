#pragma once

// Feature maps, and their correlation with linear filters, which requires a depth that is a multiple of 16.

#include "engine/core/aligned.h"
#include "engine/core/box.h"
#include "engine/core/matrix.h"

namespace partscope {

/// `depth` values per cell, in row-major order.
template <class Value>
struct CellGrid {
    int columns = 0;
    int rows = 0;
    int depth = 0;
    AlignedVector<Value> values;

    CellGrid() = default;
    CellGrid(Size shape, int cellDepth)
        : columns(shape.width), rows(shape.height), depth(cellDepth), values(computeOffset(0, rows)) {}

    /// `cells` has one row per cell.
    CellGrid(Size shape, const Matrix& cells)
        : columns(shape.width), rows(shape.height), depth(cells.columns), values(std::from_range, cells.values) {}

    Size shape() const { return {columns, rows}; }
    /// One row per cell.
    MatrixView asMatrix() const { return {columns * rows, depth, values.data()}; }
    Value* at(int x, int y) { return values.data() + computeOffset(x, y); }
    const Value* at(int x, int y) const { return values.data() + computeOffset(x, y); }

private:
    std::size_t computeOffset(int x, int y) const { return (static_cast<std::size_t>(y) * columns + x) * depth; }
};

using FeatureMap = CellGrid<float>;

/// Channels [firstChannel, firstChannel + channelCount) of `maps`, with one row per cell.
Matrix gatherChannels(std::span<const FeatureMap> maps, int firstChannel, int channelCount);
/// The input of the scan: int16 multiplies twice as fast as float. Values have about unit variance before quantization.
using QuantizedFeatureMap = CellGrid<std::int16_t>;
inline constexpr float kQuantizationStep = 1.F / 256;

/// Quantizes consecutive `cells` into `map`, starting at (x, y).
void setCells(QuantizedFeatureMap& map, int x, int y, std::span<const float> cells);
FeatureMap extractWindow(const QuantizedFeatureMap& map, int x, int y, Size shape);

struct QuantizedFilter {
    explicit QuantizedFilter(const FeatureMap& filter);

    QuantizedFeatureMap weights;
    /// Converts an integer dot product with a map to a score.
    float scale;
};

/// scores(y, x) = bias + dot(filter, extractWindow(map, left + x, top + y)), for `outputSize` positions.
Matrix correlateFilter(const QuantizedFeatureMap& map, const QuantizedFilter& filter, float bias, int left, int top,
                       Size outputSize);

/// Adds to `sums`, per channel, the sum over cells of map(x, y) * map(x + dx, y + dy). Requires dy >= 0.
void addAutocorrelation(const FeatureMap& map, int dx, int dy, std::span<float> sums);

/// Multiplies each channel of `window` by a lower triangular matrix, or by its transpose: out_i = sum over j <= i of
/// triangle(i, j) * in_j. `triangle` is packed in row-major order, one cell per (i, j).
FeatureMap multiplyTriangular(const FeatureMap& triangle, const FeatureMap& window, bool isTransposed);

} // namespace partscope
