#pragma once

// The container format of model files; docs/model-file.md specifies its layout.

#include <filesystem>
#include <string>

namespace partscope {

enum class ModelKind : std::uint8_t { Classifier = 1, Detector = 2 };

inline constexpr std::uint32_t kModelFormatVersion = 6;

struct ModelContainer {
    ModelKind kind = ModelKind::Classifier;
    /// The serialised model: the data needed for inference.
    std::string model;
    /// The serialised training record, which the views display.
    std::string record;
    std::uint32_t version = kModelFormatVersion;
};

/// Tests the magic bytes. Returns false if the file is unreadable.
bool isModelFile(const std::filesystem::path& path);

/// Reads only the header. Throws Error if the file is not a model.
ModelKind readModelKind(const std::filesystem::path& path);

/// Throws Error if the file is not a model of `expectedKind`, is corrupt, or has a newer format version.
ModelContainer readModelContainer(const std::filesystem::path& path, ModelKind expectedKind);
void writeModelContainer(const std::filesystem::path& path, const ModelContainer& container);

/// Throws Error if `path` is not writable, or is a non-empty file that is not a model.
void validateModelOutputPath(const std::filesystem::path& path);

} // namespace partscope
