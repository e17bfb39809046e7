#include "engine/io/labels/manifest.h"

#include "engine/core/sequences.h"
#include "engine/io/formats/yolo_manifest.h"
#include "engine/io/labels/paths.h"
#include "engine/io/limits.h"
#include "engine/io/text_file.h"

#include <QRegularExpression>

#include <functional>

namespace partscope {

namespace fs = std::filesystem;
namespace {

/// Manifests often hold paths of another machine or working directory, such as "../train/images" or "data/obj.names",
/// so leading components are removed until the path exists. The component that names the split is never removed.
fs::path resolveManifestPath(const std::string& text, const std::vector<fs::path>& bases, const fs::path& boundary) {
    const fs::path path = parseReference(text);
    const auto isSplit = [](const fs::path& component) { return parseSplitName(component.native()).has_value(); };
    for (auto first = path.begin(); first != path.end() && !first->empty(); ++first) {
        const auto suffix = std::ranges::subrange(first, path.end());
        if (std::ranges::any_of(path, isSplit) && std::ranges::none_of(suffix, isSplit)) {
            break;
        }
        for (const fs::path& base : bases) {
            const fs::path candidate = normalisePath(std::ranges::fold_left(suffix, base, std::divides()));
            if (std::error_code errorCode; isInside(candidate, boundary) && fs::exists(candidate, errorCode)) {
                return candidate;
            }
        }
    }
    return {};
}

YoloManifest parseManifestFile(const fs::path& file, const std::string& encoding) {
    requireSizeWithin(file, kMaxLabelFileMegabytes);
    return parseTextFile(file, encoding, std::bind_front(parseYoloManifest, file.extension().string()));
}

} // namespace

bool isManifestOrClassList(const fs::path& file) {
    return isOneOf(file.extension(), {".names", ".yaml", ".yml", ".data"}) ||
           isOneOf(file.filename(),
                   {"classes.txt", "class_names.txt", "predefined_classes.txt", "labels.txt", "_darknet.labels"});
}

Manifest readManifest(const fs::path& file, const std::string& encoding, const fs::path& boundary) {
    const YoloManifest content = parseManifestFile(file, encoding);
    Manifest manifest{file, file, content.classes, content.keypointValueCount};
    const std::vector bases{file.parent_path() / parseReference(content.rootPath), file.parent_path()};
    if (!content.classListPath.empty()) {
        manifest.classListPath = resolveManifestPath(content.classListPath, bases, boundary);
        if (manifest.classListPath.empty()) {
            manifest.unresolvedPaths.push_back(content.classListPath);
        } else {
            manifest.classes = parseManifestFile(manifest.classListPath, encoding).classes;
        }
    }
    for (const auto& [split, text] : content.splitPaths) {
        if (const fs::path path = resolveManifestPath(text, bases, boundary); path.empty()) {
            manifest.unresolvedPaths.push_back(text);
        } else {
            manifest.splitLists.push_back(fs::is_directory(path) ? SplitList{split, path, true}
                                                                 : readSplitList(path, split, encoding));
        }
    }
    return manifest;
}

SplitList readSplitList(const fs::path& file, Split split, const std::string& encoding) {
    static const QRegularExpression flagPattern(R"(\s+(-1|0|1)\s*$)");
    requireSizeWithin(file, kMaxLabelFileMegabytes);
    QStringList lines = parseTextFile(file, encoding, splitLines);
    lines.removeIf([](const QString& line) { return line.trimmed().isEmpty(); });
    if (lines.filter(flagPattern).size() == lines.size()) {
        lines.replaceInStrings(flagPattern, "");
    }
    // A row may continue after the image name with a class or a label file, or name only the label file.
    static const QRegularExpression suffixPattern(R"((?:(\.(?:jpe?g|png|bmp|tiff?|webp))\s.*|\.(?:xml|json|txt)\s*)$)",
                                                  QRegularExpression::CaseInsensitiveOption);
    lines.replaceInStrings(suffixPattern, "\\1");
    return {split, file, false, mapToVector(lines, [](const QString& line) { return line.trimmed().toStdString(); })};
}

std::vector<std::string> readClassFile(const fs::path& file, const std::string& encoding) {
    return readManifest(normalisePath(file), encoding, "/").classes;
}

} // namespace partscope
