#pragma once

// Algorithm 1, line 6: finds pairs of features that co-occur at a consistent relative position.

#include "engine/core/geometry.h"
#include "engine/core/workers.h"

#include <array>
#include <optional>

namespace partscope {

struct NodeInstance {
    int nodeIndex = 0;
    AffineFrame frame;
};
/// For each of at most 64 images, its instances in ascending order of node.
using InstancesByImage = std::vector<std::vector<NodeInstance>>;

/// An annulus around a feature, in units of the feature's radius.
struct Neighbourhood {
    float minRadius = 0.8F;
    float maxRadius = 4;

    float area() const { return kPi * (maxRadius * maxRadius - minRadius * minRadius); }
};

struct Cooccurrence {
    int imageIndex = 0;
    /// The position of the second feature in the frame of the first, and vice versa.
    Vec2 forwardOffset;
    Vec2 backwardOffset;
};

struct CorrelatedPair {
    std::array<int, 2> nodes{};
    /// The image count of the most frequent offset, minus the mean count of the other offsets at that distance.
    /// Each count is net of that in the negative images.
    float excessSupport = 0;
};

/// The ordered node pairs with excessSupport > 0, in descending order of it. A node may be paired with itself.
std::vector<CorrelatedPair> findCorrelatedPairs(const InstancesByImage& instances,
                                                const InstancesByImage& negativeInstances, int nodeCount,
                                                Neighbourhood neighbourhood, const Workers& workers);

std::vector<Cooccurrence> findCooccurrences(std::array<int, 2> nodes, const InstancesByImage& instances,
                                            Neighbourhood neighbourhood);

} // namespace partscope
