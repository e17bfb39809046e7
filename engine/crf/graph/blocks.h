#pragma once

// Figure 1: the division of a window into blocks at three levels.

#include "engine/core/box.h"
#include "engine/crf/options.h"

namespace partscope {

struct BlockLayout {
    /// Local, semi-local and global. The cell size doubles at each level.
    static constexpr int kLevelCount = 3;
    /// The level of one more block, which covers the window's surroundings: twice its width and height.
    static constexpr int kSurroundLevel = kLevelCount;
    static constexpr Size kSurroundShape{4, 4};

    /// Position and shape are in cells of `level`.
    struct Block {
        int level = 0;
        int x = 0;
        int y = 0;
        Size shape;
    };
    /// One descriptor of one block: a range of the window's feature vector.
    struct BlockFeature {
        int blockIndex = 0;
        /// An index into getDetectorDescriptors().
        int descriptorIndex = 0;
        int offset = 0;
        int length = 0;
    };

    /// The width and height of `windowGridSize` must be multiples of 4.
    BlockLayout(Size windowGridSize, const DetectorOptions& options, bool hasSurround);

    /// The grid size nearest to `aspectRatio` and `cellCount`.
    static Size selectGridSize(double aspectRatio, int cellCount);
    /// As fractions of the window size.
    Box getBlockBounds(const Block& block) const;
    /// The row-major index into the concatenated cells of all levels.
    int getCellIndex(int level, int x, int y) const;

    Size gridSize;
    /// Excludes the surround.
    int levelCount;
    std::vector<Block> blocks;
    std::vector<BlockFeature> features;

    /// The total length of all features.
    int length = 0;

private:
    void addBlock(const Block& block, const DetectorOptions& options);
};

} // namespace partscope
