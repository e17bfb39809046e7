// The descriptor of Scalzo and Piater: 13 x 13 pixels in HSV.

#include "engine/features/handcrafted/patch.h"
#include "engine/features/handcrafted/patch_extractor.h"

namespace partscope {
namespace {

constexpr int kHsvSide = 13;
constexpr int kHsvPixelCount = kHsvSide * kHsvSide;

/// Returns the hue as a fraction of 360 degrees, in [0, 1].
float computeHue(Colour c, float value, float chroma) {
    float sector = 4 + (c.red - c.green) / chroma;
    if (value == c.red) {
        sector = (c.green - c.blue) / chroma;
    } else if (value == c.green) {
        sector = 2 + (c.blue - c.red) / chroma;
    }
    return (sector < 0 ? sector + 6 : sector) / 6;
}

template <bool IsCone>
void computeHsvDescriptor(const ImagePyramid& pyramid, const AffineFrame& frame, std::span<float> descriptor) {
    const Patch patch(pyramid, frame, kHsvSide);
    for (int i = 0; i < kHsvPixelCount; ++i) {
        const Colour c = patch.getColour(i);
        const float value = std::max({c.red, c.green, c.blue});
        const float chroma = value - std::min({c.red, c.green, c.blue});
        const float saturation = chroma / (value + 1e-3F);
        Vec2 chromaticity{0, saturation};
        if (IsCone) {
            const Vec2 hue{c.red - (c.green + c.blue) / 2, std::numbers::sqrt3_v<float> / 2 * (c.green - c.blue)};
            chromaticity = (saturation / (hue.length() + 1e-3F)) * hue;
        } else if (chroma > 1e-3F) {
            chromaticity.x = computeHue(c, value, chroma);
        }
        descriptor[i] = chromaticity.x;
        descriptor[kHsvPixelCount + i] = chromaticity.y;
        descriptor[2 * kHsvPixelCount + i] = value / 255;
    }
}

} // namespace

std::shared_ptr<const FeatureExtractor> createHsvExtractor() {
    const ChannelGroup group{.channelCount = 3 * kHsvPixelCount, .componentCount = 64};
    return std::make_shared<PatchExtractor>("hsv", std::vector{group}, computeHsvDescriptor<false>);
}

/// HSV as (S cos H, S sin H, V), which has no hue discontinuity at red and no hue for greys.
std::shared_ptr<const FeatureExtractor> createHsvConeExtractor() {
    return std::make_shared<PatchExtractor>("hsv-cone", createHsvExtractor()->channelGroups(),
                                            computeHsvDescriptor<true>);
}

} // namespace partscope
