#include "engine/features/pretrained/attention.h"

#include "engine/core/aligned.h"

#include <cmath>
#include <numbers>

// Highway includes this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/features/pretrained/attention.cpp"
#include <hwy/foreach_target.h>

#include "engine/numeric/pair_sums.h"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace partscope::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
namespace {

using FloatTag = hn::CappedTag<float, 16>;
using IntTag = hn::RebindToSigned<FloatTag>;
using ShortTag = hn::Repartition<std::int16_t, FloatTag>;
using Vector = hn::Vec<FloatTag>;
constexpr int kLaneCount = static_cast<int>(hn::MaxLanes(FloatTag()));
constexpr int kPanelWidth = 2 * kLaneCount;
constexpr float kMaxCode = 32'000;
/// Adding this constant leaves the nearest integer in the low mantissa bits.
constexpr float kRoundingBias = 0x1.8p23F;

int roundUp(int value, int factor) {
    return (value + factor - 1) / factor * factor;
}

HWY_INLINE hn::Vec<ShortTag> loadRounded(const float* values, Vector gain) {
    return hn::BitCast(ShortTag(), hn::MulAdd(hn::LoadU(FloatTag(), values), gain, hn::Set(FloatTag(), kRoundingBias)));
}

HWY_INLINE void storeCodes(const float* values, int count, float gain, std::int16_t* codes) {
    const Vector gains = hn::Set(FloatTag(), gain);
    for (int i = 0; i < count; i += kPanelWidth) {
        hn::StoreU(
            hn::ConcatEven(ShortTag(), loadRounded(values + i + kLaneCount, gains), loadRounded(values + i, gains)),
            ShortTag(), codes + i);
    }
}

/// The queries, keys and values of one head in the layouts of multiplyPanel(). Padding is zero.
struct QuantizedHead {
    QuantizedHead(int tokenCount, int headWidth)
        : width(headWidth), paddedCount(roundUp(tokenCount, kPanelWidth)), queries((tokenCount + kTileRows) * width),
          keys(paddedCount * width), values(keys.size()) {}

    /// Sets the codes from the columns that start at `firstColumn` of each third of `projections`.
    void quantizeTokens(MatrixView projections, int firstColumn) {
        const FloatTag d;
        const auto getPart = [&](int token, int part) {
            return &projections.row(token)[part * projections.columns / 3 + firstColumn];
        };
        std::array<float, 3> gains{};
        for (int part = 0; part < 3; ++part) {
            Vector maxima = hn::Set(d, 1e-10F);
            for (int token = 0; token < projections.rows; ++token) {
                for (int i = 0; i < width; i += kLaneCount) {
                    maxima = hn::Max(maxima, hn::Abs(hn::LoadU(d, getPart(token, part) + i)));
                }
            }
            // The dot product of a query and a key must fit in 32 bits.
            gains[part] = (part < 2 ? std::sqrt(2e9F / width) : kMaxCode) / hn::GetLane(hn::MaxOfLanes(d, maxima));
        }
        logitStep = 1 / (gains[0] * gains[1] * std::sqrt(1.F * width));
        valueStep = 1 / gains[2];
        std::vector<std::int16_t> key(width);
        const Vector valueGain = hn::Set(d, gains[2]);
        for (int token = 0; token < projections.rows; ++token) {
            storeCodes(getPart(token, 0), width, gains[0], &queries[token * width]);
            storeCodes(getPart(token, 1), width, gains[1], key.data());
            std::int16_t* lane = &keys[token / kPanelWidth * kPanelWidth * width + token % kPanelWidth * 2];
            for (int i = 0; i < width; i += 2) {
                std::memcpy(lane + i * kPanelWidth, &key[i], 2 * sizeof(std::int16_t));
            }
        }
        for (int token = 0; token < projections.rows; token += 2) {
            for (int i = 0; i < width; i += kLaneCount) {
                const auto odd = hn::BitCast(
                    IntTag(), loadRounded(getPart(std::min(token + 1, projections.rows - 1), 2) + i, valueGain));
                hn::Store(
                    hn::OddEven(hn::BitCast(ShortTag(), hn::ShiftLeft<16>(odd)),
                                loadRounded(getPart(token, 2) + i, valueGain)),
                    ShortTag(),
                    &values[i / kPanelWidth * kPanelWidth * paddedCount + token * kPanelWidth + i % kPanelWidth * 2]);
            }
        }
    }

    int width;
    int paddedCount;
    AlignedVector<std::int16_t> queries;
    AlignedVector<std::int16_t> keys;
    AlignedVector<std::int16_t> values;
    /// Convert integer products to floats.
    float logitStep = 0;
    float valueStep = 0;
};

/// Replaces `logits`, in units of `step`, by exp(logit - maximum), with a relative error of 3e-4. Returns their sum.
HWY_INLINE float exponentiateLogits(std::span<float> logits, float step) {
    const FloatTag d;
    Vector maxima = hn::Load(d, logits.data());
    Vector otherMaxima = maxima;
    for (int i = 0; i < sizeOf(logits); i += kPanelWidth) {
        maxima = hn::Max(maxima, hn::Load(d, &logits[i]));
        otherMaxima = hn::Max(otherMaxima, hn::Load(d, &logits[i + kLaneCount]));
    }
    const Vector gain = hn::Set(d, step * std::numbers::log2e_v<float>);
    const Vector offset = gain * hn::MaxOfLanes(d, hn::Max(maxima, otherMaxima));
    Vector sums = hn::Zero(d);
    for (int i = 0; i < sizeOf(logits); i += kLaneCount) {
        const Vector exponent = hn::Max(hn::MulSub(hn::Load(d, &logits[i]), gain, offset), hn::Set(d, -40));
        const Vector rounded = exponent + hn::Set(d, kRoundingBias);
        const Vector fraction = exponent - (rounded - hn::Set(d, kRoundingBias));
        Vector power = hn::Set(d, 0.05502838F);
        for (const float coefficient : {0.24226078F, std::numbers::ln2_v<float>, 1.F}) {
            power = hn::MulAdd(power, fraction, hn::Set(d, coefficient));
        }
        power = hn::BitCast(d, hn::BitCast(IntTag(), power) + hn::ShiftLeft<23>(hn::BitCast(IntTag(), rounded)));
        hn::Store(power, d, &logits[i]);
        sums += power;
    }
    return hn::GetLane(hn::SumOfLanes(d, sums));
}

/// Multiplies kTileRows `rows` by the `columnCount` columns of `panels`, and stores them `columnCount` values apart.
HWY_NOINLINE void multiplyRows(const std::int16_t* rows, int rowLength, const std::int16_t* panels, int columnCount,
                               float* products) {
    for (int column = 0; column < columnCount; column += kPanelWidth) {
        const auto sums = multiplyPanel<IntTag>(rows, rowLength, panels + column * rowLength, 2 * kPanelWidth);
        HWY_UNROLL(2 * kTileRows)
        for (int i = 0; i < 2 * kTileRows; ++i) {
            hn::Store(hn::ConvertTo(FloatTag(), sums[i / 2][i % 2].total()), FloatTag(),
                      products + i / 2 * columnCount + column + i % 2 * kLaneCount);
        }
    }
}

void attendTokens(MatrixView projections, int headCount, Matrix& output) {
    const int tokenCount = projections.rows;
    QuantizedHead head(tokenCount, output.columns / headCount);
    const int paddedCount = head.paddedCount;
    AlignedVector<float> products(kTileRows * std::max(paddedCount, head.width));
    AlignedVector<std::int16_t> probabilities(kTileRows * paddedCount);
    for (int firstColumn = 0; firstColumn < output.columns; firstColumn += head.width) {
        head.quantizeTokens(projections, firstColumn);
        // The logits of one tile of queries stay in the CPU cache.
        for (int firstRow = 0; firstRow < tokenCount; firstRow += kTileRows) {
            const int rowCount = std::min(kTileRows, tokenCount - firstRow);
            multiplyRows(&head.queries[firstRow * head.width], head.width, head.keys.data(), paddedCount,
                         products.data());
            for (int i = 0; i < rowCount; ++i) {
                const std::span<float> logits = std::span(products).subspan(i * paddedCount, paddedCount);
                std::ranges::fill(logits.subspan(tokenCount), -1e30F);
                storeCodes(logits.data(), paddedCount, kMaxCode / exponentiateLogits(logits, head.logitStep),
                           &probabilities[i * paddedCount]);
            }
            multiplyRows(probabilities.data(), paddedCount, head.values.data(), head.width, products.data());
            for (int i = 0; i < rowCount; ++i) {
                std::ranges::transform(std::span(products).subspan(i * head.width, head.width),
                                       &output(firstRow + i, firstColumn),
                                       [step = head.valueStep / kMaxCode](float product) { return step * product; });
            }
        }
    }
}

} // namespace
} // namespace partscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace partscope {

HWY_EXPORT(attendTokens);

void computeAttention(MatrixView projections, int headCount, Matrix& output) {
    HWY_DYNAMIC_DISPATCH(attendTokens)(projections, headCount, output);
}

} // namespace partscope
#endif
