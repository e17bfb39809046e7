#include "engine/features/image_perturbation.h"

#include "engine/features/opencv_view.h"

#include <opencv2/imgproc.hpp>

namespace partscope {

Image ImagePerturbation::applyToImage(Image image) const {
    if (!hasEffect()) {
        return image;
    }
    cv::Mat pixels = asMat(image);
    const cv::Scalar mean = cv::mean(pixels);
    const double side = std::sqrt(1.0 * image.width * image.height);
    if (hasWarp()) {
        const cv::Point2f centre((image.width - 1) / 2.F, (image.height - 1) / 2.F);
        cv::warpAffine(pixels.clone(), pixels, cv::getRotationMatrix2D(centre, -rotationDegrees, zoom), pixels.size(),
                       cv::INTER_LINEAR, cv::BORDER_CONSTANT, mean);
    }
    if (blurSigma > 0) {
        // Three box blurs approximate a Gaussian, at a cost independent of kernelSize.
        const int kernelSize = 2 * static_cast<int>(std::lround(blurSigma * side / 100)) + 1;
        for (int pass = 0; pass < 3; ++pass) {
            cv::blur(pixels, pixels, {kernelSize, kernelSize});
        }
    }
    for (const Vec2 occlusionCentre : occlusionCentres) {
        cv::circle(pixels, cv::Point2f(occlusionCentre.x * image.width, occlusionCentre.y * image.height),
                   static_cast<int>(kOcclusionRadius * side), mean, cv::FILLED);
    }
    if (isGreyscale) {
        cv::Mat luminance;
        cv::cvtColor(pixels, luminance, cv::COLOR_BGRA2GRAY);
        cv::cvtColor(luminance, pixels, cv::COLOR_GRAY2BGRA);
    }
    return image;
}

} // namespace partscope
