#pragma once

#include "engine/data/split.h"

#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>

namespace partscope {

/// Returns an absolute path without "." or ".." components and without a trailing separator.
std::filesystem::path normalisePath(const std::filesystem::path& path);
/// Converts a path from a label file, which may have been written on Windows.
std::filesystem::path parseReference(std::string reference);
/// Whether `path` is `directory` or is below it. Both must be normalised.
bool isInside(const std::filesystem::path& path, const std::filesystem::path& directory);
/// Compares case-insensitively; `names` must be in lower case.
bool isOneOf(const std::filesystem::path& name, std::initializer_list<std::string_view> names);
/// The file beside `file` that holds only `split`: "labels_val.csv" for "labels.csv".
std::filesystem::path getSplitFilePath(const std::filesystem::path& file, Split split);
/// Replaces the last component "images" of `directory` with "labels", as Ultralytics does. Returns an empty path if
/// there is none.
std::filesystem::path toYoloLabelDirectory(const std::filesystem::path& directory);

} // namespace partscope
