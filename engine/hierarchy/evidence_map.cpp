#include "engine/hierarchy/evidence_map.h"

#include "engine/numeric/dot_products.h"
#include "engine/numeric/statistics.h"

namespace partscope {
namespace {

constexpr int kCellSide = 6; // In pixels.

/// A Gaussian over `cellCount` cells, which sums to 1 even if `mean` is outside them.
std::vector<float> computeCellWeights(int cellCount, float mean, float deviation) {
    const auto computeExponent = [&](int i) { return -(i + 0.5F - mean) * (i + 0.5F - mean) / 2; };
    return softmax(mapIndices(cellCount, computeExponent), 1 / (deviation * deviation));
}

} // namespace

EvidenceMap::EvidenceMap(Size imageSize)
    : imageSize_(imageSize), cells_(imageSize.height / kCellSide + 1, imageSize.width / kCellSide + 1) {}

void EvidenceMap::addRegion(const AffineFrame& region, float margin) {
    const Mat2 toGrid = Mat2::diagonal(1.F * cells_.columns / imageSize_.width, 1.F * cells_.rows / imageSize_.height);
    const Vec2 centre = toGrid * region.centre;
    const float deviation = std::max(0.7F, region.radius() / (2 * kCellSide));
    const std::vector<float> columnWeights = computeCellWeights(cells_.columns, centre.x, deviation);
    for (const auto [row, weight] : std::views::enumerate(computeCellWeights(cells_.rows, centre.y, deviation))) {
        // Smaller weights are negligible, and their products would be denormal.
        if (weight > 1e-7F) {
            addScaled(cells_.row(static_cast<int>(row)), margin * weight, columnWeights);
        }
    }
}

void EvidenceMap::addMap(const EvidenceMap& other) {
    addScaled(cells_.values, 1, other.cells_.values);
    globalMargin_ += other.globalMargin_;
}

float EvidenceMap::computeTotal() const {
    return static_cast<float>(std::ranges::fold_left(cells_.values, double{globalMargin_}, std::plus()));
}

} // namespace partscope
