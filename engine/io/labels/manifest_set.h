#pragma once

#include "engine/data/dataset.h"
#include "engine/io/labels/directory_listing.h"
#include "engine/io/labels/manifest.h"

namespace partscope {

/// The manifests and class lists of a dataset, and the rule that selects one for each label file.
class ManifestSet {
public:
    /// Reads listing.manifests, keeps the best one of each directory, and adds diagnostics to `dataset`.
    ManifestSet(const DirectoryListing& listing, Dataset& dataset);

    /// The file that the user named; else the nearest manifest above `directory` that lists images of the dataset; else
    /// the nearest class list. Returns null if there is none.
    const Manifest* findForDirectory(const std::filesystem::path& directory) const;
    /// Whether `manifest` lists images below the dataset root.
    bool listsImages(const Manifest& manifest) const;
    /// The manifests for which listsImages() holds, outermost first.
    const std::vector<const Manifest*>& imageManifests() const { return imageManifests_; }
    /// Warns about the class lists that differ from `active`, because other tools may read them instead.
    void reportConflictingLists(const Manifest& active, Dataset& dataset) const;

private:
    void addDirectory(std::vector<Manifest> candidates, Dataset& dataset);

    std::filesystem::path root_;
    std::filesystem::path namedFile_;
    std::map<std::filesystem::path, Manifest> bestByDirectory_;
    std::vector<Manifest> others_;
    std::vector<const Manifest*> imageManifests_;
    /// The list for labels with none above them; null unless all lists agree.
    const Manifest* commonList_ = nullptr;
};

} // namespace partscope
