#pragma once

#include "engine/data/split.h"

#include <array>
#include <cstdint>

namespace partscope {

/// The fractions of the training, validation and test splits; they sum to 1.
struct SplitRatios {
    std::array<double, 3> fractions{0.8, 0.2, 0};

    /// Parses percentages such as "80/20" or "70/20/10". Throws OptionError.
    static SplitRatios parse(std::string_view text);
    std::string toString() const;
};

struct SplitItem {
    std::string name;
    /// The classes that occur in the image.
    std::vector<std::string> classes;
    /// If set on input, it is preserved.
    std::optional<Split> split;
};

/// Assigns a split to each item that has none, so that every stratum approaches `ratios`. An item's stratum is its
/// rarest class. The result is independent of the order of `items`.
void assignStratifiedSplit(std::vector<SplitItem>& items, const SplitRatios& ratios, std::uint64_t seed);

} // namespace partscope
