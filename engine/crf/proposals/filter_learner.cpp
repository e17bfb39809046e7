#include "engine/crf/proposals/filter_learner.h"

#include "engine/numeric/coordinate_descent.h"
#include "engine/numeric/dot_products.h"

namespace partscope {
namespace {

/// A linear model of whitened windows: weights = sum over samples of duals[dualIndex] * window.
struct LinearDualModel {
    /// The bias is the weight of a constant input; this is the square of that input.
    static constexpr float kSquaredBiasInput = 0.25F;

    LinearDualModel(std::vector<FilterSample>& trainingSamples, int index, FeatureMap zeroWeights, float initialBias)
        : samples(trainingSamples), dualIndex(index), weights(std::move(zeroWeights)), bias(initialBias) {}

    float getOutput(int i) const { return bias + samples[i].window.computeDot(weights.values); }
    float getKernelDiagonal(int i) const { return samples[i].window.squaredNorm() + kSquaredBiasInput; }

    void applyDualUpdate(int i, float step) {
        samples[i].window.addScaledTo(weights.values, step);
        bias += kSquaredBiasInput * step;
    }

    /// Warm-starts from the stored duals of the constrained samples.
    void solveDual(const std::vector<LossConstraint>& constraints, int maxPassCount, float tolerance) {
        std::vector<float> duals(samples.size());
        for (int i = 0; i < sizeOf(samples); ++i) {
            if (constraints[i].kind != LossConstraint::Kind::None && samples[i].duals[dualIndex] != 0) {
                duals[i] = samples[i].duals[dualIndex];
                applyDualUpdate(i, duals[i]);
            }
        }
        solveDualCoordinateDescent(*this, constraints, duals, maxPassCount, tolerance);
        for (int i = 0; i < sizeOf(samples); ++i) {
            if (constraints[i].kind != LossConstraint::Kind::None) {
                samples[i].duals[dualIndex] = duals[i];
            }
        }
    }

    std::vector<FilterSample>& samples;
    int dualIndex;
    FeatureMap weights;
    float bias;
};

} // namespace

FilterLearner::FilterLearner(int classIndex, Size shape, std::shared_ptr<const Whitener> whitener)
    : whitener_(std::move(whitener)), filter_{.classIndex = classIndex, .weights = FeatureMap(shape, 0)} {}

void FilterLearner::addSamples(std::vector<FilterSample> samples) {
    if (samples.empty()) {
        return;
    }
    const auto isSameImage = [&](const auto& sample) { return sample.imageVersion == samples.front().imageVersion; };
    const std::set existingKeys(std::from_range,
                                samples_ | std::views::filter(isSameImage) | std::views::transform(&FilterSample::key));
    for (FilterSample& sample : samples) {
        if (!existingKeys.contains(sample.key)) {
            hasChanged_ = true;
            havePositivesChanged_ = havePositivesChanged_ || sample.isPositive;
            samples_.push_back(std::move(sample));
        }
    }
    trimPositives();
}

void FilterLearner::removeImageSamples(Fingerprint imageVersion) {
    if (std::erase_if(samples_, [&](const FilterSample& sample) { return sample.imageVersion == imageVersion; }) > 0) {
        hasChanged_ = havePositivesChanged_ = true;
    }
}

void FilterLearner::refitFilter(float cost, const std::set<Fingerprint>& heldOutVersions) {
    if ((!hasChanged_ && heldOutVersions.empty()) || positiveCount() == 0) {
        return;
    }
    // Without mined negatives, an SVM would classify almost every window as positive.
    if (std::ranges::all_of(samples_, [](const auto& sample) { return sample.isPositive || sample.isRejected; })) {
        fitMean();
    } else {
        const auto isHeldOutPositive = [&](const FilterSample& sample) {
            return sample.isPositive && heldOutVersions.contains(sample.imageVersion);
        };
        fitSvm(cost, 2 * std::ranges::count_if(samples_, isHeldOutPositive) > positiveCount() ? std::set<Fingerprint>()
                                                                                              : heldOutVersions);
        trimNegatives();
    }
    hasChanged_ = !heldOutVersions.empty();
    if (havePositivesChanged_ && !hasChanged_) {
        fitBoxRegression();
        havePositivesChanged_ = false;
    }
}

void FilterLearner::fitMean() {
    // The mean background scores -1.3 and the mean positive 1.3, since unseen positives score well below the mean.
    constexpr float kTargetMargin = 1.3F;
    FeatureMap mean = createWeights();
    const int sampleCount = positiveCount();
    for (const FilterSample& sample : samples_) {
        sample.window.addScaledTo(mean.values, sample.isPositive ? 1.F / sampleCount : 0);
    }
    const float squaredNorm = dot(mean.values, mean.values) + 1e-6F;
    FeatureMap weights = createWeights();
    addScaled(weights.values, 2 * kTargetMargin / squaredNorm, mean.values);
    // Lowers each rejected sample's score along its component orthogonal to `mean`, whose score is thus preserved.
    for (const FilterSample& sample : samples_) {
        if (const float excess = sample.window.computeDot(weights.values) - kTargetMargin + 0.5F;
            sample.isRejected && excess > 0) {
            std::vector<float> orthogonal(mean.values.size());
            sample.window.addScaledTo(orthogonal, 1);
            addScaled(orthogonal, -dot(orthogonal, mean.values) / squaredNorm, mean.values);
            addScaled(weights.values, -excess / (dot(orthogonal, orthogonal) + squaredNorm), orthogonal);
        }
    }
    filter_.weights = whitener_->toUnwhitenedFilter(weights);
    filter_.bias = -kTargetMargin;
}

void FilterLearner::fitSvm(float cost, const std::set<Fingerprint>& heldOutVersions) {
    const auto constraints = mapToVector(samples_, [&](const FilterSample& sample) {
        return heldOutVersions.contains(sample.imageVersion)
                   ? LossConstraint{.cost = 0}
                   : LossConstraint::fromMargin(sample.isPositive ? 1 : -1, cost * sample.weight);
    });
    LinearDualModel model(samples_, 0, createWeights(), -1);
    model.solveDual(constraints, 12, 0.05F);
    objective_ = dot(model.weights.values, model.weights.values) / 2;
    for (int i = 0; i < sizeOf(samples_); ++i) {
        samples_[i].score = model.getOutput(i);
        objective_ += constraints[i].cost * std::pow(std::max(0.F, 1 - constraints[i].target * samples_[i].score), 2);
    }
    filter_.weights = whitener_->toUnwhitenedFilter(model.weights);
    filter_.bias = model.bias;
}

void FilterLearner::fitBoxRegression() {
    constexpr float kCost = 5;
    for (int s = 0; s < sizeOf(filter_.deltaBiases); ++s) {
        const auto constraints = mapToVector(samples_, [&](const FilterSample& sample) {
            const auto kind = sample.isPositive ? LossConstraint::Kind::Equality : LossConstraint::Kind::None;
            return LossConstraint{kind, sample.delta[s], kCost};
        });
        LinearDualModel model(samples_, 1 + s, createWeights(), 0);
        model.solveDual(constraints, 5, 0.01F);
        filter_.deltaWeights[s] = whitener_->toUnwhitenedFilter(model.weights);
        filter_.deltaBiases[s] = model.bias;
    }
}

void FilterLearner::trimPositives() {
    auto keys = mapToVector(samples_ | std::views::filter(&FilterSample::isPositive), &FilterSample::key);
    if (sizeOf(keys) > kMaxPositiveCount) {
        std::ranges::nth_element(keys, keys.begin() + kMaxPositiveCount);
        std::erase_if(samples_, [&](const FilterSample& sample) {
            return sample.isPositive && sample.key >= keys[kMaxPositiveCount];
        });
    }
}

/// Keeps the negatives that violate the margin and the next 100 negatives by score, up to kMaxNegativeCount.
void FilterLearner::trimNegatives() {
    const auto negatives = std::ranges::stable_partition(samples_, &FilterSample::isPositive);
    std::ranges::stable_sort(negatives, std::greater(), &FilterSample::score);
    const int supportCount = std::ranges::count_if(negatives, [](const auto& sample) { return sample.score > -1; });
    truncate(samples_, positiveCount() + std::min(supportCount + 100, kMaxNegativeCount));
}

} // namespace partscope
