#include "engine/crf/graph/blocks.h"

#include "engine/core/sequences.h"
#include "engine/numeric/kernel_maps.h"

namespace partscope {
namespace {

int computeFeatureLength(int descriptorIndex, Size shape, const DetectorOptions& options) {
    const bool isDense = getDetectorDescriptors()[descriptorIndex].extractor->isDense();
    const int mapSize = options.blocks.order == MapOrder::PcaThenMap ? kChiSquaredMapSize : 1;
    return (isDense ? shape.width * shape.height : 1) * options.descriptors[descriptorIndex].componentCount * mapSize;
}

} // namespace

BlockLayout::BlockLayout(Size windowGridSize, const DetectorOptions& options, bool hasSurround)
    : gridSize(windowGridSize), levelCount(options.blocks.isHierarchical ? kLevelCount : 1) {
    for (int level = 0; level < levelCount; ++level) {
        const Size grid{gridSize.width >> level, gridSize.height >> level};
        const Size shape = level == kLevelCount - 1 ? grid : Size{2, 2};
        for (int y = 0; y < grid.height; y += shape.height) {
            for (int x = 0; x < grid.width; x += shape.width) {
                addBlock({level, x, y, shape}, options);
            }
        }
    }
    if (hasSurround) {
        addBlock({kSurroundLevel, 0, 0, kSurroundShape}, options);
    }
}

void BlockLayout::addBlock(const Block& block, const DetectorOptions& options) {
    for (const int d : options.listEnabledDescriptors()) {
        features.push_back({sizeOf(blocks), d, length, computeFeatureLength(d, block.shape, options)});
        length += features.back().length;
    }
    blocks.push_back(block);
}

Box BlockLayout::getBlockBounds(const Block& block) const {
    if (block.level == kSurroundLevel) {
        return Box{0, 0, 1, 1}.scaled(2);
    }
    const double cellWidth = std::ldexp(1.0 / gridSize.width, block.level);
    const double cellHeight = std::ldexp(1.0 / gridSize.height, block.level);
    return {block.x * cellWidth, block.y * cellHeight, (block.x + block.shape.width) * cellWidth,
            (block.y + block.shape.height) * cellHeight};
}

int BlockLayout::getCellIndex(int level, int x, int y) const {
    const auto countCells = [&](int l) { return (gridSize.width >> l) * (gridSize.height >> l); };
    const int rowLength = level == kSurroundLevel ? kSurroundShape.width : gridSize.width >> level;
    return sumOf(std::views::iota(0, std::min(level, levelCount)), 0, countCells) + y * rowLength + x;
}

Size BlockLayout::selectGridSize(double aspectRatio, int cellCount) {
    // A local node covers half of each side, and discriminates poorly if that is only 2 cells.
    const int minSide = cellCount >= 64 ? 8 : 4;
    std::vector<Size> shapes;
    for (int width = minSide; width <= 24; width += 4) {
        for (int height = minSide; height <= 24; height += 4) {
            shapes.push_back({width, height});
        }
    }
    return std::ranges::min(shapes, {}, [&](Size shape) {
        return std::abs(std::log(aspectRatio * shape.height / shape.width)) +
               0.8 * std::abs(std::log(1.0 * shape.width * shape.height / cellCount));
    });
}

} // namespace partscope
