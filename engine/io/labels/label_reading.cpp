#include "engine/io/labels/label_reading.h"

#include "engine/core/sequences.h"
#include "engine/core/text.h"
#include "engine/io/formats/yolo.h"
#include "engine/io/labels/class_table.h"
#include "engine/io/labels/journal.h"
#include "engine/io/labels/label_coordinates.h"
#include "engine/io/labels/paths.h"

#include <format>

namespace partscope {

namespace fs = std::filesystem;
namespace {

/// The default for VOC files whose dialect is ambiguous.
VocDialect findMajorityDialect(const std::vector<ParsedFile>& files) {
    const auto countDialect = [&](VocDialect dialect) {
        return std::ranges::count_if(files, [&](const ParsedFile& file) { return file.labels.dialect == dialect; });
    };
    const auto vocFileCount = std::ranges::count(files, LabelFormat::Voc, &ParsedFile::format);
    // PixelEdges also requires more than 10% of the VOC files, so that a few zero coordinates in a devkit dataset do
    // not select it.
    using enum VocDialect;
    return countDialect(PixelEdges) > std::max(countDialect(Devkit), vocFileCount / 10) ? PixelEdges : Devkit;
}

YoloDialect findMajorityYoloDialect(const std::vector<ParsedFile>& files) {
    YoloDialect dialect;
    int polygonVotes = 0;
    for (const ParsedFile& file : files) {
        dialect.keypointValueCount = std::max(dialect.keypointValueCount, file.labels.yoloDialect.keypointValueCount);
        if (file.format == LabelFormat::Yolo && file.boxCount > 0) {
            polygonVotes += file.labels.yoloDialect.hasPolygons ? 1 : -1;
        }
    }
    dialect.hasPolygons = polygonVotes > 0;
    return dialect;
}

/// The window saves the edits to a read-only format in new label files. Returns those that belong to `namedFile`: not
/// the edits of another table's images.
std::vector<fs::path> findEditedLabelFiles(const DirectoryListing& listing, const ParsedFile& namedFile) {
    std::map<std::string, bool> isForeignByStem = listEditedImageStems(listing.root);
    for (const LabelEntry& entry : namedFile.labels.entries) {
        for (const fs::path& key : {parseReference(entry.image).stem(), parseReference(entry.image).filename()}) {
            if (const auto it = isForeignByStem.find(key.string()); it != isForeignByStem.end()) {
                it->second = false;
            }
        }
    }
    return filterToVector(listing.labelFiles, [&](const fs::path& file) {
        const auto it = isForeignByStem.find(file.stem().string());
        const bool isEdit =
            it == isForeignByStem.end() ? !isForeignByStem.empty() && file.filename() == kNewCocoFileName : !it->second;
        return isEdit && file != namedFile.path;
    });
}

/// Lower ranks take precedence.
auto computeFileRank(const ParsedFile& file, const DirectoryListing& listing, const ManifestSet& manifests,
                     bool hasYoloBoxes) {
    const bool isYolo = file.format == LabelFormat::Yolo;
    const Manifest* manifest = isYolo ? manifests.findForDirectory(file.path.parent_path()) : nullptr;
    const bool isWeak = file.hasScores || (isYolo && !hasYoloBoxes);
    const bool isSpecified = !listing.labelDirectory.empty() && isInside(file.path, listing.labelDirectory);
    const bool isPerSplit = parseSplitName(file.path.stem().native()).has_value();
    // Of COCO's own files, instances_*.json has the most boxes.
    return std::tuple(isWeak, !isSpecified, manifest == nullptr || !manifests.listsImages(*manifest), file.format,
                      !isPerSplit, -file.boxCount);
}

/// The per-dataset values that the conversion of each entry needs.
struct EntryContext {
    VocDialect vocDialect;
    YoloDialect yoloDialect;
    /// Where the names of unnamed YOLO classes will be written.
    fs::path defaultClassListPath;
};

LabelSource createSource(const ParsedFile& file, int entryIndex, const Manifest* manifest,
                         const EntryContext& context) {
    const LabelEntry& entry = file.labels.entries[entryIndex];
    LabelSource source{file.format.value_or(LabelFormat::Voc), file.path, entry.image, entry.id, file.signature};
    source.entryHash = file.errorMessage.empty() ? file.entryHashes[entryIndex] : Fingerprint();
    source.dialect = file.labels.dialect.value_or(context.vocDialect);
    source.errorMessage = file.errorMessage;
    if (source.format == LabelFormat::Yolo) {
        source.yoloDialect = context.yoloDialect;
        source.classListPath =
            manifest && !manifest->classListPath.empty() ? manifest->classListPath : context.defaultClassListPath;
    }
    return source;
}

/// Decides for each entry whose boxes fit both its declared size and its image, from the evidence of the other entries.
void resolveSizeMismatches(std::vector<SizeMismatch>& mismatches) {
    using enum SizeMismatch;
    const auto mismatchCount = std::ssize(mismatches) - std::ranges::count(mismatches, None);
    const auto resizedCount = std::ranges::count(mismatches, Resized);
    const auto wrongCount = std::ranges::count(mismatches, WrongDeclaration);
    const bool areDeclarationsWrong = resizedCount == 0 && 10 * wrongCount > mismatchCount;
    std::ranges::replace(mismatches, ProportionalFit, areDeclarationsWrong ? WrongDeclaration : Resized);
    if (areDeclarationsWrong || resizedCount > 10 * wrongCount) {
        std::ranges::replace(mismatches, Undetermined, areDeclarationsWrong ? WrongDeclaration : Resized);
    }
}

/// Applies `mismatch` to `source`, and reports it. Returns false if the entry cannot be converted to pixels.
bool checkEntrySize(Dataset& dataset, const AnnotationRecord& record, LabelSource& source, const LabelEntry& entry,
                    SizeMismatch mismatch) {
    if (entry.isNormalised && record.size.isEmpty()) {
        source.errorMessage = source.file.string() + ": cannot convert the boxes to pixels: the size of " +
                              record.name + " cannot be read";
        (record.isMissing ? dataset.warnings : dataset.errors).push_back(source.errorMessage);
    } else if (mismatch != SizeMismatch::None) {
        const std::string sizes =
            std::format("the declared size of {} is {} x {}, but the actual size is {} x {}", record.name,
                        entry.size.width, entry.size.height, record.size.width, record.size.height);
        if (mismatch == SizeMismatch::Undetermined) {
            dataset.addError(
                source.file,
                sizes + ", and the boxes could refer to either; correct the declared size or restore the image");
            source.errorMessage = dataset.errors.back();
        } else {
            source.resizedSize = mismatch == SizeMismatch::Resized ? entry.size : Size();
            dataset.addWarning(source.file,
                               sizes + (mismatch == SizeMismatch::Resized ? "; the boxes were scaled"
                                                                          : "; the boxes were not scaled"));
        }
    }
    return source.errorMessage.empty();
}

/// Competitions list their test images in a file without annotations.
bool isUnlabelledTestFile(const ParsedFile& file) {
    return file.format == LabelFormat::Coco && file.boxCount == 0 &&
           (parseSplitName(file.path.stem().native()) == Split::Test ||
            parseSplitName(file.path.parent_path().filename().native()) == Split::Test);
}

/// Moves the boxes with a score to record.proposals, and sets the review status.
void separateProposals(AnnotationRecord& record, bool isEmptyUnlabelled) {
    const auto hasScore = [](const Annotation& object) { return object.score.has_value(); };
    record.proposals = filterToVector(record.objects, hasScore);
    std::erase_if(record.objects, hasScore);
    const bool hasLabels = !record.objects.empty() || !record.nonBoxShapes.empty();
    if (record.proposals.empty() && (hasLabels || !isEmptyUnlabelled)) {
        record.reviewStatus = ReviewStatus::Reviewed;
    } else {
        record.reviewStatus = hasLabels ? ReviewStatus::InProgress : ReviewStatus::Unlabelled;
    }
}

} // namespace

std::vector<ParsedFile> parseLabelFiles(Dataset& dataset, const DirectoryListing& listing, const ManifestSet& manifests,
                                        const ImageIndex& imageIndex, const Workers& workers) {
    const auto parseFiles = [&](const std::vector<fs::path>& paths) {
        return workers.map(sizeOf(paths), [&](int i) {
            const Manifest* manifest =
                isOneOf(paths[i].extension(), {".txt"}) ? manifests.findForDirectory(paths[i].parent_path()) : nullptr;
            return parseLabelFile(paths[i], {dataset.encoding,
                                             {manifest ? manifest->keypointValueCount : 0},
                                             paths[i] == listing.namedLabelFile,
                                             imageIndex.containsStem(paths[i])});
        });
    };
    const std::set<fs::path> manifestLists(std::from_range, dataset.inputFiles);
    std::vector<ParsedFile> files = parseFiles(
        listing.namedLabelFile.empty()
            ? filterToVector(listing.labelFiles, [&](const fs::path& file) { return !manifestLists.contains(file); })
            : std::vector{listing.namedLabelFile});
    if (!listing.namedLabelFile.empty() && !getTraits(files[0].format.value_or(LabelFormat::Voc)).isEditable) {
        const auto isEditable = [](const ParsedFile& file) {
            return file.format && getTraits(*file.format).isEditable;
        };
        files.append_range(filterToVector(parseFiles(findEditedLabelFiles(listing, files[0])), isEditable));
    }
    const bool hasYoloBoxes = std::ranges::any_of(
        files, [](const ParsedFile& file) { return file.format == LabelFormat::Yolo && file.boxCount > 0; });
    const auto ranks = mapToVector(
        files, [&](const ParsedFile& file) { return computeFileRank(file, listing, manifests, hasYoloBoxes); });
    std::vector<int> order = makeIndices(sizeOf(files));
    std::ranges::stable_sort(order, {}, [&](int f) -> const auto& { return ranks[f]; });

    std::vector<ParsedFile> sortedFiles;
    for (const int f : order) {
        const ParsedFile& file = sortedFiles.emplace_back(std::move(files[f]));
        if (!file.errorMessage.empty()) {
            dataset.errors.push_back(file.errorMessage);
        }
        dataset.hasEncodingErrors = dataset.hasEncodingErrors || file.hasEncodingError;
        for (const std::string& warning : file.labels.warnings) {
            dataset.addWarning(file.path, warning);
        }
        for (const std::string& reason : file.labels.ignoredContent) {
            dataset.ignoredFiles.push_back({file.path, reason});
        }
        if (file.format && file.errorMessage.empty() && file.labels.entries.empty()) {
            dataset.addWarning(file.path, "the file lists no images");
        }
        if (file.format) {
            dataset.inputFiles.push_back(file.path);
        }
    }
    return sortedFiles;
}

void loadLabelEntries(Dataset& dataset, std::vector<ParsedFile>& files, const std::vector<ImageLabels>& pairing,
                      const ManifestSet& manifests, const Workers& workers) {
    const std::vector<int> labelled = filterIndices(sizeOf(pairing), [&](int i) { return pairing[i].fileIndex >= 0; });
    const auto getEntry = [&](int i) -> LabelEntry& {
        return files[pairing[i].fileIndex].labels.entries[pairing[i].entryIndex];
    };
    const auto findManifest = [&](const ParsedFile& file) {
        return file.format == LabelFormat::Yolo ? manifests.findForDirectory(file.path.parent_path()) : nullptr;
    };
    const std::vector<int> usedFiles(
        std::from_range, std::ranges::to<std::set>(mapToVector(labelled, [&](int i) { return pairing[i].fileIndex; })));
    const auto yoloFiles = filterToVector(usedFiles, [&](int f) { return files[f].format == LabelFormat::Yolo; });
    // labelImg expects classes.txt beside the labels; labels in several directories must share one.
    const auto isInFirstDirectory = [&](int f) {
        return files[f].path.parent_path() == files[yoloFiles[0]].path.parent_path();
    };
    const bool hasOneDirectory = !yoloFiles.empty() && std::ranges::all_of(yoloFiles, isInFirstDirectory);
    const EntryContext context{findMajorityDialect(files), findMajorityYoloDialect(files),
                               (hasOneDirectory ? files[yoloFiles[0]].path.parent_path() : dataset.root) /
                                   "classes.txt"};

    std::vector<LabelSource> sources(labelled.size());
    std::vector<SizeMismatch> mismatches = workers.map(sizeOf(labelled), [&](int k) {
        AnnotationRecord& record = dataset.records[labelled[k]];
        const ParsedFile& file = files[pairing[labelled[k]].fileIndex];
        const ImageHeader header = record.isMissing ? ImageHeader() : readImageHeader(record.path);
        record.size = header.storedSize.isEmpty() ? getEntry(labelled[k]).size : header.uprightSize();
        sources[k] = createSource(file, pairing[labelled[k]].entryIndex, findManifest(file), context);
        return inferCoordinateFrame(sources[k], getEntry(labelled[k]), header);
    });
    resolveSizeMismatches(mismatches);

    ClassTable classTable(dataset, manifests);
    for (const int f : usedFiles) {
        classTable.addFile(files[f], findManifest(files[f]));
        dataset.extraContent.insert_range(files[f].labels.extraContent);
    }
    const std::vector<std::string> noClasses;
    for (int k = 0; k < sizeOf(labelled); ++k) {
        workers.throwIfCancelled();
        AnnotationRecord& record = dataset.records[labelled[k]];
        const ParsedFile& file = files[pairing[labelled[k]].fileIndex];
        LabelSource& source = record.source.emplace(std::move(sources[k]));
        if (source.errorMessage.empty() &&
            checkEntrySize(dataset, record, source, getEntry(labelled[k]), mismatches[k])) {
            const Manifest* manifest = findManifest(file);
            applyLabelEntry(record, std::move(getEntry(labelled[k])), source, manifest ? manifest->classes : noClasses);
            separateProposals(record, file.hasScores || isUnlabelledTestFile(file));
        }
    }
    classTable.finish();
}

} // namespace partscope
