#include "engine/synthetic/hardware.h"

#include "engine/synthetic/painting.h"

#include <array>

namespace partscope {
namespace {

enum ItemType { Bolt, Gear, Nut, Washer };
constexpr std::array kClassNames{"bolt", "gear", "nut", "washer"};
constexpr std::array kRadii{44.F, 36.F, 24.F, 24.F};
constexpr Size kSceneSize{512, 384};

float computeHexagonDistance(Vec2 p, float radius) {
    return std::max(std::abs(p.x) * 0.866F + std::abs(p.y) * 0.5F, std::abs(p.y)) - 0.866F * radius;
}

float computeRectangleDistance(Vec2 p, Vec2 centre, Vec2 halfSize) {
    return std::max(std::abs(p.x - centre.x) - halfSize.x, std::abs(p.y - centre.y) - halfSize.y);
}

/// In the coordinates of `frame`, an item approximately fills the unit circle.
struct HardwareItem {
    ItemType type = Nut;
    AffineFrame frame;
    Colour baseColour;
    float holeRadius = 0.5F;
    float toothCount = 12;

    float computeSignedDistance(Vec2 p) const {
        switch (type) {
        case Bolt:
            return std::min(computeRectangleDistance(p, {-0.8F, 0}, {0.17F, 0.4F}),
                            computeRectangleDistance(p, {0.1F, 0}, {0.87F, 0.2F + computeThreadOffset(p)}));
        case Gear:
            return std::max(p.length() - 0.9F -
                                std::clamp(0.2F * std::cos(toothCount * std::atan2(p.y, p.x)), -0.1F, 0.1F),
                            0.45F * holeRadius - p.length());
        case Nut:
            return std::max(computeHexagonDistance(p, 1), holeRadius - p.length());
        case Washer:
            break;
        }
        return std::max(p.length() - 0.95F, holeRadius - p.length());
    }

    /// The surface height at `p`, used for shading.
    float computeHeight(Vec2 p) const {
        const float edgeDistance = -computeSignedDistance(p);
        if (type == Bolt) {
            return std::sqrt(std::clamp(edgeDistance, 0.F, 0.22F) * 0.2F) + 0.6F * computeThreadOffset(p);
        }
        const float recess = type == Gear ? 0.05F * computeCoverage(std::abs(p.length() - 0.52F) - 0.14F, 0.08F) : 0;
        return std::min(edgeDistance, type == Nut ? 0.14F : 0.07F) - recess;
    }

    static float computeThreadOffset(Vec2 p) { return p.x > -0.25F ? 0.022F * std::sin(48 * p.x + 5 * p.y) : 0; }
};

/// Returns the bounding box of the painted pixels, excluding the shadow.
Box paintItem(Canvas& canvas, const HardwareItem& item, const Noise& noise) {
    const float radius = item.frame.radius();
    const auto toLocal = [&](Vec2 point) { return item.frame.toLocal(point); };
    Box bounds{HUGE_VAL, HUGE_VAL, -HUGE_VAL, -HUGE_VAL};
    canvas.paintRegion(item.frame.centre, 1.3F * radius + 8, [&](Vec2 point, Colour background) {
        const float shadow = computeCoverage(radius * item.computeSignedDistance(toLocal(point - Vec2{3, 4})), 7);
        background = (1 - 0.55F * shadow) * background;
        const float alpha = computeCoverage(radius * item.computeSignedDistance(toLocal(point)), 1.3F);
        if (alpha == 0) {
            return background;
        }
        bounds = {std::min<double>(bounds.x0, point.x), std::min<double>(bounds.y0, point.y),
                  std::max<double>(bounds.x1, point.x), std::max<double>(bounds.y1, point.y)};
        const float slope = radius * (item.computeHeight(toLocal(point + Vec2{0.4F, 0.5F})) -
                                      item.computeHeight(toLocal(point - Vec2{0.4F, 0.5F})));
        const Colour surfaceColour = interpolateColour(
            item.baseColour, {122, 70, 40}, 0.7F * computeCoverage(0.66F - noise.sampleFractal(0.05F * point), 0.15F));
        const float brightness =
            0.8F + 0.4F * std::clamp(slope, -1.2F, 1.2F) + 0.25F * noise.sample({0.06F * point.x, 0.7F * point.y});
        return interpolateColour(background, brightness * surfaceColour, alpha);
    });
    return {std::floor(bounds.x0), std::floor(bounds.y0), std::ceil(bounds.x1), std::ceil(bounds.y1)};
}

void paintWoodBackground(Canvas& canvas, Random& random) {
    constexpr std::array<Colour, 3> kBackgroundColours{{{150, 108, 68}, {58, 96, 88}, {104, 82, 64}}};
    const Colour tint = kBackgroundColours[random.sampleIndex(sizeOf(kBackgroundColours))];
    const Noise noise(random);
    const Mat2 rotation = Mat2::rotation(0.2F * random.sampleNormal());
    canvas.fillCanvas([&](Vec2 point, Colour) {
        const Vec2 p = rotation * point;
        const float woodGrain = noise.sampleFractal({0.008F * p.x, 0.16F * p.y + 3 * noise.sample(0.012F * p)});
        const float seamCoverage = computeCoverage(std::abs(std::remainder(p.y, 150.F)) - 1.2F, 2);
        const float stainCoverage = computeCoverage(0.72F - noise.sampleFractal(0.015F * p), 0.1F);
        return (0.65F + 0.6F * woodGrain - 0.4F * seamCoverage - 0.25F * stainCoverage) * tint;
    });
}

/// Paints one distractor: a nail, a wire arc or a ring-shaped stain.
void paintClutter(Canvas& canvas, Random& random) {
    const Vec2 centre{random.sampleUniform(0, kSceneSize.width), random.sampleUniform(0, kSceneSize.height)};
    const Vec2 axis = random.sampleUniform(14, 40) * Mat2::rotation(random.sampleUniform(0, 2 * kPi)).xAxis();
    const int type = random.sampleIndex(3);
    const Colour colour =
        type == 2 ? Colour{50, 34, 24} : interpolateColour({190, 190, 196}, {196, 120, 70}, random.sampleUniform());
    const auto computeDistance = [&](Vec2 p) {
        const float ringDistance = std::abs((p - centre).length() - 0.7F * axis.length()) - 1.5F;
        const float nailDistance = std::min(computeSegmentDistance(centre - axis, centre + axis, p) - 1.6F,
                                            (p - centre - axis).length() - 4.5F);
        return type == 0 ? nailDistance
                         : std::max(ringDistance, (p - centre).dot(axis) / axis.length() - (type == 1 ? 6 : 99));
    };
    canvas.paintRegion(centre, axis.length() + 10, [&](Vec2 p, Colour background) {
        return interpolateColour((1 - 0.3F * computeCoverage(computeDistance(p - Vec2{1, 2}), 3)) * background, colour,
                                 (type == 2 ? 0.5F : 1) * computeCoverage(computeDistance(p), 1.3F));
    });
}

} // namespace

HardwareScene drawHardware(int sceneIndex, std::uint64_t seed, const Difficulty& difficulty) {
    constexpr std::array<Colour, 3> kMetalColours{{{186, 192, 200}, {204, 168, 84}, {112, 116, 124}}};
    Random random("hardware", seed, sceneIndex);
    Canvas canvas(kSceneSize.width, kSceneSize.height);
    paintWoodBackground(canvas, random);
    for (long n = std::lround(difficulty.clutter * (4 + random.sampleIndex(6))); n > 0; --n) {
        paintClutter(canvas, random);
    }
    HardwareScene scene;
    std::vector<AffineFrame> placedFrames;
    const Noise noise(random);
    const float scale = random.sampleUniform(0.8F, 1.2F);
    for (int attemptCount = 7 + random.sampleIndex(6); attemptCount > 0; --attemptCount) {
        const auto type = static_cast<ItemType>(random.sampleIndex(sizeOf(kClassNames)));
        const float radius = scale * random.sampleUniform(0.75F, 1.25F) * kRadii[type];
        const Vec2 centre{random.sampleUniform(0.6F * radius, kSceneSize.width - 0.6F * radius),
                          random.sampleUniform(0.6F * radius, kSceneSize.height - 0.6F * radius)};
        const float angle = type == Bolt
                                ? kPi / 2 * random.sampleIndex(4) + 0.22F * difficulty.rotation * random.sampleNormal()
                                : random.sampleUniform(0, 2 * kPi);
        const AffineFrame frame{centre, radius * Mat2::rotation(angle)};
        const Colour colour = kMetalColours[random.sampleIndex(sizeOf(kMetalColours))];
        const HardwareItem item{type, frame, colour, random.sampleUniform(0.4F, 0.54F), 9.F + random.sampleIndex(7)};
        // Rejection sampling; the permitted overlap between items increases with difficulty.occlusion.
        const auto overlapsItem = [&](const AffineFrame& other) {
            return (other.centre - centre).length() < (0.9F - 0.15F * difficulty.occlusion) * (other.radius() + radius);
        };
        if (std::ranges::none_of(placedFrames, overlapsItem)) {
            placedFrames.push_back(item.frame);
            scene.objects.push_back({kClassNames[type], paintItem(canvas, item, noise)});
        }
    }
    for (long n = std::lround(std::pow(difficulty.occlusion, 2) * random.sampleIndex(4)); n > 0; --n) {
        paintClutter(canvas, random);
    }
    scene.image = canvas.simulateCamera(random);
    return scene;
}

} // namespace partscope
