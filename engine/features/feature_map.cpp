#include "engine/features/feature_map.h"

#include "engine/numeric/dot_products.h"

#include <array>

// Highway includes this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/features/feature_map.cpp"
#include <hwy/foreach_target.h>

#include "engine/numeric/pair_sums.h"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace partscope::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
namespace {

using FloatTag = hn::CappedTag<float, 16>;
using Vector = hn::Vec<FloatTag>;
constexpr int kLanes = static_cast<int>(hn::MaxLanes(FloatTag()));

/// Accumulates the products of one map row with the filter rows, for output rows [FirstRow, EndRow) of the tile.
template <int FirstRow, int EndRow, class IntTag, std::size_t TileWidth, std::size_t TileHeight>
HWY_INLINE void accumulateRow(std::array<std::array<PairSums<IntTag>, TileWidth>, TileHeight>& sums,
                              const std::int16_t* cells, const QuantizedFeatureMap& filter, int rowIndex) {
    const hn::Repartition<std::int16_t, IntTag> d;
    const std::ptrdiff_t depth = filter.depth;
    const std::ptrdiff_t length = filter.columns * depth;
    const std::int16_t* weights = filter.at(0, rowIndex - FirstRow);
    for (const std::int16_t* end = cells + length; cells != end; cells += hn::Lanes(d), weights += hn::Lanes(d)) {
        HWY_UNROLL(8)
        for (std::size_t i = 0; i < TileWidth; ++i) {
            const auto cellValues = hn::LoadU(d, cells + i * depth);
            for (int row = FirstRow; row < EndRow; ++row) {
                sums[row][i].addProducts(hn::LoadU(d, weights - (row - FirstRow) * length), cellValues);
            }
        }
    }
}

/// Adjacent positions share loads: each map vector is multiplied by TileHeight (1 or 2) filter rows.
template <class IntTag, int TileWidth, int TileHeight>
HWY_INLINE void correlateTile(const QuantizedFeatureMap& map, const QuantizedFeatureMap& filter, int x, int y,
                              float scale, float* scores, int scoreStride) {
    std::array<std::array<PairSums<IntTag>, TileWidth>, TileHeight> sums{};
    accumulateRow<0, 1>(sums, map.at(x, y), filter, 0);
    for (int rowIndex = 1; rowIndex < filter.rows; ++rowIndex) {
        accumulateRow<0, TileHeight>(sums, map.at(x, y + rowIndex), filter, rowIndex);
    }
    if constexpr (TileHeight == 2) {
        accumulateRow<1, 2>(sums, map.at(x, y + filter.rows), filter, filter.rows);
    }
    HWY_UNROLL(2)
    for (int row = 0; row < TileHeight; ++row) {
        HWY_UNROLL(8)
        for (int i = 0; i < TileWidth; ++i) {
            scores[row * scoreStride + i] = scale * hn::GetLane(hn::SumOfLanes(IntTag(), sums[row][i].total()));
        }
    }
}

template <class IntTag, int TileWidth, int TileHeight>
HWY_INLINE void correlateTiles(const QuantizedFeatureMap& map, const QuantizedFilter& filter, int left, int top,
                               Matrix& scores) {
    for (int row = 0; row < scores.rows; row += TileHeight) {
        for (int column = 0; column < scores.columns; column += TileWidth) {
            const int x = std::min(column, scores.columns - TileWidth);
            const int y = std::min(row, scores.rows - TileHeight);
            correlateTile<IntTag, TileWidth, TileHeight>(map, filter.weights, left + x, top + y, filter.scale,
                                                         &scores(y, x), scores.columns);
        }
    }
}

void correlateMap(const QuantizedFeatureMap& map, const QuantizedFilter& filter, int left, int top, Matrix& scores) {
    constexpr int kTileWidth = 5;
    using WideIntTag = hn::CappedTag<std::int32_t, 16>;
    if (scores.columns >= kTileWidth && scores.rows >= 2 &&
        filter.weights.columns * map.depth % (2 * hn::Lanes(WideIntTag())) == 0) {
        correlateTiles<WideIntTag, kTileWidth, 2>(map, filter, left, top, scores);
    } else {
        correlateTiles<hn::CappedTag<std::int32_t, 8>, 1, 1>(map, filter, left, top, scores);
    }
}

void quantizeCells(std::span<const float> cells, std::int16_t* output) {
    const hn::Rebind<std::int16_t, FloatTag> int16Tag;
    for (int i = 0; i < sizeOf(cells); i += kLanes) {
        const Vector scaledValues = hn::LoadU(FloatTag(), &cells[i]) * hn::Set(FloatTag(), 1 / kQuantizationStep);
        hn::StoreU(hn::DemoteTo(int16Tag, hn::NearestInt(scaledValues)), int16Tag, output + i);
    }
}

void accumulateProducts(const FeatureMap& map, int dx, int dy, std::span<float> sums) {
    const FloatTag d;
    for (int y = 0; y + dy < map.rows; ++y) {
        for (int c = 0; c < map.depth; c += kLanes) {
            Vector sum = hn::Zero(d);
            for (int x = std::max(0, -dx); x < map.columns - std::max(0, dx); ++x) {
                sum = hn::MulAdd(hn::Load(d, map.at(x, y) + c), hn::Load(d, map.at(x + dx, y + dy) + c), sum);
            }
            hn::StoreU(sum + hn::LoadU(d, &sums[c]), d, &sums[c]);
        }
    }
}

void applyTriangular(const FeatureMap& triangle, const FeatureMap& window, bool isTransposed, FeatureMap& product) {
    const FloatTag d;
    const int cellCount = window.columns * window.rows;
    for (int i = 0; i < cellCount; ++i) {
        for (int c = 0; c < window.depth; c += kLanes) {
            Vector sum = hn::Zero(d);
            for (int j = isTransposed ? i : 0; j < (isTransposed ? cellCount : i + 1); ++j) {
                const float* entry = triangle.at(isTransposed ? j * (j + 1) / 2 + i : i * (i + 1) / 2 + j, 0);
                sum = hn::MulAdd(hn::Load(d, entry + c), hn::Load(d, window.at(j, 0) + c), sum);
            }
            hn::Store(sum, d, product.at(i, 0) + c);
        }
    }
}

} // namespace
} // namespace partscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace partscope {

HWY_EXPORT(correlateMap);
HWY_EXPORT(quantizeCells);
HWY_EXPORT(accumulateProducts);
HWY_EXPORT(applyTriangular);

Matrix gatherChannels(std::span<const FeatureMap> maps, int firstChannel, int channelCount) {
    Matrix result(sumOf(maps, 0, [](const FeatureMap& map) { return map.columns * map.rows; }), channelCount);
    float* output = result.values.data();
    for (const FeatureMap& map : maps) {
        for (int cellIndex = 0; cellIndex < map.columns * map.rows; ++cellIndex) {
            output = std::copy_n(map.at(cellIndex, 0) + firstChannel, channelCount, output);
        }
    }
    return result;
}

void setCells(QuantizedFeatureMap& map, int x, int y, std::span<const float> cells) {
    HWY_DYNAMIC_DISPATCH(quantizeCells)(cells, map.at(x, y));
}

FeatureMap extractWindow(const QuantizedFeatureMap& map, int x, int y, Size shape) {
    FeatureMap window(shape, map.depth);
    for (int dy = 0; dy < shape.height; ++dy) {
        std::ranges::transform(map.at(x, y + dy), map.at(x + shape.width, y + dy), window.at(0, dy),
                               [](float quantizedValue) { return kQuantizationStep * quantizedValue; });
    }
    return window;
}

QuantizedFilter::QuantizedFilter(const FeatureMap& filter)
    : weights(filter.shape(), filter.depth),
      // At this norm, overflow requires a window parallel to the filter with 10 times the typical norm.
      scale(kQuantizationStep * quantizeToNorm(filter.values, kQuantizedNorm / 2, weights.values.data())) {}

Matrix correlateFilter(const QuantizedFeatureMap& map, const QuantizedFilter& filter, float bias, int left, int top,
                       Size outputSize) {
    Matrix scores(outputSize.height, outputSize.width);
    HWY_DYNAMIC_DISPATCH(correlateMap)(map, filter, left, top, scores);
    for (float& score : scores.values) {
        score += bias;
    }
    return scores;
}

void addAutocorrelation(const FeatureMap& map, int dx, int dy, std::span<float> sums) {
    HWY_DYNAMIC_DISPATCH(accumulateProducts)(map, dx, dy, sums);
}

FeatureMap multiplyTriangular(const FeatureMap& triangle, const FeatureMap& window, bool isTransposed) {
    FeatureMap product(window.shape(), window.depth);
    HWY_DYNAMIC_DISPATCH(applyTriangular)(triangle, window, isTransposed, product);
    return product;
}

} // namespace partscope
#endif
