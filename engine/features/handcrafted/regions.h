#pragma once

#include "engine/features/image_pyramid.h"

namespace partscope {

/// The maximum region count of each detector; 0 disables it.
struct RegionOptions {
    int mserCount = 600;
    int hessianLaplaceCount = 0;
    int hessianAffineCount = 0;
    int randomCount = 1500;
    /// Sample random patches in proportion to the local contrast, instead of uniformly.
    bool shouldSampleByContrast = true;
    /// The fraction of random patches that are not rotated, since most images are upright.
    float uprightFraction = 0.5F;
};

/// Resizes `image` to about `pixelCount` pixels, with the minimum side length and the two levels per octave that
/// findRegions() and Patch require.
ImagePyramid createWorkingPyramid(const Image& image, int pixelCount);

/// Scalzo and Piater, eq. 2: the union of the detectors' regions in base-level coordinates, aligned to their dominant
/// gradients. Deterministic and never empty: if no region is detected, returns one that covers the image.
std::vector<AffineFrame> findRegions(const ImagePyramid& pyramid, const RegionOptions& options);

} // namespace partscope
