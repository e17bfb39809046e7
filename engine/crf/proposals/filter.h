#pragma once

// The first stage of the cascade: linear filters over feature maps.

#include "engine/features/feature_map.h"

#include <array>

namespace partscope {

/// Box regression offsets: the centre's dx / width and dy / height, then the log scale of the width and the height.
using BoxDelta = std::array<float, 4>;

inline BoxDelta computeBoxDelta(const Box& from, const Box& to) {
    return {static_cast<float>((to.centreX() - from.centreX()) / from.width()),
            static_cast<float>((to.centreY() - from.centreY()) / from.height()),
            static_cast<float>(std::log(to.width() / from.width())),
            static_cast<float>(std::log(to.height() / from.height()))};
}

inline Box applyBoxDelta(const Box& box, const BoxDelta& delta) {
    const auto clampDelta = [&](int i) { return std::clamp(delta[i], -0.5F, 0.5F); };
    return Box::fromCentre(box.centreX() + clampDelta(0) * box.width(), box.centreY() + clampDelta(1) * box.height(),
                           box.width() * std::exp(clampDelta(2)), box.height() * std::exp(clampDelta(3)));
}

/// The object sizes to scan for, as Box::size(): in pixels, and relative to the image size.
struct SizeRange {
    /// A size in either range is accepted, so that objects are detected in both resized and cropped images.
    std::array<float, 2> absolute{};
    std::array<float, 2> relative{};

    /// The typical Box::size() of a training image.
    double getImageSize() const { return absolute[0] / relative[0]; }

    bool containsSize(double size, Size imageSize) const {
        const double ratio = size / Box::fromSize(imageSize).size();
        return (size >= absolute[0] && size <= absolute[1]) || (ratio >= relative[0] && ratio <= relative[1]);
    }
};

struct Filter {
    int classIndex = 0;
    SizeRange sizeRange;
    FeatureMap weights;
    float bias = 0;
    /// One per BoxDelta component.
    std::array<FeatureMap, 4> deltaWeights;
    BoxDelta deltaBiases{};
    /// The mean number of objects of the class in a training image.
    float objectsPerImage = 0;

    /// The number of cells by which a window may extend beyond the image border.
    Size padding() const { return {weights.columns / 3, weights.rows / 3}; }
};

} // namespace partscope
