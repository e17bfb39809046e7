#pragma once

#include "engine/data/split.h"

#include <QByteArray>

namespace partscope {

/// A data.yaml or obj.data file, or a plain class list. Paths are as written in the file.
struct YoloManifest {
    /// Indexed by class id. An unnamed id has an empty name.
    std::vector<std::string> classes;
    /// A separate file with the class names, or empty.
    std::string classListPath;
    std::string rootPath;
    /// Directories, or text files that list images.
    std::vector<std::pair<Split, std::string>> splitPaths;
    int keypointValueCount = 0;
};

/// `extension` selects the syntax. Throws Error with the cause.
YoloManifest parseYoloManifest(const std::string& extension, const QByteArray& utf8);
/// Renames and appends classes so that the list equals `classes`. In YAML, all other text is preserved; in obj.data,
/// only the count changes.
QByteArray writeClassList(const std::string& extension, const QByteArray& originalBytes,
                          const std::vector<std::string>& classes);
/// Paths are relative to the file.
QByteArray createDataYaml(const std::vector<std::pair<Split, std::string>>& splitPaths,
                          const std::vector<std::string>& classes);

} // namespace partscope
