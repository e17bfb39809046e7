#pragma once

#include "engine/core/error.h"
#include "engine/core/image.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <string>

namespace partscope {

/// A hash of the size and the pixels, identical on every platform. It survives renaming and metadata edits.
std::uint64_t computeContentHash(const Image& image);

/// The content hashes of a model's training images. Empty for a model that has no such record.
struct TrainingImageHashes {
    std::vector<std::uint64_t> sortedHashes;

    static TrainingImageHashes fromSet(const std::set<std::uint64_t>& hashes) {
        return {{hashes.begin(), hashes.end()}};
    }
    bool contains(const Image& image) const {
        return !sortedHashes.empty() && std::ranges::binary_search(sortedHashes, computeContentHash(image));
    }
};

/// The model was trained on every image that was to be evaluated.
struct NoHeldOutImages : Error {
    using Error::Error;
};

/// Returns a warning that `excludedCount` training images were not evaluated, or an empty list if that is 0. Throws
/// NoHeldOutImages if no other image was evaluated.
std::vector<std::string> reportExcludedImages(const std::filesystem::path& root, int excludedCount, int evaluatedCount);

} // namespace partscope
