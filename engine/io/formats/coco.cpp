#include "engine/io/formats/coco.h"

#include "engine/core/error.h"
#include "engine/core/sequences.h"
#include "engine/core/text.h"
#include "engine/io/formats/coco_fields.h"
#include "engine/io/formats/codecs.h"
#include "engine/io/text_file.h"

#include <format>
#include <unordered_map>

namespace partscope {
namespace {

std::optional<float> parseCocoScore(const QJsonObject& annotation) {
    return annotation["score"].isDouble() ? std::optional<float>(annotation["score"].toDouble()) : std::nullopt;
}

void recordExtraContent(const QJsonObject& annotation, std::set<std::string>& kinds) {
    const QJsonObject attributes = annotation["attributes"].toObject();
    for (const auto& [kind, isPresent] :
         {std::pair("masks", hasCocoMask(annotation)),
          {"keypoints", annotation.contains("keypoints")},
          {"attributes", attributes.size() > (attributes.contains("difficult") ? 1 : 0)}}) {
        if (isPresent) {
            kinds.insert(kind);
        }
    }
}

/// Fills the classes of `file` in order of id, and returns the class name of each category id.
std::unordered_map<std::string, std::string> readCategories(const QJsonObject& document, LabelFile& file) {
    std::vector categories =
        mapToVector(document["categories"].toArray(), [](const QJsonValue& value) { return value.toObject(); });
    if (const int rootIndex = findRootCategory(document); rootIndex >= 0) {
        file.ignoredContent.push_back("the category \"" + toStdString(categories[rootIndex].value("name")) +
                                      "\" only groups the others, and is not a class");
        categories.erase(categories.begin() + rootIndex);
    }
    std::ranges::stable_sort(categories, {}, [](const QJsonObject& category) { return category["id"].toInteger(); });
    std::unordered_map<std::string, std::string> classNameById;
    file.classIds.scheme = ClassIds::Scheme::Coco;
    for (const QJsonObject& category : std::as_const(categories)) {
        const std::string& name = classNameById[parseCocoId(category["id"])] =
            parseClassName(toStdString(category["name"]));
        file.classes.push_back(name);
        if (const auto id = parseNumber(parseCocoId(category["id"]))) {
            if (const auto [it, isNew] = file.classIds.byName.try_emplace(name, *id); !isNew) {
                file.warnings.push_back(
                    std::format(R"(categories {} and {} are both named "{}", and are treated as one class)", it->second,
                                *id, name));
            }
        }
    }
    return classNameById;
}

LabelFile readCoco(const QByteArray& utf8) {
    const QJsonObject root = parseJson(utf8).object();
    const QJsonArray annotations = root["annotations"].toArray();
    if (!root.contains("annotations") || (!annotations.empty() && annotations[0].toObject().contains("caption") &&
                                          !parseCocoBox(annotations[0].toObject()))) {
        return {.ignoredContent = {annotations.empty() ? "a COCO image list without annotations" : "COCO captions"}};
    }
    LabelFile file;
    std::unordered_map<std::string, int> entryIndexById;
    for (const QJsonValue image : root["images"].toArray()) {
        if (!entryIndexById.emplace(parseCocoId(image["id"]), sizeOf(file.entries)).second) {
            throw Error("duplicate image id " + parseCocoId(image["id"]));
        }
        const auto readDimension = [&](const char* name) { return image[name].toVariant().toDouble(); };
        file.entries.push_back(
            {.image = toStdString(image[image["file_name"].isUndefined() ? "coco_url" : "file_name"]),
             .size = toImageSize(readDimension("width"), readDimension("height")),
             .id = parseCocoId(image["id"])});
    }
    auto classNameById = readCategories(root, file);
    int boxCount = 0;
    for (int a = 0; a < annotations.size(); ++a) {
        const QJsonObject annotation = annotations[a].toObject();
        const auto entry = entryIndexById.find(parseCocoId(annotation["image_id"]));
        const std::optional<Box> box = parseCocoBox(annotation);
        boxCount += box ? 1 : 0;
        recordExtraContent(annotation, file.extraContent);
        if (entry == entryIndexById.end() || !box) {
            file.warnings.push_back(std::format("annotation {} has {} and was skipped", parseCocoId(annotation["id"]),
                                                box ? "an unknown image_id" : "no bbox"));
            continue;
        }
        const std::string category = parseCocoId(annotation["category_id"]);
        if (classNameById.try_emplace(category, "category " + category).second) {
            file.warnings.push_back("category " + category + " is not defined; its id is used as the class name");
        }
        file.entries[entry->second].objects.push_back({classNameById[category], *box, isCocoDifficult(annotation),
                                                       parseJsonFlag(annotation["iscrowd"]),
                                                       annotation["area"].toDouble(), a, parseCocoScore(annotation)});
    }
    if (boxCount == 0 && !annotations.empty()) {
        return {.warnings = {"none of its annotations has a bbox, so no labels were read from it"},
                .ignoredContent = {"COCO annotations without boxes"}};
    }
    return file;
}

bool isCocoFile(const QString& prefix, const QByteArray& bytes) {
    return !isJsonArray(prefix) && hasJsonKey("images", bytes) &&
           (hasJsonKey("annotations", bytes) || hasJsonKey("categories", bytes));
}

} // namespace

const FormatTraits kCocoFormat{.key = "coco",
                               .name = "COCO",
                               .extension = ".json",
                               .isEditable = true,
                               .supportsDifficult = true,
                               .supportsCrowds = true,
                               .supportsEmptyImages = true,
                               .supportsPolygons = true,
                               .matchesContent = isCocoFile,
                               .read = readCoco,
                               .write = writeCoco};

std::optional<Box> parseCocoBox(const QJsonObject& annotation) {
    const std::vector<double> numbers = parseJsonNumbers(annotation["bbox"], "a bbox value");
    if (numbers.empty()) {
        const std::vector<double> points = parseJsonNumbers(annotation["segmentation"], "a segmentation value");
        return points.empty() ? std::nullopt : std::optional(computeBoundingBox(points));
    }
    if (numbers.size() != 4) {
        throw Error(std::format("the bbox of annotation {} has {}, expected 4", parseCocoId(annotation["id"]),
                                formatCount(sizeOf(numbers), "number")));
    }
    return computeRotatedBounds({numbers[0], numbers[1], numbers[0] + numbers[2], numbers[1] + numbers[3]},
                                annotation["attributes"]["rotation"].toDouble());
}

int findRootCategory(const QJsonObject& document) {
    const QJsonArray categories = document["categories"].toArray();
    const QJsonValue first = categories.at(0);
    const auto isChild = [&](const QJsonValue& category) { return category["supercategory"] == first["name"]; };
    const auto usesRoot = [&](const QJsonValue& annotation) { return annotation["category_id"] == first["id"]; };
    const QJsonArray annotations = document["annotations"].toArray();
    const bool isRoot = first["supercategory"] == "none" && categories.size() > 1 &&
                        std::ranges::all_of(categories | std::views::drop(1), isChild) &&
                        std::ranges::none_of(annotations, usesRoot);
    return isRoot ? 0 : -1;
}

bool isCocoResults(const QByteArray& utf8) {
    const QByteArray prefix = utf8.left(1 << 16);
    return isJsonArray(prefix) && (prefix.simplified().replace(" ", "") == "[]" ||
                                   (hasJsonKey("image_id", prefix) && hasJsonKey("category_id", prefix)));
}

LabelFile readCocoResults(const QByteArray& utf8) {
    LabelFile file;
    std::unordered_map<std::string, int> entryIndexById;
    for (const QJsonValue result : parseJson(utf8).array()) {
        const auto [it, isNew] = entryIndexById.try_emplace(parseCocoId(result["image_id"]), sizeOf(file.entries));
        if (isNew) {
            file.entries.push_back({.image = toStdString(result["file_name"]), .id = it->first});
        }
        const std::optional<Box> box = parseCocoBox(result.toObject());
        if (!box) {
            throw Error("a result for image " + it->first + " has no bbox");
        }
        file.entries[it->second].objects.push_back({.label = parseCocoId(result["category_id"]),
                                                    .box = *box,
                                                    .score = parseJsonNumber(result["score"], "a score")});
    }
    return file;
}

} // namespace partscope
