#pragma once

#include "engine/core/progress.h"
#include "engine/core/workers.h"
#include "engine/synthetic/difficulty.h"

#include <filesystem>

namespace partscope {

/// Writes train/<species>/, test/<species>/ and a README that marks the data as synthetic to `directory`. Throws Error
/// unless `directory` is new, empty or an earlier copy of the same demo.
void writeMothsDemo(const std::filesystem::path& directory, std::uint64_t seed, const Workers& workers,
                    Observer& observer, const Difficulty& difficulty = {});

/// Like writeMothsDemo(), but writes train/ and test/ with one VOC XML file per image.
void writeHardwareDemo(const std::filesystem::path& directory, std::uint64_t seed, const Workers& workers,
                       Observer& observer, const Difficulty& difficulty = {});

} // namespace partscope
