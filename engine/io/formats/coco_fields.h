#pragma once

#include "engine/data/detection_dataset.h"
#include "engine/io/formats/json.h"
#include "engine/io/formats/label_format.h"

#include <QJsonArray>
#include <QJsonObject>

namespace partscope {

// The interpretation of COCO fields, shared by the reader and the editor.

/// An id is a 64-bit integer or a string.
inline std::string parseCocoId(const QJsonValue& value) {
    return value.isDouble() ? std::to_string(value.toInteger()) : toStdString(value);
}

/// The bounds of the bbox, rotated as CVAT specifies, or else of the polygons. Returns nullopt if there are neither.
std::optional<Box> parseCocoBox(const QJsonObject& annotation);
inline bool isCocoDifficult(const QJsonObject& annotation) {
    return parseJsonFlag(annotation["attributes"]["difficult"]);
}
inline bool hasCocoMask(const QJsonObject& annotation) {
    return annotation["segmentation"].isObject() || !annotation["segmentation"].toArray().isEmpty();
}
/// Roboflow adds a category that no annotation uses, as the supercategory of the others. Returns its index, or -1.
int findRootCategory(const QJsonObject& document);

QByteArray writeCoco(const LabelFile& labels, const QByteArray& originalBytes);

} // namespace partscope
