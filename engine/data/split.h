#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace partscope {

/// Unused: the dataset has a split, but does not list the image in any part of it.
enum class Split { Train, Validation, Test, Unused };

/// "train", "val", "test" or "unused".
std::string getSplitName(Split split);

/// The split of an image that is listed in both `current` and `added`: it is never trained on if it is held out.
Split mergeSplits(std::optional<Split> current, Split added);

/// The split that a file or directory name denotes: "valid", "train2017", "test_set", "instances_val". Returns nullopt
/// if `name` denotes none, or several.
std::optional<Split> parseSplitName(std::string_view name);

/// Those of the directory names `siblingNames` that form a split together: at least two splits, whose names are
/// otherwise equal or of which one is plain. "train" beside "bus", or "train_station" beside "test_tube", are class
/// names.
std::map<std::string, Split> findSplitNames(const std::vector<std::string>& siblingNames);

/// Assigns directories to splits by naming convention. All paths are relative to the dataset root.
class DirectorySplits {
public:
    explicit DirectorySplits(const std::vector<std::filesystem::path>& directories);

    /// Considers only the components of `directory` that findSplitNames() accepts.
    std::optional<Split> findSplit(const std::filesystem::path& directory) const;
    /// Like findSplit(), but falls back to the last component that denotes a split without a sibling.
    std::optional<Split> guessSplit(const std::filesystem::path& directory) const;

private:
    std::map<std::filesystem::path, Split> splitByDirectory_;
};

} // namespace partscope
