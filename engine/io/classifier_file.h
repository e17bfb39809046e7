#pragma once

#include "engine/hierarchy/snapshot.h"

#include <filesystem>

namespace partscope {

/// Writes one file atomically. Throws Error with the path and the cause.
void saveClassifier(const std::filesystem::path& path, const ClassifierSnapshot& snapshot);

/// Loads only the data needed for inference. Throws Error if the file is corrupt, is not a classifier, or needs
/// pretrained weights that are not installed.
ClassifierModel loadClassifierModel(const std::filesystem::path& path);
/// Loads the model and its training record, which the views display.
std::shared_ptr<const ClassifierSnapshot> loadClassifier(const std::filesystem::path& path);

} // namespace partscope
