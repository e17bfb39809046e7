#pragma once

#include "engine/crf/model.h"

#include <filesystem>
#include <functional>

namespace partscope {

/// Reads a detector model of format 1, 2 or 3, and converts it. Throws Error naming `file` unless it passes `validate`.
///
/// In those formats, each descriptor of each block has a linear SVM, and one kernel SVM on the whole window is added to
/// the CRF's score. Every potential is then affine in its nodes' features, so it becomes an output of a node SVM with a
/// linear kernel, and the whole-window SVM becomes a node without edges. The margins are unchanged.
DetectorModel migrateDetectorModel(std::string bytes, std::uint32_t version, const std::filesystem::path& file,
                                   const std::function<void(const DetectorModel&)>& validate);

} // namespace partscope
