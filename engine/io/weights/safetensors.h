#pragma once

// Reads a DINOv2 model in the publisher's format.

#include "engine/features/pretrained/weights.h"

#include <filesystem>
#include <memory>

namespace partscope {

inline constexpr const char* kWeightsConfigName = "config.json";
inline constexpr const char* kWeightsFileName = "model.safetensors";

/// Opens the two files in `directory`, and hashes the second. Throws Error with the path and the cause.
std::shared_ptr<const WeightSource> openWeightFiles(const std::filesystem::path& directory);

/// In lowercase hexadecimal.
std::string computeSha256(std::string_view bytes);

} // namespace partscope
