#include "engine/numeric/point_pairs.h"

// Highway includes this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/numeric/point_pairs.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace partscope::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
namespace {

using FloatTag = hn::CappedTag<float, 8>;
using Vector = hn::Vec<FloatTag>;
constexpr int kLaneCount = static_cast<int>(hn::MaxLanes(FloatTag()));

/// `function(x, y)` for the centres of `kernels`, with one centre per lane.
HWY_INLINE std::vector<float> mapCentres(std::span<const Kernel> kernels, const auto& function) {
    std::vector<float> results(kernels.size() + kLaneCount);
    for (int first = 0; first < sizeOf(kernels); first += kLaneCount) {
        std::array<float, kLaneCount> xs{};
        std::array<float, kLaneCount> ys{};
        for (int lane = 0; lane < std::min(kLaneCount, sizeOf(kernels) - first); ++lane) {
            xs[lane] = kernels[first + lane].frame.centre.x;
            ys[lane] = kernels[first + lane].frame.centre.y;
        }
        const FloatTag d;
        hn::StoreU(function(hn::LoadU(d, xs.data()), hn::LoadU(d, ys.data())), d, &results[first]);
    }
    results.resize(kernels.size());
    return results;
}

std::vector<float> sumKernels(std::span<const Kernel> kernels, float logScale) {
    const auto forms = mapToVector(kernels, [](const Kernel& kernel) { return -0.5F * kernel.covariance.inverse(); });
    return mapCentres(kernels, [&](Vector x, Vector y) HWY_ATTR {
        const FloatTag d;
        // Smaller terms are negligible, and would become denormal.
        const Vector minExponent = hn::Set(d, -60);
        Vector sums = hn::Zero(d);
        for (std::size_t k = 0; k < kernels.size(); ++k) {
            const Vector dx = x - hn::Set(d, kernels[k].frame.centre.x);
            const Vector dy = y - hn::Set(d, kernels[k].frame.centre.y);
            const Vector exponent = hn::Set(d, kernels[k].logHeight - logScale) + hn::Set(d, forms[k].yy) * dy * dy +
                                    dx * (hn::Set(d, forms[k].xx) * dx + hn::Set(d, forms[k].xy + forms[k].yx) * dy);
            if (!hn::AllFalse(d, hn::Gt(exponent, minExponent))) {
                sums = sums + hn::Exp(d, hn::Max(exponent, minExponent));
            }
        }
        return sums;
    });
}

std::vector<float> selectDistances(std::span<const Kernel> kernels, int rank) {
    // Each lane keeps its rank + 1 smallest distances in ascending order; the first is that of the centre itself.
    std::vector<float> smallest((rank + 1UZ) * kLaneCount);
    return mapCentres(kernels, [&](Vector x, Vector y) HWY_ATTR {
        const FloatTag d;
        std::ranges::fill(smallest, HUGE_VALF);
        Vector largest = hn::Set(d, HUGE_VALF);
        for (const Kernel& kernel : kernels) {
            const Vector dx = x - hn::Set(d, kernel.frame.centre.x);
            const Vector dy = y - hn::Set(d, kernel.frame.centre.y);
            Vector distance = dx * dx + dy * dy;
            if (hn::AllFalse(d, hn::Lt(distance, largest))) {
                continue;
            }
            for (int offset = 0; offset <= rank * kLaneCount; offset += kLaneCount) {
                const Vector stored = hn::LoadU(d, &smallest[offset]);
                largest = hn::Min(stored, distance);
                distance = hn::Max(stored, distance);
                hn::StoreU(largest, d, &smallest[offset]);
            }
        }
        return largest;
    });
}

} // namespace
} // namespace partscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace partscope {

HWY_EXPORT(sumKernels);
HWY_EXPORT(selectDistances);

std::vector<float> sumKernelsAtCentres(std::span<const Kernel> kernels, float logScale) {
    return HWY_DYNAMIC_DISPATCH(sumKernels)(kernels, logScale);
}

std::vector<float> computeNeighbourDistances(std::span<const Kernel> kernels, int rank) {
    return HWY_DYNAMIC_DISPATCH(selectDistances)(kernels, rank);
}

} // namespace partscope
#endif
