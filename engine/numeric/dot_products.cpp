#include "engine/numeric/dot_products.h"

#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

// Highway includes this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/numeric/dot_products.cpp"
#include <hwy/foreach_target.h>

#include "engine/numeric/pair_sums.h"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace partscope::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
namespace {

using FloatTag = hn::CappedTag<float, QuantizedMatrix::kPanelWidth / 2>;
using IntTag = hn::RebindToSigned<FloatTag>;
using ShortTag = hn::Repartition<std::int16_t, FloatTag>;
using Vector = hn::Vec<FloatTag>;
constexpr int kLaneCount = static_cast<int>(hn::MaxLanes(FloatTag()));

HWY_INLINE float computeDot(std::span<const float> a, std::span<const float> b) {
    const FloatTag d;
    Vector sums = hn::Zero(d);
    int i = 0;
    // Four independent accumulators hide the latency of the additions.
    if (constexpr int kStride = 4 * kLaneCount; sizeOf(a) >= 4 * kStride) {
        std::array<Vector, 4> partialSums{sums, sums, sums, sums};
        for (; i + kStride <= sizeOf(a); i += kStride) {
            for (int p = 0; p < 4; ++p) {
                partialSums[p] = hn::MulAdd(hn::LoadU(d, &a[i + p * kLaneCount]), hn::LoadU(d, &b[i + p * kLaneCount]),
                                            partialSums[p]);
            }
        }
        sums = (partialSums[0] + partialSums[1]) + (partialSums[2] + partialSums[3]);
    }
    for (; i + kLaneCount <= sizeOf(a); i += kLaneCount) {
        sums = hn::MulAdd(hn::LoadU(d, &a[i]), hn::LoadU(d, &b[i]), sums);
    }
    if (i == 0) {
        return std::inner_product(a.begin(), a.end(), b.begin(), 0.F);
    }
    // The final load overlaps the previous one; lanes that were already summed are masked out.
    const int last = sizeOf(a) - kLaneCount;
    const Vector tail = hn::IfThenZeroElse(hn::FirstN(d, i - last), hn::LoadU(d, &a[last]));
    return hn::GetLane(hn::SumOfLanes(d, hn::MulAdd(tail, hn::LoadU(d, &b[last]), sums)));
}

HWY_INLINE float computeScale(float squaredNorm, float quantizedNorm) {
    return std::sqrt(squaredNorm + 1e-30F) / quantizedNorm;
}

HWY_INLINE void quantizeWithScale(std::span<const float> values, float scale, std::int16_t* quantized) {
    const int count = sizeOf(values);
    const float inverseScale = 1 / scale;
    // Adding this constant leaves the nearest integer in the low mantissa bits.
    constexpr float kRoundingBias = 0x1.8p23F;
    if (count < 2 * kLaneCount) {
        std::ranges::transform(values, quantized, [&](float value) {
            return static_cast<std::int16_t>(std::bit_cast<std::int32_t>(value * inverseScale + kRoundingBias));
        });
        return;
    }
    const auto loadRounded = [&](int i) HWY_ATTR {
        const FloatTag d;
        return hn::BitCast(ShortTag(),
                           hn::MulAdd(hn::LoadU(d, &values[i]), hn::Set(d, inverseScale), hn::Set(d, kRoundingBias)));
    };
    for (int offset = 0; offset < count; offset += 2 * kLaneCount) {
        const int i = std::min(offset, count - 2 * kLaneCount);
        hn::StoreU(hn::ConcatEven(ShortTag(), loadRounded(i + kLaneCount), loadRounded(i)), ShortTag(), quantized + i);
    }
}

float quantizeValues(std::span<const float> values, float norm, std::int16_t* quantized) {
    const float scale = computeScale(computeDot(values, values), norm);
    quantizeWithScale(values, scale, quantized);
    return scale;
}

/// Quantized rows starting at `firstRow`, padded by repeating the last row of the matrix.
struct RowBlock {
    RowBlock(MatrixView rows, std::span<const float> rowBiases, int startRow, int rowCount)
        : firstRow(startRow), pairCount((rows.columns + 1) / 2), values(std::size_t{2} * pairCount * rowCount),
          scales(rowCount), biases(rowCount) {
        const auto clampRow = [&](int i) { return std::min(firstRow + i, rows.rows - 1); };
        // Separate loops let the square roots of short rows be pipelined.
        for (int i = 0; i < rowCount; ++i) {
            scales[i] = computeDot(rows.row(clampRow(i)), rows.row(clampRow(i)));
            biases[i] = rowBiases.empty() ? 0 : rowBiases[clampRow(i)];
        }
        for (float& scale : scales) {
            scale = computeScale(scale, kQuantizedNorm);
        }
        for (int i = 0; i < rowCount; ++i) {
            quantizeWithScale(rows.row(clampRow(i)), scales[i], &values[std::size_t{2} * pairCount * i]);
        }
    }

    int firstRow;
    int pairCount;
    std::vector<std::int16_t> values;
    std::vector<float> scales;
    std::vector<float> biases;
};

HWY_INLINE void multiplyTile(const RowBlock& block, int tileRow, const QuantizedMatrix& vectors, int firstVector,
                             const auto& sink) {
    const int rowLength = 2 * block.pairCount;
    const auto sums = multiplyPanel<IntTag>(&block.values[std::size_t{1} * rowLength * tileRow], rowLength,
                                            vectors.getValues(firstVector), 2 * QuantizedMatrix::kPanelWidth);
    HWY_UNROLL(2)
    for (int half = 0; half < 2; ++half) {
        const FloatTag d;
        const Vector scales = hn::LoadU(d, vectors.getScales(firstVector + half * kLaneCount));
        std::array<Vector, kTileRows> products{};
        HWY_UNROLL(kTileRows)
        for (int i = 0; i < kTileRows; ++i) {
            products[i] = hn::MulAdd(hn::ConvertTo(d, sums[i][half].total()) * scales,
                                     hn::Set(d, block.scales[tileRow + i]), hn::Set(d, block.biases[tileRow + i]));
        }
        sink(block.firstRow + tileRow, firstVector + half * kLaneCount, products);
    }
}

/// Calls `sink(firstRow, firstVector, products)` for every tile of kTileRows rows.
HWY_INLINE void forEachProduct(MatrixView rows, std::span<const float> biases, const QuantizedMatrix& vectors,
                               const auto& sink) {
    // A block of rows stays in the cache while it is multiplied by all vectors.
    constexpr int kBlockValueCount = 96 * 1024;
    const int maxTileCount = std::clamp(kBlockValueCount / (kTileRows * std::max(1, rows.columns)), 1, 16);
    for (int start = 0; start < rows.rows; start += maxTileCount * kTileRows) {
        const int rowCount = kTileRows * std::min(maxTileCount, (rows.rows - start + kTileRows - 1) / kTileRows);
        const RowBlock block(rows, biases, start, rowCount);
        for (int firstVector = 0; firstVector < vectors.count(); firstVector += 2 * kLaneCount) {
            for (int tileRow = 0; tileRow < rowCount; tileRow += kTileRows) {
                multiplyTile(block, tileRow, vectors, firstVector, sink);
            }
        }
    }
}

/// `offsets` has vectors.paddedCount() entries.
void storeProducts(MatrixView rows, std::span<const float> biases, const QuantizedMatrix& vectors,
                   std::span<const float> offsets, Matrix& result) {
    forEachProduct(rows, biases, vectors, [&](int tileRow, int firstVector, const auto& products) HWY_ATTR {
        const Vector offset = hn::LoadU(FloatTag(), &offsets[firstVector]);
        for (int i = 0; i < kTileRows; ++i) {
            const int r = std::min(tileRow + i, result.rows - 1);
            if (firstVector + kLaneCount <= result.columns) {
                hn::StoreU(products[i] + offset, FloatTag(), &result(r, firstVector));
            } else if (firstVector < result.columns) {
                hn::BlendedStore(products[i] + offset, hn::FirstN(FloatTag(), result.columns - firstVector), FloatTag(),
                                 &result(r, firstVector));
            }
        }
    });
}

void findMaxima(const Matrix& rows, std::span<const float> biases, const QuantizedMatrix& vectors,
                BestMatches& matches) {
    const FloatTag d;
    Matrix rowLanes(rows.rows + kTileRows, kLaneCount, std::numeric_limits<float>::lowest());
    float* rowMaxima = rowLanes.values.data();
    float* vectorMaxima = matches.vectorMaxima.data();
    int* argmaxRows = matches.argmaxRows.data();
    forEachProduct(rows, biases, vectors, [=](int tileRow, int firstVector, const auto& products) HWY_ATTR {
        Vector maximum = hn::LoadU(d, vectorMaxima + firstVector);
        auto argmaxRow = hn::LoadU(IntTag(), argmaxRows + firstVector);
        for (int i = 0; i < kTileRows; ++i) {
            hn::StoreU(hn::Max(products[i], hn::LoadU(d, rowMaxima + (tileRow + i) * kLaneCount)), d,
                       rowMaxima + (tileRow + i) * kLaneCount);
            argmaxRow = hn::IfThenElse(hn::RebindMask(IntTag(), products[i] > maximum), hn::Set(IntTag(), tileRow + i),
                                       argmaxRow);
            maximum = hn::Max(maximum, products[i]);
        }
        hn::StoreU(maximum, d, vectorMaxima + firstVector);
        hn::StoreU(argmaxRow, IntTag(), argmaxRows + firstVector);
    });
    for (int r = 0; r < rows.rows; ++r) {
        matches.rowMaxima[r] = std::ranges::max(rowLanes.row(r));
    }
}

void computeRowDots(const Matrix& rows, std::span<const float> vector, std::span<float> products) {
    for (int r = 0; r < rows.rows; ++r) {
        products[r] = computeDot(rows.row(r), vector);
    }
}

HWY_INLINE Vector loadFloats(const float* pointer) {
    return hn::LoadU(FloatTag(), pointer);
}

template <std::integral Code>
HWY_INLINE Vector loadFloats(const Code* pointer) {
    return hn::ConvertTo(FloatTag(), hn::PromoteTo(IntTag(), hn::LoadU(hn::Rebind<Code, FloatTag>(), pointer)));
}

template <class Term>
HWY_INLINE void addTerms(std::span<float> sum, float weight, std::span<const Term> term) {
    const FloatTag d;
    int i = 0;
    for (; i + kLaneCount <= sizeOf(sum); i += kLaneCount) {
        hn::StoreU(hn::MulAdd(hn::Set(d, weight), loadFloats(&term[i]), loadFloats(&sum[i])), d, &sum[i]);
    }
    for (; i < sizeOf(sum); ++i) {
        sum[i] += weight * term[i];
    }
}

void addScaledFloats(std::span<float> sum, float weight, std::span<const float> term) {
    addTerms(sum, weight, term);
}

void addScaledInt16(std::span<float> sum, float weight, std::span<const std::int16_t> term) {
    addTerms(sum, weight, term);
}

void addScaledInt8(std::span<float> sum, float weight, std::span<const std::int8_t> term) {
    addTerms(sum, weight, term);
}

template <int VectorCount, class Tag>
HWY_INLINE int addRowBlocks(int start, std::span<float> sum, std::span<const float> weights, const Matrix& rows,
                            int firstRow) {
    constexpr int kStep = static_cast<int>(hn::MaxLanes(Tag()));
    for (; start + VectorCount * kStep <= sizeOf(sum); start += VectorCount * kStep) {
        std::array<hn::Vec<Tag>, VectorCount> sums{};
        for (int i = 0; i < VectorCount; ++i) {
            sums[i] = hn::LoadU(Tag(), &sum[start + i * kStep]);
        }
        for (int r = 0; r < sizeOf(weights); ++r) {
            const float* terms = &rows.row(firstRow + r)[start];
            for (int i = 0; i < VectorCount; ++i) {
                sums[i] = hn::MulAdd(hn::Set(Tag(), weights[r]), hn::LoadU(Tag(), terms + i * kStep), sums[i]);
            }
        }
        for (int i = 0; i < VectorCount; ++i) {
            hn::StoreU(sums[i], Tag(), &sum[start + i * kStep]);
        }
    }
    return start;
}

void addRows(std::span<float> sum, std::span<const float> weights, const Matrix& rows, int firstRow) {
    const int unrolledEnd = addRowBlocks<4, FloatTag>(0, sum, weights, rows, firstRow);
    const int vectorEnd = addRowBlocks<1, FloatTag>(unrolledEnd, sum, weights, rows, firstRow);
    addRowBlocks<1, hn::CappedTag<float, 1>>(vectorEnd, sum, weights, rows, firstRow);
}

float computeInt16Dot(std::span<const float> a, std::span<const std::int16_t> b) {
    const FloatTag d;
    std::array<Vector, 4> sums{hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d)};
    int i = 0;
    for (; i + 4 * kLaneCount <= sizeOf(a); i += 4 * kLaneCount) {
        for (int p = 0; p < 4; ++p) {
            sums[p] = hn::MulAdd(loadFloats(&a[i + p * kLaneCount]), loadFloats(&b[i + p * kLaneCount]), sums[p]);
        }
    }
    const float sum = hn::GetLane(hn::SumOfLanes(d, (sums[0] + sums[1]) + (sums[2] + sums[3])));
    return std::inner_product(a.begin() + i, a.end(), b.begin() + i, sum);
}

} // namespace
} // namespace partscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace partscope {

HWY_EXPORT(storeProducts);
HWY_EXPORT(findMaxima);
HWY_EXPORT(computeDot);
HWY_EXPORT(computeRowDots);
HWY_EXPORT(addScaledFloats);
HWY_EXPORT(addScaledInt16);
HWY_EXPORT(addScaledInt8);
HWY_EXPORT(computeInt16Dot);

HWY_EXPORT(quantizeValues);
HWY_EXPORT(addRows);

float quantizeToNorm(std::span<const float> values, float norm, std::int16_t* quantized) {
    return HWY_DYNAMIC_DISPATCH(quantizeValues)(values, norm, quantized);
}

QuantizedMatrix::QuantizedMatrix(const Matrix& vectors)
    : count_(vectors.rows), pairCount_((vectors.columns + 1) / 2), values_(computeOffset(paddedCount())),
      scales_(paddedCount()) {
    std::vector<std::int16_t> quantized(2 * pairCount_);
    for (int v = 0; v < paddedCount(); ++v) {
        // Padding repeats the last vector, so it cannot change a maximum.
        scales_[v] = quantizeToNorm(vectors.row(std::min(v, count_ - 1)), kQuantizedNorm, quantized.data());
        std::int16_t* lane = values_.data() + computeOffset(v);
        for (int pair = 0; pair < pairCount_; ++pair) {
            std::memcpy(lane + 2 * kPanelWidth * pair, &quantized[2 * pair], 2 * sizeof(std::int16_t));
        }
    }
}

Matrix multiplyQuantized(const Matrix& rows, std::span<const float> biases, const QuantizedMatrix& vectors) {
    Matrix result(rows.rows, vectors.count());
    HWY_DYNAMIC_DISPATCH(storeProducts)(rows, biases, vectors, std::vector<float>(vectors.paddedCount()), result);
    return result;
}

Matrix multiplyWithOffsets(MatrixView rows, const QuantizedMatrix& vectors, std::span<const float> offsets) {
    std::vector<float> paddedOffsets(vectors.paddedCount());
    std::ranges::copy(offsets, paddedOffsets.begin());
    Matrix result(rows.rows, vectors.count());
    HWY_DYNAMIC_DISPATCH(storeProducts)(rows, {}, vectors, paddedOffsets, result);
    return result;
}

void addWeightedRows(std::span<float> sum, std::span<const float> weights, const Matrix& rows, int firstRow) {
    HWY_DYNAMIC_DISPATCH(addRows)(sum, weights, rows, firstRow);
}

float dot(std::span<const float> a, std::span<const std::int16_t> b) {
    return HWY_DYNAMIC_DISPATCH(computeInt16Dot)(a, b);
}

std::vector<float> multiplyMatrixVector(const Matrix& rows, std::span<const float> vector) {
    std::vector<float> products(rows.rows);
    HWY_DYNAMIC_DISPATCH(computeRowDots)(rows, vector, products);
    return products;
}

BestMatches findBestMatches(const Matrix& rows, std::span<const float> biases, const QuantizedMatrix& vectors) {
    BestMatches matches{std::vector<float>(rows.rows),
                        std::vector<float>(vectors.paddedCount(), std::numeric_limits<float>::lowest()),
                        std::vector<int>(vectors.paddedCount())};
    HWY_DYNAMIC_DISPATCH(findMaxima)(rows, biases, vectors, matches);
    matches.vectorMaxima.resize(vectors.count());
    matches.argmaxRows.resize(vectors.count());
    return matches;
}

float dot(std::span<const float> a, std::span<const float> b) {
    return HWY_DYNAMIC_DISPATCH(computeDot)(a, b);
}

void normalise(std::span<float> vector) {
    const float norm = std::sqrt(dot(vector, vector));
    scaleValues(vector, norm > 1e-6F ? 1 / norm : 0);
}

void addScaled(std::span<float> sum, float weight, std::span<const float> term) {
    HWY_DYNAMIC_DISPATCH(addScaledFloats)(sum, weight, term);
}

void addScaled(std::span<float> sum, float weight, std::span<const std::int16_t> term) {
    HWY_DYNAMIC_DISPATCH(addScaledInt16)(sum, weight, term);
}

void addScaled(std::span<float> sum, float weight, std::span<const std::int8_t> term) {
    HWY_DYNAMIC_DISPATCH(addScaledInt8)(sum, weight, term);
}

} // namespace partscope
#endif
