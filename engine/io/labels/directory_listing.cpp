#include "engine/io/labels/directory_listing.h"

#include "engine/core/error.h"
#include "engine/core/result.h"
#include "engine/core/sequences.h"
#include "engine/core/text.h"
#include "engine/data/image_files.h"
#include "engine/io/formats/label_format.h"
#include "engine/io/labels/journal.h"
#include "engine/io/labels/manifest.h"
#include "engine/io/labels/paths.h"
#include "engine/io/text_file.h"

#include <unordered_set>

namespace partscope {

namespace fs = std::filesystem;
namespace {

/// The directory runs/detect, or the like, that contains `directory`; otherwise an empty path.
fs::path findRunDirectory(const fs::path& directory, const fs::path& scanRoot) {
    for (fs::path ancestor = directory;
         isInside(ancestor.parent_path(), scanRoot) && ancestor.parent_path() != scanRoot && ancestor.has_filename();
         ancestor = ancestor.parent_path()) {
        std::string task = ancestor.filename().string();
        task.erase(task.find_last_not_of("0123456789") + 1);
        if (ancestor.parent_path().filename() == "runs" &&
            isOneOf(task, {"detect", "segment", "pose", "obb", "classify", "train", "val", "test", "predict", "exp"})) {
            return ancestor;
        }
    }
    return {};
}

enum class FileKinds { Images, Labels, Both };

void addFile(DirectoryListing& listing, const fs::path& file, FileKinds kinds) {
    const fs::path directory = file.parent_path();
    if (isImageFile(file)) {
        listing.images.insert(listing.images.end(), kinds == FileKinds::Labels ? 0 : 1, file);
    } else if (isOneOf(directory.filename(), {"imagesets"}) ||
               isOneOf(directory.parent_path().filename(), {"imagesets"})) {
        listing.imageSets.push_back(file);
    } else if (isManifestOrClassList(file)) {
        listing.manifests.push_back(file);
    } else if (kinds != FileKinds::Images && isLabelExtension(file.extension().string())) {
        listing.labelFiles.push_back(file);
    } else if (isOneOf(file.extension(), {".jsonl", ".ndjson", ".odgt", ".manifest", ".tfrecord", ".record", ".mat",
                                          ".xlsx", ".xls", ".parquet", ".geojson"})) {
        listing.ignoredFiles.push_back({file, "it may hold labels, but its format is not supported"});
        listing.warnings.insert(listing.warnings.end(), listing.namedLabelFile.empty() ? 1 : 0,
                                file.string() + ": " + listing.ignoredFiles.back().reason);
    }
}

void addDirectory(DirectoryListing& listing, const fs::path& directory, FileKinds kinds, const Workers& workers) {
    std::set<fs::path> runDirectories;
    std::vector<fs::path> files =
        listFilesRecursively(directory, listing.warnings, [&] { workers.throwIfCancelled(); });
    const auto isExportMarker = [&](const fs::path& file) {
        return file.native().ends_with(kExportMarkerName) && file.parent_path() != directory;
    };
    for (const fs::path& marker : filterToVector(files, isExportMarker)) {
        listing.ignoredFiles.push_back({marker.parent_path(), "an exported copy of the dataset"});
        std::erase_if(files, [&](const fs::path& file) { return isInside(file, listing.ignoredFiles.back().path); });
    }
    for (const fs::path& file : files) {
        const fs::path runDirectory =
            file.native().contains("/runs/") ? findRunDirectory(file.parent_path(), directory) : "";
        if (runDirectory.empty()) {
            addFile(listing, file, kinds);
        } else if (runDirectories.insert(runDirectory).second) {
            listing.ignoredFiles.push_back({runDirectory, "the output of training or prediction runs"});
        }
    }
}

/// A mask has the stem of another image, and is in a directory for masks or has the suffix "_mask".
void removeMasks(DirectoryListing& listing) {
    const auto isInMaskDirectory = [&](const fs::path& image) {
        const bool isJpeg = isOneOf(image.extension(), {".jpg", ".jpeg"});
        return std::ranges::any_of(
            fs::path(image.native().substr(listing.root.native().size())).parent_path(), [&](const fs::path& name) {
                return isOneOf(name, {"segmentationclass", "segmentationobject", "annotationsvisualization",
                                      "segmentationclassvisualization"}) ||
                       (!isJpeg &&
                        isOneOf(name, {"masks", "segmentation", "segmentations", "trimaps", "labels", "annotations"}));
            });
    };
    // A class directory may be called "masks" too, but its images have their own label files.
    const auto hasLabelFile = [&](const fs::path& image) {
        const auto isLabel = [&](const char* extension) {
            return fs::exists(fs::path(image).replace_extension(extension));
        };
        return isOneOf(image.parent_path().filename(), {"masks"}) &&
               std::ranges::any_of(std::array{".xml", ".json", ".txt"}, isLabel);
    };
    const std::vector<bool> isCandidate = mapToVector(
        listing.images, [&](const fs::path& image) { return isInMaskDirectory(image) && !hasLabelFile(image); });
    std::unordered_set<std::string> stems;
    for (int i = 0; i < sizeOf(listing.images); ++i) {
        stems.insert(isCandidate[i] ? "" : listing.images[i].stem().string());
    }
    std::vector<fs::path> images;
    for (int i = 0; i < sizeOf(listing.images); ++i) {
        const std::string stem = listing.images[i].stem().string();
        const bool hasSuffix =
            stem.ends_with("_mask") && isOneOf(listing.images[i].extension(), {".png", ".tif", ".gif"});
        if (hasSuffix ? stems.contains(stem.substr(0, stem.rfind('_'))) : isCandidate[i] && stems.contains(stem)) {
            listing.ignoredFiles.push_back({listing.images[i], "a mask or visualisation of another image"});
        } else {
            images.push_back(std::move(listing.images[i]));
        }
    }
    listing.images = std::move(images);
}

/// Returns the first directory in `names` found in the nearest `levelCount` ancestors of `directory`, or an empty path.
fs::path findSiblingDirectory(const fs::path& directory, std::initializer_list<const char*> names, int levelCount) {
    for (fs::path ancestor = directory.parent_path(); levelCount > 0; --levelCount, ancestor = ancestor.parent_path()) {
        for (const char* name : names) {
            if (std::error_code errorCode; fs::is_directory(ancestor / name, errorCode)) {
                return ancestor / name;
            }
        }
    }
    return {};
}

/// For an image directory in a YOLO or VOC layout: the labels of images/train are in labels/train.
fs::path findLabelDirectory(const fs::path& directory) {
    const bool isUnderImages = isOneOf(directory.parent_path().filename(), {"images"});
    if (!isUnderImages && !isOneOf(directory.filename(), {"images", "jpegimages"})) {
        return {};
    }
    const fs::path labelDirectory = findSiblingDirectory(isUnderImages ? directory.parent_path() : directory,
                                                         {"labels", "Annotations", "annotations"}, 1);
    return isUnderImages && !labelDirectory.empty() && fs::is_directory(labelDirectory / directory.filename())
               ? labelDirectory / directory.filename()
               : labelDirectory;
}

/// The directories of the images that `manifest` lists, with their label directories; none is inside another.
std::set<fs::path> listManifestDirectories(const Manifest& manifest) {
    std::set<fs::path> directories;
    for (const SplitList& list : manifest.splitLists) {
        directories.insert(list.isDirectory ? list.path : "");
        for (const std::string& reference : list.references) {
            directories.insert(normalisePath(list.path.parent_path() / parseReference(reference)).parent_path());
        }
    }
    directories.insert_range(mapToVector(directories, toYoloLabelDirectory));
    std::set<fs::path> outermost;
    for (const fs::path& directory : directories) {
        if (std::error_code errorCode; fs::is_directory(directory, errorCode) &&
                                       (outermost.empty() || !isInside(directory, *outermost.rbegin()))) {
            outermost.insert(directory);
        }
    }
    return outermost;
}

/// If `file` lists images outside the root, moves the root to their common ancestor and lists them. Returns whether it
/// did.
bool followExternalManifest(DirectoryListing& listing, const fs::path& file, const Workers& workers) {
    const auto manifest = tryInvoke([&] { return readManifest(file, listing.encoding, "/"); });
    const std::set<fs::path> directories = manifest ? listManifestDirectories(*manifest) : std::set<fs::path>();
    if (std::ranges::all_of(directories,
                            [&](const fs::path& directory) { return isInside(directory, listing.root); })) {
        return false;
    }
    listing.root = *directories.begin();
    listing.labelFiles.clear();
    for (const fs::path& directory : directories) {
        while (!isInside(directory, listing.root)) {
            listing.root = listing.root.parent_path();
        }
        addDirectory(listing, directory, FileKinds::Both, workers);
    }
    listing.manifests.push_back(listing.namedManifest = listing.externalManifest = file);
    return true;
}

/// Adds the label directory, and the manifests of a dataset whose root is up to two levels above `listing.root`.
void addSurroundingFiles(DirectoryListing& listing, const Workers& workers) {
    const fs::path labelDirectory =
        listing.labelDirectory.empty() ? findLabelDirectory(listing.root) : listing.labelDirectory;
    if (listing.namedLabelFile.empty() && fs::is_directory(labelDirectory) && !isInside(labelDirectory, listing.root)) {
        addDirectory(listing, labelDirectory, FileKinds::Labels, workers);
    }
    fs::path ancestor = listing.root.parent_path();
    for (int level = 0; level < 2; ++level, ancestor = ancestor.parent_path()) {
        for (const char* name : {"data.yaml", "dataset.yaml", "obj.data", "obj.names", "classes.txt"}) {
            if (std::error_code errorCode; fs::is_regular_file(ancestor / name, errorCode)) {
                listing.manifests.push_back(ancestor / name);
            }
        }
    }
}

} // namespace

DirectoryListing scanDataset(const LabelSearch& search, const Workers& workers) {
    const fs::path path = normalisePath(search.path);
    if (std::error_code errorCode; !fs::exists(path, errorCode)) {
        throw Error(search.path.string() + ": no such file or directory");
    }
    DirectoryListing listing{fs::is_directory(path) ? path : path.parent_path()};
    if (listing.root != path) {
        (isManifestOrClassList(path) ? listing.namedManifest : listing.namedLabelFile) = path;
    }
    const DatasetSettings settings = readSettings(listing.root);
    listing.labelDirectory =
        search.labelDirectory.empty() ? settings.labelDirectory : normalisePath(search.labelDirectory);
    validateEncoding(listing.encoding = search.encoding.value_or(settings.encoding));
    if (listing.namedManifest.empty() || !followExternalManifest(listing, path, workers)) {
        addDirectory(listing, listing.root, FileKinds::Both, workers);
        const fs::path defaultManifest = listing.root / "data.yaml";
        const bool canFollow = listing.root == path && listing.images.empty() && fs::exists(defaultManifest);
        if (!canFollow || !followExternalManifest(listing, defaultManifest, workers)) {
            addSurroundingFiles(listing, workers);
        }
    }
    if (const fs::path imageDirectory = findSiblingDirectory(listing.root, {"images", "Images", "JPEGImages"}, 3);
        listing.images.empty() && !imageDirectory.empty()) {
        addDirectory(listing, imageDirectory, FileKinds::Images, workers);
        listing.root = imageDirectory;
    }
    // The window stores its settings in the final root.
    if (!search.encoding && listing.encoding.empty()) {
        validateEncoding(listing.encoding = readSettings(listing.root).encoding);
    }
    removeMasks(listing);
    return listing;
}

} // namespace partscope
