#pragma once

#include "engine/core/box.h"
#include "engine/core/image.h"

#include <memory>

namespace partscope {

/// An image at decreasing resolutions, for resampling any region at any scale. Copies share the pixels.
class ImagePyramid {
public:
    explicit ImagePyramid(Image image, int levelsPerOctave = 1);

    const Image& image() const { return levels_->front(); }
    Size size() const { return image().size(); }
    std::size_t byteCount() const;

    /// The level whose pixel size is nearest to `step` pixels of image().
    const Image& findNearestLevel(float step) const;
    Image resampleImage(Size size) const;
    /// Resamples `frame` to `size` pixels. By default, border pixels are replicated outside the image.
    Image warpRegion(const AffineFrame& frame, Size size) const;
    /// Returns a copy whose warpRegion() reflects the image at the border instead of replicating border pixels.
    ImagePyramid copyWithReflectedBorder() const;

private:
    /// The coarsest whole octave whose pixel size is at most `step`.
    int selectOctave(double step) const;

    std::shared_ptr<const std::vector<Image>> levels_;
    int levelsPerOctave_;
    bool shouldReflectBorder_ = false;
};

/// In pixels. Larger images are downscaled for display, which keeps repainting fast.
inline constexpr int kMaxDisplaySide = 1600;

Image resizeImage(const Image& image, int width, int height);
/// Returns `image` unchanged if neither side exceeds `maxSide`.
Image downscaleToFit(Image image, int maxSide);

/// Disables OpenCV's thread pool, which would compete with Workers. Process-wide: call it from programs, not libraries.
void disableOpenCvThreading();

} // namespace partscope
