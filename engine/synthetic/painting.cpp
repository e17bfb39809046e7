#include "engine/synthetic/painting.h"

namespace partscope {

Noise::Noise(Random& random) : lattice_(kPeriod * kPeriod) {
    std::ranges::generate(lattice_, [&] { return random.sampleUniform(); });
}

float Noise::sample(Vec2 point) const {
    // The offset keeps coordinates positive, so that truncation equals floor.
    const Vec2 shiftedPoint = point + Vec2{16 * kPeriod, 16 * kPeriod};
    const int x = static_cast<int>(shiftedPoint.x);
    const int y = static_cast<int>(shiftedPoint.y);
    const auto smoothstep = [](float t) { return t * t * (3 - 2 * t); };
    const float weightX = smoothstep(shiftedPoint.x - x);
    const auto interpolateRow = [&](int row) {
        const float* values = &lattice_[(row & (kPeriod - 1)) * kPeriod];
        return (1 - weightX) * values[x & (kPeriod - 1)] + weightX * values[(x + 1) & (kPeriod - 1)];
    };
    return interpolateRow(y) + smoothstep(shiftedPoint.y - y) * (interpolateRow(y + 1) - interpolateRow(y));
}

float Noise::sampleFractal(Vec2 point) const {
    constexpr Mat2 kOctaveTransform{1.6F, -1.3F, 1.3F, 1.6F};
    return 0.55F * sample(point) + 0.3F * sample(kOctaveTransform * point) +
           0.15F * sample(kOctaveTransform * (kOctaveTransform * point));
}

float computeEllipseDistance(const AffineFrame& ellipse, Vec2 point) {
    const Mat2 toCircle = ellipse.pose.inverse();
    const Vec2 localPoint = toCircle * (point - ellipse.centre) + Vec2{1e-6F, 0};
    const float radius = localPoint.length();
    return (radius - 1) * radius / (toCircle.transposed() * localPoint).length();
}

float computeSegmentDistance(Vec2 start, Vec2 end, Vec2 point) {
    const Vec2 direction = end - start;
    const float t = std::clamp((point - start).dot(direction) / direction.squaredLength(), 0.F, 1.F);
    return (point - start - t * direction).length();
}

Image Canvas::simulateCamera(Random& random) const {
    const Colour channelGain = random.sampleUniform(0.85F, 1.12F) *
                               Colour{random.sampleUniform(0.94F, 1.06F), 1, random.sampleUniform(0.9F, 1.08F)};
    const Vec2 exposureGradient = (0.18F / width_) * random.sampleNormalPair();
    const float noiseAmplitude = random.sampleUniform(2, 8);
    Image image(width_, height_);
    for (int y = 0; y < height_; ++y) {
        for (int x = 0; x < width_; ++x) {
            const Vec2 offset = Vec2{x + 0.5F, y + 0.5F} - 0.5F * size();
            const float exposure = 1 + exposureGradient.dot(offset) - offset.squaredLength() / size().squaredLength();
            const float noise = noiseAmplitude * random.sampleUniform(-1, 1);
            image.at(x, y) = (exposure * (channelGain * colours_[y * width_ + x]) + Colour{noise, noise, noise}).pack();
        }
    }
    return image;
}

} // namespace partscope
