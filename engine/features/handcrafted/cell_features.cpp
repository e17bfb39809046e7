#include "engine/features/handcrafted/cell_features.h"

#include <array>
#include <cmath>

// Highway includes this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/features/handcrafted/cell_features.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace partscope::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
namespace {

using HalfTag = hn::CappedTag<float, kOrientationCount / 2>;
constexpr int kHalfLanes = static_cast<int>(hn::MaxLanes(HalfTag()));

/// The inverse gradient norm of the 2 x 2 block at each cell corner of rows [firstRow, firstRow + rowCount).
Matrix computeBlockGains(const FeatureMap& histograms, int firstRow, int rowCount) {
    // Prevents normalisation from amplifying noise in flat regions.
    constexpr float kEpsilon = 0.5F;
    const HalfTag d;
    Matrix energies(rowCount + 2, histograms.columns + 2);
    for (int y = 0; y < energies.rows; ++y) {
        const auto energyRow = energies.row(y);
        for (int x = 0; x < histograms.columns; ++x) {
            const float* cell = histograms.at(x, std::clamp(firstRow + y - 1, 0, histograms.rows - 1));
            auto sum = hn::Zero(d);
            for (int i = 0; i < kOrientationCount / 2; i += kHalfLanes) {
                const auto unsignedBins = hn::LoadU(d, cell + i) + hn::LoadU(d, cell + i + kOrientationCount / 2);
                sum = hn::MulAdd(unsignedBins, unsignedBins, sum);
            }
            energyRow[x + 1] = hn::GetLane(hn::SumOfLanes(d, sum));
        }
        energyRow.front() = energyRow[1];
        energyRow.back() = energyRow[histograms.columns];
    }
    Matrix gains(rowCount + 1, histograms.columns + 1);
    for (int y = 0; y < gains.rows; ++y) {
        const auto upperRow = energies.row(y);
        const auto lowerRow = energies.row(y + 1);
        for (int x = 0; x < gains.columns; ++x) {
            gains(y, x) = 1 / std::sqrt(upperRow[x] + upperRow[x + 1] + lowerRow[x] + lowerRow[x + 1] + kEpsilon);
        }
    }
    return gains;
}

void normaliseHistograms(const FeatureMap& histograms, int firstRow, HistogramMapping mapping, FeatureMap& cells) {
    constexpr int kOppositeOffset = kOrientationCount / 2;
    const HalfTag d;
    const auto clip = hn::Set(d, 0.2F);
    const auto half = hn::Set(d, 0.5F);
    const Matrix gains = computeBlockGains(histograms, firstRow, cells.rows);
    for (int y = 0; y < cells.rows; ++y) {
        for (int x = 0; x < histograms.columns; ++x) {
            const float* in = histograms.at(x, firstRow + y);
            float* out = cells.at(x, y);
            const std::array<float, 4> cornerGains{gains(y, x), gains(y, x + 1), gains(y + 1, x), gains(y + 1, x + 1)};
            std::array<float, 4> energies{};
            for (int i = 0; i < kOppositeOffset; i += kHalfLanes) {
                std::array<hn::Vec<HalfTag>, 3> sums{hn::Zero(d), hn::Zero(d), hn::Zero(d)};
                for (int blockIndex = 0; blockIndex < 4; ++blockIndex) {
                    const auto gain = hn::Set(d, cornerGains[blockIndex]);
                    const auto forwardBins = hn::LoadU(d, in + i) * gain;
                    const auto oppositeBins = hn::LoadU(d, in + kOppositeOffset + i) * gain;
                    const auto unsignedBins = hn::Min(forwardBins + oppositeBins, clip);
                    sums = {sums[0] + hn::Min(forwardBins, clip), sums[1] + hn::Min(oppositeBins, clip),
                            sums[2] + unsignedBins};
                    energies[blockIndex] += 0.25F * hn::GetLane(hn::SumOfLanes(d, unsignedBins));
                }
                for (int groupIndex = 0; groupIndex < 3; ++groupIndex) {
                    hn::StoreU(half * sums[groupIndex], d, out + groupIndex * kOppositeOffset + i);
                }
            }
            std::ranges::copy(energies, out + 3 * kOppositeOffset);
            for (int i = 0; i < kCellChannelCount - kLbpChannels.first; i += kHalfLanes) {
                const auto fraction = hn::LoadU(d, in + kOrientationCount + i);
                hn::StoreU(mapping == HistogramMapping::SquareRoot ? hn::Sqrt(fraction) : fraction, d,
                           out + kLbpChannels.first + i);
            }
        }
    }
}

} // namespace
} // namespace partscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace partscope {

HWY_EXPORT(normaliseHistograms);

FeatureMap poolCells(const FeatureMap& histograms) {
    FeatureMap result({histograms.columns / 2, histograms.rows / 2}, histograms.depth);
    for (int y = 0; y < result.rows; ++y) {
        for (int x = 0; x < result.columns; ++x) {
            const std::array sourceCells{histograms.at(2 * x, 2 * y), histograms.at(2 * x + 1, 2 * y),
                                         histograms.at(2 * x, 2 * y + 1), histograms.at(2 * x + 1, 2 * y + 1)};
            float* mean = result.at(x, y);
            for (int c = 0; c < result.depth; ++c) {
                mean[c] = (sourceCells[0][c] + sourceCells[1][c] + sourceCells[2][c] + sourceCells[3][c]) / 4;
            }
        }
    }
    return result;
}

FeatureMap computeFeatureRows(const FeatureMap& histograms, int firstRow, int rowCount, HistogramMapping mapping) {
    FeatureMap cells({histograms.columns, rowCount}, kCellChannelCount);
    HWY_DYNAMIC_DISPATCH(normaliseHistograms)(histograms, firstRow, mapping, cells);
    return cells;
}

} // namespace partscope
#endif
