#pragma once

#include "engine/crf/training_set.h"

namespace partscope {

struct Mosaic {
    Image pixels;
    TrainingImage labels;
};

/// Tiles a square of `side` pixels with 1, 2 or 4 rescaled parts of `image`, for `layoutIndex` 0, 1 or 2. Each part has
/// one of its objects. From a few images, mosaics teach other sizes and positions, and that adjacent objects are
/// distinct.
Mosaic createMosaic(const TrainingImage& image, const ImagePyramid& pyramid, int side, int layoutIndex,
                    bool shouldMirror, Random random);

} // namespace partscope
