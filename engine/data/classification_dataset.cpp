#include "engine/data/classification_dataset.h"

#include "engine/core/error.h"
#include "engine/core/result.h"
#include "engine/core/sequences.h"
#include "engine/core/text.h"
#include "engine/data/split.h"

#include <cmath>
#include <format>
#include <fstream>
#include <ranges>
#include <set>

namespace partscope {
namespace fs = std::filesystem;
namespace {

/// Directories that each hold the images of one class, and the directory that image names are relative to.
struct ClassDirectories {
    fs::path base;
    std::vector<std::pair<std::string, fs::path>> classes;
};

struct ClassLayout {
    ClassDirectories train;
    std::optional<ClassDirectories> heldOut;
    std::vector<std::string> splitSources;
    std::vector<std::string> warnings;
};

std::vector<std::string> listSubdirectories(const fs::path& directory) {
    std::vector<std::string> names;
    // An unreadable directory is reported when its images are listed.
    for (const fs::path& entry : tryInvoke([&] { return listEntries(directory); }).value_or(std::vector<fs::path>())) {
        if (std::error_code errorCode; fs::is_directory(entry, errorCode)) {
            names.push_back(entry.filename().string());
        }
    }
    return names;
}

/// Descends through directories such as seg_train/seg_train, which archives add around the class directories.
ClassDirectories findClassDirectories(const fs::path& directory) {
    const std::vector<std::string> names = listSubdirectories(directory);
    if (names.size() == 1 && !listSubdirectories(directory / names[0]).empty() &&
        !fs::is_symlink(directory / names[0]) &&
        (names[0] == directory.filename() || names[0] == "images" || parseSplitName(names[0]))) {
        return findClassDirectories(directory / names[0]);
    }
    return {directory, mapToVector(names, [&](const std::string& name) { return std::pair(name, directory / name); })};
}

/// ROOT/train/<class>. Returns nullopt if the training directory has no subdirectories, which makes "train" a class.
std::optional<ClassLayout> findSplitsAboveClasses(const fs::path& root) {
    const std::map<std::string, Split> splits = findSplitNames(listSubdirectories(root));
    const auto trainEntry = std::ranges::find(splits, Split::Train, [](const auto& entry) { return entry.second; });
    if (trainEntry == splits.end() || listSubdirectories(root / trainEntry->first).empty()) {
        return std::nullopt;
    }
    ClassLayout layout{findClassDirectories(root / trainEntry->first), {}, {trainEntry->first}};
    const std::vector trainClasses(std::from_range, layout.train.classes | std::views::keys);
    const auto isTrainClass = [&](const auto& entry) { return findNameIndex(trainClasses, entry.first) >= 0; };
    for (const Split split : {Split::Test, Split::Validation, Split::Train}) {
        for (const std::string& name :
             filterToVector(splits | std::views::keys, [&](const auto& key) { return splits.at(key) == split; })) {
            const ClassDirectories directories = findClassDirectories(root / name);
            if (!layout.heldOut && split != Split::Train && std::ranges::any_of(directories.classes, isTrainClass)) {
                layout.heldOut = directories;
                layout.splitSources.push_back(name);
            } else if (name != trainEntry->first) {
                const bool isLabelled = std::ranges::any_of(directories.classes, isTrainClass);
                layout.warnings.push_back((root / name).string() +
                                          (isLabelled
                                               ? ": not used; only one training and one held-out directory are read"
                                               : ": skipped, it has no directory named after a training class"));
            }
        }
    }
    return layout;
}

/// ROOT/<class>/train. Returns nullopt unless every class has a training and a held-out directory.
std::optional<ClassLayout> findSplitsBelowClasses(const ClassDirectories& directories) {
    ClassLayout layout{{directories.base}, {}, {"*/train", "*/test or */val"}};
    ClassDirectories& heldOut = layout.heldOut.emplace(directories.base);
    for (const auto& [className, directory] : directories.classes) {
        std::map<Split, fs::path> paths;
        for (const auto& [name, split] : findSplitNames(listSubdirectories(directory))) {
            paths[split] = directory / name;
        }
        if (!paths.contains(Split::Train)) {
            return std::nullopt;
        }
        layout.train.classes.emplace_back(className, paths[Split::Train]);
        heldOut.classes.emplace_back(className, paths.rbegin()->second);
    }
    return directories.classes.empty() ? std::nullopt : std::optional(layout);
}

ClassLayout findClassLayout(const fs::path& root) {
    requireDirectory(root);
    const std::vector<std::string> names = listSubdirectories(root);
    const ClassDirectories directories = findClassDirectories(root);
    return findSplitsAboveClasses(root)
        .or_else([&] { return names.size() == 1 ? findSplitsAboveClasses(root / names[0]) : std::nullopt; })
        .or_else([&] { return findSplitsBelowClasses(directories); })
        .value_or(ClassLayout{directories});
}

/// Reads the images into `train`.
ClassData readClasses(const ClassDirectories& directories) {
    ClassData data{.root = directories.base};
    for (const auto& [className, directory] : directories.classes) {
        const auto images = tryInvoke([&] { return listImagesRecursively(directory, data.warnings); });
        if (!images || images->empty()) {
            data.warnings.push_back(images ? directory.string() + ": skipped, the directory contains no images"
                                           : images.error());
            continue;
        }
        for (const fs::path& image : *images) {
            data.train.push_back({image, image.lexically_relative(directories.base).generic_string(),
                                  sizeOf(data.classes), computeFileSignature(image)});
        }
        data.classes.push_back(className);
    }
    if (const auto skippedCount = std::ranges::count_if(listEntries(directories.base), isImageFile); skippedCount > 0) {
        data.warnings.push_back(directories.base.string() + ": skipped " + formatCount(skippedCount, "image") +
                                " outside the class directories");
    }
    return data;
}

/// The images that `file` lists, as "CLASS/STEM". A row may have more fields after the file name.
std::set<fs::path> readClassImageList(const fs::path& file) {
    std::set<fs::path> keys;
    std::ifstream stream(file);
    for (std::string line; std::getline(stream, line);) {
        std::ranges::replace(line, '\\', '/');
        const std::string_view row = trimWhitespace(line);
        const fs::path withoutLastField = trimWhitespace(row.substr(0, row.find_last_of(" \t,")));
        fs::path image = isImageFile(withoutLastField) ? withoutLastField : fs::path(row);
        keys.insert(image.parent_path().filename() / (isImageFile(image) ? image.stem() : image.filename()));
    }
    return keys;
}

/// Moves the images that test.txt or val.txt lists, in `root` or in meta/ beside it, to `heldOut`.
void applySplitLists(ClassData& data, const fs::path& root) {
    for (const fs::path& directory : {root, root / ".." / "meta"}) {
        for (const char* name : {"test.txt", "val.txt", "valid.txt"}) {
            const std::set<fs::path> keys = readClassImageList(directory / name);
            const auto isListed = [&](const LabelledImage& image) {
                return keys.contains(image.path.parent_path().filename() / image.path.stem());
            };
            if (std::ranges::any_of(data.train, isListed) && data.heldOut.empty()) {
                data.heldOut = filterToVector(data.train, isListed);
                data.splitSources = {"train.txt", name};
            }
            // With a test list, the validation images are not trained on either.
            std::erase_if(data.train, isListed);
        }
    }
}

/// A class that `data` lacks is appended if `shouldAddClasses`, and otherwise skipped.
void addHeldOutImages(ClassData& data, const ClassDirectories& directories, bool shouldAddClasses) {
    const ClassData testData = readClasses(directories);
    data.warnings.append_range(testData.warnings);
    std::vector<int> labels;
    for (const std::string& name : testData.classes) {
        if (findNameIndex(data.classes, name) < 0) {
            data.warnings.push_back((directories.base / name).string() +
                                    ": not a training class; `evaluate` counts its images as errors");
            data.classes.insert(data.classes.end(), shouldAddClasses ? 1 : 0, name);
        }
        labels.push_back(findNameIndex(data.classes, name));
    }
    for (LabelledImage image : testData.train) {
        image.label = labels[image.label];
        if (image.label >= 0) {
            data.heldOut.push_back(std::move(image));
        }
    }
}

} // namespace

ClassData openClassFolders(const fs::path& root) {
    const ClassLayout layout = findClassLayout(root);
    ClassData data = readClasses(layout.train);
    if (data.classes.empty()) {
        throw Error(layout.train.base.string() +
                    ": no class directories with images; expected one subdirectory of images per class");
    }
    data.root = root;
    data.splitSources = layout.splitSources;
    data.warnings.append_range(layout.warnings);
    if (layout.heldOut) {
        addHeldOutImages(data, *layout.heldOut, false);
    } else {
        applySplitLists(data, layout.train.base);
    }
    return data;
}

ClassData openForEvaluation(const fs::path& root, const std::vector<std::string>& classes) {
    const ClassLayout layout = findClassLayout(root);
    const ClassDirectories directories = layout.heldOut.value_or(layout.train);
    ClassData data{.root = root, .classes = classes, .warnings = layout.warnings};
    addHeldOutImages(data, directories, true);
    if (ClassData listed{.train = data.heldOut}; !layout.heldOut) {
        applySplitLists(listed, directories.base);
        data.heldOut = listed.heldOut.empty() ? data.heldOut : listed.heldOut;
    }
    if (std::ranges::none_of(data.heldOut, [&](const LabelledImage& image) { return image.label < sizeOf(classes); })) {
        throw Error(std::format("{}: no images in a directory named after one of the model's classes ({})",
                                directories.base.string(), joinStrings(classes, ", ")));
    }
    return data;
}

std::vector<LabelledImage> shuffleClassImages(const std::vector<LabelledImage>& images, int label, Fingerprint seed) {
    auto classImages = filterToVector(images, [&](const LabelledImage& image) { return image.label == label; });
    std::ranges::stable_sort(classImages, {}, [&](const LabelledImage& image) { return seed.combine(image.name); });
    return classImages;
}

void createHoldoutSplit(ClassData& data, float fraction, std::uint64_t seed) {
    if (!data.heldOut.empty()) {
        return;
    }
    std::vector<LabelledImage> train;
    for (int label = 0; label < sizeOf(data.classes); ++label) {
        const auto images = shuffleClassImages(data.train, label, computeFingerprint("holdout", seed));
        const int holdoutCount = std::min(static_cast<int>(std::lround(fraction * sizeOf(images))), sizeOf(images) - 1);
        data.heldOut.append_range(images | std::views::take(holdoutCount));
        train.append_range(images | std::views::drop(holdoutCount));
    }
    data.train = std::move(train);
    for (auto* subset : {&data.train, &data.heldOut}) {
        std::ranges::sort(*subset, {}, [](const LabelledImage& image) { return std::tie(image.label, image.name); });
    }
}

} // namespace partscope
