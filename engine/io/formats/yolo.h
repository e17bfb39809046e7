#pragma once

#include "engine/io/formats/label_format.h"

namespace partscope {

// YOLO label files contain neither image sizes nor class names. These functions supply them.

/// A row with a confidence has a score. If `keypointValueCount` is 0, keypoints are recognised by their visibility
/// flags.
LabelFile readYolo(const QByteArray& utf8, int keypointValueCount);

/// The name used for a class index that is out of range or unnamed.
std::string formatPlaceholderName(int classIndex);
/// The name of `classIndex` in `classes`, or its placeholder name.
std::string getClassName(const std::vector<std::string>& classes, int classIndex);
/// Returns -1 if `name` is neither in `classes` nor a placeholder name.
int findClassIndex(const std::string& name, const std::vector<std::string>& classes);
/// Converts a box in fractions of `imageSize` to pixels.
Box toPixelBox(const Box& box, Size imageSize);

} // namespace partscope
