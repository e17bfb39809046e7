#include "engine/numeric/kernel_maps.h"

// Highway includes this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/numeric/kernel_maps.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace partscope::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
namespace {

using FloatTag = hn::CappedTag<float, 16>;
using Vector = hn::Vec<FloatTag>;
constexpr int kLaneCount = static_cast<int>(hn::MaxLanes(FloatTag()));

void mapRows(const Matrix& rows, Matrix& result) {
    // The kernel's spectrum under a rectangular window, sampled at frequencies 0 and kStep.
    constexpr float kStep = 0.7928F;
    constexpr float kWeightAtZero = 0.8090F;
    constexpr float kWeightAtStep = 0.5821F;
    const FloatTag d;
    Matrix components(kChiSquaredMapSize, (sizeOf(rows.values) + kLaneCount - 1) / kLaneCount * kLaneCount);
    components.setRow(0, rows.values);
    for (int i = 0; i < components.columns; i += kLaneCount) {
        const Vector x = hn::LoadU(d, &components(0, i));
        const Vector root = hn::CopySign(hn::Sqrt(hn::Abs(x)), x);
        const Vector phase = hn::Set(d, kStep) * hn::Log(d, hn::Max(hn::Abs(x), hn::Set(d, 1e-12F)));
        hn::StoreU(hn::Set(d, kWeightAtZero) * root, d, &components(0, i));
        hn::StoreU(hn::Set(d, kWeightAtStep) * root * hn::Cos(d, phase), d, &components(1, i));
        hn::StoreU(hn::Set(d, kWeightAtStep) * root * hn::Sin(d, phase), d, &components(2, i));
    }
    for (int r = 0; r < rows.rows; ++r) {
        for (int component = 0; component < kChiSquaredMapSize; ++component) {
            std::copy_n(&components(component, r * rows.columns), rows.columns, &result(r, component * rows.columns));
        }
    }
}

/// Replaces each value by exp(value + offset). The exponent must be at most 0, up to rounding error.
void applyExp(std::span<float> values, float offset) {
    const auto applyFrom = [&](auto d, int i) HWY_ATTR {
        for (const auto laneCount = static_cast<int>(hn::Lanes(d)); i + laneCount <= sizeOf(values); i += laneCount) {
            const auto exponent = hn::LoadU(d, &values[i]) + hn::Set(d, offset);
            hn::StoreU(hn::Exp(d, hn::Clamp(exponent, hn::Set(d, -40), hn::Zero(d))), d, &values[i]);
        }
        return i;
    };
    applyFrom(hn::CappedTag<float, 1>(), applyFrom(FloatTag(), 0));
}

} // namespace
} // namespace partscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace partscope {

HWY_EXPORT(mapRows);
HWY_EXPORT(applyExp);

Matrix mapChiSquared(const Matrix& rows) {
    Matrix result(rows.rows, kChiSquaredMapSize * rows.columns);
    HWY_DYNAMIC_DISPATCH(mapRows)(rows, result);
    return result;
}

Matrix GaussianKernel::computeMatrix(const Matrix& samples) const {
    Matrix kernel = multiplyWithOffsets(samples, centres_, offsets_);
    for (int a = 0; a < samples.rows; ++a) {
        HWY_DYNAMIC_DISPATCH(applyExp)(kernel.row(a), -dot(samples.row(a), samples.row(a)) / 2);
    }
    return kernel;
}

} // namespace partscope
#endif
