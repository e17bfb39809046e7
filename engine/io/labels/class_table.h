#pragma once

#include "engine/io/labels/label_parsing.h"
#include "engine/io/labels/manifest_set.h"

namespace partscope {

/// Collects the classes and class ids that the label files of a dataset declare, and reports conflicts between them.
class ClassTable {
public:
    ClassTable(Dataset& dataset, const ManifestSet& manifests) : dataset_(dataset), manifests_(manifests) {}

    /// Files must be added in order of precedence. `manifest` holds the names for a YOLO file, and may be null.
    void addFile(const ParsedFile& file, const Manifest* manifest);
    /// Sets the dataset's classes, class ids and class list path.
    void finish();

private:
    void addYoloFile(const ParsedFile& file, const Manifest* manifest);
    void addClassList(const Manifest& manifest);
    void addClassId(const std::string& name, std::int64_t id, ClassIds::Scheme scheme,
                    const std::filesystem::path& file);

    Dataset& dataset_;
    const ManifestSet& manifests_;
    std::vector<std::string> declaredClasses_;
    std::map<std::int64_t, std::string> nameById_;
    std::set<const Manifest*> classLists_;
    std::set<std::pair<std::string, std::int64_t>> reportedConflicts_;
};

/// Appends `preferredOrder`, then the classes that only shapes use, to dataset.classes.
void appendUndeclaredClasses(Dataset& dataset, const std::vector<std::string>& preferredOrder);

} // namespace partscope
