#include "engine/io/labels/image_index.h"

#include "engine/core/sequences.h"
#include "engine/core/text.h"
#include "engine/data/image_files.h"
#include "engine/io/labels/paths.h"

#include <unordered_map>

namespace partscope {

namespace fs = std::filesystem;
namespace {

/// Whether a directory name states the kind of its files, rather than which images they belong to.
bool isRoleName(const fs::path& name) {
    return isOneOf(name, {"images", "image", "img", "imgs", "jpegimages", "labels", "label", "labeltxt", "annotations",
                          "annotation", "ann", "anns", "annots", "xml", "xmls", "txt", "json", "imagesets"});
}

std::vector<std::string> toComponents(const fs::path& directory) {
    std::vector<std::string> components;
    for (const fs::path& name : directory) {
        if (!isRoleName(name) && !isOneOf(name, {"", ".", "..", "/"})) {
            components.push_back(toLowerCase(name.native()));
        }
    }
    return components;
}

int scoreName(const fs::path& image, const std::string& name, bool isSidecar) {
    const std::string fileName = image.filename().string();
    const std::string stem = image.stem().string();
    // x.JPG.txt belongs to x.JPG.jpg rather than to x.JPG.
    if (name == fileName || name == stem) {
        return (name == stem) == isSidecar ? 4 : 3;
    }
    if (const std::string lowerName = toLowerCase(name);
        lowerName == toLowerCase(fileName) || lowerName == toLowerCase(stem)) {
        return 2;
    }
    return isSidecar ? 0 : 1;
}

} // namespace

struct ImageIndex::ReferenceGroup {
    bool isSidecar = false;
    std::vector<Fingerprint> directoryKeys;
    Fingerprint mirrorKey;
    /// The directory that the references name.
    Components components;
    /// The nearest directory at or above the label file that has images below it.
    Components scope;
    /// For a sidecar in labels/NAME, the components of that directory; otherwise empty.
    Components mirroredDirectory;
    std::optional<Split> split;
};

ImageIndex::ImageIndex(fs::path root, std::vector<fs::path> images, const DirectorySplits& splits)
    : root_(std::move(root)), rootComponents_(toComponents(root_)), images_(std::move(images)), splits_(splits) {
    std::unordered_map<std::string, int> indexByDirectory;
    std::vector<std::vector<Fingerprint>> keysByDirectory;
    for (int i = 0; i < sizeOf(images_); ++i) {
        const std::string& path = images_[i].native();
        const auto [it, isNew] = indexByDirectory.try_emplace(path.substr(0, path.rfind('/')), sizeOf(directories_));
        if (isNew) {
            const fs::path directory = images_[i].parent_path();
            const Directory& entry = directories_.emplace_back(toComponents(directory), guessSplit(directory));
            keysByDirectory.push_back(listDirectoryKeys(directory, entry.components));
            imageSplits_.insert(entry.split.value_or(Split::Unused));
        }
        directoryIndices_.push_back(it->second);
        const Fingerprint stem = computeFingerprint(toLowerCase(images_[i].stem().native()));
        for (const Fingerprint key : keysByDirectory[it->second]) {
            entries_.emplace_back(key.combine(stem), i);
        }
    }
    std::ranges::sort(entries_);
}

Fingerprint ImageIndex::computeKey(KeyKind kind, std::span<const std::string> components) {
    const auto addComponent = [](Fingerprint key, const std::string& name) { return key.combine(name); };
    return std::ranges::fold_left(components, computeFingerprint(std::to_underlying(kind)), addComponent);
}

std::vector<Fingerprint> ImageIndex::listDirectoryKeys(const fs::path& directory, const Components& components) {
    std::vector keys{computeKey(KeyKind::Directory, {&directory.native(), 1}), computeKey(KeyKind::Mirror, components),
                     computeKey(KeyKind::Subtree, {})};
    const int rootDepth = isInside(directory, root_) ? sizeOf(rootComponents_) : sizeOf(components);
    for (int depth = rootDepth; depth < sizeOf(components); ++depth) {
        keys.push_back(computeKey(KeyKind::Suffix, std::span(components).subspan(depth)));
        keys.push_back(*subtrees_.insert(computeKey(KeyKind::Subtree, std::span(components).first(depth + 1))).first);
        directoryNames_.insert(components[depth]);
    }
    return keys;
}

std::optional<Split> ImageIndex::guessSplit(const fs::path& directory) const {
    return isInside(directory, root_) ? splits_.guessSplit(directory.lexically_relative(root_))
                                      : splits_.guessSplit(directory.filename());
}

ImageIndex::Match ImageIndex::findByKey(Fingerprint directoryKey, const std::string& name, bool isSidecar,
                                        const std::function<bool(int)>& isAllowed) const {
    // Bounds the time per reference. More namesakes than this are ambiguous, even if `isAllowed` would select one.
    constexpr int kMaxScannedCount = 64;
    constexpr int kMaxCandidateCount = 4;
    Match match;
    for (const std::string& stem :
         isImageFile(name) ? std::vector{name, fs::path(name).stem().string()} : std::vector{name}) {
        const Fingerprint key = directoryKey.combine(computeFingerprint(toLowerCase(stem)));
        const auto images =
            std::ranges::equal_range(entries_, key, {}, &std::pair<Fingerprint, int>::first) | std::views::values;
        if (images.size() > kMaxScannedCount) {
            return {{std::from_range, images | std::views::take(kMaxCandidateCount)}};
        }
        for (const int image : images) {
            const int score = isAllowed(image) ? scoreName(images_[image], name, isSidecar) : 0;
            if (score > match.nameScore) {
                match = {{image}, false, score};
            } else if (score > 0 && score == match.nameScore && sizeOf(match.candidates) < kMaxCandidateCount) {
                match.candidates.push_back(image);
            }
        }
    }
    return match;
}

ImageIndex::ReferenceGroup ImageIndex::createGroup(const Query& query, const fs::path& referenceDirectory) const {
    ReferenceGroup group{query.isSidecar};
    const fs::path directory = normalisePath(query.directory / referenceDirectory);
    // A reference with a directory may also be relative to the root, or to the working directory.
    group.directoryKeys.push_back(computeKey(KeyKind::Directory, {&directory.native(), 1}));
    for (const fs::path* base : {&root_, &workingDirectory_}) {
        if (!referenceDirectory.empty() && referenceDirectory.is_relative() && *base != query.directory) {
            group.directoryKeys.push_back(
                computeKey(KeyKind::Directory, {&normalisePath(*base / referenceDirectory).native(), 1}));
        }
    }
    group.mirrorKey = computeKey(KeyKind::Mirror, toComponents(directory));
    group.components = toComponents(referenceDirectory);
    group.scope = toComponents(query.directory);
    while (!group.scope.empty() && !subtrees_.contains(computeKey(KeyKind::Subtree, group.scope))) {
        group.scope.pop_back();
    }
    if (query.isSidecar && isRoleName(directory.parent_path().filename()) && !isRoleName(directory.filename()) &&
        !parseSplitName(directory.filename().native())) {
        group.mirroredDirectory = toComponents(directory);
    }
    group.split = splits_.guessSplit(referenceDirectory.filename()).or_else([&] { return query.split; });
    // Per-split files may divide the images of one directory, such as train/, between them.
    if (!query.isSidecar && group.components.empty() && group.split && !imageSplits_.contains(*group.split)) {
        group.split.reset();
    }
    return group;
}

ImageIndex::Match ImageIndex::findDirectly(const ReferenceGroup& group, const std::string& name) const {
    const auto allowAny = [](int /*image*/) { return true; };
    for (const Fingerprint key : group.directoryKeys) {
        if (Match match = findByKey(key, name, group.isSidecar, allowAny); match.nameScore > 1) {
            return match;
        }
    }
    return findByKey(group.mirrorKey, name, group.isSidecar, allowAny);
}

ImageIndex::Match ImageIndex::findBySuffix(const ReferenceGroup& group, const std::string& name,
                                           const std::set<int>& claimedDirectories) const {
    const std::span<const std::string> components = group.components;
    for (int depth = std::min(sizeOf(components), 16); depth >= 0; --depth) {
        // The first component that does not match must not be a directory of the dataset: the image is missing from it.
        if (depth < sizeOf(components) && directoryNames_.contains(components[components.size() - depth - 1])) {
            return {};
        }
        const auto isAllowed = [&](int image) {
            const Directory& directory = directories_[directoryIndices_[image]];
            const bool isMirrorPlausible = group.mirroredDirectory.empty() ||
                                           std::ranges::starts_with(group.mirroredDirectory, directory.components) ||
                                           std::ranges::contains(directory.components, group.mirroredDirectory.back());
            return isMirrorPlausible &&
                   (depth > 0 || !group.split || !directory.split || group.split == directory.split) &&
                   (depth > 0 || components.empty() || !claimedDirectories.contains(directoryIndices_[image]));
        };
        const Fingerprint key =
            depth > 0 ? computeKey(KeyKind::Suffix, components.last(depth)) : computeKey(KeyKind::Subtree, group.scope);
        if (Match match = findByKey(key, name, group.isSidecar, isAllowed); !match.candidates.empty()) {
            return match;
        }
    }
    return {};
}

std::vector<ImageIndex::Match> ImageIndex::matchReferences(const Query& query) const {
    std::map<std::string, std::vector<int>> indicesByDirectory;
    std::vector<std::string> names;
    for (const std::string& reference : query.references) {
        const fs::path path = query.isSidecar ? fs::path(reference) : parseReference(reference);
        indicesByDirectory[path.parent_path().string()].push_back(sizeOf(names));
        names.push_back(path.filename().string());
    }
    std::vector<Match> matches(names.size());
    std::set<int> claimedDirectories;
    std::vector<std::pair<ReferenceGroup, std::vector<int>>> unmatchedGroups;
    for (const auto& [directory, indices] : indicesByDirectory) {
        ReferenceGroup group = createGroup(query, directory);
        bool hasDirectMatch = false;
        for (const int i : indices) {
            matches[i] = findDirectly(group, names[i]);
            if (!matches[i].candidates.empty()) {
                hasDirectMatch = matches[i].isDirect = true;
                claimedDirectories.insert(directoryIndices_[matches[i].candidates.front()]);
            }
        }
        if (!hasDirectMatch) {
            unmatchedGroups.emplace_back(std::move(group), indices);
        }
    }
    for (const auto& [group, indices] : unmatchedGroups) {
        for (const int i : indices) {
            matches[i] = findBySuffix(group, names[i], claimedDirectories);
        }
    }
    return matches;
}

bool ImageIndex::containsStem(const fs::path& labelFile) const {
    const auto allowAny = [](int /*image*/) { return true; };
    return !findByKey(computeKey(KeyKind::Subtree, {}), labelFile.stem().string(), true, allowAny).candidates.empty();
}

std::string ImageIndex::formatCandidates(const Match& match) const {
    const auto formatImage = [&](int image) {
        return '"' + images_[image].lexically_relative(root_).generic_string() + '"';
    };
    return joinStrings(mapToVector(match.candidates, formatImage), " or ");
}

std::vector<fs::path> listRelativeDirectories(const fs::path& root, const std::vector<fs::path>& files) {
    std::set<std::string> directories;
    for (const fs::path& file : files) {
        directories.insert(isInside(file, root) ? file.native().substr(0, file.native().rfind('/')) : root.string());
    }
    return mapToVector(directories, [&](const fs::path& directory) { return directory.lexically_relative(root); });
}

} // namespace partscope
