#pragma once

#include "engine/core/fingerprint.h"
#include "engine/core/image.h"

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace partscope {

/// Decodes a file, or throws Error with the path and the cause. Must be thread-safe.
using ImageLoader = std::function<Image(const std::filesystem::path&)>;

/// Tests the extension, case-insensitively.
bool isImageFile(const std::filesystem::path& path);

/// The entries of `directory`, sorted by name, excluding hidden entries and __MACOSX.
std::vector<std::filesystem::path> listEntries(const std::filesystem::path& directory);

/// Follows symbolic links, except cyclic ones. Calls `throwIfCancelled` once per directory. Skips an unreadable
/// subdirectory, and appends a message that names it to `warnings`.
std::vector<std::filesystem::path> listFilesRecursively(
    const std::filesystem::path& directory, std::vector<std::string>& warnings,
    const std::function<void()>& throwIfCancelled = [] {});
std::vector<std::filesystem::path> listImagesRecursively(const std::filesystem::path& directory,
                                                         std::vector<std::string>& warnings);

/// A hash of the path, size and modification time of `file`.
Fingerprint computeFileSignature(const std::filesystem::path& file);

/// Throws Error unless `path` is a directory.
void requireDirectory(const std::filesystem::path& path);

} // namespace partscope
