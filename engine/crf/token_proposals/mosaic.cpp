#include "engine/crf/token_proposals/mosaic.h"

namespace partscope {
namespace {

/// Draws a random part of `image` into the pixels `tile`.
void drawMosaicTile(Mosaic& mosaic, const Box& tile, const TrainingImage& image, const ImagePyramid& pyramid,
                    bool isMirrored, Random& random) {
    constexpr std::uint32_t kGrey = 0xFF787878;
    constexpr double kMinVisibleFraction = 0.3;
    constexpr float kMaxLogStretch = 0.3F;
    // A single tile may be a close-up that crops its object.
    const bool isSingleTile = tile.width() == mosaic.pixels.width;
    const Box& target = image.objects[random.sampleIndex(sizeOf(image.objects))].box;
    const double stretch = std::exp(random.sampleUniform(-kMaxLogStretch, kMaxLogStretch));
    const double coveringScale = std::max(tile.width() / image.size.width, tile.height() / image.size.height);
    const double scaleY = random.sampleUniform(0.6F, isSingleTile ? 1.4F : 1) *
                          std::min({tile.width() / stretch / target.width(), tile.height() / target.height(),
                                    (isSingleTile ? 2.5 : 1.5) * coveringScale});
    const double scaleX = stretch * scaleY;
    const double left = std::lerp(target.x0, target.x1 - tile.width() / scaleX, random.sampleUniform());
    const double top = std::lerp(target.y0, target.y1 - tile.height() / scaleY, random.sampleUniform());
    const Box region{left, top, left + tile.width() / scaleX, top + tile.height() / scaleY};
    const auto toMosaic = [&](const Box& box) {
        const auto mapX = [&](double x) {
            return isMirrored ? tile.x1 - scaleX * (x - left) : tile.x0 + scaleX * (x - left);
        };
        return Box::fromCorners(mapX(box.x0), tile.y0 + scaleY * (box.y0 - top), mapX(box.x1),
                                tile.y0 + scaleY * (box.y1 - top));
    };

    const Image part = pyramid.warpRegion(Window{region, isMirrored}.toFrame(),
                                          {static_cast<int>(tile.width()), static_cast<int>(tile.height())});
    const Box covered = toMosaic(Box::fromSize(image.size)).translated(-tile.x0, -tile.y0);
    for (int y = 0; y < part.height; ++y) {
        for (int x = 0; x < part.width; ++x) {
            const bool isCovered =
                x + 0.5 > covered.x0 && x + 0.5 < covered.x1 && y + 0.5 > covered.y0 && y + 0.5 < covered.y1;
            mosaic.pixels.at(static_cast<int>(tile.x0) + x, static_cast<int>(tile.y0) + y) =
                isCovered ? part.at(x, y) : kGrey;
        }
    }

    const auto appendVisible = [&](auto& output, const auto& objects) {
        for (auto object : objects) {
            const Box box = toMosaic(object.box);
            object.box = box.intersected(tile);
            if (computeIntersectionOverArea(box, tile) > kMinVisibleFraction) {
                output.push_back(object);
            }
        }
    };
    appendVisible(mosaic.labels.objects, image.objects);
    appendVisible(mosaic.labels.ignoredRegions, image.ignoredRegions);
}

} // namespace

Mosaic createMosaic(const TrainingImage& image, const ImagePyramid& pyramid, int side, int layoutIndex,
                    bool shouldMirror, Random random) {
    const auto listEdges = [&](bool isSplit) {
        const double middle = std::round(side * random.sampleUniform(0.37F, 0.63F));
        return isSplit ? std::vector<double>{0, middle, 1.0 * side} : std::vector<double>{0, 1.0 * side};
    };
    const std::vector<double> xs = listEdges(layoutIndex > 0);
    const std::vector<double> ys = listEdges(layoutIndex > 1);
    Mosaic mosaic{Image(side, side), {.size = {side, side}}};
    for (const auto [top, bottom] : ys | std::views::pairwise) {
        for (const auto [left, right] : xs | std::views::pairwise) {
            const bool isMirrored = shouldMirror && random.sampleBernoulli(0.5F);
            drawMosaicTile(mosaic, {left, top, right, bottom}, image, pyramid, isMirrored, random);
        }
    }
    return mosaic;
}

} // namespace partscope
