#include "engine/features/image_pyramid.h"

#include "engine/core/sequences.h"
#include "engine/features/opencv_view.h"

#include <opencv2/imgproc.hpp>

#include <span>

namespace partscope {

Image resizeImage(const Image& image, int width, int height) {
    // INTER_AREA is fast only for integer factors, and INTER_LINEAR aliases above a factor of 2.
    cv::Mat source = asMat(image);
    const int xFactor = std::max(1, image.width / width);
    const int yFactor = std::max(1, image.height / height);
    if (xFactor > 1 || yFactor > 1) {
        const cv::Size reducedSize(image.width / xFactor, image.height / yFactor);
        cv::Mat reducedImage;
        cv::resize(source(cv::Rect(0, 0, reducedSize.width * xFactor, reducedSize.height * yFactor)), reducedImage,
                   reducedSize, 0, 0, cv::INTER_AREA);
        source = reducedImage;
    }
    Image result(width, height);
    cv::resize(source, asMat(result), {width, height}, 0, 0, cv::INTER_LINEAR);
    return result;
}

Image downscaleToFit(Image image, int maxSide) {
    const double scale = static_cast<double>(maxSide) / std::max(image.width, image.height);
    const auto scaleSide = [scale](int length) { return std::max(1, static_cast<int>(std::lround(scale * length))); };
    return scale < 1 ? resizeImage(image, scaleSide(image.width), scaleSide(image.height)) : std::move(image);
}

void disableOpenCvThreading() {
    cv::setNumThreads(0);
}

ImagePyramid::ImagePyramid(Image image, int levelsPerOctave) : levelsPerOctave_(levelsPerOctave) {
    const auto [width, height] = image.size();
    const double factor = std::pow(0.5, 1.0 / levelsPerOctave);
    // Whole octaves round down, so that resizeImage() averages exactly 2 x 2 pixels.
    const double roundingOffset = levelsPerOctave == 1 ? 0 : 0.5;
    const auto levels = std::make_shared<std::vector<Image>>();
    levels->push_back(std::move(image));
    double scale = factor;
    while (std::min(width, height) * scale >= 8) {
        levels->push_back(resizeImage(levels->back(), static_cast<int>(width * scale + roundingOffset),
                                      static_cast<int>(height * scale + roundingOffset)));
        scale *= factor;
    }
    levels_ = levels;
}

std::size_t ImagePyramid::byteCount() const {
    return sumOf(*levels_, 0UZ, [](const Image& level) { return std::span(level.pixels).size_bytes(); });
}

const Image& ImagePyramid::findNearestLevel(float step) const {
    const long levelIndex = step > 1 ? std::lround(levelsPerOctave_ * std::log2(std::min(step, 1e6F))) : 0;
    return (*levels_)[std::min(levelIndex, std::ssize(*levels_) - 1)];
}

ImagePyramid ImagePyramid::copyWithReflectedBorder() const {
    ImagePyramid copy = *this;
    copy.shouldReflectBorder_ = true;
    return copy;
}

int ImagePyramid::selectOctave(double step) const {
    return std::clamp(std::ilogb(std::max(step, 1.0)), 0, (sizeOf(*levels_) - 1) / levelsPerOctave_);
}

Image ImagePyramid::resampleImage(Size size) const {
    const int octave = selectOctave(1.0 * image().width / size.width);
    return resizeImage((*levels_)[octave * levelsPerOctave_], size.width, size.height);
}

Image ImagePyramid::warpRegion(const AffineFrame& frame, Size size) const {
    const Mat2 toImage = frame.pose * Mat2::diagonal(2.F / size.width, 2.F / size.height);
    const int octave = selectOctave(toImage.scale());
    const float levelScale = std::ldexp(1.F, -octave);
    const Mat2 jacobian = levelScale * toImage;
    // OpenCV coordinates refer to pixel centres.
    const Vec2 origin = levelScale * frame.toImage({-1, -1}) + jacobian * Vec2{0.5F, 0.5F} - Vec2{0.5F, 0.5F};
    // cv::warpAffine stores coordinates in 16 bits, so it receives only the required region of interest.
    const Image& source = (*levels_)[octave * levelsPerOctave_];
    const auto computeRange = [&](float imageCentre, Vec2 poseRow, int limit) {
        const float centre = levelScale * imageCentre;
        const float radius = levelScale * (std::abs(poseRow.x) + std::abs(poseRow.y));
        const int start = static_cast<int>(std::clamp(centre - radius - 2, 0.F, limit - 1.F));
        return cv::Range(start, static_cast<int>(std::clamp(centre + radius + 3, start + 1.F, 1.F * limit)));
    };
    const cv::Range columns = computeRange(frame.centre.x, {frame.pose.xx, frame.pose.xy}, source.width);
    const cv::Range rows = computeRange(frame.centre.y, {frame.pose.yx, frame.pose.yy}, source.height);
    const auto [xx, xy, yx, yy] = jacobian;
    const cv::Matx23d toSource(xx, xy, origin.x - columns.start, yx, yy, origin.y - rows.start);
    Image window(size.width, size.height);
    cv::warpAffine(asMat(source)(rows, columns), asMat(window), toSource, {size.width, size.height},
                   cv::INTER_LINEAR | cv::WARP_INVERSE_MAP,
                   shouldReflectBorder_ ? cv::BORDER_REFLECT : cv::BORDER_REPLICATE);
    return window;
}

} // namespace partscope
