#include "engine/synthetic/moths.h"

#include "engine/synthetic/painting.h"

#include <array>
#include <ranges>

namespace partscope {
namespace {

using enum Marking;
constexpr int kMarkingCount = 4;

struct Species {
    const char* name;
    /// In the order: forewing tip, forewing root, forewing trailing corner, hindwing.
    std::array<Marking, kMarkingCount> markings;
};

constexpr std::array<Species, 5> kSpecies{{
    {"blaze-tip", {Blaze, Dots, Crescent, Eyespot}},
    {"crescent-tip", {Crescent, Dots, Blaze, Eyespot}},
    {"dotted-tip", {Dots, Blaze, Crescent, Eyespot}},
    {"eye-and-blaze", {Eyespot, Dots, Crescent, Blaze}},
    {"eye-and-dots", {Eyespot, Blaze, Crescent, Dots}},
}};
/// The markings are small and far from each other and from the outline. Otherwise one region would contain a marking
/// and its context, and a word would encode the layout.
constexpr std::array<Vec2, kMarkingCount> kMarkingCentres{
    {{0.76F, -0.42F}, {0.38F, -0.24F}, {0.70F, -0.08F}, {0.42F, 0.40F}}};
constexpr float kMarkingRadius = 0.058F;
/// The point from which the veins radiate.
constexpr Vec2 kWingRoot{0, -0.05F};
constexpr Colour kDarkColour{38, 27, 24};
constexpr Colour kLightColour{246, 236, 208};

AffineFrame createEllipse(Vec2 centre, float radiusX, float radiusY, float angle) {
    return {centre, Mat2::rotation(angle) * Mat2::diagonal(radiusX, radiusY)};
}

/// `p` is in units of the marking's radius.
Colour paintMarking(Marking marking, Vec2 p, float edgeWidth, Colour colour) {
    const auto computeDiscCoverage = [&](Vec2 centre, float radius) {
        return computeCoverage((p - centre).length() - radius, edgeWidth);
    };
    const auto blendLayer = [&](Colour layer, float alpha) { colour = interpolateColour(colour, layer, alpha); };
    // A dark disc with a pale outer rim, which gives every marking an orientation.
    blendLayer(kLightColour, computeDiscCoverage({0.45F, 0}, 1.2F));
    blendLayer(kDarkColour, computeDiscCoverage({-0.1F, 0}, 1.2F));
    switch (marking) {
    case Eyespot:
        blendLayer({238, 190, 72}, computeDiscCoverage({}, 0.8F) * (1 - computeDiscCoverage({}, 0.4F)));
        break;
    case Crescent:
        blendLayer({90, 160, 235}, computeDiscCoverage({}, 0.9F) * (1 - computeDiscCoverage({0.55F, 0}, 0.75F)));
        break;
    case Blaze:
        blendLayer({226, 62, 40}, computeCoverage(computeSegmentDistance({-0.5F, 0}, {0.4F, 0}, p) - 0.45F, edgeWidth));
        break;
    case Dots:
        for (const Vec2 dotCentre : {Vec2{-0.6F, 0}, Vec2{0.25F, 0.45F}, Vec2{0.25F, -0.45F}}) {
            blendLayer(kLightColour, computeDiscCoverage(dotCentre, 0.3F));
        }
        break;
    }
    return colour;
}

/// One moth. Its colour and shape are random and independent of its species.
class Moth {
public:
    Moth(const Species& species, Random& random)
        : species_(species), noise_(random),
          forewing_(createEllipse({0.58F, -0.22F}, random.sampleUniform(0.56F, 0.62F),
                                  random.sampleUniform(0.4F, 0.47F), -0.42F)),
          hindwing_(createEllipse({0.38F, 0.3F}, random.sampleUniform(0.46F, 0.54F), random.sampleUniform(0.35F, 0.41F),
                                  0.7F)),
          baseColour_(interpolateColour({190, 150, 104}, {168, 160, 146}, random.sampleUniform())),
          bandPhase_(random.sampleUniform(0, 2 * kPi)), fadeThreshold_(random.sampleUniform(0.1F, 0.2F)) {
        for (auto [frame, centre] : std::views::zip(markingFrames_, kMarkingCentres)) {
            // Markings point along the veins, so that the angle between the two is independent of the position.
            const float angle = std::atan2(centre.y - kWingRoot.y, centre.x) + 0.1F * random.sampleNormal();
            frame = {centre + 0.012F * random.sampleNormalPair(),
                     kMarkingRadius * random.sampleUniform(0.9F, 1.1F) * Mat2::rotation(angle)};
        }
    }

    Vec2 getMarkingCentre(int markingIndex) const { return markingFrames_[markingIndex].centre; }

    float computeWingDistance(Vec2 p) const {
        return std::min(computeEllipseDistance(forewing_, mirrorPoint(p)),
                        computeEllipseDistance(hindwing_, mirrorPoint(p)));
    }

    /// `edgeWidth` is the width of a pixel in wing coordinates.
    Colour shadePixel(Vec2 p, float edgeWidth, Colour colour) const {
        const Vec2 mirrored = mirrorPoint(p);
        colour = paintWing(hindwing_, p, edgeWidth, colour);
        const float shadow = 0.3F * computeCoverage(computeEllipseDistance(forewing_, mirrored), 0.09F);
        colour = (1 - shadow * computeCoverage(computeWingDistance(p), edgeWidth)) * colour;
        colour = paintWing(forewing_, p, edgeWidth, colour);
        for (const auto& [marking, frame] : std::views::zip(species_.markings, markingFrames_)) {
            if ((mirrored - frame.centre).length() < 2.3F * kMarkingRadius) {
                const Vec2 jitter = 0.18F * Vec2{noise_.sample(22 * p) - 0.5F, noise_.sample(-22 * p) - 0.5F};
                const Colour markingColour =
                    paintMarking(marking, frame.toLocal(mirrored) + jitter, 1.3F * edgeWidth / kMarkingRadius, colour);
                const float opacity = 0.92F * computeCoverage(fadeThreshold_ - noise_.sampleFractal(3 * p), 0.16F);
                colour = interpolateColour(colour, markingColour, opacity);
            }
        }
        return mirrored.x < 0.35F ? paintBody(p, edgeWidth, colour) : colour;
    }

private:
    static Vec2 mirrorPoint(Vec2 p) { return {std::abs(p.x), p.y}; }

    Colour paintWing(const AffineFrame& wing, Vec2 p, float edgeWidth, Colour background) const {
        const Vec2 mirrored = mirrorPoint(p);
        float distance = computeEllipseDistance(wing, mirrored);
        if (distance > 0.05F) {
            return background;
        }
        const Vec2 radialOffset = mirrored - kWingRoot;
        const float veinDistance = std::abs(std::sin(13 * std::atan2(radialOffset.y, radialOffset.x)));
        const float radius = radialOffset.length();
        distance += 0.014F * veinDistance * radius;
        const float bandShading = std::sin(15 * radius + 4 * noise_.sample(5 * mirrored) + bandPhase_);
        const float brightness = 0.76F + 0.07F * bandShading + 0.2F * radius + 0.22F * noise_.sampleFractal(30 * p);
        const float veinAlpha = 0.22F * computeCoverage(veinDistance - 0.1F, 0.25F);
        const float borderAlpha = 0.5F * computeCoverage(-distance - 0.05F, 0.05F);
        Colour colour = interpolateColour(brightness * baseColour_, kDarkColour, veinAlpha + borderAlpha);
        colour = interpolateColour(colour, kLightColour, 0.65F * computeCoverage(-distance - 0.016F, edgeWidth));
        return interpolateColour(background, colour, computeCoverage(distance, edgeWidth));
    }

    Colour paintBody(Vec2 p, float edgeWidth, Colour colour) const {
        const Vec2 mirrored = mirrorPoint(p);
        const float antennaDistance = computeSegmentDistance({0.03F, -0.34F}, {0.22F, -0.6F}, mirrored);
        const float barbLength = 0.016F * std::max(0.F, std::sin(190 * mirrored.y));
        colour = interpolateColour(colour, 1.5F * kDarkColour,
                                   computeCoverage(antennaDistance - 0.005F - barbLength, edgeWidth));
        const float textureNoise = noise_.sample({70 * p.x, 25 * p.y});
        const float abdomenDistance = computeEllipseDistance({{0, 0.16F}, Mat2::diagonal(0.075F, 0.34F)}, p);
        const float thoraxDistance = std::min(computeEllipseDistance({{0, -0.15F}, Mat2::diagonal(0.105F, 0.16F)}, p),
                                              (p - Vec2{0, -0.31F}).length() - 0.06F);
        const float stripeShading = thoraxDistance > 0 ? 0.1F * std::sin(62 * p.y) : 0;
        return interpolateColour(
            colour, (0.62F - 3 * mirrored.x + 0.25F * textureNoise + stripeShading) * baseColour_,
            computeCoverage(std::min(abdomenDistance, thoraxDistance) - 0.016F * textureNoise, 1.5F * edgeWidth));
    }

    const Species& species_;
    Noise noise_;
    AffineFrame forewing_;
    AffineFrame hindwing_;
    Colour baseColour_;
    float bandPhase_;
    /// Markings fade where the noise value is below this threshold.
    float fadeThreshold_;
    std::array<AffineFrame, kMarkingCount> markingFrames_;
};

/// Fills `canvas` with a noise texture in one of three palettes: bark, moss or stone.
void paintBackground(Canvas& canvas, Random& random) {
    constexpr std::array<std::pair<Colour, Colour>, 3> kBackgroundPalettes{
        {{{48, 36, 30}, {134, 108, 84}}, {{26, 48, 28}, {104, 132, 68}}, {{58, 64, 72}, {146, 148, 146}}}};
    const auto& [darkColour, lightColour] = kBackgroundPalettes[random.sampleIndex(sizeOf(kBackgroundPalettes))];
    const Noise noise(random);
    const Mat2 rotation = Mat2::rotation(random.sampleUniform(0, kPi));
    const Mat2 toNoise = Mat2::diagonal(random.sampleUniform(0.035F, 0.08F), 0.02F) * rotation;
    canvas.fillCanvas([&](Vec2 p, Colour) {
        const Colour colour =
            interpolateColour(darkColour, lightColour, 1.5F * noise.sampleFractal(toNoise * p) - 0.25F);
        const float speckle = noise.sampleFractal(0.17F * p);
        const float coverage = computeCoverage(0.7F - noise.sampleFractal(0.02F * p) - 0.1F * speckle + 0.08F, 0.05F);
        return interpolateColour(colour, {176, 186, 156}, coverage * speckle);
    });
}

void paintLeaf(Canvas& canvas, Vec2 centre, float length, Random& random) {
    const Mat2 toLeaf = Mat2::rotation(random.sampleUniform(0, 2 * kPi));
    const Colour tint = interpolateColour({72, 118, 52}, {188, 122, 44}, random.sampleUniform());
    const float width = length * random.sampleUniform(0.28F, 0.42F);
    canvas.paintRegion(centre, 1.3F * length, [&](Vec2 point, Colour background) {
        const Vec2 p = toLeaf * (point - centre);
        const float distance = std::abs(p.y) - width * (1 - p.x * p.x / (length * length));
        const float veinDistance =
            std::min(std::abs(p.y), 2.5F * std::abs(std::sin((p.x - std::abs(p.y)) * 9 / length)));
        const Colour leafColour = (1 + 0.2F * p.y / width + 0.3F * computeCoverage(veinDistance - 0.5F, 1.2F)) * tint;
        return interpolateColour((1 - 0.4F * computeCoverage(distance, 8)) * background, leafColour,
                                 computeCoverage(distance, 1.2F));
    });
}

} // namespace

std::vector<std::string> listMothSpecies() {
    return {std::from_range, kSpecies | std::views::transform(&Species::name)};
}

MothScene drawMoth(int speciesIndex, int sceneIndex, std::uint64_t seed, const Difficulty& difficulty) {
    Random random("moth", seed, speciesIndex, sceneIndex);
    Canvas canvas(368, 276);
    paintBackground(canvas, random);
    for (long leafCount = std::lround(difficulty.clutter * (2 + random.sampleIndex(5))); leafCount > 0; --leafCount) {
        const Vec2 centre{random.sampleUniform(0, canvas.size().x), random.sampleUniform(0, canvas.size().y)};
        paintLeaf(canvas, centre, random.sampleUniform(20, 48), random);
    }

    const Moth moth(kSpecies.at(speciesIndex), random);
    const float halfWingspan = random.sampleUniform(112, 142);
    const Mat2 rotation = Mat2::rotation(0.8F * difficulty.rotation * random.sampleNormal());
    const Mat2 foreshortening = Mat2::diagonal(1, random.sampleUniform(0.88F, 1.08F));
    const Vec2 translation{random.sampleUniform(-20, 20), random.sampleUniform(-16, 16)};
    MothScene scene{.mothFrame = {0.5F * canvas.size() + translation, halfWingspan * (rotation * foreshortening)}};
    canvas.paintRegion(scene.mothFrame.centre, 1.45F * halfWingspan, [&](Vec2 point, Colour background) {
        const float shadow =
            computeCoverage(moth.computeWingDistance(scene.mothFrame.toLocal(point - Vec2{4, 6})), 0.12F);
        return moth.shadePixel(scene.mothFrame.toLocal(point), 1.2F / halfWingspan, (1 - 0.55F * shadow) * background);
    });
    for (int i = 0; i < kMarkingCount; ++i) {
        for (const float sign : {-1.F, 1.F}) {
            const Vec2 centre = scene.mothFrame.toImage(Mat2::diagonal(sign, 1) * moth.getMarkingCentre(i));
            scene.parts.push_back({kSpecies[speciesIndex].markings[i], centre});
        }
    }
    // Foreground leaves occlude some of the markings.
    for (long leafCount = std::lround(difficulty.occlusion * random.sampleIndex(3)); leafCount > 0; --leafCount) {
        const Vec2 centre = scene.mothFrame.toImage({random.sampleUniform(-1, 1), random.sampleUniform(-0.5F, 0.5F)});
        paintLeaf(canvas, centre, random.sampleUniform(24, 45), random);
    }
    scene.image = canvas.simulateCamera(random);
    return scene;
}

} // namespace partscope
