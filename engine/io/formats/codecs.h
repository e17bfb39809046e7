#pragma once

// Helpers shared by the label format readers and writers.

#include "engine/core/error.h"
#include "engine/core/sequences.h"
#include "engine/io/formats/label_format.h"
#include "engine/io/text_file.h"

namespace partscope {

// Each is defined in the source file of its format.
extern const FormatTraits kVocFormat, kLabelmeFormat, kCocoFormat, kYoloFormat, kCvatFormat, kImglabFormat,
    kCreateMlFormat, kCsvFormat, kViaFormat, kLabelStudioFormat;

/// Rounds to 1e-6 pixels, so that floating-point error does not accumulate over round trips.
double roundCoordinate(double coordinate);
Box roundBox(const Box& box);
bool isSameBox(const Box& a, const Box& b);
/// Trims whitespace from `text`. Throws Error if the result is empty.
std::string parseClassName(std::string_view text);
/// Returns an empty size unless `width` and `height` are in [1, 1e7).
Size toImageSize(double width, double height);
/// `coordinates` is x0, y0, x1, y1, ...
Box computeBoundingBox(const std::vector<double>& coordinates);
/// The corners of `box`, rotated clockwise by `degrees` about (`pivotX`, `pivotY`).
std::vector<double> rotateCorners(const Box& box, double degrees, double pivotX, double pivotY);
/// The bounds of `box`, rotated by `degrees` about its centre.
Box computeRotatedBounds(const Box& box, double degrees);
/// A shape with an area, whose outline is `polygon`.
Annotation createPolygonShape(std::string label, std::vector<double> polygon);
/// Approximates the ellipse inscribed in `box`, rotated by `degrees`, with a polygon.
std::vector<double> approximateEllipse(const Box& box, double degrees = 0);
std::string getBaseName(const std::string& path);

} // namespace partscope
