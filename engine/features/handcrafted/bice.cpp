// Zitnick's binary coherent edge descriptor (BiCE), with fewer bins for a small patch. Patented: see docs/detector.md.

#include "engine/core/geometry.h"
#include "engine/core/sequences.h"
#include "engine/features/handcrafted/patch_extractor.h"
#include "engine/features/opencv_view.h"

#include <opencv2/imgproc.hpp>

#include <array>

namespace partscope {
namespace {

constexpr int kBiceSide = 24;
/// 2 edge lengths x 8 orientations x 12 bins along the edge normal x 4 along the tangent.
constexpr int kBiceLength = 2 * 8 * 12 * 4;
constexpr int kOrientationBinCount = 8;
constexpr int kNormalBinCount = 24;
constexpr int kTangentBinCount = 8;
using Histogram = std::array<std::array<std::array<float, kTangentBinCount>, kNormalBinCount>, kOrientationBinCount>;

struct EdgeMap {
    cv::Mat1f dx;
    cv::Mat1f dy;
    cv::Mat1f magnitude;
    cv::Mat1f strength;

    explicit EdgeMap(const Image& image) {
        cv::Mat greyBytes;
        cv::Mat1f grey;
        cv::cvtColor(asMat(image), greyBytes, cv::COLOR_BGRA2GRAY);
        greyBytes.convertTo(grey, CV_32F);
        cv::Sobel(grey, dx, CV_32F, 1, 0, 3, 0.125);
        cv::Sobel(grey, dy, CV_32F, 0, 1, 3, 0.125);
        cv::magnitude(dx, dy, magnitude);
        cv::Mat1f localMean;
        cv::GaussianBlur(magnitude, localMean, {13, 13}, 3);
        cv::divide(magnitude, cv::max(localMean, 4), strength);
    }
};

/// Bins each pixel in coordinates rotated to its gradient, so that all pixels of a straight edge fall in one row.
Histogram computeEdgeHistogram(const EdgeMap& edges) {
    constexpr float kHalfDiagonal = kBiceSide / std::numbers::sqrt2_v<float>;
    Histogram bins{};
    for (int y = 0; y < kBiceSide; ++y) {
        for (int x = 0; x < kBiceSide; ++x) {
            if (edges.magnitude(y, x) < 1e-3F) {
                continue;
            }
            const Vec2 normal = (1 / edges.magnitude(y, x)) * Vec2{edges.dx(y, x), edges.dy(y, x)};
            const Vec2 rotated =
                Mat2::similarity(normal).transposed() * Vec2{x + 0.5F - kBiceSide / 2.F, y + 0.5F - kBiceSide / 2.F};
            const float orientation = cv::fastAtan2(normal.y, normal.x) * kOrientationBinCount / 360;
            const float normalBin = (rotated.x / kHalfDiagonal + 1) / 2 * (kNormalBinCount - 1);
            const int tangentBin = static_cast<int>((rotated.y / kHalfDiagonal + 1) / 2 * kTangentBinCount);
            for (const int t : {static_cast<int>(orientation), static_cast<int>(orientation) + 1}) {
                for (const int a : {static_cast<int>(normalBin), static_cast<int>(normalBin) + 1}) {
                    bins[t % kOrientationBinCount][a][tangentBin] +=
                        edges.strength(y, x) * (1 - std::abs(orientation - t)) * (1 - std::abs(normalBin - a));
                }
            }
        }
    }
    return bins;
}

/// Blurs one edge-length layer and downsamples it by 2 along the normal and the tangent.
void reduceLayer(const Histogram& bins, bool isLongLayer, std::span<float> layer) {
    // Each fine bin adds 0.75 to the coarse bin that contains it, and 0.25 to the next nearest.
    const auto getCoarseBins = [](int fineBin, int binCount) {
        return std::array{std::pair(fineBin / 2, 0.75F),
                          std::pair(std::clamp(fineBin / 2 + 2 * (fineBin % 2) - 1, 0, binCount / 2 - 1), 0.25F)};
    };
    std::ranges::fill(layer, 0.F);
    for (int row = 0; row < kOrientationBinCount * kNormalBinCount; ++row) {
        const auto [orientation, normalBin] = std::div(row, kNormalBinCount);
        const auto& edgeBins = bins[orientation][normalBin];
        const float longFraction = std::clamp((std::ranges::fold_left(edgeBins, 0.F, std::plus()) - 4) / 16, 0.F, 1.F);
        const float layerWeight = isLongLayer ? longFraction : 1 - longFraction;
        for (int tangentBin = 0; tangentBin < kTangentBinCount && layerWeight > 0; ++tangentBin) {
            if (edgeBins[tangentBin] == 0) {
                continue;
            }
            for (const auto& [a, normalWeight] : getCoarseBins(normalBin, kNormalBinCount)) {
                for (const auto& [l, tangentWeight] : getCoarseBins(tangentBin, kTangentBinCount)) {
                    layer[(orientation * kNormalBinCount / 2 + a) * kTangentBinCount / 2 + l] +=
                        layerWeight * normalWeight * tangentWeight * edgeBins[tangentBin];
                }
            }
        }
    }
}

void binariseLayer(std::span<float> layer) {
    std::vector<float> sorted(layer.begin(), layer.end());
    const auto threshold = sorted.begin() + sizeOf(sorted) / 5;
    std::ranges::nth_element(sorted, threshold, std::greater());
    std::ranges::transform(layer, layer.begin(), [&](float mass) { return mass > *threshold ? 1.F : 0.F; });
}

/// Sets `bits` to 1 for the top 20% of the bins of each edge length, else 0.
void computeBice(const ImagePyramid& pyramid, const AffineFrame& frame, std::span<float> bits) {
    const Histogram bins = computeEdgeHistogram(EdgeMap(pyramid.warpRegion(frame, {kBiceSide, kBiceSide})));
    for (const bool isLongLayer : {true, false}) {
        const auto layer = bits.subspan(isLongLayer ? 0 : kBiceLength / 2, kBiceLength / 2);
        reduceLayer(bins, isLongLayer, layer);
        binariseLayer(layer);
    }
}

/// The gradient magnitude divided by its local mean, which is the input of the histogram.
ChannelPreview createEdgePreview(const Image& image) {
    Image edgeImage(image.width, image.height);
    std::ranges::transform(EdgeMap(image).strength, edgeImage.pixels.begin(),
                           [](float strength) { return (strength * Colour{100, 100, 100}).pack(); });
    return {"Normalised edges, before binning", edgeImage};
}

} // namespace

std::shared_ptr<const FeatureExtractor> createBiceExtractor() {
    // Not a histogram: for binary vectors, the chi-squared kernel equals the dot product.
    const ChannelGroup group{"bice", "BiCE",
                             "Binary coherent edges, for the CRF only. Slow, and described in US patent 8,538,164.",
                             kBiceLength, 16};
    return std::make_shared<PatchExtractor>("bice", std::vector{group}, computeBice, createEdgePreview);
}

} // namespace partscope
