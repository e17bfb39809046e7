#include "engine/numeric/gaussian_mixture.h"

#include "engine/core/sequences.h"

namespace partscope {
namespace {

constexpr int kMaxIterations = 50;
constexpr int kPointsPerComponent = 4;

/// Up to `maxCount` points with the most neighbours within `radius`, at least 2 * radius apart.
std::vector<Vec2> findDensestPoints(const std::vector<Vec2>& points, float radius, int maxCount) {
    const float squaredRadius = radius * radius;
    const auto neighbourCounts = mapToVector(points, [&](Vec2 point) {
        return std::ranges::count_if(points, [&](Vec2 p) { return (p - point).squaredLength() < squaredRadius; });
    });
    std::vector<Vec2> seeds;
    for (const int i : argsortDescending(neighbourCounts)) {
        const auto isNear = [&](Vec2 seed) { return (seed - points[i]).squaredLength() < 4 * squaredRadius; };
        if (sizeOf(seeds) < maxCount && std::ranges::none_of(seeds, isNear)) {
            seeds.push_back(points[i]);
        }
    }
    return seeds;
}

} // namespace

float Gaussian::computeDensity(Vec2 point) const {
    return weight * std::exp(-computeSquaredMahalanobis(point - mean, covariance) / 2) / (2 * kPi * covariance.scale());
}

MixtureFit::MixtureFit(std::vector<Vec2> points, const MixturePrior& prior)
    : points_(std::move(points)), prior_(prior) {
    const int maxCount = std::clamp(sizeOf(points_) / kPointsPerComponent, 1, prior.maxComponentCount);
    const std::vector<Vec2> seeds = findDensestPoints(points_, prior.initialDeviation, maxCount);
    const float inlierWeight = prior.clutterDensity > 0 ? 0.5F : 1;
    const Mat2 covariance = Mat2::scaling(prior.initialDeviation * prior.initialDeviation);
    for (int count = 1; count <= sizeOf(seeds); ++count) {
        const auto createComponent = [&](int k) { return Gaussian{inlierWeight / count, seeds[k], covariance}; };
        candidates_.push_back({mapIndices(count, createComponent)});
    }
}

float MixtureFit::computeClutterDensity(const GaussianMixture& mixture) const {
    const float clutterWeight = sumOf(mixture, 1.F, [](const Gaussian& component) { return -component.weight; });
    // The epsilon prevents division by zero for a point far from every component.
    return std::max(clutterWeight, 0.F) * prior_.clutterDensity + 1e-30F;
}

void MixtureFit::runEmStep(Candidate& candidate) const {
    GaussianMixture& mixture = candidate.mixture;
    struct WeightedMoments {
        float mass = 1e-6F;
        Vec2 firstMoment;
        Mat2 secondMoment = Mat2::scaling(0);
    };
    std::vector<WeightedMoments> moments(mixture.size());
    std::vector<float> densities(mixture.size());
    const float clutter = computeClutterDensity(mixture);
    double logLikelihood = 0;
    for (const Vec2 point : points_) {
        std::ranges::transform(mixture, densities.begin(), [&](const Gaussian& g) { return g.computeDensity(point); });
        const float total = std::ranges::fold_left(densities, clutter, std::plus());
        logLikelihood += std::log(total);
        for (int k = 0; k < sizeOf(mixture); ++k) {
            const float responsibility = densities[k] / total;
            const Vec2 offset = point - mixture[k].mean;
            moments[k] = {moments[k].mass + responsibility, moments[k].firstMoment + responsibility * offset,
                          moments[k].secondMoment + responsibility * Mat2::outerProduct(offset)};
        }
    }
    for (int k = 0; k < sizeOf(mixture); ++k) {
        const auto& [mass, firstMoment, secondMoment] = moments[k];
        const Vec2 shift = (1 / mass) * firstMoment;
        const Mat2 scatter = (1 / mass) * secondMoment + -1 * Mat2::outerProduct(shift);
        mixture[k] = {mass / sizeOf(points_), mixture[k].mean + shift, scatter + Mat2::scaling(prior_.varianceFloor)};
    }
    candidate.hasConverged = logLikelihood - candidate.logLikelihood < 1e-3 * sizeOf(points_);
    candidate.logLikelihood = logLikelihood;
}

bool MixtureFit::iterate() {
    constexpr int kParametersPerComponent = 6;
    std::vector<double> bic;
    for (Candidate& candidate : candidates_) {
        if (!candidate.hasConverged) {
            runEmStep(candidate);
        }
        bic.push_back(candidate.logLikelihood -
                      kParametersPerComponent * sizeOf(candidate.mixture) * std::log(sizeOf(points_)) / 2);
    }
    bestIndex_ = argmax(bic);
    return !std::ranges::all_of(candidates_, &Candidate::hasConverged);
}

void MixtureFit::runToConvergence() {
    for (int iteration = 0; iteration < kMaxIterations && iterate(); ++iteration) {
    }
}

int MixtureFit::findComponent(Vec2 point) const {
    int bestIndex = -1;
    float bestDensity = computeClutterDensity(mixture());
    for (int k = 0; k < sizeOf(mixture()); ++k) {
        if (const float density = mixture()[k].computeDensity(point); density > bestDensity) {
            bestIndex = k;
            bestDensity = density;
        }
    }
    return bestIndex;
}

} // namespace partscope
