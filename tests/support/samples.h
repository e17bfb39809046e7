#pragma once

#include "engine/core/image.h"
#include "engine/core/matrix.h"
#include "engine/core/option_table.h"
#include "engine/core/random.h"

#include <functional>

namespace partscope {

Matrix sampleNormalMatrix(Random& random, int rowCount, int columnCount);
Image renderImage(int width, int height, const std::function<Colour(Vec2)>& computeColour);
/// Applies the linear `transform` about the image centre, with bilinear interpolation.
Image warpImage(const Image& image, Mat2 transform);

/// Sets `option` to another value at which `table` is valid, and returns the previous value.
float changeOption(const Option& option, const OptionTable& table);

/// Runs `testBody` once per SIMD target that the CPU supports.
void forEachInstructionSet(const std::function<void()>& testBody);

} // namespace partscope
