#include "engine/io/formats/yolo_manifest.h"

#include "engine/core/sequences.h"
#include "engine/core/text.h"
#include "engine/io/formats/yolo.h"
#include "engine/io/limits.h"
#include "engine/io/text_file.h"

#include <QRegularExpression>

#include <format>
#include <yaml-cpp/yaml.h>

namespace partscope {
namespace {

bool isYaml(const std::string& extension) {
    return toLowerCase(extension) == ".yaml" || toLowerCase(extension) == ".yml";
}

/// Returns an empty mapping for any other kind of document.
YAML::Node parseYaml(const QByteArray& utf8) {
    try {
        const YAML::Node root = YAML::Load(utf8.toStdString());
        return root.IsMap() ? root : YAML::Node(YAML::NodeType::Map);
    } catch (const YAML::Exception& exception) {
        throw Error(std::format("line {} is not valid YAML: {}", exception.mark.line + 1, exception.msg));
    }
}

/// The scalar nodes under `names`, by class id.
std::map<int, YAML::Node> findNameNodes(const YAML::Node& names) {
    std::map<int, YAML::Node> nodes;
    for (const auto& item : names) {
        const int classIndex = names.IsMap() ? item.first.as<int>(-1) : sizeOf(nodes);
        if (classIndex < 0 || classIndex >= kMaxLabelClasses) {
            throw Error("a key under `names` is not a valid class index");
        }
        nodes.emplace(classIndex, names.IsMap() ? item.second : static_cast<const YAML::Node&>(item));
    }
    return nodes;
}

YoloManifest parseDataYaml(const QByteArray& utf8) {
    YoloManifest manifest;
    int classCount = 0;
    for (const auto& item : parseYaml(utf8)) {
        const std::string key = item.first.Scalar();
        const YAML::Node value = item.second;
        if (key == "names") {
            manifest.classListPath = value.Scalar();
            for (const auto& [classIndex, node] : findNameNodes(value)) {
                manifest.classes.resize(classIndex + 1);
                manifest.classes[classIndex] = trimWhitespace(node.Scalar());
            }
        } else if (key == "nc") {
            classCount = value.as<int>(0);
        } else if (key == "path") {
            manifest.rootPath = value.Scalar();
        } else if (key == "kpt_shape" && value.IsSequence() && value.size() == 2) {
            manifest.keypointValueCount =
                std::clamp(value[0].as<int>(0), 0, 1000) * std::clamp(value[1].as<int>(0), 0, 3);
        } else if (const auto split = parseSplitName(key); split && key.find_first_of("_-") == std::string::npos) {
            for (const YAML::Node& path :
                 value.IsSequence() ? value.as<std::vector<YAML::Node>>() : std::vector{value}) {
                manifest.splitPaths.insert(manifest.splitPaths.end(), path.Scalar().empty() ? 0 : 1,
                                           {*split, path.Scalar()});
            }
        }
    }
    // Ultralytics allows `nc` without `names`.
    if (manifest.classes.empty() && manifest.classListPath.empty() && classCount > 0) {
        requireAtMost(classCount, kMaxLabelClasses, "classes");
        manifest.classes = mapIndices(classCount, formatPlaceholderName);
    }
    return manifest;
}

YoloManifest parseDarknetData(const QByteArray& utf8) {
    YoloManifest manifest;
    for (const QString& line : splitLines(utf8)) {
        const std::string key = line.section('=', 0, 0).trimmed().toStdString();
        const std::string value = line.section('=', 1).trimmed().toStdString();
        if (key == "names") {
            manifest.classListPath = value;
        } else if (key == "train" || key == "valid" || key == "test") {
            manifest.splitPaths.emplace_back(parseSplitName(key).value_or(Split::Train), value);
        }
    }
    return manifest;
}

/// Without quotes, YAML would parse "no" as a boolean and "007" as an integer.
QByteArray quoteYaml(const std::string& text) {
    YAML::Emitter emitter;
    emitter << YAML::DoubleQuoted << text;
    return emitter.c_str();
}

QByteArray formatNamesBlock(const std::vector<std::string>& classes) {
    QByteArray text = "names:\n";
    for (int c = 0; c < sizeOf(classes); ++c) {
        text += "  " + QByteArray::number(c) + ": " + quoteYaml(getClassName(classes, c)) + '\n';
    }
    return text;
}

/// The offset in `text` just past the scalar `node`.
qsizetype findScalarEnd(const QByteArray& text, const YAML::Node& node) {
    static const QRegularExpression quotedPattern(R"re(^("(\\.|[^"\\])*"|'(''|[^'])*'))re");
    const qsizetype start = node.Mark().pos;
    const auto match = quotedPattern.match(QString::fromLatin1(text.mid(start, 10 * std::ssize(node.Scalar()) + 2)));
    return start + (match.hasMatch() ? match.capturedLength() : std::ssize(node.Scalar()));
}

/// yaml-cpp discards comments and quotes, so this edits the text at the offsets of the parsed nodes.
QByteArray editDataYaml(QByteArray text, const std::vector<std::string>& classes) {
    const YAML::Node root = parseYaml(text);
    // Maps an offset to the end offset and the replacement. Applied in descending order, the offsets stay valid.
    std::map<qsizetype, std::pair<qsizetype, QByteArray>, std::greater<>> edits;
    const QByteArray newline = text.contains("\r\n") ? "\r\n" : "\n";
    if (const YAML::Node count = root["nc"]; count && count.IsScalar()) {
        edits[count.Mark().pos] = {findScalarEnd(text, count), QByteArray::number(sizeOf(classes))};
    }
    const auto nodes = root["names"] ? findNameNodes(root["names"]) : std::map<int, YAML::Node>();
    QByteArray appendedText;
    qsizetype appendOffset = 0;
    if (!nodes.empty()) {
        const YAML::Node names = root["names"];
        // Assigning to a YAML::Node modifies the document, which rules out std::ranges::max().
        const YAML::Node last =
            std::ranges::max_element(nodes, {}, [](const auto& entry) { return entry.second.Mark().pos; })->second;
        const QByteArray line = text.mid(text.lastIndexOf('\n', last.Mark().pos) + 1);
        const bool isFlow = names.Style() == YAML::EmitterStyle::Flow;
        const QByteArray separator =
            isFlow ? ", " : newline + line.left(line.indexOf(line.trimmed().front())) + (names.IsMap() ? "" : "- ");
        appendOffset = isFlow ? findScalarEnd(text, last) : (text + newline).indexOf(newline, last.Mark().pos);
        for (int c = 0; c < sizeOf(classes); ++c) {
            const QByteArray name = quoteYaml(getClassName(classes, c));
            if (const auto it = nodes.find(c); it == nodes.end()) {
                appendedText += separator + (names.IsMap() ? QByteArray::number(c) + ": " : "") + name;
            } else if (trimWhitespace(it->second.Scalar()) != classes[c]) {
                edits[it->second.Mark().pos] = {findScalarEnd(text, it->second), name};
            }
        }
    }
    edits.try_emplace(appendOffset, appendOffset, appendedText);
    for (const auto& [start, edit] : edits) {
        text.replace(start, edit.first - start, edit.second);
    }
    if (nodes.empty()) {
        static const QRegularExpression emptyNames(R"(^names:.*\n?)", QRegularExpression::MultilineOption);
        text = QString(text).remove(emptyNames).toUtf8();
        text +=
            (text.isEmpty() || text.endsWith('\n') ? "" : newline) + formatNamesBlock(classes).replace("\n", newline);
    }
    return text;
}

} // namespace

YoloManifest parseYoloManifest(const std::string& extension, const QByteArray& utf8) {
    if (isYaml(extension) || toLowerCase(extension) == ".data") {
        return isYaml(extension) ? parseDataYaml(utf8) : parseDarknetData(utf8);
    }
    // Line n names class n, so a blank line between names is an unnamed class.
    const QStringList lines = utf8.trimmed().isEmpty() ? QStringList() : splitLines(utf8.trimmed());
    requireAtMost(lines.size(), kMaxLabelClasses, "classes");
    return {mapToVector(lines, [](const QString& line) { return line.trimmed().toStdString(); })};
}

QByteArray writeClassList(const std::string& extension, const QByteArray& originalBytes,
                          const std::vector<std::string>& classes) {
    if (toLowerCase(extension) == ".data") {
        static const QRegularExpression countPattern(R"(^(\s*classes\s*=\s*)\d+)", QRegularExpression::MultilineOption);
        const auto match = countPattern.match(originalBytes);
        return match.hasMatch() ? QString(originalBytes)
                                      .replace(match.capturedEnd(1), match.capturedEnd() - match.capturedEnd(1),
                                               QString::number(classes.size()))
                                      .toUtf8()
                                : originalBytes;
    }
    const auto names = mapIndices(sizeOf(classes), [&](int c) { return getClassName(classes, c); });
    if (!isYaml(extension)) {
        const auto toLine = [](const std::string& name) {
            return QString::fromStdString(name).replace('\n', ' ').replace('\r', ' ').toStdString() + '\n';
        };
        return QByteArray::fromStdString(joinStrings(mapToVector(names, toLine), ""));
    }
    const QByteArray text = editDataYaml(originalBytes, classes);
    const std::vector<std::string> written = parseDataYaml(text).classes;
    if (mapIndices(sizeOf(written), [&](int c) { return getClassName(written, c); }) != names) {
        throw Error("the `names` key has a form that cannot be edited; write it as a plain list");
    }
    return text;
}

QByteArray createDataYaml(const std::vector<std::pair<Split, std::string>>& splitPaths,
                          const std::vector<std::string>& classes) {
    YAML::Emitter emitter;
    emitter << YAML::BeginMap;
    for (const auto& [split, path] : splitPaths) {
        emitter << YAML::Key << getSplitName(split) << YAML::Value << path;
    }
    emitter << YAML::Key << "nc" << YAML::Value << classes.size() << YAML::EndMap;
    return QByteArray(emitter.c_str()) + '\n' + formatNamesBlock(classes);
}

} // namespace partscope
