#include "engine/io/labels/export_layout.h"

#include "engine/core/sequences.h"
#include "engine/core/text.h"
#include "engine/data/image_files.h"
#include "engine/io/formats/json.h"
#include "engine/io/formats/label_format.h"
#include "engine/io/formats/yolo.h"
#include "engine/io/formats/yolo_manifest.h"
#include "engine/io/labels/manifest.h"
#include "engine/io/labels/paths.h"
#include "engine/io/text_file.h"

#include <QJsonArray>

#include <format>

namespace partscope {

namespace fs = std::filesystem;
namespace {

constexpr std::array kExportedSplits{Split::Train, Split::Validation, Split::Test};

/// Ultralytics derives a label path by replacing the last "images" component with "labels".
fs::path stripImageDirectories(const std::string& name) {
    fs::path path;
    for (const fs::path& component : fs::path(name)) {
        path /= component == "images" || component == "JPEGImages" ? fs::path() : component;
    }
    return path;
}

fs::path replaceImageExtension(fs::path image, const char* extension) {
    return (isImageFile(image) ? image.replace_extension() : image) += extension;
}

/// The COCO documents that the items were read from, for copying the fields that the model does not represent.
class CocoSources {
public:
    explicit CocoSources(std::string encoding) : encoding_(std::move(encoding)) {}

    /// Returns false if the record's source has changed on disk, or if its coordinates were transformed.
    bool attachSource(LabelEntry& entry, const std::optional<LabelSource>& source) {
        if (!source || source->format != LabelFormat::Coco || source->orientation != Orientation() ||
            !source->resizedSize.isEmpty()) {
            return false;
        }
        const auto [it, isNew] = documents_.try_emplace(source->file);
        auto& [document, imageIndices] = it->second;
        if (isNew && computeFileSignature(source->file) == source->signature) {
            document = parseTextFile(source->file, encoding_, parseJson).object();
            for (const QJsonValue image : document.value("images").toArray()) {
                imageIndices.emplace(toStdString(image["file_name"]), sizeOf(imageIndices));
            }
        }
        const auto image = imageIndices.find(source->imageName);
        entry.sourceDocument = document;
        entry.sourceIndex = image == imageIndices.end() ? -1 : image->second;
        return !document.isEmpty();
    }

private:
    std::string encoding_;
    std::map<fs::path, std::pair<QJsonObject, std::multimap<std::string, int>>> documents_;
};

class ExportLayout {
public:
    ExportLayout(const Dataset& dataset, ExportPlan& plan, const ExportRequest& request)
        : dataset_(dataset), plan_(plan), request_(request) {}

    ExportFiles createFiles() {
        if (!traits_.hasFilePerImage) {
            addMultiImageFiles();
        } else if (request_.format == LabelFormat::Yolo) {
            addYoloFiles();
        } else {
            request_.format == LabelFormat::Voc&& plan_.hasSplit ? addDevkitFiles() : addSidecarFiles();
            if (const fs::path file = output_ / "classes.txt"; dataset_.classIds.scheme != ClassIds::Scheme::None &&
                                                               !request_.isPrelabelling &&
                                                               !std::ranges::contains(dataset_.inputFiles, file)) {
                files_.contents[file] = writeClassList(".txt", {}, plan_.classes);
            }
        }
        if (!dataset_.extraContent.empty() && !areSourceFieldsKept_) {
            addNote("the " + joinStrings({std::from_range, dataset_.extraContent}, " and ") +
                    " in the label files are not exported");
        }
        return std::move(files_);
    }

private:
    void addNote(std::string note) { plan_.report.warnings.push_back(std::move(note)); }

    void addImageCopy(const ExportItem& item, const fs::path& destination) {
        if (request_.shouldCopyImages && !item.record->isMissing) {
            files_.imageCopies[destination] = item.record->path;
        }
    }

    /// The path from `directory` to the item's copy at `destination`, or else to its original.
    std::string getRelativeImagePath(const ExportItem& item, const fs::path& destination,
                                     const fs::path& directory) const {
        const fs::path& image = item.record->path;
        const bool isCopy = request_.shouldCopyImages || item.record->isMissing;
        return (isCopy ? destination.lexically_relative(directory)
                       : (fs::relative(image.parent_path(), directory) / image.filename()).lexically_normal())
            .generic_string();
    }

    static LabelEntry createEntry(const ExportItem& item, std::string imageName) {
        LabelEntry entry{std::move(imageName), item.size, item.objects};
        std::ranges::fill(entry.objects | std::views::transform(&Annotation::sourceIndex), -1);
        return entry;
    }

    void addImageFile(const ExportItem& item, const fs::path& file, const fs::path& image) {
        const std::optional<LabelSource>& source = item.record->source;
        const bool needsPath = request_.format == LabelFormat::Labelme;
        sidecar_.entries = {createEntry(item, needsPath ? getRelativeImagePath(item, image, file.parent_path())
                                                        : image.lexically_relative(output_).generic_string())};
        sidecar_.dialect = source && source->format == LabelFormat::Voc ? source->dialect : VocDialect::Devkit;
        if (!files_.contents.emplace(file, traits_.write(sidecar_, {})).second) {
            throw Error(file.string() + ": two images, one of them " + item.record->name +
                        ", differ only in their extension and would share this file; rename one");
        }
        addImageCopy(item, image);
    }

    /// Each label file is beside its image. A split is expressed by directories.
    void addSidecarFiles() {
        const DirectorySplits directorySplits(
            mapToVector(plan_.items, [](const ExportItem& item) { return fs::path(item.record->name).parent_path(); }));
        const bool needsDirectories =
            plan_.hasSplit && !std::ranges::all_of(plan_.items, [&](const ExportItem& item) {
                return directorySplits.findSplit(fs::path(item.record->name).parent_path()).value_or(Split::Unused) ==
                       item.split;
            });
        for (const ExportItem& item : plan_.items) {
            const fs::path image = output_ / (needsDirectories ? getSplitName(item.split) : "") / item.record->name;
            addImageFile(item, replaceImageExtension(image, traits_.extension), image);
            for (const Split other : kExportedSplits) {
                if (needsDirectories && other != item.split) {
                    files_.excludedFiles.push_back(
                        replaceImageExtension(output_ / getSplitName(other) / item.record->name, traits_.extension));
                }
            }
        }
    }

    void addDevkitFiles() {
        std::map<std::string, QByteArray> lists;
        for (const ExportItem& item : plan_.items) {
            const fs::path name = stripImageDirectories(item.record->name);
            addImageFile(item, output_ / "Annotations" / replaceImageExtension(name, ".xml"),
                         output_ / "JPEGImages" / name);
            const QByteArray line = QByteArray::fromStdString(replaceImageExtension(name, "").generic_string()) + '\n';
            lists[getSplitName(item.split)] += line;
            lists["trainval"] += item.split == Split::Train || item.split == Split::Validation ? line : "";
        }
        for (const std::string name : {"train", "val", "test", "trainval"}) {
            const fs::path file = output_ / "ImageSets/Main" / (name + ".txt");
            if (lists.contains(name) || fs::exists(file)) {
                files_.contents[file] = lists[name];
            }
        }
        const auto lacksJpgExtension = [](const ExportItem& item) {
            return fs::path(item.record->name).extension() != ".jpg";
        };
        plan_.addNote(std::ranges::count_if(plan_.items, lacksJpgExtension), "image name", "image names",
                      "not .jpg, which some VOC readers, such as torchvision's, require");
        if (!request_.shouldCopyImages) {
            addNote("for training, copy the images to " + (output_ / "JPEGImages").string() +
                    ", or export with the images");
        }
    }

    /// The deepest directory that holds all images of `split`, if it holds no other image; otherwise an empty path.
    fs::path findSplitDirectory(const std::vector<fs::path>& images, Split split) const {
        fs::path ancestor;
        for (const int i : filterIndices(sizeOf(images), [&](int k) { return plan_.items[k].split == split; })) {
            ancestor = ancestor.empty() ? images[i].parent_path() : ancestor;
            while (!isInside(images[i], ancestor)) {
                ancestor = ancestor.parent_path();
            }
        }
        const auto isIntruder = [&](int i) { return plan_.items[i].split != split && isInside(images[i], ancestor); };
        return std::ranges::any_of(makeIndices(sizeOf(images)), isIntruder) ? "" : ancestor;
    }

    /// Label files of an earlier export that this one does not replace would be read with its class list.
    long countRemainingYoloFiles() const {
        std::vector<std::string> warnings;
        const auto isRemaining = [&](const fs::path& file) {
            return file.extension() == ".txt" && !files_.contents.contains(file);
        };
        const long count = fs::is_directory(output_ / "labels")
                               ? std::ranges::count_if(listFilesRecursively(output_ / "labels", warnings), isRemaining)
                               : 0;
        for (const char* name : {"data.yaml", "classes.txt"}) {
            if (count > 0 && fs::exists(output_ / name) &&
                !std::ranges::starts_with(listNamedClasses(), readClassFile(output_ / name))) {
                throw Error(std::format("{}: new class ids would change the meaning of {} of an earlier export, so "
                                        "nothing was written; export to an empty directory",
                                        (output_ / name).string(), formatCount(count, "label file")));
            }
        }
        return count;
    }

    std::vector<std::string> listNamedClasses() const {
        return mapIndices(sizeOf(plan_.classes), [&](int c) { return getClassName(plan_.classes, c); });
    }

    std::vector<std::pair<Split, std::string>> addYoloSplitLists(const std::vector<fs::path>& images,
                                                                 bool canUseDirectories) {
        std::vector<std::pair<Split, std::string>> paths;
        const auto hasItems = [&](Split split) {
            return std::ranges::contains(plan_.items, split, &ExportItem::split);
        };
        for (const Split split : filterToVector(kExportedSplits, [&](Split s) {
                 return hasItems(s) || s == Split::Train || (s == Split::Validation && !hasItems(Split::Test));
             })) {
            const fs::path directory = canUseDirectories ? findSplitDirectory(images, split) : "";
            paths.emplace_back(split, directory.empty() ? getSplitName(split) + ".txt"
                                                        : directory.lexically_relative(output_).generic_string());
            if (paths.back().second == getSplitName(split) + ".txt") {
                QByteArray& list = files_.contents[output_ / paths.back().second];
                for (const int i :
                     filterIndices(sizeOf(images), [&](int k) { return plan_.items[k].split == split; })) {
                    list +=
                        "./" + QByteArray::fromStdString(images[i].lexically_relative(output_).generic_string()) + '\n';
                }
            }
            if (!hasItems(split)) {
                addNote("the " + getSplitName(split) + " split is empty, so the export cannot be trained on yet");
            }
        }
        if (!hasItems(Split::Validation) && hasItems(Split::Test)) {
            paths.insert(paths.end() - 1, {Split::Validation, paths.back().second});
            addNote("Ultralytics requires `val`, so it names the test split");
        }
        return paths;
    }

    void addYoloFiles() {
        std::vector<fs::path> images;
        std::set<std::string> unsupportedExtensions;
        for (const ExportItem& item : plan_.items) {
            const fs::path name = stripImageDirectories(item.record->name);
            fs::path& image = images.emplace_back(output_ / "images" / name);
            if (isOneOf(name.extension(), {".jfif", ".jpe", ".gif", ".pbm", ".pgm", ".ppm", ".pnm"}) &&
                !request_.isPrelabelling) {
                unsupportedExtensions.insert(name.extension().string());
                if (request_.shouldCopyImages) {
                    image.replace_extension(isOneOf(name.extension(), {".jfif", ".jpe"}) ? ".jpg" : ".png");
                }
            }
            addImageFile(item, output_ / "labels" / replaceImageExtension(name, ".txt"), image);
        }
        if (!unsupportedExtensions.empty()) {
            addNote("Ultralytics does not list " + joinStrings({std::from_range, unsupportedExtensions}, " or ") +
                    " images" +
                    (request_.shouldCopyImages ? ", so their copies are .jpg or .png"
                                               : "; export with the images to convert them"));
        }
        if (request_.isPrelabelling && (fs::exists(output_ / "data.yaml") || fs::exists(output_ / "classes.txt"))) {
            return;
        }
        const long remainingCount = countRemainingYoloFiles();
        plan_.addNote(remainingCount, "label file of an earlier export", "label files of an earlier export",
                      "kept, but in no split");
        const auto splitPaths = plan_.hasSplit ? addYoloSplitLists(images, remainingCount == 0)
                                               : std::vector<std::pair<Split, std::string>>();
        files_.contents[output_ / "data.yaml"] = createDataYaml(splitPaths, plan_.classes);
        files_.contents[output_ / "classes.txt"] = writeClassList(".txt", {}, plan_.classes);
        if (!request_.shouldCopyImages) {
            addNote("for training, copy the images to " + (output_ / "images").string() +
                    ", or export with the images");
        }
    }

    LabelEntry createMultiImageEntry(const ExportItem& item, CocoSources& cocoSources) {
        const fs::path image = output_.parent_path() / item.record->name;
        addImageCopy(item, image);
        if (request_.format == LabelFormat::Imglab) {
            // dlib resolves paths from the label file, and ignores EXIF.
            LabelEntry entry = createEntry(item, getRelativeImagePath(item, image, output_.parent_path()));
            entry.size = item.exifOrientation.transformSize(item.size);
            for (Annotation& object : entry.objects) {
                object.box = item.exifOrientation.toStored(object.box, item.size);
            }
            return entry;
        }
        LabelEntry entry = createEntry(item, item.record->name);
        entry.id = item.record->source ? item.record->source->imageId : "";
        if (request_.format == LabelFormat::Coco && cocoSources.attachSource(entry, item.record->source)) {
            entry.objects = item.objects;
        } else if (item.record->source) {
            areSourceFieldsKept_ = false;
        }
        return entry;
    }

    /// `itemIndices` selects from `entries`. COCO image ids are preserved if they are unique in the file.
    void addMultiImageFile(const fs::path& file, const std::vector<LabelEntry>& entries,
                           const std::vector<int>& itemIndices) {
        LabelFile labels{
            .entries = gatherByIndex(entries, itemIndices), .classes = plan_.classes, .classIds = plan_.classIds};
        const std::set ids(std::from_range, labels.entries | std::views::transform(&LabelEntry::id));
        if (request_.format == LabelFormat::Coco && (ids.contains("") || ids.size() < itemIndices.size())) {
            for (auto [entry, index] : std::views::zip(labels.entries, itemIndices)) {
                entry.id = std::to_string(index + 1);
            }
            if (!ids.rbegin()->empty()) {
                addNote("the image ids are not unique, so they are renumbered in " + file.filename().string());
            }
        }
        files_.contents[file] = traits_.write(labels, {});
    }

    void addMultiImageFiles() {
        CocoSources cocoSources(dataset_.encoding);
        areSourceFieldsKept_ = true;
        const auto entries =
            mapToVector(plan_.items, [&](const ExportItem& item) { return createMultiImageEntry(item, cocoSources); });
        addMultiImageFile(output_, entries, makeIndices(sizeOf(entries)));
        std::vector<std::string> splitFiles;
        for (const Split split : plan_.hasSplit ? std::span<const Split>(kExportedSplits) : std::span<const Split>()) {
            const fs::path file = getSplitFilePath(output_, split);
            if (const auto members =
                    filterIndices(sizeOf(entries), [&](int i) { return plan_.items[i].split == split; });
                members.empty()) {
                files_.excludedFiles.push_back(file);
            } else {
                addMultiImageFile(file, entries, members);
                splitFiles.push_back(file.filename().string());
            }
        }
        if (!splitFiles.empty()) {
            addNote(output_.filename().string() + " holds every image; the splits are in " +
                    joinStrings(splitFiles, " and "));
        }
        if (request_.format == LabelFormat::Imglab) {
            const auto hasMarkup = [](const LabelEntry& entry) {
                return entry.image.find_first_of("<>\"") != std::string::npos;
            };
            plan_.addNote(std::ranges::count_if(entries, hasMarkup), "image name", "image names",
                          "with <, > or \", which dlib cannot read");
        } else if (!request_.shouldCopyImages && output_.parent_path() != dataset_.root) {
            addNote("the image names are relative to " + dataset_.root.string() +
                    "; export with the images to have them beside the file");
        }
    }

    const Dataset& dataset_;
    ExportPlan& plan_;
    const ExportRequest& request_;
    const FormatTraits& traits_ = getTraits(request_.format);
    fs::path output_ = normalisePath(request_.outputPath);
    /// Reused for every per-image file, to avoid copying the class list.
    LabelFile sidecar_{.classes = plan_.classes};
    bool areSourceFieldsKept_ = false;
    ExportFiles files_;
};

} // namespace

fs::path getLabelOutputPath(const std::string& imageName, const ExportRequest& request) {
    const FormatTraits& traits = getTraits(request.format);
    const fs::path name =
        request.format == LabelFormat::Yolo ? "labels" / stripImageDirectories(imageName) : fs::path(imageName);
    return traits.hasFilePerImage ? request.outputPath / replaceImageExtension(name, traits.extension)
                                  : request.outputPath;
}

ExportFiles layOutExport(const Dataset& dataset, ExportPlan& plan, const ExportRequest& request) {
    return ExportLayout(dataset, plan, request).createFiles();
}

} // namespace partscope
