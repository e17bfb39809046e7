#pragma once

#include "engine/core/image.h"

#include <opencv2/core/mat.hpp>

namespace partscope {

/// A BGRA view of the pixels of `image`. cv::Mat has no read-only form, so callers must not write to a const image.
inline cv::Mat asMat(const Image& image) {
    return {image.height, image.width, CV_8UC4, const_cast<std::uint32_t*>(image.pixels.data())};
}

} // namespace partscope
