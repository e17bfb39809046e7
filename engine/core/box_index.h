#pragma once

#include "engine/core/box.h"
#include "engine/core/sequences.h"

#include <cstdint>
#include <unordered_map>

namespace partscope {

/// A uniform grid over boxes, for finding overlaps without comparing all pairs.
class BoxIndex {
public:
    explicit BoxIndex(const std::vector<Box>& boxes);

    /// Returns ascending indices, which include those of all boxes that intersect `box`.
    std::vector<int> findCandidates(const Box& box) const;

private:
    /// The keys of the cells that `box` covers; empty if there are too many, or if there is no grid.
    std::vector<std::int64_t> listCells(const Box& box) const;

    int boxCount_;
    double cellWidth_ = 0;
    double cellHeight_ = 0;
    std::unordered_map<std::int64_t, std::vector<int>> indicesByCell_;
    /// The boxes that are in no cell, and so are candidates for every query.
    std::vector<int> unindexed_;
};

} // namespace partscope
