#pragma once

// Rendering primitives for the synthetic scenes.

#include "engine/core/image.h"
#include "engine/core/random.h"

namespace partscope {

/// 2D value noise in [0, 1], with a lattice spacing of 1.
class Noise {
public:
    explicit Noise(Random& random);

    float sample(Vec2 point) const;
    /// The weighted sum of three octaves.
    float sampleFractal(Vec2 point) const;

private:
    static constexpr int kPeriod = 64;
    std::vector<float> lattice_;
};

/// The anti-aliased pixel coverage in [0, 1], from the signed `distance` to a shape (positive outside).
inline float computeCoverage(float distance, float edgeWidth) {
    return std::clamp(0.5F - distance / edgeWidth, 0.F, 1.F);
}

/// The approximate signed distance (positive outside) from `point` to the image of the unit circle under `ellipse`.
float computeEllipseDistance(const AffineFrame& ellipse, Vec2 point);
float computeSegmentDistance(Vec2 start, Vec2 end, Vec2 point);

/// A floating-point RGB image for layered rendering.
class Canvas {
public:
    Canvas(int width, int height) : width_(width), height_(height), colours_(1UZ * width * height) {}

    Vec2 size() const { return {static_cast<float>(width_), static_cast<float>(height_)}; }

    /// Replaces each pixel within `radius` of `centre` in x and y by `shader(position, currentColour)`.
    void paintRegion(Vec2 centre, float radius, const auto& shader) {
        const auto clampX = [&](float x) { return std::clamp(static_cast<int>(x), 0, width_); };
        const auto clampY = [&](float y) { return std::clamp(static_cast<int>(y), 0, height_); };
        for (int y = clampY(centre.y - radius); y < clampY(centre.y + radius + 1); ++y) {
            for (int x = clampX(centre.x - radius); x < clampX(centre.x + radius + 1); ++x) {
                Colour& colour = colours_[y * width_ + x];
                colour = shader(Vec2{x + 0.5F, y + 0.5F}, colour);
            }
        }
    }
    void fillCanvas(const auto& shader) { paintRegion({}, size().length(), shader); }

    /// Converts to an Image, adding an exposure gradient, vignetting, a colour cast and sensor noise.
    Image simulateCamera(Random& random) const;

private:
    int width_;
    int height_;
    std::vector<Colour> colours_;
};

} // namespace partscope
