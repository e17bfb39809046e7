#include "engine/io/labels/class_list_writer.h"

#include "engine/core/result.h"
#include "engine/core/sequences.h"
#include "engine/io/formats/yolo.h"
#include "engine/io/formats/yolo_manifest.h"
#include "engine/io/labels/manifest.h"
#include "engine/io/text_file.h"

namespace partscope {

namespace fs = std::filesystem;

ClassListWriter::ClassListWriter(const Dataset& dataset) : encoding_(dataset.encoding), paths_{dataset.classListPath} {
    for (const AnnotationRecord& record : dataset.records) {
        if (record.source && !record.source->classListPath.empty()) {
            paths_.insert(record.source->classListPath);
        }
    }
    paths_.erase(fs::path());
    otherLists_ = filterToVector(dataset.inputFiles, isManifestOrClassList);
    for (const std::string& name : dataset.classes) {
        reservedCount_ = std::max(reservedCount_, findClassIndex(name, {}) + 1);
    }
}

std::vector<std::string> ClassListWriter::readList(const fs::path& path) const {
    return fs::exists(path) ? readClassFile(path, encoding_) : std::vector<std::string>();
}

/// Also updates the dataset's other lists that are equal, because tools differ in which they read.
void ClassListWriter::writeLists(const fs::path& path, const std::vector<std::string>& oldClasses,
                                 const std::vector<std::string>& newClasses) const {
    std::set<fs::path> paths{path};
    for (const fs::path& other : oldClasses.empty() ? std::vector<fs::path>() : otherLists_) {
        const auto manifest = tryInvoke([&] { return readManifest(other, encoding_, "/"); });
        if (manifest && manifest->classes == oldClasses &&
            (manifest->classListPath == other || other.extension() == ".data")) {
            paths.insert(other);
        }
    }
    for (const fs::path& listPath : paths) {
        const auto editList = [&](const QByteArray& text) {
            return encodeText(writeClassList(listPath.extension().string(), text, newClasses), encoding_);
        };
        writeFile(listPath, fs::exists(listPath) ? parseTextFile(listPath, encoding_, editList) : editList({}));
    }
}

std::vector<std::string> ClassListWriter::extendList(const fs::path& path, const Annotations& objects) {
    const std::vector<std::string> oldClasses = readList(path);
    std::vector<std::string> classes = oldClasses;
    for (const Annotation& object : objects) {
        if (findClassIndex(object.label, classes) < 0) {
            classes.resize(std::max(sizeOf(classes), reservedCount_));
            classes.push_back(object.label);
        }
    }
    if (classes != oldClasses) {
        writeLists(path, oldClasses, classes);
        paths_.insert(path);
    }
    return classes;
}

void ClassListWriter::renameClass(const std::string& oldName, const std::string& newName) const {
    for (const fs::path& path : paths_) {
        const std::vector<std::string> oldClasses = readList(path);
        // An unnamed class has a placeholder name, which holds its index.
        if (const int index = findClassIndex(oldName, oldClasses);
            index >= 0 && !std::ranges::contains(oldClasses, newName)) {
            std::vector<std::string> classes = oldClasses;
            classes.resize(std::max({sizeOf(classes), reservedCount_, index + 1}));
            std::ranges::replace(classes, oldName, newName);
            classes[index] = newName;
            writeLists(path, oldClasses, classes);
        }
    }
}

} // namespace partscope
