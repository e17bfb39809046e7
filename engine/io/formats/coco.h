#pragma once

#include "engine/io/formats/label_format.h"

namespace partscope {

/// Has no effect if a category named `newName` exists.
QByteArray renameCocoCategory(const QByteArray& utf8, const std::string& oldName, const std::string& newName);

/// Whether `utf8` is a results file: an array of objects with image_id, category_id, bbox and score.
bool isCocoResults(const QByteArray& utf8);
/// Returns one entry per image_id, with category ids as labels.
LabelFile readCocoResults(const QByteArray& utf8);

} // namespace partscope
