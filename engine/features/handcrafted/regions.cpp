#include "engine/features/handcrafted/regions.h"

#include "engine/core/random.h"
#include "engine/features/handcrafted/patch.h"
#include "engine/features/opencv_view.h"

#include <opencv2/features2d.hpp>
#include <opencv2/imgproc.hpp>

#include <vl/covdet.h>

#include <memory>

namespace partscope {
namespace {

constexpr float kMinRadius = 8;
constexpr float kMaxRandomRadius = 48;

/// The ellipse with the second moments of `pixels`, scaled by 2 to include the context of the region.
AffineFrame fitEllipseFrame(const std::vector<cv::Point>& pixels) {
    const cv::Point origin = pixels.front();
    std::int64_t x = 0;
    std::int64_t y = 0;
    std::int64_t xx = 0;
    std::int64_t xy = 0;
    std::int64_t yy = 0;
    for (const cv::Point pixel : pixels) {
        const cv::Point p = pixel - origin;
        x += p.x;
        y += p.y;
        xx += p.x * p.x;
        xy += p.x * p.y;
        yy += p.y * p.y;
    }
    const auto computeMean = [&](std::int64_t sum) { return static_cast<float>(sum) / sizeOf(pixels); };
    const Vec2 centre{computeMean(x), computeMean(y)};
    const Mat2 covariance = Mat2{computeMean(xx), computeMean(xy), computeMean(xy), computeMean(yy)} +
                            -1 * Mat2::outerProduct(centre) + Mat2::scaling(0.5F);
    return {centre + Vec2{origin.x + 0.5F, origin.y + 0.5F}, 4 * covariance.squareRoot()};
}

std::vector<AffineFrame> findMserRegions(const cv::Mat& grey, int maxCount) {
    std::vector<std::vector<cv::Point>> regions;
    std::vector<cv::Rect> bounds;
    cv::MSER::create(5, 30, 8000)->detectRegions(grey, regions, bounds);
    const std::vector<int> indices = Random("mser").sampleWithoutReplacement(sizeOf(regions), maxCount);
    return mapToVector(indices, [&](int i) { return fitEllipseFrame(regions[i]); });
}

AffineFrame toAffineFrame(const VlFrameOrientedEllipse& ellipse) {
    const Mat2 shape{ellipse.a11, ellipse.a12, ellipse.a21, ellipse.a22};
    return {{ellipse.x + 0.5F, ellipse.y + 0.5F}, std::max(4.F, kMinRadius / shape.scale()) * shape};
}

/// Hessian-Affine adapts the Hessian-Laplace points, so both use one detection pass.
void addHessianRegions(const cv::Mat& grey, const RegionOptions& options, std::vector<AffineFrame>& frames) {
    cv::Mat normalisedImage;
    grey.convertTo(normalisedImage, CV_32F, 1 / 255.0);
    const std::unique_ptr<VlCovDet, decltype(&vl_covdet_delete)> detector(
        vl_covdet_new(VL_COVDET_METHOD_HESSIAN_LAPLACE), vl_covdet_delete);
    vl_covdet_set_first_octave(detector.get(), 0);
    vl_covdet_put_image(detector.get(), normalisedImage.ptr<float>(), grey.cols, grey.rows);
    vl_covdet_detect(detector.get());

    const auto* first = static_cast<const VlCovDetFeature*>(vl_covdet_get_features(detector.get()));
    std::vector<VlCovDetFeature> points(first, first + vl_covdet_get_num_features(detector.get()));
    std::ranges::stable_sort(points, std::greater(), [](const auto& point) { return std::abs(point.peakScore); });
    for (const VlCovDetFeature& point : points | std::views::take(options.hessianLaplaceCount)) {
        frames.push_back(toAffineFrame(point.frame));
    }
    for (const VlCovDetFeature& point : points | std::views::take(options.hessianAffineCount)) {
        VlFrameOrientedEllipse adaptedEllipse{};
        if (vl_covdet_extract_affine_shape_for_frame(detector.get(), &adaptedEllipse, point.frame) == VL_ERR_OK &&
            std::isnormal(toAffineFrame(adaptedEllipse).radius())) {
            frames.push_back(toAffineFrame(adaptedEllipse));
        }
    }
}

/// The blurred gradient magnitude at half resolution, plus 0.01 so that it is positive everywhere.
cv::Mat computeContrastMap(const cv::Mat& grey) {
    cv::Mat halfSizeImage;
    cv::resize(grey, halfSizeImage, grey.size() / 2, 0, 0, cv::INTER_LINEAR);
    cv::Mat gx;
    cv::Mat gy;
    cv::Sobel(halfSizeImage, gx, CV_32F, 1, 0, 1);
    cv::Sobel(halfSizeImage, gy, CV_32F, 0, 1, 1);
    cv::Mat contrast;
    cv::magnitude(gx, gy, contrast);
    cv::GaussianBlur(contrast, contrast, {}, 1.5);
    return contrast + 0.01;
}

void addRandomRegions(const cv::Mat& grey, const RegionOptions& options, std::vector<AffineFrame>& frames) {
    const cv::Mat weights =
        options.shouldSampleByContrast ? computeContrastMap(grey) : cv::Mat(grey.size() / 2, CV_32F, 1.F);
    const Mat2 toBase = Mat2::diagonal(1.F * grey.cols / weights.cols, 1.F * grey.rows / weights.rows);
    const std::span<const float> cellWeights(weights.ptr<float>(), weights.total());
    const double stride = std::accumulate(cellWeights.begin(), cellWeights.end(), 0.0) / options.randomCount;
    Random random("patches");
    // Stratified sampling of the cumulative weight, which is more even than independent sampling.
    double cumulativeWeight = cellWeights[0];
    for (int sampleIndex = 0, cellIndex = 0; sampleIndex < options.randomCount; ++sampleIndex) {
        const double target = stride * (sampleIndex + static_cast<double>(random.sampleUniform()));
        while (cumulativeWeight < target && cellIndex + 1 < sizeOf(cellWeights)) {
            cumulativeWeight += cellWeights[++cellIndex];
        }
        const auto [row, column] = std::div(cellIndex, weights.cols);
        const Vec2 centre = toBase * Vec2{column + random.sampleUniform(), row + random.sampleUniform()};
        // The probability density is proportional to 1 / radius^2.
        const float radius = 1 / random.sampleUniform(1 / kMaxRandomRadius, 1 / kMinRadius);
        frames.push_back({centre, Mat2::scaling(radius)});
    }
}

} // namespace

ImagePyramid createWorkingPyramid(const Image& image, int pixelCount) {
    constexpr long kMinSide = 32;
    const double factor = std::sqrt(pixelCount / static_cast<double>(image.pixels.size()));
    const auto scaleSide = [&](int length) {
        return std::clamp(std::lround(length * factor), kMinSide, pixelCount / kMinSide);
    };
    return ImagePyramid(resizeImage(image, scaleSide(image.width), scaleSide(image.height)), 2);
}

std::vector<AffineFrame> findRegions(const ImagePyramid& pyramid, const RegionOptions& options) {
    cv::Mat grey;
    cv::cvtColor(asMat(pyramid.image()), grey, cv::COLOR_BGRA2GRAY);
    auto frames = options.mserCount > 0 ? findMserRegions(grey, options.mserCount) : std::vector<AffineFrame>();
    if (options.hessianLaplaceCount > 0 || options.hessianAffineCount > 0) {
        addHessianRegions(grey, options, frames);
    }
    const int detectedCount = sizeOf(frames);
    if (options.randomCount > 0) {
        addRandomRegions(grey, options, frames);
    }
    if (frames.empty()) {
        const Vec2 centre{grey.cols / 2.F, grey.rows / 2.F};
        frames.push_back({centre, Mat2::diagonal(centre.x, centre.y)});
    }
    const auto countUpright = [&](int frameCount) {
        return static_cast<int>(std::max(0, frameCount - detectedCount) * options.uprightFraction);
    };
    for (int f = 0; f < sizeOf(frames); ++f) {
        frames[f] = countUpright(f + 1) > countUpright(f) ? frames[f] : alignToDominantGradient(pyramid, frames[f]);
    }
    return frames;
}

} // namespace partscope
