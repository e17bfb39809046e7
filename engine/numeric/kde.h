#pragma once

// Weighted kernel density estimates over image positions, with a pose for each kernel (Scalzo and Piater, eq. 1).
//
// Kernels are weighted by height and the estimate is not normalised. The peak of a belief therefore measures the
// confidence that a part is present, not the precision of its position, and is scale-invariant.

#include "engine/core/random.h"

#include <limits>

namespace partscope {

inline constexpr float kLogZero = -std::numeric_limits<float>::infinity();

struct Kernel {
    AffineFrame frame;
    Mat2 covariance;
    float logHeight = 0;

    float computeLogValue(Vec2 point) const {
        return logHeight - computeSquaredMahalanobis(point - frame.centre, covariance) / 2;
    }
};

struct Kde {
    std::vector<Kernel> kernels;
    /// The log of the uniform outlier term.
    float logFloor = kLogZero;

    float computeLogDensity(Vec2 point) const;
    /// The log of the sum of the kernels at the centre of each.
    std::vector<float> computeCentreLogDensities() const;
};

struct Peak {
    AffineFrame frame;
    float logDensity = kLogZero;
};

/// The kernel centre with the highest density.
Peak findPeak(const Kde& kde);

/// Sorts the kernels by descending height and keeps the first `maxCount`.
void truncateKernels(Kde& kde, int maxCount);

/// Greedy non-maximum suppression: up to `maxCount` of the highest kernels, skipping each whose centre is within
/// Mahalanobis distance `minDistance` of a selected one.
std::vector<Kernel> findDistinctModes(std::vector<Kernel> kernels, float minDistance, int maxCount);

/// Computes the pose of the product of two kernels.
using PoseCombiner = Mat2 (*)(const Kernel&, const Kernel&);

/// The exact product, truncated to its `maxCount` highest kernels. Its terms are kernel times kernel, and each kernel
/// times the floor of the other factor. If `poseDeviation` is positive, each pair of kernels is also multiplied by
/// exp(-|u - v|^2 / (2 poseDeviation^2 |u| |v|)), where u and v are the x axes of their poses.
Kde multiplyKdes(Kde a, Kde b, int maxCount, PoseCombiner combinePoses, float poseDeviation = 0);

/// Draws `sampleCount` samples, each with the distance to its sqrt(sampleCount)-th nearest neighbour as its bandwidth,
/// as in nonparametric belief propagation. Preserves the total mass.
Kde resampleKde(const Kde& kde, int sampleCount, Random random);

} // namespace partscope
