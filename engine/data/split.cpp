#include "engine/data/split.h"

#include "engine/core/text.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <set>
#include <utility>

namespace partscope {
namespace {

struct SplitName {
    Split split = Split::Train;
    /// The other words of the name, excluding generic ones: "seg" for "seg_train_images".
    std::string qualifier;
};

/// Splits `name` at digits, punctuation and camel-case boundaries. Words are returned in lower case.
std::vector<std::string> splitIntoWords(std::string_view name) {
    std::vector<std::string> words(1);
    bool isAfterLowerCase = false;
    for (const char character : name) {
        const bool isUpperCase = character >= 'A' && character <= 'Z';
        const bool isLowerCase = character >= 'a' && character <= 'z';
        const bool isLetter = isUpperCase || isLowerCase || static_cast<unsigned char>(character) >= 0x80;
        if (!words.back().empty() && (!isLetter || (isUpperCase && isAfterLowerCase))) {
            words.emplace_back();
        }
        words.back() += isLetter ? toLowerCase({&character, 1}) : "";
        isAfterLowerCase = isLowerCase;
    }
    return words;
}

bool isGenericWord(std::string_view word) {
    constexpr std::array kWords{"",    "set",  "data",  "dataset", "split",      "image",      "images",
                                "img", "imgs", "label", "labels",  "annotation", "annotations"};
    return std::ranges::contains(kWords, word);
}

std::optional<SplitName> analyseSplitName(std::string_view name) {
    using enum Split;
    constexpr std::array<std::pair<std::string_view, Split>, 14> kKeywords{{{"train", Train},
                                                                            {"validate", Validation},
                                                                            {"dev", Validation},
                                                                            {"holdout", Test},
                                                                            {"training", Train},
                                                                            {"trainval", Train},
                                                                            {"val", Validation},
                                                                            {"valid", Validation},
                                                                            {"validation", Validation},
                                                                            {"minival", Validation},
                                                                            {"eval", Validation},
                                                                            {"evaluation", Validation},
                                                                            {"test", Test},
                                                                            {"testing", Test}}};
    std::set<Split> splits;
    std::string qualifier;
    for (const std::string& word : splitIntoWords(name)) {
        const auto* keyword = std::ranges::find_if(kKeywords, [&](const auto& entry) {
            return word.starts_with(entry.first) && isGenericWord(word.substr(entry.first.size()));
        });
        if (keyword != kKeywords.end()) {
            splits.insert(keyword->second);
        } else if (!isGenericWord(word)) {
            qualifier += word;
        }
    }
    return splits.size() == 1 ? std::optional(SplitName{*splits.begin(), qualifier}) : std::nullopt;
}

} // namespace

std::string getSplitName(Split split) {
    return std::array{"train", "val", "test", "unused"}.at(std::to_underlying(split));
}

Split mergeSplits(std::optional<Split> current, Split added) {
    return !current || current == Split::Train || added == Split::Validation ? added : *current;
}

std::optional<Split> parseSplitName(std::string_view name) {
    return analyseSplitName(name).transform([](const SplitName& splitName) { return splitName.split; });
}

std::map<std::string, Split> findSplitNames(const std::vector<std::string>& siblingNames) {
    std::map<std::string, std::map<std::string, Split>> groupsByQualifier;
    for (const std::string& name : siblingNames) {
        if (const auto splitName = analyseSplitName(name)) {
            groupsByQualifier[splitName->qualifier][name] = splitName->split;
        }
    }
    // A plain name such as "test" makes the qualifiers of its siblings irrelevant.
    if (groupsByQualifier.contains("")) {
        for (auto& group : groupsByQualifier | std::views::values | std::views::drop(1)) {
            groupsByQualifier[""].merge(group);
        }
    }
    std::map<std::string, Split> splitByName;
    for (const auto& group : groupsByQualifier | std::views::values) {
        if (std::ranges::to<std::set>(group | std::views::values).size() > 1) {
            splitByName.insert_range(group);
        }
    }
    return splitByName;
}

DirectorySplits::DirectorySplits(const std::vector<std::filesystem::path>& directories) {
    std::map<std::filesystem::path, std::set<std::string>> childrenByParent;
    for (std::filesystem::path directory : directories) {
        while (directory.has_filename() &&
               childrenByParent[directory.parent_path()].insert(directory.filename().string()).second) {
            directory = directory.parent_path();
        }
    }
    for (const auto& [parent, children] : childrenByParent) {
        for (const auto& [name, split] : findSplitNames({std::from_range, children})) {
            splitByDirectory_[parent / name] = split;
        }
    }
}

std::optional<Split> DirectorySplits::findSplit(const std::filesystem::path& directory) const {
    std::optional<Split> split;
    // A training directory may be split further; a held-out directory is held out entirely.
    for (std::filesystem::path ancestor; const std::filesystem::path& component : directory) {
        const auto it = splitByDirectory_.find(ancestor /= component);
        if (it != splitByDirectory_.end() && split.value_or(Split::Train) == Split::Train) {
            split = it->second;
        }
    }
    return split;
}

std::optional<Split> DirectorySplits::guessSplit(const std::filesystem::path& directory) const {
    std::optional<Split> split = findSplit(directory);
    for (std::filesystem::path ancestor = directory; !split && ancestor.has_filename();
         ancestor = ancestor.parent_path()) {
        const auto splitName = analyseSplitName(ancestor.filename().string());
        split = splitName && splitName->qualifier.empty() ? std::optional(splitName->split) : std::nullopt;
    }
    return split;
}

} // namespace partscope
