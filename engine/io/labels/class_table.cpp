#include "engine/io/labels/class_table.h"

#include "engine/core/sequences.h"
#include "engine/core/text.h"
#include "engine/io/formats/yolo.h"
#include "engine/io/labels/paths.h"

#include <format>

namespace partscope {

void ClassTable::addFile(const ParsedFile& file, const Manifest* manifest) {
    if (file.format == LabelFormat::Yolo) {
        addYoloFile(file, manifest);
    }
    declaredClasses_.append_range(file.labels.classes);
    for (const auto& [name, id] : file.labels.classIds.byName) {
        addClassId(name, id, file.labels.classIds.scheme, file.path);
    }
}

void ClassTable::addYoloFile(const ParsedFile& file, const Manifest* manifest) {
    const bool isFirst = classLists_.empty();
    if (classLists_.insert(manifest).second) {
        if (manifest == nullptr || manifest->classes.empty()) {
            dataset_.addWarning(
                dataset_.root,
                "no classes.txt or data.yaml found for the YOLO labels; class indices are used as names");
        } else {
            addClassList(*manifest);
            if (isFirst) {
                manifests_.reportConflictingLists(*manifest, dataset_);
            }
        }
    }
    const int namedCount = manifest ? sizeOf(manifest->classes) : 0;
    const LabelEntry& entry = file.labels.entries.front();
    std::string warning;
    for (const Annotations* shapes : {&entry.objects, &entry.nonBoxShapes}) {
        for (const Annotation& object : *shapes) {
            if (const int id = std::stoi(object.label); id >= namedCount || manifest->classes[id].empty()) {
                addClassId(formatPlaceholderName(id), id, ClassIds::Scheme::Yolo, file.path);
                warning = namedCount == 0 ? ""
                                          : std::format("line {}: class {} has no name in {}", object.sourceIndex + 1,
                                                        id, manifest->classListPath.filename().string());
            }
        }
    }
    if (!warning.empty()) {
        dataset_.addWarning(file.path, warning);
    }
}

void ClassTable::addClassList(const Manifest& manifest) {
    dataset_.classListPath = dataset_.classListPath.empty() ? manifest.classListPath : dataset_.classListPath;
    for (const auto& [id, name] : std::views::enumerate(manifest.classes)) {
        if (!name.empty()) {
            addClassId(name, id, ClassIds::Scheme::Yolo, manifest.classListPath);
        }
    }
}

void ClassTable::addClassId(const std::string& name, std::int64_t id, ClassIds::Scheme scheme,
                            const std::filesystem::path& file) {
    ClassIds& ids = dataset_.classIds;
    ids.scheme = ids.scheme == ClassIds::Scheme::None ? scheme : ids.scheme;
    const auto existing = ids.byName.find(name);
    if (ids.scheme == scheme && existing == ids.byName.end() && nameById_.try_emplace(id, name).second) {
        ids.byName[name] = id;
    } else if ((existing == ids.byName.end() || existing->second != id) &&
               reportedConflicts_.emplace(name, id).second) {
        declaredClasses_.push_back(name);
        const std::string otherUse = existing == ids.byName.end()
                                         ? "which another class has elsewhere"
                                         : std::format("but id {} elsewhere", existing->second);
        if (ids.scheme == scheme) {
            dataset_.addWarning(
                file, std::format(R"("{}" has id {} here, {}; classes are matched by name, and exports renumber it)",
                                  name, id, otherUse));
        }
    }
}

void ClassTable::finish() {
    // Formats without ids take their class order from a class list in the root, as labelImg and labelme do.
    const Manifest* rootList = manifests_.findForDirectory(dataset_.root);
    if (dataset_.classIds.scheme == ClassIds::Scheme::None && rootList != nullptr &&
        (rootList->path.parent_path() == dataset_.root || manifests_.listsImages(*rootList)) &&
        !std::ranges::contains(rootList->classes, "_background_")) {
        addClassList(*rootList);
    }
    dataset_.classes = {std::from_range, nameById_ | std::views::values};
    std::set<std::string> seenClasses(std::from_range, dataset_.classes);
    dataset_.classes.append_range(
        filterToVector(declaredClasses_, [&](const std::string& name) { return seenClasses.insert(name).second; }));
}

void appendUndeclaredClasses(Dataset& dataset, const std::vector<std::string>& preferredOrder) {
    std::set<std::string> usedClasses;
    for (const AnnotationRecord& record : dataset.records) {
        usedClasses.insert_range(record.objects | std::views::transform(&Annotation::label));
        for (const Annotation& shape : record.nonBoxShapes) {
            usedClasses.insert(shape.polygon.empty() ? "" : shape.label);
        }
    }
    usedClasses.erase("");
    // Names that differ only in case, such as "Cat" and "cat", are probably a typo; they are reported but not merged.
    std::map<std::string, std::string> byLowerCase;
    for (const std::string& name : usedClasses) {
        if (const auto [it, isNew] = byLowerCase.try_emplace(toLowerCase(name), name); !isNew) {
            dataset.addWarning(
                dataset.root,
                std::format(R"("{}" and "{}" differ only in case and are treated as two classes)", it->second, name));
        }
    }
    std::set<std::string> seenClasses(std::from_range, dataset.classes);
    const auto isNew = [&](const std::string& name) { return seenClasses.insert(name).second; };
    dataset.classes.append_range(filterToVector(preferredOrder, isNew));
    dataset.classes.append_range(filterToVector(usedClasses, isNew));
}

} // namespace partscope
