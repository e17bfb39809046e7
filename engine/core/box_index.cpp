#include "engine/core/box_index.h"

#include <array>
#include <cmath>

namespace partscope {

BoxIndex::BoxIndex(const std::vector<Box>& boxes) : boxCount_(sizeOf(boxes)) {
    constexpr int kMinIndexedCount = 32;
    if (boxCount_ < kMinIndexedCount) {
        return;
    }
    const auto computeMedian = [&](auto getLength) {
        std::vector<double> lengths = mapToVector(boxes, getLength);
        std::ranges::nth_element(lengths, lengths.begin() + boxCount_ / 2);
        return std::max(1.0, lengths[boxCount_ / 2]);
    };
    cellWidth_ = computeMedian(&Box::width);
    cellHeight_ = computeMedian(&Box::height);
    for (int i = 0; i < boxCount_; ++i) {
        const std::vector<std::int64_t> cells = listCells(boxes[i]);
        if (cells.empty()) {
            unindexed_.push_back(i);
        }
        for (const std::int64_t cell : cells) {
            indicesByCell_[cell].push_back(i);
        }
    }
}

std::vector<std::int64_t> BoxIndex::listCells(const Box& box) const {
    constexpr int kMaxCellCount = 256;
    constexpr double kMaxCellIndex = 1 << 30;
    if (cellWidth_ == 0) {
        return {};
    }
    const auto toCell = [&](double coordinate, double cellLength) {
        return std::llround(std::clamp(std::floor(coordinate / cellLength), -kMaxCellIndex, kMaxCellIndex));
    };
    const std::array columns{toCell(box.x0, cellWidth_), toCell(box.x1, cellWidth_)};
    const std::array rows{toCell(box.y0, cellHeight_), toCell(box.y1, cellHeight_)};
    std::vector<std::int64_t> cells;
    if ((columns[1] - columns[0] + 1) * (rows[1] - rows[0] + 1) <= kMaxCellCount) {
        for (auto row = rows[0]; row <= rows[1]; ++row) {
            for (auto column = columns[0]; column <= columns[1]; ++column) {
                cells.push_back(row * (std::int64_t{1} << 32) + column);
            }
        }
    }
    return cells;
}

std::vector<int> BoxIndex::findCandidates(const Box& box) const {
    const std::vector<std::int64_t> cells = listCells(box);
    if (cells.empty()) {
        return makeIndices(boxCount_);
    }
    std::vector<int> indices = unindexed_;
    for (const std::int64_t cell : cells) {
        if (const auto it = indicesByCell_.find(cell); it != indicesByCell_.end()) {
            indices.append_range(it->second);
        }
    }
    std::ranges::sort(indices);
    indices.erase(std::ranges::unique(indices).begin(), indices.end());
    return indices;
}

} // namespace partscope
