#include "engine/io/labels/label_pairing.h"

#include "engine/core/sequences.h"
#include "engine/core/text.h"
#include "engine/data/image_files.h"
#include "engine/io/labels/paths.h"

#include <format>
#include <unordered_set>

namespace partscope {

namespace fs = std::filesystem;
namespace {

/// Prevents path traversal: `reference` is untrusted input, and the result stays inside the directory it is appended
/// to.
fs::path sanitisePath(const std::string& reference) {
    const fs::path path = parseReference(reference);
    // File systems allow 255 bytes per name and 4096 per path; the margins are for a directory and an extension.
    const auto isNameTooLong = [](const fs::path& component) { return component.string().size() > 250; };
    const bool isTooLong = reference.size() > 2000 || std::ranges::any_of(path, isNameTooLong);
    if (isTooLong || !path.has_filename() || path.filename() == "." || path.filename() == "..") {
        return "unnamed";
    }
    return path.has_root_path() || *path.begin() == ".." ? path.filename() : path;
}

class LabelPairing {
public:
    LabelPairing(Dataset& dataset, std::vector<ParsedFile>& files, const DirectoryListing& listing,
                 const ImageIndex& imageIndex)
        : dataset_(dataset), files_(files), listing_(listing), imageIndex_(imageIndex),
          results_(dataset.records.size()), claims_(dataset.records.size()) {}

    std::vector<ImageLabels> pairAllFiles() {
        std::map<std::pair<fs::path, LabelFormat>, std::vector<int>> sidecarsByDirectory;
        for (int f = 0; f < sizeOf(files_); ++f) {
            if (const auto format = files_[f].format; format && getTraits(*format).hasFilePerImage) {
                files_[f].labels.entries.resize(1);
                sidecarsByDirectory[{files_[f].path.parent_path(), *format}].push_back(f);
            } else if (format) {
                pairMultiImageFile(f);
            }
        }
        std::vector<std::pair<int, Match>> indirectSidecars;
        for (const std::vector<int>& fileIndices : sidecarsByDirectory | std::views::values) {
            indirectSidecars.append_range(pairDirectSidecars(fileIndices));
        }
        for (const auto& [fileIndex, match] : indirectSidecars) {
            pairIndirectSidecar(fileIndex, match);
        }
        selectEntries();
        return std::move(results_);
    }

private:
    using Match = ImageIndex::Match;
    struct Claim {
        int fileIndex = 0;
        int entryIndex = 0;
        friend auto operator<=>(const Claim&, const Claim&) = default;
    };

    /// The label directory that the user specified mirrors the root.
    fs::path getQueryDirectory(const fs::path& file) const {
        const fs::path& base = listing_.labelDirectory;
        return !base.empty() && isInside(file, base)
                   ? normalisePath(dataset_.root / file.parent_path().lexically_relative(base))
                   : file.parent_path();
    }

    void reportAmbiguity(const fs::path& file, const std::string& reference, const Match& match) {
        dataset_.addError(file, std::format(R"(ambiguous image "{}": it could be {})", reference,
                                            imageIndex_.formatCandidates(match)));
        for (const int image : match.candidates) {
            results_[image].isAmbiguous = true;
        }
    }

    /// The image outside the listing that `reference` is a path to from `file`, or an empty path.
    static fs::path findExternalImage(const fs::path& file, const std::string& reference) {
        const fs::path path = normalisePath(file.parent_path() / parseReference(reference));
        std::error_code errorCode;
        return isImageFile(path) && fs::is_regular_file(path, errorCode) ? path : "";
    }

    /// Returns the index of the record for an image that is not in the listing. `name` must be sanitised.
    int findOrAddRecord(const fs::path& file, const std::string& reference, fs::path name) {
        const fs::path externalImage = findExternalImage(file, reference);
        if (const fs::path directory = file.parent_path().lexically_relative(dataset_.root);
            *directory.begin() != "..") {
            name = (directory / name).lexically_normal();
        }
        const auto [it, isNew] = addedRecords_.try_emplace(
            externalImage.empty() ? file.parent_path() / parseReference(reference) : externalImage, sizeOf(results_));
        if (isNew) {
            if (names_.empty()) {
                names_.insert_range(dataset_.records | std::views::transform(&AnnotationRecord::name));
            }
            const std::string uniqueName =
                names_.insert(name.string()).second ? name.string() : std::format("{}/{}", it->second, name.string());
            dataset_.records.push_back({.path = externalImage.empty() ? dataset_.root / uniqueName : externalImage,
                                        .name = uniqueName,
                                        .isMissing = externalImage.empty()});
            results_.emplace_back();
            claims_.emplace_back();
        }
        return it->second;
    }

    /// Returns the files that have no direct match.
    std::vector<std::pair<int, Match>> pairDirectSidecars(const std::vector<int>& fileIndices) {
        const fs::path directory = getQueryDirectory(files_[fileIndices.front()].path);
        const auto stems = mapToVector(fileIndices, [&](int f) { return files_[f].path.stem().string(); });
        std::vector<std::pair<int, Match>> indirect;
        std::vector<Match> matches =
            imageIndex_.matchReferences({directory, stems, imageIndex_.guessSplit(directory), true});
        for (auto [f, match] : std::views::zip(fileIndices, matches)) {
            const fs::path declaredName = parseReference(files_[f].labels.entries[0].image).filename();
            const auto hasDeclaredName = [&](int image) {
                return dataset_.records[image].path.filename() == declaredName;
            };
            if (match.isDirect && std::ranges::count_if(match.candidates, hasDeclaredName) == 1) {
                match.candidates = filterToVector(match.candidates, hasDeclaredName);
            }
            if (match.isDirect && match.isUnique()) {
                claims_[match.candidates[0]].push_back({f, 0});
                labelledDirectories_.emplace(dataset_.records[match.candidates[0]].path.parent_path().string(),
                                             files_[f].format);
            } else {
                indirect.emplace_back(f, match);
            }
        }
        return indirect;
    }

    void pairIndirectSidecar(int fileIndex, Match match) {
        const ParsedFile& file = files_[fileIndex];
        const std::string& declaredName = file.labels.entries[0].image;
        const fs::path directory = getQueryDirectory(file.path);
        // Images whose own directory or mirror has labels in this format take none from elsewhere.
        const auto hasOwnLabels = [&](int image) {
            return labelledDirectories_.contains({dataset_.records[image].path.parent_path().string(), file.format});
        };
        if (!match.isDirect) {
            std::erase_if(match.candidates, hasOwnLabels);
        }
        // A file that is not named after its image may declare it.
        if (!match.isDirect && !match.isUnique() && !declaredName.empty()) {
            const Match declared =
                imageIndex_.matchReferences({directory, {declaredName}, imageIndex_.guessSplit(directory)}).front();
            const auto hasThisFormat = [&](const Claim& claim) {
                return files_[claim.fileIndex].format == file.format;
            };
            if (declared.isUnique() && std::ranges::none_of(claims_[declared.candidates[0]], hasThisFormat) &&
                (declared.isDirect || !hasOwnLabels(declared.candidates[0]))) {
                match = declared;
                dataset_.addWarning(file.path, "paired with " + dataset_.records[match.candidates[0]].name +
                                                   " by the name inside the file");
            }
        }
        const fs::path declaredImage =
            !match.isDirect && declaredName.starts_with("..") ? findExternalImage(file.path, declaredName) : fs::path();
        const bool isExternal = !declaredImage.empty() && !isInside(declaredImage, dataset_.root);
        if (match.candidates.empty() || isExternal) {
            const std::string reference = declaredName.empty() ? file.path.stem().string() : declaredName;
            // The stem of the label file is unique in its directory, whereas a declared name may be a copy.
            const fs::path name =
                sanitisePath(file.path.stem().string() + (isImageFile(reference) && !isImageFile(file.path.stem())
                                                              ? parseReference(reference).extension().string()
                                                              : ""));
            const int recordIndex = findOrAddRecord(file.path, isExternal ? reference : name.string() + "/.", name);
            claims_[recordIndex].push_back({fileIndex, 0});
        } else if (match.isUnique()) {
            claims_[match.candidates[0]].push_back({fileIndex, 0});
        } else {
            reportAmbiguity(file.path, file.path.stem().string(), match);
        }
    }

    std::vector<Match> matchEntries(const ParsedFile& file) const {
        const fs::path directory = getQueryDirectory(file.path);
        const auto fileSplit =
            parseSplitName(file.path.stem().native()).or_else([&] { return imageIndex_.guessSplit(directory); });
        const std::vector<LabelEntry>& entries = file.labels.entries;
        std::vector<Match> matches(entries.size());
        for (const auto nameField : {&LabelEntry::image, &LabelEntry::alternativeImage}) {
            std::map<std::optional<Split>, std::vector<int>> indicesBySplit;
            for (int e = 0; e < sizeOf(entries); ++e) {
                if (matches[e].candidates.empty() && !(entries[e].*nameField).empty()) {
                    indicesBySplit[entries[e].split ? entries[e].split : fileSplit].push_back(e);
                }
            }
            for (const auto& [split, indices] : indicesBySplit) {
                const auto references = mapToVector(indices, [&](int e) { return entries[e].*nameField; });
                const std::vector<Match> results = imageIndex_.matchReferences({directory, references, split});
                for (const auto& [e, match] : std::views::zip(indices, results)) {
                    matches[e] = match;
                }
            }
        }
        return matches;
    }

    /// Resolves several entries of one file that match `image`: all but the closest refer to other, missing images.
    /// Equally close entries are merged if they spell the same path, and are otherwise ambiguous. Returns the entry to
    /// use, or -1.
    int selectAmongEntries(ParsedFile& file, int image, const std::vector<int>& entryIndices,
                           std::vector<Match>& matches) {
        const auto getCloseness = [&](int e) { return std::pair(matches[e].isDirect, matches[e].nameScore > 1); };
        const int best = std::ranges::max(entryIndices, {}, getCloseness);
        LabelEntry& bestEntry = file.labels.entries[best];
        bool isAmbiguous = false;
        for (const int e : filterToVector(entryIndices, [&](int other) { return other != best; })) {
            const LabelEntry& entry = file.labels.entries[e];
            const bool isSamePath = toLowerCase(parseReference(entry.image).native()) ==
                                    toLowerCase(parseReference(bestEntry.image).native());
            if (getCloseness(e) < getCloseness(best)) {
                matches[e] = {};
            } else if (isSamePath && !getTraits(file.format.value_or(LabelFormat::Csv)).isEditable) {
                bestEntry.objects.append_range(entry.objects);
                bestEntry.nonBoxShapes.append_range(entry.nonBoxShapes);
                bestEntry.split = entry.split ? mergeSplits(bestEntry.split, *entry.split) : bestEntry.split;
            } else if (!std::exchange(isAmbiguous, true)) {
                results_[image].isAmbiguous = true;
                dataset_.addError(
                    file.path, std::format(R"(both the entries "{}" and "{}" match the image {}, so neither is used)",
                                           bestEntry.image, entry.image, dataset_.records[image].name));
            }
        }
        return isAmbiguous ? -1 : best;
    }

    void pairMultiImageFile(int fileIndex) {
        ParsedFile& file = files_[fileIndex];
        std::vector<Match> matches = matchEntries(file);
        std::map<int, std::vector<int>> entriesByImage;
        for (int e = 0; e < sizeOf(matches); ++e) {
            const std::string& reference = file.labels.entries[e].image;
            if (!matches[e].isDirect && reference.starts_with("..") &&
                !findExternalImage(file.path, reference).empty()) {
                matches[e] = {};
            } else if (matches[e].isUnique()) {
                entriesByImage[matches[e].candidates[0]].push_back(e);
            } else if (!matches[e].candidates.empty()) {
                reportAmbiguity(file.path, reference, matches[e]);
            }
        }
        std::vector<std::string> substitutions;
        for (const auto& [image, entryIndices] : entriesByImage) {
            if (const int e = selectAmongEntries(file, image, entryIndices, matches); e >= 0) {
                claims_[image].push_back({fileIndex, e});
                if (matches[e].nameScore == 1) {
                    substitutions.push_back(std::format(R"(resolved "{}" to {})", file.labels.entries[e].image,
                                                        dataset_.records[image].name));
                }
            }
        }
        if (!substitutions.empty()) {
            dataset_.addWarning(file.path, substitutions[0] + (substitutions.size() > 1
                                                                   ? std::format(", and {} more by their stems",
                                                                                 substitutions.size() - 1)
                                                                   : ""));
        }
        for (const int e : filterIndices(sizeOf(matches), [&](int i) { return matches[i].candidates.empty(); })) {
            const std::string& reference = file.labels.entries[e].image;
            const int recordIndex = findOrAddRecord(file.path, reference, sanitisePath(reference));
            claims_[recordIndex].push_back({fileIndex, e});
        }
    }

    Fingerprint getEntryHash(const Claim& claim) const {
        const std::vector<Fingerprint>& hashes = files_[claim.fileIndex].entryHashes;
        return claim.entryIndex < sizeOf(hashes) ? hashes[claim.entryIndex] : Fingerprint();
    }

    void selectEntries() {
        const auto fileSplits = mapToVector(files_, [](const ParsedFile& file) {
            return getTraits(file.format.value_or(LabelFormat::Voc)).hasFilePerImage
                       ? std::nullopt
                       : parseSplitName(file.path.stem().native());
        });
        // Per file or pattern, the number of images for which it is superseded, and by different boxes.
        std::map<fs::path, std::array<int, 2>> supersededCounts;
        std::map<fs::path, fs::path> supersedingFiles;
        for (auto [claims, result] : std::views::zip(claims_, results_)) {
            std::ranges::sort(claims);
            for (const Claim& claim : claims) {
                const ParsedFile& file = files_[claim.fileIndex];
                const FormatTraits& traits = getTraits(file.format.value_or(LabelFormat::Voc));
                const auto fileSplit = fileSplits[claim.fileIndex];
                if (const auto split = file.labels.entries[claim.entryIndex].split.or_else([&] { return fileSplit; })) {
                    result.split = mergeSplits(result.split, *split);
                }
                if (result.fileIndex < 0) {
                    std::tie(result.fileIndex, result.entryIndex) = std::pair(claim.fileIndex, claim.entryIndex);
                    continue;
                }
                const fs::path pattern =
                    traits.hasFilePerImage ? (file.path.parent_path() / "*") += traits.extension : file.path;
                ++supersededCounts[pattern][0];
                supersededCounts[pattern][1] += getEntryHash(claim) == getEntryHash(claims.front()) ? 0 : 1;
                supersedingFiles.try_emplace(pattern, files_[result.fileIndex].path.lexically_relative(dataset_.root));
            }
        }
        for (const auto& [pattern, counts] : supersededCounts) {
            const std::string reason = "ignored for " + formatCount(counts[0], "image") +
                                       " whose labels are also in another file, such as " +
                                       supersedingFiles[pattern].string();
            dataset_.ignoredFiles.push_back({pattern, reason});
            if (counts[1] > 0) {
                dataset_.addWarning(pattern, reason);
            }
        }
    }

    Dataset& dataset_;
    std::vector<ParsedFile>& files_;
    const DirectoryListing& listing_;
    const ImageIndex& imageIndex_;
    std::vector<ImageLabels> results_;
    std::vector<std::vector<Claim>> claims_;
    std::set<std::pair<std::string, std::optional<LabelFormat>>> labelledDirectories_;
    std::map<fs::path, int> addedRecords_;
    std::unordered_set<std::string> names_;
};

} // namespace

std::vector<ImageLabels> pairLabelFiles(Dataset& dataset, std::vector<ParsedFile>& files,
                                        const DirectoryListing& listing, const ImageIndex& imageIndex) {
    return LabelPairing(dataset, files, listing, imageIndex).pairAllFiles();
}

} // namespace partscope
