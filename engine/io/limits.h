#pragma once

// Input limits that bound the memory and time spent on a corrupt or malicious file. docs/limits.md lists them.

#include "engine/core/error.h"

#include <cstdint>
#include <string>
#include <utility>

namespace partscope {

inline constexpr int kMaxMegapixels = 128;
inline constexpr int kMaxFileMegabytes = 2048;
inline constexpr int kMaxLabelFileMegabytes = 1024;
inline constexpr int kMaxWeightsMegabytes = 8192;
inline constexpr int kMaxXmlDepth = 100;
inline constexpr int kMaxBoxesPerImage = 50'000;
inline constexpr int kMaxLabelClasses = 100'000;

/// Throws Error if `count` > `limit`, for example "exceeds the limit of 100 classes".
inline void requireAtMost(std::uintmax_t count, int limit, const std::string& unit) {
    if (std::cmp_greater(count, limit)) {
        throw Error("exceeds the limit of " + std::to_string(limit) + " " + unit);
    }
}

} // namespace partscope
