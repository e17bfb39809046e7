#pragma once

#include "engine/core/box.h"
#include "engine/core/sequences.h"

#include <unordered_map>

namespace partscope {

/// A uniform grid over boxes, so that finding overlaps in a crowded image does not take quadratic time.
class BoxIndex {
public:
    /// Queries are fastest if `cellSize` is about the size of a box.
    explicit BoxIndex(double cellSize) : cellSize_(std::max(cellSize, 16.0)) {}

    /// Boxes are numbered from 0 in the order of insertion.
    void insertBox(const Box& box) {
        forEachCell(box, [&](std::int64_t key) { indicesByCell_[key].push_back(boxCount_); });
        ++boxCount_;
    }

    /// In ascending order. Includes every box that intersects `box`, and some that are only near it.
    std::vector<int> findNeighbours(const Box& box) const {
        std::vector<int> indices;
        forEachCell(box, [&](std::int64_t key) {
            if (const auto cell = indicesByCell_.find(key); cell != indicesByCell_.end()) {
                indices.append_range(cell->second);
            }
        });
        std::ranges::sort(indices);
        indices.erase(std::ranges::unique(indices).begin(), indices.end());
        return indices;
    }

private:
    void forEachCell(const Box& box, const auto& visitor) const {
        const auto toCell = [&](double coordinate) { return std::lround(coordinate / cellSize_); };
        for (std::int64_t y = toCell(box.y0); y <= toCell(box.y1); ++y) {
            for (std::int64_t x = toCell(box.x0); x <= toCell(box.x1); ++x) {
                visitor(y * 0x10000000 + x);
            }
        }
    }

    double cellSize_;
    int boxCount_ = 0;
    std::unordered_map<std::int64_t, std::vector<int>> indicesByCell_;
};

/// A cell size for the `box` members of `items`: twice their RMS size.
double selectIndexCellSize(const auto& items) {
    return 2 *
           std::sqrt(sumOf(items, 0.0, [](const auto& item) { return item.box.area(); }) / std::max(1, sizeOf(items)));
}

} // namespace partscope
