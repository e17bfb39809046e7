#pragma once

#include "engine/core/geometry.h"

#include <vector>

namespace partscope {

struct Gaussian {
    float weight = 1;
    Vec2 mean;
    Mat2 covariance;

    /// `weight` times the normal density at `point`.
    float computeDensity(Vec2 point) const;
};

/// The weights sum to at most 1; the remainder is the clutter weight.
using GaussianMixture = std::vector<Gaussian>;

struct MixturePrior {
    /// The density of the uniform outlier component; 0 disables it.
    float clutterDensity = 0;
    /// Added to the diagonal of every covariance, so that it cannot become singular.
    float varianceFloor = 0.02F;
    /// The initial standard deviation of each component.
    float initialDeviation = 0.5F;
    int maxComponentCount = 3;
};

/// Fits one mixture for each component count up to a limit by expectation-maximisation, one iteration per call.
class MixtureFit {
public:
    MixtureFit() = default;
    /// `points` must not be empty. The means are initialised at the points of highest density.
    MixtureFit(std::vector<Vec2> points, const MixturePrior& prior);

    /// Runs one EM step on each mixture. Returns true if any has not converged.
    bool iterate();
    void runToConvergence();

    const std::vector<Vec2>& points() const { return points_; }
    /// The mixture with the best BIC.
    const GaussianMixture& mixture() const { return candidates_[bestIndex_].mixture; }
    double logLikelihood() const { return candidates_[bestIndex_].logLikelihood; }
    /// The index of the component of mixture() with the highest responsibility for `point`, or -1 for clutter.
    int findComponent(Vec2 point) const;

private:
    struct Candidate {
        GaussianMixture mixture;
        double logLikelihood = -HUGE_VAL;
        bool hasConverged = false;
    };

    void runEmStep(Candidate& candidate) const;
    float computeClutterDensity(const GaussianMixture& mixture) const;

    std::vector<Vec2> points_;
    MixturePrior prior_;
    std::vector<Candidate> candidates_;
    int bestIndex_ = 0;
};

} // namespace partscope
