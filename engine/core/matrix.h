#pragma once

#include "engine/core/sequences.h"

#include <span>
#include <vector>

namespace partscope {

/// A read-only view of consecutive rows of floats.
struct MatrixView {
    int rows = 0;
    int columns = 0;
    const float* data = nullptr;

    std::span<const float> row(int r) const { return {data + std::ptrdiff_t{r} * columns, data + (r + 1L) * columns}; }
};

/// A row-major float matrix. A plain value type, which keeps Eigen out of the headers.
struct Matrix {
    int rows = 0;
    int columns = 0;
    std::vector<float> values;

    Matrix() = default;
    Matrix(int rowCount, int columnCount, float value = 0)
        : rows(rowCount), columns(columnCount), values(offset(rowCount), value) {}

    operator MatrixView() const { return {rows, columns, values.data()}; }

    std::span<float> row(int r) { return {values.data() + offset(r), static_cast<std::size_t>(columns)}; }
    std::span<const float> row(int r) const { return {values.data() + offset(r), static_cast<std::size_t>(columns)}; }
    float& operator()(int r, int c) { return values[offset(r) + c]; }
    float operator()(int r, int c) const { return values[offset(r) + c]; }

    void setRow(int r, std::span<const float> source) { std::ranges::copy(source, row(r).begin()); }
    void appendRow(std::span<const float> source) {
        columns = sizeOf(source);
        values.append_range(source);
        ++rows;
    }
    void appendRows(const Matrix& other) {
        columns = other.rows > 0 ? other.columns : columns;
        values.append_range(other.values);
        rows += other.rows;
    }
    Matrix gatherRows(const std::vector<int>& indices) const {
        Matrix result(sizeOf(indices), columns);
        for (int r = 0; r < result.rows; ++r) {
            result.setRow(r, row(indices[r]));
        }
        return result;
    }
    Matrix sliceRows(int first, int count) const {
        Matrix result;
        result.rows = count;
        result.columns = columns;
        result.values.assign(values.data() + offset(first), values.data() + offset(first + count));
        return result;
    }
    Matrix sliceColumns(int first, int count) const {
        Matrix result(rows, count);
        for (int r = 0; r < rows; ++r) {
            result.setRow(r, row(r).subspan(first, count));
        }
        return result;
    }
    Matrix gatherColumns(const std::vector<int>& indices) const {
        Matrix result(rows, sizeOf(indices));
        for (int r = 0; r < rows; ++r) {
            std::ranges::transform(indices, result.row(r).begin(), [&](int c) { return (*this)(r, c); });
        }
        return result;
    }
    Matrix transposed() const {
        // Blocked by kBlockRows rows, so that each destination cache line is written in full.
        constexpr int kBlockRows = 16;
        Matrix result(columns, rows);
        for (int top = 0; top < rows; top += kBlockRows) {
            for (int c = 0; c < columns; ++c) {
                for (int r = top; r < std::min(top + kBlockRows, rows); ++r) {
                    result(c, r) = (*this)(r, c);
                }
            }
        }
        return result;
    }
    std::vector<float> copyColumn(int c) const {
        return mapIndices(rows, [&](int r) { return (*this)(r, c); });
    }

    friend bool operator==(const Matrix&, const Matrix&) = default;

private:
    std::size_t offset(int r) const { return static_cast<std::size_t>(r) * columns; }
};

} // namespace partscope
