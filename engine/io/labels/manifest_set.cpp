#include "engine/io/labels/manifest_set.h"

#include "engine/core/result.h"
#include "engine/core/sequences.h"
#include "engine/core/text.h"
#include "engine/data/image_files.h"
#include "engine/io/labels/paths.h"
#include "engine/io/text_file.h"

#include <format>

namespace partscope {

namespace fs = std::filesystem;

namespace {

/// A file called labels.txt may list images with their boxes, rather than classes.
bool containsImageName(const std::string& line) {
    return isImageFile(line.substr(0, line.find_first_of(" \t,;")));
}

/// Reports a file that is unreadable or is neither a manifest nor a class list, and returns nullopt for it.
std::optional<Manifest> readCandidate(const fs::path& file, const DirectoryListing& listing, Dataset& dataset) {
    const fs::path boundary = isInside(file, listing.root) ? listing.root : file.parent_path();
    const auto manifest = tryInvoke(
        [&] { return readManifest(file, dataset.encoding, file == listing.externalManifest ? "/" : boundary); });
    if (manifest && std::ranges::any_of(manifest->classes, containsImageName)) {
        dataset.ignoredFiles.push_back({file, "it looks like labels, but is in no supported format"});
        dataset.addWarning(file, dataset.ignoredFiles.back().reason);
    } else if (manifest && (!manifest->classes.empty() || !manifest->splitLists.empty())) {
        return *manifest;
    } else if (!manifest && (file == listing.namedManifest || !isOneOf(file.extension(), {".yaml", ".yml", ".data"}) ||
                             isOneOf(file.stem(), {"data", "dataset", "obj"}))) {
        dataset.errors.push_back(manifest.error());
        dataset.hasEncodingErrors = dataset.hasEncodingErrors || hasEncodingError(file, dataset.encoding);
    } else if (isInside(file, listing.root)) {
        dataset.ignoredFiles.push_back({file, manifest ? "it has no classes and lists no images"
                                                       : manifest.error().substr(file.string().size() + 2)});
    }
    return std::nullopt;
}

} // namespace

ManifestSet::ManifestSet(const DirectoryListing& listing, Dataset& dataset)
    : root_(listing.root), namedFile_(listing.namedManifest) {
    std::map<fs::path, std::vector<Manifest>> candidatesByDirectory;
    for (const fs::path& file : std::ranges::to<std::set>(listing.manifests)) {
        if (auto manifest = readCandidate(file, listing, dataset)) {
            candidatesByDirectory[file.parent_path()].push_back(std::move(*manifest));
        }
    }
    for (std::vector<Manifest>& candidates : candidatesByDirectory | std::views::values) {
        addDirectory(std::move(candidates), dataset);
    }
    for (const Manifest& manifest : bestByDirectory_ | std::views::values) {
        if (!namedFile_.empty() && manifest.path != namedFile_ && manifest.classListPath != namedFile_) {
            continue;
        }
        if (listsImages(manifest)) {
            imageManifests_.push_back(&manifest);
        }
        for (const std::string& path :
             isInside(manifest.path, root_) ? manifest.unresolvedPaths : std::vector<std::string>()) {
            dataset.addWarning(manifest.path, "\"" + path + "\" does not exist in the dataset");
        }
    }
    const auto lists = bestByDirectory_ | std::views::values;
    if (!lists.empty() &&
        std::ranges::all_of(lists, [&](const Manifest& list) { return list.classes == lists.front().classes; })) {
        commonList_ = &lists.front();
    }
}

void ManifestSet::addDirectory(std::vector<Manifest> candidates, Dataset& dataset) {
    const auto computeRank = [&](const Manifest& manifest) {
        const bool hasStandardName =
            isOneOf(manifest.path.filename(), {"data.yaml", "dataset.yaml", "obj.data", "obj.names", "classes.txt"});
        return std::tuple(manifest.path == namedFile_, !manifest.splitLists.empty(), hasStandardName,
                          isOneOf(manifest.path.extension(), {".yaml", ".yml", ".data"}),
                          manifest.path.filename() == "classes.txt");
    };
    std::ranges::stable_sort(candidates, std::greater(), computeRank);
    const auto listPaths = [](const Manifest& manifest) { return mapToVector(manifest.splitLists, &SplitList::path); };
    const Manifest& best = candidates.front();
    const auto rivals = filterToVector(candidates, [&](const Manifest& other) {
        return computeRank(other) == computeRank(best) &&
               (other.classes != best.classes || listPaths(other) != listPaths(best));
    });
    if (!rivals.empty()) {
        dataset.addError(
            best.path.parent_path(),
            std::format("both {} and {} could describe the dataset; open the one to use instead of the directory",
                        best.path.filename().string(), rivals.front().path.filename().string()));
        return;
    }
    for (const Manifest& manifest : candidates) {
        dataset.inputFiles.insert(dataset.inputFiles.end(), {manifest.path, manifest.classListPath});
        dataset.inputFiles.append_range(listPaths(manifest));
    }
    bestByDirectory_[best.path.parent_path()] = best;
    others_.append_range(candidates | std::views::drop(1));
}

bool ManifestSet::listsImages(const Manifest& manifest) const {
    return std::ranges::any_of(manifest.splitLists, [&](const SplitList& list) {
        return isInside(list.path, root_) || isInside(root_, list.isDirectory ? list.path : list.path.parent_path());
    });
}

const Manifest* ManifestSet::findForDirectory(const fs::path& directory) const {
    if (const auto named = bestByDirectory_.find(namedFile_.parent_path()); named != bestByDirectory_.end()) {
        return &named->second;
    }
    const Manifest* nearestList = nullptr;
    for (fs::path ancestor = directory; ancestor.has_filename(); ancestor = ancestor.parent_path()) {
        if (const auto it = bestByDirectory_.find(ancestor); it != bestByDirectory_.end()) {
            if (listsImages(it->second) && !it->second.classes.empty()) {
                return &it->second;
            }
            nearestList = nearestList ? nearestList : &it->second;
        }
    }
    if (!imageManifests_.empty() && (nearestList == nullptr || !isInside(nearestList->path, root_))) {
        return imageManifests_.front();
    }
    return nearestList ? nearestList : commonList_;
}

void ManifestSet::reportConflictingLists(const Manifest& active, Dataset& dataset) const {
    const auto compareList = [&](const Manifest& other) {
        const auto [activeName, otherName] = std::ranges::mismatch(active.classes, other.classes);
        if (activeName != active.classes.end() && otherName != other.classes.end()) {
            dataset.addWarning(other.classListPath, std::format(R"(class {} is "{}" here, but "{}" in {})",
                                                                activeName - active.classes.begin(), *otherName,
                                                                *activeName, active.classListPath.string()));
        }
    };
    std::ranges::for_each(bestByDirectory_ | std::views::values, compareList);
    std::ranges::for_each(others_, compareList);
    if (const auto blank = std::ranges::find(active.classes, ""); blank != active.classes.end()) {
        dataset.addWarning(
            active.classListPath,
            std::format("class {} has no name; the classes after it keep their ids", blank - active.classes.begin()));
    }
}

} // namespace partscope
