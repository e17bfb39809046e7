#include "engine/io/labels/label_set.h"

#include "engine/core/error.h"
#include "engine/core/sequences.h"
#include "engine/core/text.h"
#include "engine/io/labels/class_table.h"
#include "engine/io/labels/journal.h"
#include "engine/io/labels/label_reading.h"
#include "engine/io/labels/paths.h"
#include "engine/io/labels/split_resolution.h"
#include "engine/io/labels/uiuc.h"

#include <format>

namespace partscope {

namespace fs = std::filesystem;
namespace {

/// Replaces more than three files of one directory, extension and reason with a pattern.
void groupIgnoredFiles(std::vector<IgnoredFile>& files) {
    std::map<std::pair<fs::path, std::string>, std::vector<IgnoredFile>> groups;
    for (const IgnoredFile& file : std::exchange(files, {})) {
        groups[{(file.path.parent_path() / "*") += file.path.extension(), file.reason}].push_back(file);
    }
    for (const auto& [key, members] : groups) {
        if (members.size() > 3) {
            files.push_back({key.first, formatCount(sizeOf(members), "file") + ": " + key.second});
        } else {
            files.append_range(members);
        }
    }
}

DirectorySplits findListingSplits(const DirectoryListing& listing) {
    std::vector<fs::path> directories = listRelativeDirectories(listing.root, listing.images);
    directories.append_range(listRelativeDirectories(listing.root, listing.labelFiles));
    return DirectorySplits(directories);
}

} // namespace

Dataset openLabels(const LabelSearch& search, const Workers& workers) {
    if (std::optional<Dataset> uiucDataset = openUiuc(normalisePath(search.path))) {
        return std::move(*uiucDataset);
    }
    const DirectoryListing listing = scanDataset(search, workers);
    Dataset dataset{.root = listing.root,
                    .encoding = listing.encoding,
                    .ignoredFiles = listing.ignoredFiles,
                    .warnings = listing.warnings};
    for (const fs::path& image : listing.images) {
        dataset.records.push_back({image, image.string().substr((listing.root / "").string().size())});
    }
    if (search.onImagesListed) {
        search.onImagesListed(dataset);
    }

    const DirectorySplits directorySplits = findListingSplits(listing);
    const ImageIndex imageIndex(listing.root, listing.images, directorySplits);
    const ManifestSet manifests(listing, dataset);
    std::vector<ParsedFile> files = parseLabelFiles(dataset, listing, manifests, imageIndex, workers);
    const std::vector<ImageLabels> pairing = pairLabelFiles(dataset, files, listing, imageIndex);
    loadLabelEntries(dataset, files, pairing, manifests, workers);
    // An encoding error does not throw, so that the window can offer the remedy.
    const bool isNamedFileUnusable = !listing.namedLabelFile.empty() && !dataset.errors.empty() &&
                                     !dataset.hasEncodingErrors &&
                                     std::ranges::none_of(dataset.records, &AnnotationRecord::isFinished);
    if (dataset.records.empty() || isNamedFileUnusable) {
        throw Error(dataset.errors.empty() ? search.path.string() + ": no images or labels found"
                                           : dataset.errors.front());
    }
    applyJournals(dataset);
    resolveSplits(dataset, listing, manifests, pairing, imageIndex);
    std::ranges::stable_sort(dataset.records, {}, &AnnotationRecord::name);
    appendUndeclaredClasses(dataset, readSettings(dataset.root).classes);
    groupIgnoredFiles(dataset.ignoredFiles);
    return dataset;
}

bool hasBoxLabels(const fs::path& path) {
    if (!fs::is_directory(path) || openUiuc(normalisePath(path)) ||
        fs::exists(path / kMetadataDirectory / "journal.jsonl")) {
        return true;
    }
    const DirectoryListing listing = scanDataset({path}, Workers(1));
    const DirectorySplits noSplits({});
    const ImageIndex imageIndex(listing.root, listing.labelFiles.empty() ? std::vector<fs::path>() : listing.images,
                                noSplits);
    return fs::exists(path / "data.yaml") || std::ranges::any_of(listing.labelFiles, [&](const fs::path& file) {
               return parseLabelFile(file,
                                     {.encoding = listing.encoding, .hasImageStem = imageIndex.containsStem(file)})
                   .format.has_value();
           });
}

void requireLabels(const Dataset& dataset, const fs::path& path) {
    if (!dataset.hasLabels()) {
        const std::string message =
            std::format("{}: no labels were found for its {}. Open it in the window to annotate them{}", path.string(),
                        formatCount(sizeOf(dataset.records), "image"),
                        dataset.warnings.empty() ? "" : ". " + dataset.warnings.front());
        throw Error(dataset.errors.empty() ? message : dataset.errors.front());
    }
}

BoxData openBoxData(const fs::path& path, const Workers& workers) {
    const Dataset dataset = openLabels({path}, workers);
    requireLabels(dataset, path);
    return dataset.toBoxData();
}

} // namespace partscope
