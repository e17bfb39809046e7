#pragma once

// Sets the offsets of the nodes, which fix the scale of their beliefs. The reference images are the negative images, or
// the images of the class if there are none.

#include "engine/hierarchy/class_learning.h"
#include "engine/hierarchy/propagation.h"

namespace partscope {

/// The fraction of the reference images in which a node's belief stays below a height of 1.
inline constexpr float kCalibrationQuantile = 0.75F;

/// Sets the offset of each word from its best match in each reference image.
TrainedClass calibrateWords(const ClassTask& task, TrainedClass trainedClass);

/// A reference image for one compound.
struct CalibrationImage {
    const ImageFeatures* features = nullptr;
    /// The product of the children's messages.
    Kde proposal;
    /// The mean descriptor of the compound's patch, excluding this image.
    std::span<const float> mean;
};

/// The offset of a compound whose patch has `variance`.
float calibrateCompound(const ClassTask& task, const Compound& compound, std::span<const float> variance,
                        float temperature, std::vector<CalibrationImage> images);

} // namespace partscope
