#pragma once

#include "engine/crf/snapshot.h"

#include <filesystem>

namespace partscope {

/// Writes one file atomically. Throws Error with the path and the cause.
void saveDetector(const std::filesystem::path& path, const DetectorSnapshot& snapshot);

/// Loads the model and its training record. Throws Error if the file is corrupt, is not a detector, or needs pretrained
/// weights that are not installed.
std::shared_ptr<const DetectorSnapshot> loadDetector(const std::filesystem::path& path);

} // namespace partscope
