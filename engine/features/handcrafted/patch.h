#pragma once

// Affine patch extraction from a pyramid, and patch descriptors.

#include "engine/features/image_pyramid.h"

#include <array>

namespace partscope {

/// A square patch in planar RGB, in row-major order.
struct Patch {
    static constexpr int kMaxSide = 24;
    /// kMaxSide^2 samples, plus padding for a partial final SIMD vector.
    using Plane = std::array<float, kMaxSide * kMaxSide + 16>;

    int side = 0;
    alignas(64) Plane red;
    alignas(64) Plane green;
    alignas(64) Plane blue;

    /// Samples `frame` bilinearly. Border pixels are replicated outside the image.
    Patch(const ImagePyramid& pyramid, const AffineFrame& frame, int sideLength);

    Colour getColour(int index) const { return {red[index], green[index], blue[index]}; }
    Image toImage() const;
};

/// Rotates `frame` so that its x axis points along the dominant gradient of the patch.
AffineFrame alignToDominantGradient(const ImagePyramid& pyramid, const AffineFrame& frame);

} // namespace partscope
