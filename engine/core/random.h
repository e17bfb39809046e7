#pragma once

#include "engine/core/fingerprint.h"
#include "engine/core/geometry.h"
#include "engine/core/sequences.h"

namespace partscope {

/// A seeded random number generator. Unlike the std distributions, its output is identical across standard libraries.
class Random {
public:
    /// Seed it with the run's seed and the item's identifiers, so that results are independent of execution order.
    explicit Random(const auto&... seedValues) : state_(computeFingerprint(seedValues...).value()) {}

    std::uint64_t nextBits() { return mixBits(state_ += 0x9E3779B97F4A7C15ULL); }
    /// In [0, 1).
    float sampleUniform() { return static_cast<float>(nextBits() >> 40U) * 0x1p-24F; }
    float sampleUniform(float low, float high) { return low + (high - low) * sampleUniform(); }
    /// In [0, limit).
    int sampleIndex(int limit) { return static_cast<int>(nextBits() % static_cast<std::uint64_t>(limit)); }
    bool sampleBernoulli(float probability) { return sampleUniform() < probability; }

    /// Two independent standard normal values (Box-Muller).
    Vec2 sampleNormalPair() {
        const float radius = std::sqrt(-2 * std::log(1 - sampleUniform()));
        return radius * Mat2::rotation(sampleUniform(0, 2 * kPi)).xAxis();
    }
    float sampleNormal() { return sampleNormalPair().x; }

    /// Up to `count` distinct values of [0, populationSize), in random order.
    std::vector<int> sampleWithoutReplacement(int populationSize, int count) {
        std::vector<int> permutation = makeIndices(populationSize);
        for (int i = 0; i < std::min(count, populationSize); ++i) {
            std::swap(permutation[i], permutation[i + sampleIndex(populationSize - i)]);
        }
        truncate(permutation, count);
        return permutation;
    }
    std::vector<int> samplePermutation(int count) { return sampleWithoutReplacement(count, count); }
    /// Up to `count` distinct elements of `values`, in random order.
    auto sampleElements(const auto& values, int count) {
        return gatherByIndex(values, sampleWithoutReplacement(sizeOf(values), count));
    }

private:
    std::uint64_t state_;
};

} // namespace partscope
