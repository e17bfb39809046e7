#include "engine/crf/proposals/scan.h"

#include "engine/crf/proposals/whitening.h"

namespace partscope {
namespace {

bool isPeak(const Matrix& scores, int x, int y) {
    for (int row = std::max(y - 1, 0); row <= std::min(y + 1, scores.rows - 1); ++row) {
        for (int column = std::max(x - 1, 0); column <= std::min(x + 1, scores.columns - 1); ++column) {
            // Ties are broken in favour of the first position in row-major order.
            if (std::pair(scores(row, column), std::pair(-row, -column)) > std::pair(scores(y, x), std::pair(-y, -x))) {
                return false;
            }
        }
    }
    return true;
}

bool isFilterApplicable(const Filter& filter, double cellSize, Size gridSize, Size imageSize) {
    const Size shape = filter.weights.shape();
    return filter.sizeRange.containsSize(cellSize * std::sqrt(shape.width * shape.height), imageSize) &&
           shape.width <= gridSize.width + filter.padding().width &&
           shape.height <= gridSize.height + filter.padding().height;
}

/// Rectangles of cells that partition the grid. The outer ones extend over the padding of any filter.
std::vector<Box> listTiles(Size gridSize) {
    constexpr int kMaxUntiledCellCount = 250'000;
    constexpr int kMaxTileSide = 400;
    const auto listEdges = [&](int length) {
        const int tileCount =
            1L * gridSize.width * gridSize.height > kMaxUntiledCellCount ? (length - 1) / kMaxTileSide + 1 : 1;
        std::vector<double> edges =
            mapIndices(tileCount + 1, [&](int i) { return std::floor(1.0 * i * length / tileCount); });
        edges.front() = -BackgroundCovariance::kMaxFilterSize;
        return edges;
    };
    std::vector<Box> tiles;
    for (const auto [top, bottom] : listEdges(gridSize.height) | std::views::pairwise) {
        for (const auto [left, right] : listEdges(gridSize.width) | std::views::pairwise) {
            tiles.push_back({left, top, right, bottom});
        }
    }
    return tiles;
}

} // namespace

Scan::Scan(const FeatureSource& source, const FeatureEncoder& encoder, const std::vector<Filter>& filters,
           int levelsPerOctave, const ScoreCallback& onScores)
    : source_(source), encoder_(encoder), filters_(filters),
      quantizedFilters_(mapToVector(filters, [](const Filter& filter) { return QuantizedFilter(filter.weights); })) {
    const Size size = source.size();
    // Each level is scored as soon as it is encoded, while it is in the CPU cache.
    for (const PyramidScale& scale : listPyramidScales(size, levelsPerOctave)) {
        const auto isActive = [&](int f) {
            return isFilterApplicable(filters[f], scale.cellSize, scale.gridSize, size);
        };
        const std::vector<int> activeFilters = filterIndices(sizeOf(filters), isActive);
        for (const Box& tile : activeFilters.empty() ? std::vector<Box>() : listTiles(scale.gridSize)) {
            scanTile(scale, tile, activeFilters, onScores);
        }
    }
    std::ranges::stable_sort(responses_, std::greater(), &FilterResponse::score);
}

void Scan::scanTile(const PyramidScale& scale, const Box& tile, const std::vector<int>& filterIndices,
                    const ScoreCallback& onScores) {
    // The normalisation of a cell and the peak test depend on this many neighbours.
    constexpr int kHalo = 3;
    const Size size = source_.size();
    FeatureLevel level{1.0 * size.width / scale.gridSize.width, 1.0 * size.height / scale.gridSize.height};
    for (const int f : filterIndices) {
        level.padding = {std::max(level.padding.width, filters_[f].padding().width),
                         std::max(level.padding.height, filters_[f].padding().height)};
    }
    constexpr int kReach = BackgroundCovariance::kMaxFilterSize + kHalo;
    const Box cells =
        Box{tile.x0 - kHalo, tile.y0 - kHalo, tile.x1 + kReach, tile.y1 + kReach}.intersected(scale.gridSize);
    const Size gridSize{static_cast<int>(cells.width()), static_cast<int>(cells.height())};
    const bool isWholeLevel = gridSize == scale.gridSize;
    const Box region{cells.x0 * level.cellWidth, cells.y0 * level.cellHeight, cells.x1 * level.cellWidth,
                     cells.y1 * level.cellHeight};
    level.origin = {region.x0, region.y0};
    level.map = encoder_.encodeGrid(source_, gridSize, level.padding,
                                    isWholeLevel ? std::nullopt : std::optional(region.toFrame()));
    const Box mapTile = tile.translated(level.padding.width - cells.x0, level.padding.height - cells.y0);
    levels_.push_back(std::move(level));
    for (const int f : filterIndices) {
        collectResponses(f, mapTile, onScores);
    }
    if (!isWholeLevel) {
        levels_.back().map = {};
    }
}

void Scan::collectResponses(int filterIndex, const Box& tile, const ScoreCallback& onScores) {
    const int levelIndex = sizeOf(levels_) - 1;
    const FeatureLevel& level = levels_[levelIndex];
    const Filter& filter = filters_[filterIndex];
    // Scores each window that extends at most filter.padding() cells beyond the image.
    const int left = level.padding.width - filter.padding().width;
    const int top = level.padding.height - filter.padding().height;
    const Size scoreSize{level.map.columns - 2 * left - filter.weights.columns + 1,
                         level.map.rows - 2 * top - filter.weights.rows + 1};
    const Matrix scores = correlateFilter(level.map, quantizedFilters_[filterIndex], filter.bias, left, top, scoreSize);
    const auto computeBox = [&](int x, int y) { return level.computeBox(left + x, top + y, filter.weights.shape()); };
    for (int y = 0; y < scores.rows; ++y) {
        for (int x = 0; x < scores.columns; ++x) {
            if (scores(y, x) > kMinFilterScore && isPeak(scores, x, y) && left + x >= tile.x0 && left + x < tile.x1 &&
                top + y >= tile.y0 && top + y < tile.y1) {
                responses_.emplace_back(filterIndex, levelIndex, left + x, top + y, scores(y, x), computeBox(x, y));
            }
        }
    }
    if (onScores) {
        onScores(filterIndex, scores, computeBox(0, 0), computeBox(scores.columns - 1, scores.rows - 1));
    }
}

FeatureMap Scan::extractFeatures(const FilterResponse& response) const {
    const QuantizedFeatureMap& map = levels_[response.levelIndex].map;
    const Size shape = filters_[response.filterIndex].weights.shape();
    // The maps of tiles are not kept.
    return map.values.empty() ? encoder_.encodeWindow(source_, response.box.toFrame(), shape)
                              : extractWindow(map, response.x, response.y, shape);
}

Box Scan::regressBox(const FilterResponse& response) const {
    const FeatureMap window = extractFeatures(response);
    BoxDelta delta = filters_[response.filterIndex].deltaBiases;
    for (int i = 0; i < sizeOf(delta); ++i) {
        delta[i] += dot(filters_[response.filterIndex].deltaWeights[i].values, window.values);
    }
    return applyBoxDelta(response.box, delta);
}

} // namespace partscope
