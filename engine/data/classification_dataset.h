#pragma once

#include "engine/data/image_files.h"

#include <string>

namespace partscope {

struct LabelledImage {
    std::filesystem::path path;
    /// The path relative to the parent of the class directories, such as "admiral/017.jpg". Seeds derive from it, so
    /// they are independent of the root.
    std::string name;
    int label = 0;
    Fingerprint signature;
};

/// A classification dataset with one directory per class.
struct ClassData {
    std::filesystem::path root;
    std::vector<std::string> classes;
    std::vector<LabelledImage> train;
    std::vector<LabelledImage> heldOut;
    /// One message per skipped input, with the cause.
    std::vector<std::string> warnings;
    /// The directories or lists that define `train` and `heldOut`; empty if the dataset has no split.
    std::vector<std::string> splitSources;
};

/// Reads ROOT/<class>/..., or ROOT/train/<class>/..., or ROOT/<class>/train/..., with any names that findSplitNames()
/// accepts. The held-out images are those of the test split if it is labelled, and otherwise of the validation split.
ClassData openClassFolders(const std::filesystem::path& root);

/// Loads the held-out images, or every image if there is no split, into `heldOut`. The classes are `classes`, followed
/// by any others that the images have.
ClassData openForEvaluation(const std::filesystem::path& root, const std::vector<std::string>& classes);

/// Moves a seeded `fraction` of each class to `heldOut`, unless the dataset is already split. The order is hash-based,
/// so adding images changes few assignments.
void createHoldoutSplit(ClassData& data, float fraction, std::uint64_t seed);

/// The images of class `label`, sorted by a hash of `seed` and name, so that the order is independent of other images.
std::vector<LabelledImage> shuffleClassImages(const std::vector<LabelledImage>& images, int label, Fingerprint seed);

} // namespace partscope
