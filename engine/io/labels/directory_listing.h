#pragma once

#include "engine/core/workers.h"
#include "engine/data/dataset.h"
#include "engine/io/labels/label_set.h"

namespace partscope {

/// The candidate files of a dataset. Paths are absolute and normalised.
struct DirectoryListing {
    std::filesystem::path root;
    std::vector<std::filesystem::path> images;
    /// The files with the extension of a label format.
    std::vector<std::filesystem::path> labelFiles;
    /// Manifests and class lists.
    std::vector<std::filesystem::path> manifests;
    /// The files in the VOC devkit's ImageSets directories.
    std::vector<std::filesystem::path> imageSets;
    /// LabelSearch::path, if it is a file of that kind.
    std::filesystem::path namedLabelFile;
    std::filesystem::path namedManifest;
    /// The manifest whose paths may lead outside its directory, or empty.
    std::filesystem::path externalManifest;
    /// The directory that the user specified for labels, or empty.
    std::filesystem::path labelDirectory;
    std::string encoding;
    std::vector<IgnoredFile> ignoredFiles;
    std::vector<std::string> warnings;
};

/// Throws Error if search.path does not exist or cannot be read.
DirectoryListing scanDataset(const LabelSearch& search, const Workers& workers);

} // namespace partscope
