#pragma once

// Locates the pretrained weights on this computer.

#include "engine/features/pretrained/pretrained_extractor.h"

#include <array>
#include <filesystem>

namespace partscope {

struct PublishedFile {
    std::string_view name;
    long byteCount = 0;
    std::string_view sha256;
};

/// A pinned revision of a model on Hugging Face.
struct PublishedWeights {
    std::string_view repository;
    std::string_view revision;
    std::string_view licence;
    std::array<PublishedFile, 2> files;

    long byteCount() const { return sumOf(files, 0L, &PublishedFile::byteCount); }
};

inline constexpr PublishedWeights kDefaultWeights{
    "facebook/dinov2-small",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "Apache-2.0",
    {{{"config.json", 547, "1809f83e3bdb1609a501a610ad4a742f4fd8ae44d72ca4aa0df52d1f2ac8628d"},
      {"model.safetensors", 88'249'960, "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"}}}};

/// Where kDefaultWeights are installed, in the user's data directory.
std::filesystem::path getWeightsDownloadDirectory();

/// PARTSCOPE_WEIGHTS if it is set; otherwise the download directory if the weights are installed; otherwise empty.
std::filesystem::path findWeightsDirectory();

/// An encoder for the weights of findWeightsDirectory() with the user's disk cache, or null if there are none. Throws
/// Error if they are invalid.
std::shared_ptr<const TokenEncoder> openEncoder();

/// The extractor of the model in `modelPath`, with its weights from PARTSCOPE_WEIGHTS or the download directory.
/// Otherwise throws Error with the remedy.
std::shared_ptr<const PretrainedExtractor> openModelExtractor(const std::filesystem::path& modelPath,
                                                              const WeightsReference& weights, int tokenCount);

} // namespace partscope
