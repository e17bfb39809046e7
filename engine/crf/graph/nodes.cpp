#include "engine/crf/graph/nodes.h"

namespace partscope {
namespace {

/// Up to 3 intervals, as fractions, that each cover half of `blockCount` blocks.
std::vector<std::array<double, 2>> listLocalIntervals(int blockCount) {
    const int length = blockCount / 2;
    std::vector<int> starts{0, length / 2, length};
    starts.erase(std::ranges::unique(starts).begin(), starts.end());
    return mapToVector(starts,
                       [&](double start) { return std::array{start / blockCount, (start + length) / blockCount}; });
}

} // namespace

std::vector<CrfNode> createNodes(const BlockLayout& layout, const DetectorOptions& options) {
    std::vector<CrfNode> nodes;
    if (options.crf.hasLocalNodes) {
        for (const auto [top, bottom] : listLocalIntervals(layout.gridSize.height / 2)) {
            for (const auto [left, right] : listLocalIntervals(layout.gridSize.width / 2)) {
                nodes.push_back({0, {left, top, right, bottom}});
            }
        }
        if (layout.levelCount > 1) {
            nodes.push_back({1, {0, 0, 1, 1}});
        }
        if (const BlockLayout::Block& block = layout.blocks.back(); block.level == BlockLayout::kSurroundLevel) {
            nodes.push_back({block.level, layout.getBlockBounds(block)});
        }
    }
    nodes.push_back({BlockLayout::kLevelCount - 1, {0, 0, 1, 1}});
    return nodes;
}

std::vector<DescriptorFamily> listDescriptorFamilies(const DetectorOptions& options) {
    if (options.usesHandcrafted() && options.usesPretrained()) {
        return {{false, 1 - options.pretrained.nodeWeight}, {true, options.pretrained.nodeWeight}};
    }
    return {{options.usesPretrained()}};
}

std::vector<ColumnRange> listNodeColumns(const CrfNode& node, const BlockLayout& layout, DescriptorFamily family) {

    std::vector<ColumnRange> ranges;
    for (const BlockLayout::BlockFeature& feature : layout.features) {
        const BlockLayout::Block& block = layout.blocks[feature.blockIndex];
        const bool isOwnLevel =
            block.level == node.level || (node.level == BlockLayout::kLevelCount - 1 && block.level < node.level);
        if (!isOwnLevel ||
            getDetectorDescriptors()[feature.descriptorIndex].extractor->isPretrained() != family.isPretrained ||
            computeIntersectionOverArea(layout.getBlockBounds(block), node.bounds) < 0.5) {
            continue;
        }
        if (ranges.empty() || ranges.back().offset + ranges.back().length != feature.offset) {
            ranges.push_back({feature.offset, 0});
        }
        ranges.back().length += feature.length;
    }
    return ranges;
}

Matrix gatherColumnRanges(const Matrix& vectors, std::span<const ColumnRange> ranges) {
    Matrix result;
    result.rows = vectors.rows;
    result.columns = sumOf(ranges, 0, &ColumnRange::length);
    result.values.reserve(1L * result.rows * result.columns);
    for (int r = 0; r < vectors.rows; ++r) {
        for (const auto [offset, length] : ranges) {
            result.values.append_range(vectors.row(r).subspan(offset, length));
        }
    }
    return result;
}

Matrix NodeSubspace::projectWindows(const Matrix& vectors) const {
    Matrix points = gatherColumnRanges(vectors, ranges_);
    if (projection_.axes.rows > 0) {
        return projector_.transform(points);
    }
    scaleValues(points.values, scale_);
    return points;
}

std::vector<float> NodeSubspace::backProjectWeights(std::span<const float> weights, int vectorLength) const {
    std::vector<float> columnWeights(columnCount());
    if (projection_.axes.rows > 0) {
        addWeightedRows(columnWeights, weights, projection_.axes);
    } else {
        addScaled(columnWeights, scale_, weights);
    }
    std::vector<float> result(vectorLength);
    for (auto source = columnWeights.begin(); const auto [offset, length] : ranges_) {
        source = std::ranges::copy_n(source, length, result.begin() + offset).in;
    }
    return result;
}

} // namespace partscope
