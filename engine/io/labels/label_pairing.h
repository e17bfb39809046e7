#pragma once

#include "engine/io/labels/directory_listing.h"
#include "engine/io/labels/image_index.h"
#include "engine/io/labels/label_parsing.h"

namespace partscope {

/// The label entries that refer to one image.
struct ImageLabels {
    /// The entry that takes precedence; -1 if there is none.
    int fileIndex = -1;
    int entryIndex = -1;
    /// The split that the entries, or the names of their files, state. A held-out split takes precedence.
    std::optional<Split> split;
    /// Whether an ambiguous reference may refer to the image.
    bool isAmbiguous = false;
};

/// Pairs each entry of `files` with a record, and reports those that are ambiguous or superseded. `dataset.records`
/// must correspond to `listing.images`; a referenced image that is not among them is appended. Among entries for one
/// image, the file that comes first takes precedence. Returns one element per record.
std::vector<ImageLabels> pairLabelFiles(Dataset& dataset, std::vector<ParsedFile>& files,
                                        const DirectoryListing& listing, const ImageIndex& imageIndex);

} // namespace partscope
