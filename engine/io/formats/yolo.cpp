#include "engine/io/formats/yolo.h"

#include "engine/core/error.h"
#include "engine/core/sequences.h"
#include "engine/core/text.h"
#include "engine/io/formats/codecs.h"
#include "engine/io/limits.h"
#include "engine/io/text_file.h"

#include <QRegularExpression>

#include <cmath>

namespace partscope {
namespace {

constexpr int kBoxValueCount = 5;

QStringList splitRow(QString line) {
    static const QRegularExpression decimalCommaPattern(R"(^[^.]*\d[\s;]+-?\d[^.]*$)");
    static const QRegularExpression separators("[\\s;,]+");
    return (line.contains(',') && line.contains(decimalCommaPattern) ? line.replace(',', '.') : line)
        .split(separators, Qt::SkipEmptyParts);
}

/// Returns an empty vector for a blank line, a comment or a heading.
std::vector<double> parseRow(const QString& line, const std::string& location) {
    static const QRegularExpression headingPattern(R"(^\s*(#|[^\d]*$))");
    const std::string fieldName = location + ": a field";
    return mapToVector(line.contains(headingPattern) ? QStringList() : splitRow(line),
                       [&](const QString& field) { return requireNumber(field.toStdString(), fieldName); });
}

/// Whether the values after the box are triples whose third value is 0, 1 or 2. A row of odd length could also be a
/// polygon along the image border, so it needs a 2.
bool hasVisibilityFlags(const std::vector<double>& values) {
    const auto flags = values | std::views::drop(kBoxValueCount + 2) | std::views::stride(3);
    return values.size() > kBoxValueCount && (values.size() - kBoxValueCount) % 3 == 0 &&
           std::ranges::all_of(flags, [](double flag) { return flag == 0 || flag == 1 || flag == 2; }) &&
           (values.size() % 2 == 0 || std::ranges::contains(flags, 2));
}

/// The polygon row that stands for a box among polygons: anticlockwise from the top left corner.
std::vector<double> toBoxOutline(const Box& box) {
    return {box.x0, box.y0, box.x0, box.y1, box.x1, box.y1, box.x1, box.y0};
}

/// Also records the form of the row in `dialect`.
Annotation parseObject(std::vector<double> values, int keypointValueCount, const std::string& location,
                       YoloDialect& dialect) {
    if (values.size() < kBoxValueCount) {
        throw Error(location + " has " + formatCount(sizeOf(values), "number") +
                    "; expected 5: class, centre x, centre y, width and height");
    }
    if (values[0] < 0 || values[0] >= kMaxLabelClasses || values[0] != std::floor(values[0])) {
        throw Error(location + " does not start with a class index");
    }
    if (*std::max_element(values.begin() + 1, values.begin() + kBoxValueCount) > 2) {
        throw Error(location + " appears to be in pixels; YOLO coordinates must be normalised to [0, 1]");
    }
    const int extraCount = sizeOf(values) - kBoxValueCount;
    if (keypointValueCount == 0 || (extraCount != keypointValueCount && extraCount != keypointValueCount + 1)) {
        keypointValueCount = hasVisibilityFlags(values) ? extraCount : 0;
    }
    dialect.keypointValueCount = std::max(dialect.keypointValueCount, keypointValueCount);
    std::optional<float> score;
    if ((extraCount - keypointValueCount) % 2 == 1) {
        if (values.back() < 0 || values.back() > 1) {
            throw Error(location + " ends with " + formatShortest(values.back()) + ", expected a confidence in [0, 1]");
        }
        score = values.back();
        values.pop_back();
    }
    Annotation object{formatShortest(std::abs(values[0])),
                      Box::fromCentre(values[1], values[2], std::abs(values[3]), std::abs(values[4]))};
    if (sizeOf(values) > kBoxValueCount + keypointValueCount) {
        dialect.hasPolygons = true;
        object = createPolygonShape(object.label, {values.begin() + 1, values.end()});
        if (score || object.polygon == toBoxOutline(object.box)) {
            object.polygon.clear();
        }
    }
    object.score = score;
    return object;
}

QString formatRow(int classIndex, const Annotation& object, Size size, bool isPolygon) {
    const Box box{object.box.x0 / size.width, object.box.y0 / size.height, object.box.x1 / size.width,
                  object.box.y1 / size.height};
    std::vector<double> values =
        isPolygon ? toBoxOutline(box) : std::vector{box.centreX(), box.centreY(), box.width(), box.height()};
    if (object.score) {
        values.push_back(roundCoordinate(*object.score));
    }
    const auto formatValue = [](double value) { return formatShortest(std::round(value * 1e12) / 1e12); };
    return QString::fromStdString(std::to_string(classIndex) + " " +
                                  joinStrings(mapToVector(values, formatValue), " "));
}

/// The keypoints of `originalRow` if it has them, and otherwise invisible ones, with a leading space.
QString formatKeypoints(const QString& originalRow, int valueCount) {
    const QStringList fields = splitRow(originalRow).mid(kBoxValueCount, valueCount);
    return fields.size() == valueCount && valueCount > 0 ? " " + fields.join(' ') : QString(" 0").repeated(valueCount);
}

QByteArray writeYolo(const LabelFile& labels, const QByteArray& originalBytes) {
    const LabelEntry& entry = labels.entries.front();
    if (entry.size.isEmpty() && !entry.objects.empty()) {
        throw Error("YOLO requires the size of " + entry.image + ", which is unknown");
    }
    const LabelFile original = readYolo(originalBytes, labels.yoloDialect.keypointValueCount);
    const Annotations& originalObjects = original.entries.front().objects;
    // Ultralytics reads every row of a file with one polygon as a polygon.
    const bool isPolygon =
        original.yoloDialect.hasPolygons || (originalObjects.empty() && labels.yoloDialect.hasPolygons);
    const int keypointValueCount = isPolygon ? 0 : labels.yoloDialect.keypointValueCount;
    const QStringList originalLines = splitLines(originalBytes);
    QStringList lines = originalLines;
    std::map<int, const Annotation*> objectsByLine;
    for (const Annotation& originalObject : originalObjects) {
        lines[originalObject.sourceIndex].clear();
        objectsByLine[originalObject.sourceIndex] = &originalObject;
    }
    for (const Annotation& object : entry.objects) {
        const auto it = objectsByLine.find(object.sourceIndex);
        if (it == objectsByLine.end()) {
            lines.append(formatRow(findClassIndex(object.label, labels.classes), object, entry.size, isPolygon) +
                         formatKeypoints({}, keypointValueCount));
            continue;
        }
        // Several indices may have the same name.
        const int originalIndex = std::stoi(it->second->label);
        const bool isSameClass = getClassName(labels.classes, originalIndex) == object.label;
        const QString& originalLine = originalLines[object.sourceIndex];
        const QString line = formatRow(isSameClass ? originalIndex : findClassIndex(object.label, labels.classes),
                                       object, entry.size, isPolygon);
        const bool isUnchanged =
            isSameClass && !it->second->score && isSameBox(toPixelBox(it->second->box, entry.size), object.box);
        lines[object.sourceIndex] =
            isUnchanged ? originalLine : line + formatKeypoints(originalLine, keypointValueCount);
    }
    lines.removeAll(QString());
    return lines.isEmpty() ? QByteArray() : (lines.join('\n') + '\n').toUtf8();
}

LabelFile readYoloWithoutManifest(const QByteArray& utf8) {
    return readYolo(utf8, 0);
}

/// True unless the file is prose, such as a caption: it has only comments, or a line that is mostly numbers.
bool isYoloFile(const QString& prefix, const QByteArray& bytes) {
    bool hasProse = false;
    for (const QString& line : splitLines(bytes.left(prefix.size()))) {
        const QStringList fields = line.trimmed().startsWith('#') ? QStringList() : splitRow(line);
        const auto numberCount = std::ranges::count_if(
            fields, [](const QString& field) { return parseNumber(field.toStdString()).has_value(); });
        if (numberCount >= 2 &&
            (numberCount == fields.size() || (numberCount >= 4 && 2 * numberCount > fields.size()))) {
            return true;
        }
        hasProse = hasProse || !fields.empty();
    }
    return !hasProse;
}

} // namespace

const FormatTraits kYoloFormat{.key = "yolo",
                               .name = "YOLO",
                               .extension = ".txt",
                               .hasFilePerImage = true,
                               .isEditable = true,
                               .supportsEmptyImages = true,
                               .matchesContent = isYoloFile,
                               .read = readYoloWithoutManifest,
                               .write = writeYolo};

LabelFile readYolo(const QByteArray& utf8, int keypointValueCount) {
    LabelFile file;
    file.entries.push_back({.isNormalised = true});
    for (const auto& [lineIndex, line] : std::views::enumerate(splitLines(utf8))) {
        const std::string location = "line " + std::to_string(lineIndex + 1);
        if (std::vector<double> values = parseRow(line, location); !values.empty()) {
            Annotation object = parseObject(std::move(values), keypointValueCount, location, file.yoloDialect);
            object.sourceIndex = static_cast<int>(lineIndex);
            (object.polygon.empty() ? file.entries[0].objects : file.entries[0].nonBoxShapes)
                .push_back(std::move(object));
        }
    }
    if (file.yoloDialect.keypointValueCount > 0) {
        file.extraContent.insert("keypoints");
    }
    return file;
}

std::string formatPlaceholderName(int classIndex) {
    return "class " + std::to_string(classIndex);
}

std::string getClassName(const std::vector<std::string>& classes, int classIndex) {
    return classIndex < sizeOf(classes) && !classes[classIndex].empty() ? classes[classIndex]
                                                                        : formatPlaceholderName(classIndex);
}

int findClassIndex(const std::string& name, const std::vector<std::string>& classes) {
    if (const auto it = std::ranges::find(classes, name); it != classes.end()) {
        return static_cast<int>(it - classes.begin());
    }
    const int index = QString::fromStdString(name).section(' ', 1).toInt();
    return index >= 0 && index < kMaxLabelClasses && name == formatPlaceholderName(index) ? index : -1;
}

Box toPixelBox(const Box& box, Size imageSize) {
    // Most tools write six decimals, so values within 1e-6 * dimension of an integer are rounded to it.
    const auto toPixels = [](double fraction, int dimension) {
        const double pixels = fraction * dimension;
        return std::abs(pixels - std::round(pixels)) < 1e-6 * dimension ? std::round(pixels) : pixels;
    };
    return roundBox({toPixels(box.x0, imageSize.width), toPixels(box.y0, imageSize.height),
                     toPixels(box.x1, imageSize.width), toPixels(box.y1, imageSize.height)});
}

} // namespace partscope
