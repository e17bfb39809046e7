#pragma once

#include "engine/data/stratified_split.h"

namespace partscope {

/// Like assignStratifiedSplit(), but preserves the assignments that earlier calls with the same `ratios` and `seed`
/// stored in ROOT/.partscope/splits.json, so that an image keeps its split when others are added. Returns a message if
/// the new assignments could not be stored, and otherwise an empty string.
std::string assignRecordedSplit(std::vector<SplitItem>& items, const std::filesystem::path& root,
                                const SplitRatios& ratios, std::uint64_t seed);

} // namespace partscope
