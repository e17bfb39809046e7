#include "engine/numeric/kernel_solver.h"

#include "engine/numeric/kernel_maps.h"

#include <utility>

namespace partscope {
namespace {
constexpr float kGramScale = 0x7FFF;
}

GramMatrix::GramMatrix(const Matrix& points)
    : size_(points.rows),
      // NOLINTNEXTLINE(modernize-avoid-c-arrays)
      values_(std::make_unique_for_overwrite<std::int16_t[]>(1L * size_ * size_)) {
    // A band of this many rows stays in the cache until it is quantized.
    constexpr int kBandRows = 24;
    const GaussianKernel kernel(points);
    for (int top = 0; top < size_; top += kBandRows) {
        const Matrix band = kernel.computeMatrix(points.sliceRows(top, std::min(kBandRows, size_ - top)));
        std::ranges::transform(band.values, &values_[1L * top * size_], [](float value) {
            return static_cast<std::int16_t>(value * kGramScale + 0.5F); // NOLINT(bugprone-incorrect-roundings)
        });
    }
}

void GramMatrix::addRow(std::span<float> sum, float weight, int rowIndex) const {
    addScaled(sum, weight / kGramScale, std::span<const std::int16_t>(&values_[1L * rowIndex * size_], size_));
}

void KernelSolver::solveDual(const std::vector<LossConstraint>& constraints, int maxPassCount, float tolerance) {
    for (int i = 0; i < sizeOf(duals); ++i) {
        if (constraints[i].kind == LossConstraint::Kind::None && duals[i] != 0) {
            applyDualUpdate(i, -std::exchange(duals[i], 0));
        }
    }
    solveDualCoordinateDescent(*this, constraints, duals, maxPassCount, tolerance);
}

} // namespace partscope
