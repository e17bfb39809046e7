#include "engine/features/pretrained/row_operations.h"

#include "engine/core/sequences.h"

#include <array>
#include <cmath>

// Highway includes this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/features/pretrained/row_operations.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace partscope::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
namespace {

using FloatTag = hn::CappedTag<float, 16>;
using Vector = hn::Vec<FloatTag>;
constexpr int kLaneCount = static_cast<int>(hn::MaxLanes(FloatTag()));

RowQuantization quantizeToBytes(std::span<const float> row, std::uint8_t* codes) {
    const FloatTag d;
    Vector minima = hn::LoadU(d, row.data());
    Vector maxima = minima;
    for (int i = kLaneCount; i < sizeOf(row); i += kLaneCount) {
        minima = hn::Min(minima, hn::LoadU(d, &row[i]));
        maxima = hn::Max(maxima, hn::LoadU(d, &row[i]));
    }
    const float minimum = hn::GetLane(hn::MinOfLanes(d, minima));
    const float step = (hn::GetLane(hn::MaxOfLanes(d, maxima)) - minimum) / 255 + 1e-20F;
    const hn::Rebind<std::uint8_t, FloatTag> byteTag;
    const Vector gain = hn::Set(d, 1 / step);
    const Vector offset = hn::Set(d, 0.5F - minimum / step);
    // Adding this constant leaves the nearest integer in the low mantissa bits.
    const Vector roundingBias = hn::Set(d, 0x1.8p23F) + hn::Floor(offset);
    for (int i = 0; i < sizeOf(row); i += kLaneCount) {
        const auto bits =
            hn::BitCast(hn::RebindToSigned<FloatTag>(), hn::MulAdd(hn::LoadU(d, &row[i]), gain, roundingBias));
        hn::StoreU(hn::DemoteTo(byteTag, bits - hn::BitCast(hn::RebindToSigned<FloatTag>(), hn::Set(d, 0x1.8p23F))),
                   byteTag, codes + i);
    }
    // The minimum is rounded to a multiple of the step, so that 0 has an exact code.
    return {-step * hn::GetLane(hn::Floor(offset)), step};
}

void dequantizeValues(std::span<float> row, RowQuantization input, const float* scales, const float* weightSums,
                      const float* biases) {
    const FloatTag d;
    for (int i = 0; i < sizeOf(row); i += kLaneCount) {
        const Vector sum = hn::MulAdd(hn::LoadU(d, &row[i]), hn::Set(d, input.step),
                                      hn::LoadU(d, weightSums + i) * hn::Set(d, input.minimum));
        hn::StoreU(hn::MulAdd(sum, hn::LoadU(d, scales + i), hn::LoadU(d, biases + i)), d, &row[i]);
    }
}

void standardiseValues(std::span<const float> row, const float* gains, const float* biases, float epsilon,
                       float* output) {
    const FloatTag d;
    Vector sums = hn::Zero(d);
    Vector squares = sums;
    for (int i = 0; i < sizeOf(row); i += kLaneCount) {
        const Vector values = hn::LoadU(d, &row[i]);
        sums += values;
        squares = hn::MulAdd(values, values, squares);
    }
    const float mean = hn::GetLane(hn::SumOfLanes(d, sums)) / sizeOf(row);
    const float variance = std::max(0.F, hn::GetLane(hn::SumOfLanes(d, squares)) / sizeOf(row) - mean * mean);
    const Vector inverseDeviation = hn::Set(d, 1 / std::sqrt(variance + epsilon));
    for (int i = 0; i < sizeOf(row); i += kLaneCount) {
        const Vector standardised = (hn::LoadU(d, &row[i]) - hn::Set(d, mean)) * inverseDeviation;
        hn::StoreU(hn::MulAdd(standardised, hn::LoadU(d, gains + i), hn::LoadU(d, biases + i)), d, output + i);
    }
}

void computeGelu(std::span<float> row) {
    // A least-squares fit of (Phi(x) - 1/2) / x as a polynomial in x^2, which makes Phi(kLimit) equal to 1.
    constexpr float kLimit = 3.8F;
    constexpr std::array kCoefficients{3.25928351e-8F, -2.06787362e-6F, 5.66726584e-5F, -8.93037865e-4F,
                                       9.13119035e-3F, -6.53143582e-2F, 3.9838849e-1F};
    const FloatTag d;
    for (int i = 0; i < sizeOf(row); i += kLaneCount) {
        const Vector value = hn::Max(hn::LoadU(d, &row[i]), hn::Set(d, -kLimit));
        const Vector x = hn::Min(value, hn::Set(d, kLimit));
        Vector polynomial = hn::Set(d, kCoefficients[0]);
        for (const float coefficient : std::span(kCoefficients).subspan<1>()) {
            polynomial = hn::MulAdd(polynomial, x * x, hn::Set(d, coefficient));
        }
        hn::StoreU(value * hn::MulAdd(polynomial, x, hn::Set(d, 0.5F)), d, &row[i]);
    }
}

} // namespace
} // namespace partscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace partscope {

HWY_EXPORT(quantizeToBytes);
HWY_EXPORT(dequantizeValues);
HWY_EXPORT(standardiseValues);
HWY_EXPORT(computeGelu);

RowQuantization quantizeRow(std::span<const float> row, std::uint8_t* codes) {
    return HWY_DYNAMIC_DISPATCH(quantizeToBytes)(row, codes);
}

void dequantizeRow(std::span<float> row, RowQuantization input, const float* scales, const float* weightSums,
                   const float* biases) {
    HWY_DYNAMIC_DISPATCH(dequantizeValues)(row, input, scales, weightSums, biases);
}

void applyLayerNorm(std::span<const float> row, const float* gains, const float* biases, float epsilon, float* output) {
    HWY_DYNAMIC_DISPATCH(standardiseValues)(row, gains, biases, epsilon, output);
}

void applyGelu(std::span<float> row) {
    HWY_DYNAMIC_DISPATCH(computeGelu)(row);
}

} // namespace partscope
#endif
