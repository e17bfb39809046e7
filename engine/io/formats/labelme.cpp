#include "engine/io/formats/codecs.h"
#include "engine/io/formats/json.h"

#include <format>
#include <map>
#include <ranges>

namespace partscope {
namespace {

bool isRectangle(const QJsonValue& shape) {
    return shape["shape_type"].toString().compare("rectangle", Qt::CaseInsensitive) == 0;
}

bool isReservedLabel(const std::string& label) {
    return label == "__ignore__" || label == "_background_";
}

Annotation readShape(const QJsonValue& shape, int sourceIndex) {
    const auto points = parseJsonNumbers(shape["points"], std::format("shape {}: a coordinate", sourceIndex + 1));
    const QString type = shape["shape_type"].toString("polygon").toLower();
    Annotation object{parseClassName(toStdString(shape["label"])), computeBoundingBox(points)};
    if (type == "circle" && points.size() == 4) {
        const double diameter = 2 * std::hypot(points[2] - points[0], points[3] - points[1]);
        object = createPolygonShape(object.label,
                                    approximateEllipse(Box::fromCentre(points[0], points[1], diameter, diameter)));
    } else if (type == "mask") {
        object = createPolygonShape(object.label, rotateCorners(object.box, 0, 0, 0));
    } else if (type == "polygon" || type == "rotation" || type == "oriented_rectangle") {
        object = createPolygonShape(object.label, points);
    }
    if (isReservedLabel(object.label)) {
        object.polygon.clear();
    }
    object.isDifficult = parseJsonFlag(shape["difficult"]) || parseJsonFlag(shape["flags"]["difficult"]);
    object.sourceIndex = sourceIndex;
    return object;
}

QJsonObject writeShape(QJsonObject shape, const Annotation& object) {
    const bool isDifficult = object.isIgnored();
    const Annotation originalObject =
        shape.isEmpty() ? Annotation{.box = {-1, -1, -1, -1}} : readShape(shape, object.sourceIndex);
    if (shape.isEmpty()) {
        shape = {
            {"group_id", QJsonValue()}, {"description", ""}, {"shape_type", "rectangle"}, {"flags", QJsonObject()}};
    }
    shape["label"] = toJsonString(object.label);
    if (!object.polygon.empty()) {
        QJsonArray points;
        for (const auto& point : object.polygon | std::views::chunk(2)) {
            points.append(QJsonArray{point[0], point[1]});
        }
        shape["shape_type"] = "polygon";
        shape["points"] = points;
    } else if (const Box box = roundBox(object.box); !isSameBox(originalObject.box, object.box)) {
        const QJsonArray topLeft{box.x0, box.y0};
        const QJsonArray bottomRight{box.x1, box.y1};
        // X-AnyLabeling writes all four corners.
        shape["points"] = shape.value("points").toArray().size() == 4
                              ? QJsonArray{topLeft, QJsonArray{box.x1, box.y0}, bottomRight, QJsonArray{box.x0, box.y1}}
                              : QJsonArray{topLeft, bottomRight};
    }
    if (originalObject.isDifficult != isDifficult && shape.contains("difficult")) {
        shape["difficult"] = isDifficult;
    }
    if (QJsonObject flags = shape.value("flags").toObject();
        originalObject.isDifficult != isDifficult && (!shape.contains("difficult") || flags.contains("difficult"))) {
        flags["difficult"] = isDifficult;
        shape["flags"] = flags;
    }
    return shape;
}

LabelFile readLabelme(const QByteArray& bytes) {
    const QJsonObject root = parseJson(bytes).object();
    if (!root["shapes"].isArray()) {
        throw Error("missing \"shapes\" array");
    }
    LabelEntry entry{toStdString(root["imagePath"]),
                     toImageSize(root["imageWidth"].toDouble(), root["imageHeight"].toDouble())};
    const QJsonArray shapes = root["shapes"].toArray();
    for (int s = 0; s < shapes.size(); ++s) {
        const Annotation shape = readShape(shapes[s], s);
        const bool isObject = isRectangle(shapes[s]) && !isReservedLabel(shape.label);
        (isObject ? entry.objects : entry.nonBoxShapes).push_back(shape);
    }
    const auto hasAttributes = [](const QJsonValue& shape) {
        return shape["group_id"].isDouble() || !shape["description"].toString().isEmpty() ||
               !shape["attributes"].toObject().isEmpty();
    };
    return {.entries = {entry},
            .extraContent = std::ranges::any_of(shapes, hasAttributes) ? std::set<std::string>{"attributes"}
                                                                       : std::set<std::string>()};
}

QByteArray writeLabelme(const LabelFile& labels, const QByteArray& originalBytes) {
    const LabelEntry& entry = labels.entries.front();
    QJsonObject root = originalBytes.isEmpty() ? QJsonObject{{"version", "5.4.1"},
                                                             {"flags", QJsonObject()},
                                                             {"imagePath", toJsonString(entry.image)},
                                                             {"imageData", QJsonValue()}}
                                               : parseJson(originalBytes).object();
    if (!entry.size.isEmpty()) {
        root["imageWidth"] = entry.size.width;
        root["imageHeight"] = entry.size.height;
    }
    // Preserve the order of the shapes, which is their z-order.
    const QJsonArray originalShapes = root.value("shapes").toArray();
    std::multimap<int, QJsonObject> indexedShapes;
    for (const Annotation& nonBoxShape :
         originalBytes.isEmpty() ? Annotations() : readLabelme(originalBytes).entries.front().nonBoxShapes) {
        indexedShapes.emplace(nonBoxShape.sourceIndex, originalShapes[nonBoxShape.sourceIndex].toObject());
    }
    for (const Annotation& object : entry.objects) {
        indexedShapes.emplace(object.sourceIndex < 0 ? originalShapes.size() : object.sourceIndex,
                              writeShape(originalShapes.at(object.sourceIndex).toObject(), object));
    }
    QJsonArray shapes;
    std::ranges::copy(indexedShapes | std::views::values, std::back_inserter(shapes));
    root["shapes"] = shapes;
    return QJsonDocument(root).toJson();
}

bool isLabelmeFile(const QString& prefix, const QByteArray& bytes) {
    return !isJsonArray(prefix) && (prefix.contains("\"shapes\"") || prefix.contains("\"imagePath\"") ||
                                    (hasJsonKey("shapes", bytes) && !hasJsonKey("images", bytes)));
}

} // namespace

const FormatTraits kLabelmeFormat{.key = "labelme",
                                  .name = "labelme",
                                  .extension = ".json",
                                  .hasFilePerImage = true,
                                  .isEditable = true,
                                  .supportsDifficult = true,
                                  .supportsEmptyImages = true,
                                  .supportsPolygons = true,
                                  .matchesContent = isLabelmeFile,
                                  .read = readLabelme,
                                  .write = writeLabelme};

} // namespace partscope
