#include "engine/io/labels/split_resolution.h"

#include "engine/core/result.h"
#include "engine/core/sequences.h"
#include "engine/core/text.h"
#include "engine/io/labels/paths.h"

#include <functional>

namespace partscope {

namespace fs = std::filesystem;
namespace {

/// One element per record; nullopt if the source does not list it.
using Assignment = std::vector<std::optional<Split>>;

bool isHeldOut(std::optional<Split> split) {
    return split == Split::Validation || split == Split::Test;
}

bool hasTrainAndHeldOut(const Assignment& assignment) {
    return std::ranges::contains(assignment, Split::Train) && std::ranges::any_of(assignment, isHeldOut);
}

bool hasGenericListName(const fs::path& file) {
    return isOneOf(file.stem(), {"train", "trainval", "val", "valid", "validation", "test"});
}

class SplitResolver {
public:
    SplitResolver(Dataset& dataset, const DirectoryListing& listing, const ImageIndex& listingIndex)
        : dataset_(dataset), listing_(listing), listingIndex_(listingIndex), directorySplits_(listDirectories()) {}

    Assignment assignByDirectory() const {
        std::map<std::string, std::optional<Split>> splitByDirectory;
        const auto findSplit = [&](const fs::path& file) {
            const auto [it, isNew] = splitByDirectory.try_emplace(file.native().substr(0, file.native().rfind('/')));
            if (isNew && isInside(file, dataset_.root)) {
                it->second = directorySplits_.findSplit(file.parent_path().lexically_relative(dataset_.root));
            }
            return it->second;
        };
        return mapToVector(dataset_.records, [&](const AnnotationRecord& record) {
            return findSplit(record.path).or_else([&] {
                return record.source ? findSplit(record.source->file) : std::nullopt;
            });
        });
    }

    /// Reports listed images that are missing, and those in both a training and a held-out list.
    Assignment assignByLists(const std::vector<SplitList>& lists, bool shouldReport) {
        Assignment assignment(dataset_.records.size());
        std::set<int> trainImages;
        for (const SplitList& list : lists) {
            // Ultralytics requires `val`, so a manifest with only a test split names that twice.
            const auto isSameTestList = [&](const SplitList& other) {
                return other.split == Split::Test && other.path == list.path;
            };
            if (list.split == Split::Validation && parseSplitName(list.path.filename().native()) == Split::Test &&
                std::ranges::any_of(lists, isSameTestList)) {
                continue;
            }
            for (const int i : findListedRecords(list, shouldReport)) {
                assignment[i] = mergeSplits(assignment[i], list.split);
                // trainval.txt lists the validation images by design.
                if (list.split == Split::Train && !list.path.stem().native().contains("trainval")) {
                    trainImages.insert(i);
                }
            }
        }
        const auto overlapCount = std::ranges::count_if(trainImages, [&](int i) { return isHeldOut(assignment[i]); });
        if (overlapCount > 0 && !std::ranges::contains(assignment, Split::Train)) {
            // The validation list repeats the training list, so only a test list can hold images out.
            for (const int i : trainImages) {
                assignment[i] = Split::Train;
            }
        } else if (overlapCount > 0 && shouldReport) {
            dataset_.addWarning(lists.front().path, formatCount(overlapCount, "image") +
                                                        " listed for both training and evaluation: held out");
        }
        return assignment;
    }

    /// Lists named train.txt and the like take precedence over per-class and other lists.
    std::vector<SplitList> readLists(std::vector<fs::path> files) {
        std::erase_if(files, [](const fs::path& file) {
            return !isOneOf(file.extension(), {".txt"}) || !parseSplitName(file.stem().native());
        });
        const auto getSplit = [](const fs::path& file) { return parseSplitName(file.stem().native()); };
        const auto genericSplits = mapToVector(filterToVector(files, hasGenericListName), getSplit);
        std::erase_if(files, [&](const fs::path& file) {
            return !hasGenericListName(file) && std::ranges::contains(genericSplits, getSplit(file));
        });
        std::vector<SplitList> lists;
        for (const fs::path& file : files) {
            const auto list = tryInvoke([&] {
                return readSplitList(file, parseSplitName(file.stem().native()).value_or(Split::Train),
                                     dataset_.encoding);
            });
            list ? lists.push_back(*list) : dataset_.errors.push_back(list.error());
        }
        return lists;
    }

    /// `convert` writes NAME_train.EXT and the like beside NAME.EXT.
    std::vector<SplitList> readSiblingLabelFiles() const {
        std::vector<SplitList> lists;
        const fs::path& named = listing_.namedLabelFile;
        for (const Split split : {Split::Train, Split::Validation, Split::Test}) {
            if (const fs::path file = getSplitFilePath(named, split); !named.empty() && fs::exists(file)) {
                const ParsedFile parsed = parseLabelFile(file, {dataset_.encoding});
                lists.push_back({split, file, false, mapToVector(parsed.labels.entries, &LabelEntry::image)});
            }
        }
        return lists;
    }

private:
    std::vector<fs::path> listDirectories() const {
        std::vector<fs::path> files = mapToVector(dataset_.records, &AnnotationRecord::path);
        files.append_range(dataset_.inputFiles);
        return listRelativeDirectories(dataset_.root, files);
    }

    /// The listing's index lacks the missing and external images that pairing appended.
    const ImageIndex& getIndex() {
        if (!recordIndex_ && dataset_.records.size() > listing_.images.size()) {
            recordIndex_.emplace(dataset_.root, mapToVector(dataset_.records, &AnnotationRecord::path),
                                 directorySplits_);
        }
        return recordIndex_ ? *recordIndex_ : listingIndex_;
    }

    std::vector<int> findListedRecords(const SplitList& list, bool shouldReport) {
        if (list.isDirectory) {
            return filterIndices(sizeOf(dataset_.records),
                                 [&](int i) { return isInside(dataset_.records[i].path, list.path); });
        }
        // The names in ImageSets/Main are relative to the devkit's image directory, which mirrors ImageSets.
        const fs::path directory = list.path.parent_path();
        const bool isInDevkit = isOneOf(directory.parent_path().filename(), {"imagesets"});
        std::vector<int> indices;
        std::vector<std::string> missing;
        const auto matches =
            getIndex().matchReferences({isInDevkit ? directory.parent_path() : directory, list.references, list.split});
        for (const auto& [reference, match] : std::views::zip(list.references, matches)) {
            if (match.candidates.empty()) {
                missing.push_back(reference);
            } else if (match.isUnique() || match.isDirect) {
                indices.append_range(match.candidates);
            } else if (shouldReport) {
                dataset_.addError(list.path, "ambiguous image \"" + reference + "\": it could be " +
                                                 getIndex().formatCandidates(match));
            }
        }
        if (!missing.empty() && shouldReport) {
            dataset_.addWarning(list.path, formatCount(sizeOf(missing), "listed image") + " not found, such as \"" +
                                               missing.front() + "\"");
        }
        return indices;
    }

    Dataset& dataset_;
    const DirectoryListing& listing_;
    const ImageIndex& listingIndex_;
    DirectorySplits directorySplits_;
    std::optional<ImageIndex> recordIndex_;
};

/// A source of splits, in order of precedence.
struct SplitSource {
    std::string name;
    Assignment assignment;
    /// Whether the images that it does not list are excluded, instead of being assigned by their directories.
    bool definesMembership = false;
};

/// Ultralytics and Darknet treat a listed image without a label file as background. That is not assumed for a split
/// without label files, for one that the window has added labels to, or for a training split in which most images lack
/// one: those are still being labelled.
void markImplicitBackground(Dataset& dataset, const Assignment& listed, const std::vector<ImageLabels>& pairing) {
    for (const Split split : {Split::Train, Split::Validation, Split::Test}) {
        const std::vector<int> members =
            filterIndices(sizeOf(listed), [&](int i) { return listed[i] == split && !dataset.records[i].isMissing; });
        const auto labelledCount = std::ranges::count_if(members, [&](int i) {
            const AnnotationRecord& record = dataset.records[i];
            return record.source && record.source->format == LabelFormat::Yolo && record.proposals.empty();
        });
        const auto wasLabelledInWindow = [&](int i) { return dataset.records[i].wasLabelledInWindow; };
        if (labelledCount == 0 || (split == Split::Train && 2 * labelledCount < sizeOf(members)) ||
            std::ranges::any_of(members, wasLabelledInWindow)) {
            continue;
        }
        for (const int i : members) {
            dataset.records[i].isImplicitBackground = !dataset.records[i].source && !pairing[i].isAmbiguous;
        }
    }
}

void applyFirstSplit(Dataset& dataset, std::vector<SplitSource> sources) {
    const Assignment byDirectory = sources.back().assignment;
    std::vector<bool> isExcluded(dataset.records.size());
    for (auto& [name, assignment, definesMembership] : sources) {
        for (int i = 0; i < sizeOf(assignment); ++i) {
            assignment[i] = isExcluded[i] ? std::nullopt : assignment[i];
        }
        const auto isUnlistedAndLabelled = [&](int i) {
            return !assignment[i] && !isExcluded[i] && dataset.records[i].isFinished();
        };
        const bool hasTrain = std::ranges::contains(assignment, Split::Train);
        // A lone test list holds its images out from the other labelled ones.
        const bool isHeldOutOnly = !hasTrain && std::ranges::any_of(assignment, isHeldOut) &&
                                   std::ranges::any_of(makeIndices(sizeOf(assignment)), isUnlistedAndLabelled);
        const bool isSplit = isHeldOutOnly || hasTrainAndHeldOut(assignment);
        for (int i = 0; i < sizeOf(assignment); ++i) {
            isExcluded[i] = isExcluded[i] || (definesMembership && hasTrain && !assignment[i]);
            const Split defaultSplit =
                isSplit ? byDirectory[i].value_or(isHeldOutOnly ? Split::Train : Split::Unused) : Split::Train;
            dataset.records[i].split =
                isExcluded[i] ? Split::Unused : (isSplit ? assignment[i] : std::nullopt).value_or(defaultSplit);
        }
        if (isSplit) {
            dataset.splitSource = name;
            return;
        }
    }
}

void removeUnlistedRecords(Dataset& dataset, const Assignment& listed) {
    std::vector<AnnotationRecord> records;
    for (auto [record, split] : std::views::zip(dataset.records, listed)) {
        if (split) {
            records.push_back(std::move(record));
        } else if (!record.isMissing) {
            dataset.ignoredFiles.push_back({record.path, "not listed in " + dataset.manifest.filename().string()});
        }
    }
    dataset.records = std::move(records);
}

} // namespace

void resolveSplits(Dataset& dataset, const DirectoryListing& listing, const ManifestSet& manifests,
                   const std::vector<ImageLabels>& pairing, const ImageIndex& listingIndex) {
    SplitResolver resolver(dataset, listing, listingIndex);
    std::vector<SplitList> manifestLists;
    bool isComplete = true;
    for (const Manifest* manifest : manifests.imageManifests()) {
        manifestLists.append_range(manifest->splitLists);
        isComplete = isComplete && manifest->unresolvedPaths.empty();
        dataset.manifest = dataset.manifest.empty() ? manifest->path : dataset.manifest;
    }
    // A manifest above the root describes more than the user opened.
    const bool hasOwnManifest = !dataset.manifest.empty() && listing.namedLabelFile.empty() &&
                                (isInside(dataset.manifest, dataset.root) || dataset.manifest == listing.namedManifest);
    const Assignment listed = resolver.assignByLists(manifestLists, hasOwnManifest);
    markImplicitBackground(dataset, listed, pairing);

    std::vector<fs::path> imageSets = listing.imageSets;
    const auto isInMain = [](const fs::path& file) { return isOneOf(file.parent_path().filename(), {"main"}); };
    std::erase_if(imageSets, [&, hasMain = std::ranges::any_of(imageSets, isInMain)](const fs::path& file) {
        return hasMain && !isInMain(file);
    });
    dataset.inputFiles.append_range(imageSets);
    const auto isLooseList = [&](const IgnoredFile& file) {
        return !listingIndex.containsStem(file.path) && isOneOf(file.path.extension(), {".txt"});
    };
    const std::vector<SplitList> looseLists =
        resolver.readLists(mapToVector(filterToVector(dataset.ignoredFiles, isLooseList), &IgnoredFile::path));
    applyFirstSplit(dataset, {{dataset.manifest.filename().string(),
                               hasOwnManifest ? listed : Assignment(listed.size()), isComplete},
                              {"ImageSets", resolver.assignByLists(resolver.readLists(imageSets), true), true},
                              {"label files", resolver.assignByLists(resolver.readSiblingLabelFiles(), false)},
                              {"label files", mapToVector(pairing, &ImageLabels::split)},
                              {"image lists", resolver.assignByLists(looseLists, false)},
                              {"directory names", resolver.assignByDirectory()}});
    for (const SplitList& list : dataset.splitSource == "image lists" ? looseLists : std::vector<SplitList>()) {
        std::erase_if(dataset.ignoredFiles, [&](const IgnoredFile& file) { return file.path == list.path; });
        dataset.inputFiles.push_back(list.path);
    }

    const auto isLabelledForTraining = [](const AnnotationRecord& record) {
        return record.source && record.split == Split::Train;
    };
    if (!listing.namedLabelFile.empty() && std::ranges::none_of(dataset.records, isLabelledForTraining)) {
        // The user opened the labels of one held-out split as a dataset of its own.
        dataset.splitSource.clear();
        std::ranges::fill(dataset.records | std::views::transform(&AnnotationRecord::split), Split::Train);
    }
    if (hasOwnManifest && isComplete && dataset.manifest == listing.namedManifest &&
        std::ranges::any_of(listed, &std::optional<Split>::has_value)) {
        removeUnlistedRecords(dataset, listed);
    }
}

} // namespace partscope
