#pragma once

// HOG, CS-LBP and colour on a grid of square cells (Zhu, Pan and Chai, section 2.2).

#include "engine/core/image.h"
#include "engine/features/feature_map.h"

namespace partscope {

struct ChannelRange {
    int first = 0;
    int count = 0;
};

inline constexpr int kOrientationCount = 16;
/// 16 signed orientations, 8 unsigned orientations and 4 block energies.
inline constexpr ChannelRange kHogChannels{0, 28};
/// The fraction of pixels with each of the 16 CS-LBP patterns.
inline constexpr ChannelRange kLbpChannels{28, 16};
/// Red, green, yellow, blue, dark, bright, grey and contrast.
inline constexpr ChannelRange kColourChannels{44, 8};
inline constexpr int kCellChannelCount = 52;

/// Per-cell means of 16 gradient orientations, 16 CS-LBP patterns and 8 colour values. Gradients and patterns are
/// interpolated bilinearly between cells. `cellSize` must be even and divide the image's width and height.
FeatureMap computeCellHistograms(const Image& image, int cellSize);

/// 2 x 2 average pooling. The row and column counts of `histograms` must be even.
FeatureMap poolCells(const FeatureMap& histograms);

/// SquareRoot gives the Hellinger kernel on CS-LBP and colour channels; HOG is clipped instead.
enum class HistogramMapping { Identity, SquareRoot };

/// Computes kCellChannelCount non-negative channels. HOG is normalised by each of a cell's 4 blocks, and clipped.
FeatureMap computeFeatureRows(const FeatureMap& histograms, int firstRow, int rowCount, HistogramMapping mapping);
inline FeatureMap computeCellFeatures(const FeatureMap& histograms,
                                      HistogramMapping mapping = HistogramMapping::Identity) {
    return computeFeatureRows(histograms, 0, histograms.rows, mapping);
}

} // namespace partscope
