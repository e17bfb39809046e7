#pragma once

#include "engine/io/labels/label_set.h"

namespace partscope {

/// Opens the UIUC car dataset from its root, one of its three image directories, or a trueLocations file. From the
/// root, the multi-scale images are the test set. Returns nullopt for any other `path`.
std::optional<Dataset> openUiuc(const std::filesystem::path& path);

} // namespace partscope
