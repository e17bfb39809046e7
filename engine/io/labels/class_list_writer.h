#pragma once

#include "engine/data/dataset.h"

namespace partscope {

/// Edits the YOLO class lists of a dataset so that no class id changes.
class ClassListWriter {
public:
    explicit ClassListWriter(const Dataset& dataset);

    /// Appends the classes of `objects` that the list at `path` lacks, and returns the list.
    std::vector<std::string> extendList(const std::filesystem::path& path, const Annotations& objects);
    /// Has no effect on a list that has `newName`.
    void renameClass(const std::string& oldName, const std::string& newName) const;

private:
    std::vector<std::string> readList(const std::filesystem::path& path) const;
    void writeLists(const std::filesystem::path& path, const std::vector<std::string>& oldClasses,
                    const std::vector<std::string>& newClasses) const;

    std::string encoding_;
    std::set<std::filesystem::path> paths_;
    /// All class lists and manifests that were read.
    std::vector<std::filesystem::path> otherLists_;
    /// Class indices below this value are in use, even if no list names them.
    int reservedCount_ = 0;
};

} // namespace partscope
