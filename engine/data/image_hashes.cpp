#include "engine/data/image_hashes.h"

#include "engine/core/error.h"
#include "engine/core/fingerprint.h"
#include "engine/core/text.h"

#include <array>
#include <bit>
#include <span>

namespace partscope {

std::uint64_t computeContentHash(const Image& image) {
    // Independent lanes let the multiplications overlap.
    std::array<std::uint64_t, 8> lanes{};
    const std::size_t bulkCount = image.pixels.size() / lanes.size() * lanes.size();
    for (std::size_t i = 0; i < bulkCount; i += lanes.size()) {
        for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
            lanes[lane] = std::rotl(lanes[lane] ^ image.pixels[i + lane], 29) * 0x9E3779B97F4A7C15ULL;
        }
    }
    const auto addValue = [](Fingerprint hash, std::uint64_t value) { return hash.combine(value); };
    const Fingerprint hash = std::ranges::fold_left(lanes, computeFingerprint(image.width, image.height), addValue);
    return std::ranges::fold_left(std::span(image.pixels).subspan(bulkCount), hash, addValue).value();
}

std::vector<std::string> reportExcludedImages(const std::filesystem::path& root, int excludedCount,
                                              int evaluatedCount) {
    if (excludedCount == 0) {
        return {};
    }
    const std::string cause =
        "the model was trained on " + formatCount(excludedCount, "of these images", "of these images");
    if (evaluatedCount == 0) {
        throw NoHeldOutImages(root.string() + ": no held-out images to evaluate on: " + cause);
    }
    return {root.string() + ": " + cause + ", which are not evaluated"};
}

} // namespace partscope
