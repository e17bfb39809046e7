#pragma once

#include "engine/data/split.h"

namespace partscope {

/// The images of one split: everything below `path`, or the `references` that the text file `path` lists.
struct SplitList {
    Split split = Split::Train;
    std::filesystem::path path;
    bool isDirectory = false;
    std::vector<std::string> references;
};

/// A data.yaml or obj.data file with its paths resolved, or a plain class list, which has no split lists.
struct Manifest {
    std::filesystem::path path;
    /// The file that holds `classes`: `path`, or the file that it names.
    std::filesystem::path classListPath;
    /// Indexed by class id. An unnamed id has an empty name.
    std::vector<std::string> classes;
    int keypointValueCount = 0;
    std::vector<SplitList> splitLists;
    /// The paths in the file that do not exist.
    std::vector<std::string> unresolvedPaths;
};

/// Tests the name of `file`.
bool isManifestOrClassList(const std::filesystem::path& file);
/// Paths resolve only to locations inside `boundary`. Throws Error with the path and the cause.
Manifest readManifest(const std::filesystem::path& file, const std::string& encoding,
                      const std::filesystem::path& boundary);
/// Reads one image per line. Removes the flags of the VOC devkit's per-class lists.
SplitList readSplitList(const std::filesystem::path& file, Split split, const std::string& encoding);
/// The class names of a manifest or class list. Throws Error with the path and the cause.
std::vector<std::string> readClassFile(const std::filesystem::path& file, const std::string& encoding = {});

} // namespace partscope
