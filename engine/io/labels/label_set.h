#pragma once

#include "engine/core/workers.h"
#include "engine/data/dataset.h"
#include "engine/io/image_file.h"

#include <functional>

namespace partscope {

// Opens a Dataset. docs/labels.md specifies the rules; docs/architecture.md lists the steps.

struct LabelSearch {
    /// A directory, a label file or a manifest.
    std::filesystem::path path;
    /// An additional directory to search for labels. If empty, the directory in the dataset settings is used.
    std::filesystem::path labelDirectory;
    /// Called with the image list before the labels are read.
    std::function<void(const Dataset&)> onImagesListed;
    /// The encoding of label files without a byte-order mark; empty for UTF-8. If unset, that of the dataset settings.
    std::optional<std::string> encoding;
};

/// Finds and reads labels in any supported format and layout. Throws Error if there are neither images nor labels.
Dataset openLabels(const LabelSearch& search, const Workers& workers);
/// A fast estimate of whether openLabels() would find labels.
bool hasBoxLabels(const std::filesystem::path& path);
/// Throws Error, with the most likely cause, unless `dataset` has labels.
void requireLabels(const Dataset& dataset, const std::filesystem::path& path);
/// openLabels() and requireLabels(), for training and evaluation.
BoxData openBoxData(const std::filesystem::path& path, const Workers& workers);

} // namespace partscope
