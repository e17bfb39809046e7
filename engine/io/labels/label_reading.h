#pragma once

#include "engine/io/labels/label_pairing.h"
#include "engine/io/labels/manifest_set.h"

namespace partscope {

/// Parses listing.labelFiles, or only the file that the user named, and adds their diagnostics to `dataset`. Returns
/// the files in order of precedence.
std::vector<ParsedFile> parseLabelFiles(Dataset& dataset, const DirectoryListing& listing, const ManifestSet& manifests,
                                        const ImageIndex& imageIndex, const Workers& workers);

/// Sets the source, size and shapes of each record from its entry in `pairing`, and the dataset's declared classes.
void loadLabelEntries(Dataset& dataset, std::vector<ParsedFile>& files, const std::vector<ImageLabels>& pairing,
                      const ManifestSet& manifests, const Workers& workers);

} // namespace partscope
