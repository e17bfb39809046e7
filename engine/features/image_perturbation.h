#pragma once

#include "engine/core/geometry.h"
#include "engine/core/image.h"

namespace partscope {

/// A size-preserving image perturbation, for testing the robustness of a model.
struct ImagePerturbation {
    /// The radius of an occluding disc, as a fraction of sqrt(width * height).
    static constexpr float kOcclusionRadius = 0.05F;

    /// Clockwise, about the image centre.
    float rotationDegrees = 0;
    float zoom = 1;
    /// In percent of sqrt(width * height).
    float blurSigma = 0;
    bool isGreyscale = false;
    /// As fractions of the width and height. The discs are filled with the mean colour, after the warp and the blur.
    std::vector<Vec2> occlusionCentres;

    bool hasWarp() const { return rotationDegrees != 0 || zoom != 1; }
    bool hasEffect() const { return hasWarp() || blurSigma > 0 || isGreyscale || !occlusionCentres.empty(); }
    Image applyToImage(Image image) const;
};

} // namespace partscope
