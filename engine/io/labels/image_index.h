#pragma once

#include "engine/core/fingerprint.h"
#include "engine/data/split.h"

#include <functional>
#include <set>
#include <span>

namespace partscope {

/// Resolves the image references of label files and lists, in O(log n) time each.
///
/// A reference matches directly in the directory that it names, or in that directory's mirror: the one whose path is
/// equal once names such as "images" and "labels" are removed. Otherwise it matches by its longest path suffix, within
/// its split.
class ImageIndex {
public:
    struct Query {
        /// The directory of the file that holds the references.
        std::filesystem::path directory;
        std::vector<std::string> references;
        /// The split that the file belongs to.
        std::optional<Split> split;
        /// Whether the references are the stems of per-image label files, whose extensions are never substituted.
        bool isSidecar = false;
    };
    struct Match {
        /// Image indices: none if the image is missing, and several (at most 4) if the reference is ambiguous.
        std::vector<int> candidates;
        bool isDirect = false;
        /// Higher is closer: 1 another extension, 2 another letter case, 3 or more exact.
        int nameScore = 0;

        bool isUnique() const { return candidates.size() == 1; }
    };

    /// Paths must be absolute and normalised. `splits` must outlive the index.
    ImageIndex(std::filesystem::path root, std::vector<std::filesystem::path> images, const DirectorySplits& splits);

    /// One match per reference. If a reference matches directly, the others that name the same directory match only
    /// directly, so that the label of a deleted image does not move to a namesake.
    std::vector<Match> matchReferences(const Query& query) const;
    /// Whether any image could be the one that `labelFile` is named after.
    bool containsStem(const std::filesystem::path& labelFile) const;
    /// "a/1.png" or "b/1.png", for an error message.
    std::string formatCandidates(const Match& match) const;
    std::optional<Split> guessSplit(const std::filesystem::path& directory) const;

private:
    using Components = std::vector<std::string>;
    enum class KeyKind { Directory, Mirror, Suffix, Subtree };
    struct Directory {
        /// In lower case, without names such as "images".
        Components components;
        std::optional<Split> split;
    };
    /// The references of one query that name the same directory.
    struct ReferenceGroup;

    static Fingerprint computeKey(KeyKind kind, std::span<const std::string> components);
    std::vector<Fingerprint> listDirectoryKeys(const std::filesystem::path& directory, const Components& components);
    Match findByKey(Fingerprint directoryKey, const std::string& name, bool isSidecar,
                    const std::function<bool(int)>& isAllowed) const;
    ReferenceGroup createGroup(const Query& query, const std::filesystem::path& referenceDirectory) const;
    Match findDirectly(const ReferenceGroup& group, const std::string& name) const;
    Match findBySuffix(const ReferenceGroup& group, const std::string& name,
                       const std::set<int>& claimedDirectories) const;

    std::filesystem::path root_;
    std::filesystem::path workingDirectory_ = std::filesystem::current_path();
    Components rootComponents_;
    std::vector<std::filesystem::path> images_;
    const DirectorySplits& splits_;
    std::vector<Directory> directories_;
    std::vector<int> directoryIndices_;
    /// Sorted pairs of (hash of a directory key and a lower-case stem, image index).
    std::vector<std::pair<Fingerprint, int>> entries_;
    /// The subtree keys and the names of the directories that contain images, and the splits that those have.
    std::set<Fingerprint> subtrees_;
    std::set<std::string> directoryNames_;
    std::set<Split> imageSplits_;
};

/// The directories of `files`, relative to `root`, for DirectorySplits. Those outside `root` are omitted.
std::vector<std::filesystem::path> listRelativeDirectories(const std::filesystem::path& root,
                                                           const std::vector<std::filesystem::path>& files);

} // namespace partscope
