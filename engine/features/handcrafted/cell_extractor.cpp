#include "engine/features/feature_extractor.h"
#include "engine/features/handcrafted/cell_features.h"

namespace partscope {
namespace {

/// The 16-bin CS-LBP histogram of each cell as a block of 4 x 4 values, with a gap of NaN between blocks.
Matrix renderPatternHistograms(const FeatureMap& cells) {
    Matrix heatMap(5 * cells.rows, 5 * cells.columns, NAN);
    for (const auto [y, x, i] :
         std::views::cartesian_product(std::views::iota(0, cells.rows), std::views::iota(0, cells.columns),
                                       std::views::iota(0, kLbpChannels.count))) {
        heatMap(5 * y + i / 4, 5 * x + i % 4) = 1.3F * std::sqrt(cells.at(x, y)[kLbpChannels.first + i]);
    }
    return heatMap;
}

/// Converts the opponent colour channels of each cell back to RGB.
Image renderCellColours(const FeatureMap& cells) {
    Image image(cells.columns, cells.rows);
    for (int i = 0; i < sizeOf(image.pixels); ++i) {
        const float* values = cells.at(i, 0) + kColourChannels.first;
        const float redGreen = values[0] - values[1];
        const float yellowBlue = values[2] - values[3];
        const float green = values[6] - 3 * redGreen / 8 + yellowBlue / 4;
        image.pixels[i] = (255 * Colour{green + redGreen, green, green + redGreen / 2 - yellowBlue}).pack();
    }
    return image;
}

struct CellSampler : FeatureSampler {
    using FeatureSampler::FeatureSampler;

    Matrix describeRegions(std::span<const AffineFrame> frames) const override {
        const auto sampleCell = [&](const AffineFrame& frame) { return sampleGrid({{1, 1}, 12, frame}, 1).front(); };
        return gatherChannels(mapToVector(frames, sampleCell), 0, kCellChannelCount);
    }

    /// Histograms are pooled before normalisation, so that each level is normalised by its own blocks.
    std::vector<FeatureMap> sampleGrid(const SamplingGrid& grid, int levelCount) const override {
        FeatureMap histograms = computeCellHistograms(grid.resamplePixels(pyramid), grid.cellSize);
        std::vector<FeatureMap> levels;
        while (sizeOf(levels) < levelCount) {
            histograms = levels.empty() ? std::move(histograms) : poolCells(histograms);
            levels.push_back(computeCellFeatures(histograms));
        }
        return levels;
    }

    void streamFeatureMap(const SamplingGrid& grid, const BandConsumer& consume) const override {
        constexpr int kBandRows = 12;
        const FeatureMap histograms = computeCellHistograms(grid.resamplePixels(pyramid), grid.cellSize);
        for (int top = 0; top < histograms.rows; top += kBandRows) {
            const int rowCount = std::min(kBandRows, histograms.rows - top);
            consume(top, computeFeatureRows(histograms, top, rowCount, HistogramMapping::SquareRoot));
        }
    }

    std::vector<ChannelPreview> createPreviews(const SamplingGrid& grid) const override {
        const std::vector<FeatureMap> cells = sampleGrid(grid, 1);
        const FeatureMap orientations(grid.size, gatherChannels(cells, kOrientationCount, kGlyphOrientationCount));
        return {{"Edge orientations per cell", orientations},
                {"16 texture patterns; yellow is frequent", renderPatternHistograms(cells.front())},
                {"Mean hue and brightness per cell", renderCellColours(cells.front())}};
    }
};

struct CellExtractor : FeatureExtractor {
    using FeatureExtractor::FeatureExtractor;

    bool isDense() const override { return true; }
    std::unique_ptr<FeatureSampler> createSampler(const ImagePyramid& pyramid) const override {
        return std::make_unique<CellSampler>(pyramid);
    }
};

} // namespace

std::shared_ptr<const FeatureExtractor> createCellExtractor() {
    const std::vector<ChannelGroup> groups{
        {"hog", "HOG", "Histograms of oriented gradients.", kHogChannels.count, 16, true, 1, 1, 24},
        {"lbp", "CS-LBP", "Centre-symmetric local binary patterns.", kLbpChannels.count, 4, true, 0.7F},
        {"colour", "Colour", "Opponent colours, brightness and contrast.", kColourChannels.count, 4, true, 1, 0.7F}};
    return std::make_shared<CellExtractor>("cells", groups);
}

} // namespace partscope
