#pragma once

#include "engine/features/feature_map.h"

#include <array>
#include <vector>

namespace partscope {

struct PyramidScale {
    /// In image pixels, before the grid is rounded to whole cells.
    double cellSize = 0;
    Size gridSize;
};

/// The scales at which an image of `imageSize` can be scanned, from the finest to the coarsest.
inline std::vector<PyramidScale> listPyramidScales(Size imageSize, int levelsPerOctave) {
    // More upsampling adds no information.
    constexpr double kMinCellSize = 1.4;

    std::vector<PyramidScale> scales;
    for (auto scaleIndex = static_cast<int>(std::ceil(levelsPerOctave * std::log2(kMinCellSize)));; ++scaleIndex) {
        const double cellSize = std::exp2(1.0 * scaleIndex / levelsPerOctave);
        const auto countCells = [&](int length) { return static_cast<int>(std::lround(length / cellSize)); };
        if (countCells(std::min(imageSize.width, imageSize.height)) < 2) {
            return scales;
        }
        scales.push_back({cellSize, {countCells(imageSize.width), countCells(imageSize.height)}});
    }
}

/// The encoded features of an image, or of one tile of it, at one scale.
struct FeatureLevel {
    /// In image pixels.
    double cellWidth = 0;
    double cellHeight = 0;
    /// The number of zero cells on each side of `map`.
    Size padding;
    /// The image position of the first cell after the padding.
    std::array<double, 2> origin{};
    QuantizedFeatureMap map;

    /// The image area of the window of `shape` cells at (x, y) in `map`.
    Box computeBox(int x, int y, Size shape) const {
        return Box{0, 0, shape.width * cellWidth, shape.height * cellHeight}.translated(
            origin[0] + (x - padding.width) * cellWidth, origin[1] + (y - padding.height) * cellHeight);
    }
};

using FeaturePyramid = std::vector<FeatureLevel>;

} // namespace partscope
