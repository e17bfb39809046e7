#pragma once

#include "engine/io/labels/label_pairing.h"
#include "engine/io/labels/manifest_set.h"

namespace partscope {

/// Sets the split of every record, and the implicit background flag. The first of these that defines a training and a
/// held-out split is used: manifests, ImageSets, per-split label files, lists such as train.txt, and directory names.
/// `pairing` is parallel to dataset.records. Records that a manifest named by the user does not list are removed.
void resolveSplits(Dataset& dataset, const DirectoryListing& listing, const ManifestSet& manifests,
                   const std::vector<ImageLabels>& pairing, const ImageIndex& listingIndex);

} // namespace partscope
