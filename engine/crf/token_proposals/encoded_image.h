#pragma once

#include "engine/crf/training_set.h"
#include "engine/features/pretrained/token_map.h"

namespace partscope {

/// A training image or a mosaic of one, as tokens.
struct EncodedImage {
    TokenMap tokens;
    /// Its size is the grid size, and its boxes are in tokens.
    TrainingImage labels;
    int foldIndex = 0;

    /// `image` is in pixels.
    EncodedImage(TokenMap imageTokens, const TrainingImage& image, int imageFoldIndex)
        : tokens(std::move(imageTokens)),
          labels(transformLabels(image, tokens.gridSize,
                                 [&](const Box& box) { return box.rescaled(image.size, tokens.gridSize); })),
          foldIndex(imageFoldIndex) {}

    std::vector<Box> listBoxes(int classIndex) const {
        return mapToVector(
            filterToVector(labels.objects,
                           [&](const TrainingObject& object) { return object.classIndex == classIndex; }),
            &TrainingObject::box);
    }
};

using EncodedImages = std::vector<EncodedImage>;

} // namespace partscope
