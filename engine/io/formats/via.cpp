#include "engine/core/sequences.h"
#include "engine/core/text.h"
#include "engine/io/formats/codecs.h"
#include "engine/io/formats/json.h"

#include <QJsonArray>

#include <numbers>
#include <set>

namespace partscope {
namespace {

/// VIA stores lists as arrays or, in version 1 and at the top level, as objects.
QJsonArray listViaItems(const QJsonValue& container) {
    const QJsonObject object = container.toObject();
    QJsonArray items = container.toArray();
    std::ranges::copy(object, std::back_inserter(items));
    return items;
}

/// A checkbox attribute is an object with a key for each selected option.
std::string getViaAttribute(const QJsonValue& region, const QString& key) {
    const QJsonValue value = region["region_attributes"][key];
    return value.isObject() ? value.toObject().keys().join(", ").toStdString() : toStdString(value);
}

/// VIA has no class field: the user names the region attributes.
QString selectClassAttribute(const QJsonArray& images, std::vector<std::string>& warnings) {
    std::set<QString> keys;
    for (const auto& image : images) {
        for (const auto& region : listViaItems(image.toObject().value("regions"))) {
            keys.insert_range(region.toObject().value("region_attributes").toObject().keys());
        }
    }
    const auto computeRank = [](const QString& key) {
        const QString name = key.toLower();
        return std::tuple(name == "class" || name == "label",
                          name.contains("class") || name.contains("label") || name == "category", name == "name",
                          name == "type");
    };
    const QString best = keys.empty() ? QString() : *std::ranges::max_element(keys, {}, computeRank);
    if (keys.size() > 1 && !std::get<1>(computeRank(best))) {
        warnings.push_back("the region attribute \"" + best.toStdString() +
                           R"(" is used as the class; name an attribute "class" to select another)");
    }
    return best;
}

void addViaRegion(LabelEntry& entry, const QJsonValue& shape, const std::string& label) {
    const auto readNumber = [&](const char* name) {
        return parseJsonNumber(shape[name], "a region of " + entry.image + ": " + name);
    };
    if (shape["name"] == "rect") {
        const Box extent{0, 0, readNumber("width"), readNumber("height")};
        entry.objects.push_back({label, roundBox(extent.translated(readNumber("x"), readNumber("y")))});
    } else if (const bool isCircle = shape["name"] == "circle"; isCircle || shape["name"] == "ellipse") {
        const Box box = Box::fromCentre(readNumber("cx"), readNumber("cy"), 2 * readNumber(isCircle ? "r" : "rx"),
                                        2 * readNumber(isCircle ? "r" : "ry"));
        entry.nonBoxShapes.push_back(
            createPolygonShape(label, approximateEllipse(box, shape["theta"].toDouble() * 180 / std::numbers::pi)));
    } else {
        std::vector<double> points;
        for (const auto& [x, y] : std::views::zip(parseJsonNumbers(shape["all_points_x"], "a coordinate"),
                                                  parseJsonNumbers(shape["all_points_y"], "a coordinate"))) {
            points.insert(points.end(), {x, y});
        }
        const Annotation outline{label, points.empty() ? Box() : computeBoundingBox(points)};
        entry.nonBoxShapes.push_back(shape["name"] == "polygon" ? createPolygonShape(label, points) : outline);
    }
}

LabelFile readVia(const QByteArray& utf8) {
    const QJsonDocument document = parseJson(utf8);
    const QJsonValue root = document.isArray() ? QJsonValue(document.array()) : QJsonValue(document.object());
    const QJsonArray images = listViaItems(root["_via_img_metadata"].isObject() ? root["_via_img_metadata"] : root);
    LabelFile file;
    const QString classAttribute = selectClassAttribute(images, file.warnings);
    for (const QJsonValue image : images) {
        // A project lists every image, so one without regions is unlabelled rather than empty.
        if (const QJsonArray regions = listViaItems(image["regions"]); !regions.empty()) {
            LabelEntry& entry = file.entries.emplace_back(toStdString(image["filename"]));
            for (const QJsonValue region : regions) {
                const std::string label(trimWhitespace(getViaAttribute(region, classAttribute)));
                addViaRegion(entry, region["shape_attributes"], label.empty() ? "object" : label);
            }
        }
    }
    return file;
}

bool isViaFile(const QString& /*prefix*/, const QByteArray& bytes) {
    return hasJsonKey("shape_attributes", bytes) && hasJsonKey("regions", bytes);
}

} // namespace

const FormatTraits kViaFormat{
    .key = "via", .name = "VIA", .extension = ".json", .matchesContent = isViaFile, .read = readVia};

} // namespace partscope
