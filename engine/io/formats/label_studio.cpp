#include "engine/core/sequences.h"
#include "engine/core/text.h"
#include "engine/data/image_files.h"
#include "engine/io/formats/codecs.h"
#include "engine/io/formats/json.h"

#include <QJsonArray>
#include <QRegularExpression>
#include <QUrl>

#include <map>

namespace partscope {
namespace {

/// The path in the first field of `data` that refers to an image: an upload, a URL, or "/data/local-files/?d=PATH".
QString findTaskImage(const QJsonObject& data) {
    for (const QJsonValue value : data) {
        const QString reference = value.toString().section("?d=", -1).section('?', 0, 0);
        if (const QString path = QUrl::fromPercentEncoding(reference.toUtf8()); isImageFile(path.toStdString())) {
            return path;
        }
    }
    return {};
}

/// `value` is in percent of the original size. A rectangle rotates about its top left corner.
void addTaskRegion(LabelEntry& entry, const QJsonValue& region, const QJsonValue& value, std::optional<float> score) {
    QJsonArray labels;
    for (const char* key :
         {"choices", "rectanglelabels", "polygonlabels", "ellipselabels", "brushlabels", "keypointlabels", "labels"}) {
        labels = value[key].isArray() ? value[key].toArray() : labels;
    }
    const Size size = toImageSize(region["original_width"].toDouble(), region["original_height"].toDouble());
    if (value["x"].isUndefined() && value["points"].isUndefined() && value["rle"].isUndefined()) {
        return;
    }
    entry.size = size;
    entry.isNormalised = size.isEmpty();
    const std::array scales{std::max(1, size.width) / 100.0, std::max(1, size.height) / 100.0};
    const auto readLength = [&](const char* name, int axis) {
        return scales.at(axis) * parseJsonNumber(value[name], "a region of " + entry.image + ": " + name);
    };
    const std::string label = labels.empty() ? "object" : parseClassName(toStdString(labels.first()));
    const double rotation = value["rotation"].toDouble();
    Annotation shape{label};
    if (std::vector<double> points = parseJsonNumbers(value["points"], "a coordinate"); !points.empty()) {
        for (int i = 0; i < sizeOf(points); ++i) {
            points[i] *= scales.at(i % 2);
        }
        shape = createPolygonShape(label, points);
    } else if (!value["radiusX"].isUndefined()) {
        const Box box = Box::fromCentre(readLength("x", 0), readLength("y", 1), 2 * readLength("radiusX", 0),
                                        2 * readLength("radiusY", 1));
        shape = createPolygonShape(label, approximateEllipse(box, rotation));
    } else if (!value["height"].isUndefined()) {
        const Box box = Box{0, 0, readLength("width", 0), readLength("height", 1)}.translated(readLength("x", 0),
                                                                                              readLength("y", 1));
        shape.box = computeBoundingBox(rotateCorners(box, rotation, box.x0, box.y0));
    }
    shape.score = score;
    const bool isBox = shape.polygon.empty() || score;
    (isBox && !shape.box.isEmpty() ? entry.objects : entry.nonBoxShapes).push_back(shape);
}

/// The geometry and the class of a region may be separate results with the same id.
QJsonArray mergeRegionResults(const QJsonArray& results) {
    QJsonArray regions;
    std::map<QString, qsizetype> indexById;
    for (const QJsonValue result : results) {
        const auto [it, isNew] = indexById.try_emplace(result["id"].toString(), regions.size());
        if (isNew || it->first.isEmpty()) {
            regions.append(result);
            continue;
        }
        QJsonObject region = regions[it->second].toObject();
        QVariantMap value = region.value("value").toObject().toVariantMap();
        value.insert(result["value"].toObject().toVariantMap());
        region["value"] = QJsonObject::fromVariantMap(value);
        regions[it->second] = region;
    }
    return regions;
}

/// Reads the last annotation that was not skipped, or else the last prediction. Returns false if there is neither.
bool addTaskResults(LabelEntry& entry, const QJsonValue& task) {
    const auto isSubmitted = [](const QJsonValue& item) {
        return item["result"].isArray() && !item["was_cancelled"].toBool();
    };
    for (const QString key : {"annotations", "completions", "predictions"}) {
        if (const auto items = filterToVector(task[key].toArray(), isSubmitted); !items.empty()) {
            const QJsonValue& item = items.back();
            for (const QJsonValue region : mergeRegionResults(item["result"].toArray())) {
                const std::optional<float> score = region["score"].toDouble(item["score"].toDouble(0.5));
                addTaskRegion(entry, region, region["value"], key == "predictions" ? score : std::nullopt);
            }
            return true;
        }
    }
    return false;
}

LabelFile readLabelStudio(const QByteArray& utf8) {
    static const QRegularExpression uploadPrefix("(?<=/)[0-9a-f]{8}-(?=[^/]+$)");
    LabelFile file;
    for (const QJsonValue task : parseJson(utf8).array()) {
        // The JSON-MIN export has the image and the regions as fields of the task.
        const bool isMinimal = !task["data"].isObject();
        QString image = findTaskImage((isMinimal ? task : task["data"]).toObject());
        LabelEntry entry{image.toStdString()};
        entry.alternativeImage = image.remove(uploadPrefix).toStdString();
        for (const QJsonValue field : isMinimal ? task.toObject() : QJsonObject()) {
            for (const QJsonValue region : field.toArray()) {
                addTaskRegion(entry, region, region, std::nullopt);
            }
        }
        if (entry.image.empty()) {
            file.warnings.push_back("task " + toStdString(task["id"]) + " names no image, and was skipped");
        } else if (isMinimal || addTaskResults(entry, task)) {
            file.entries.push_back(std::move(entry));
        }
    }
    return file;
}

bool isLabelStudioFile(const QString& prefix, const QByteArray& bytes) {
    return isJsonArray(prefix) && (hasJsonKey("original_width", bytes) || hasJsonKey("rectanglelabels", bytes));
}

} // namespace

const FormatTraits kLabelStudioFormat{.key = "labelstudio",
                                      .name = "Label Studio",
                                      .extension = ".json",
                                      .matchesContent = isLabelStudioFile,
                                      .read = readLabelStudio};

} // namespace partscope
