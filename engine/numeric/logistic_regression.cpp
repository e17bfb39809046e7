#include "engine/numeric/logistic_regression.h"

#include "engine/core/random.h"
#include "engine/numeric/statistics.h"

namespace partscope {
namespace {

/// Solves z = offset + gain * (target - sigmoid(z)) by Newton's method within a bracket, starting from `z`.
float solveLogit(float z, float offset, float gain, float target) {
    float low = offset + gain * (target - 1);
    float high = offset + gain * target;
    z = std::clamp(z, low, high);
    for (int iteration = 0; iteration < 8; ++iteration) {
        const float probability = computeSigmoid(z);
        const float residual = z - offset - gain * (target - probability);
        if (std::abs(residual) < 0.005F) {
            break;
        }
        (residual > 0 ? high : low) = z;
        z -= residual / (1 + gain * probability * (1 - probability));
        z = z > low && z < high ? z : (low + high) / 2;
    }
    return z;
}

} // namespace

LinearModel LogisticRegression::solveDual(std::vector<float>& duals, int omittedFold, int passCount) const {
    const auto indices = filterIndices(sizeOf(samples_), [&](int i) { return samples_[i].foldIndex != omittedFold; });
    // The bias is the weight of a constant input, which is as long as a typical sample.
    const float squaredBiasInput = sumOf(samples_, 1e-6F, [&](const LogisticSample& sample) {
        return sample.features.squaredNorm() / sizeOf(samples_);
    });
    LinearModel model = prior_;
    const auto applyUpdate = [&](int i, float step) {
        samples_[i].features.addScaledTo(model.weights, step);
        model.bias += squaredBiasInput * step;
    };
    for (const int i : indices) {
        applyUpdate(i, duals[i]);
    }
    Random random("logistic");
    for (int pass = 0; pass < passCount; ++pass) {
        for (const int i : random.sampleElements(indices, sizeOf(indices))) {
            const LogisticSample& sample = samples_[i];
            const float curvature = sample.features.squaredNorm() + squaredBiasInput;
            const float logit = sample.features.computeDot(model.weights) + model.bias;
            const float change =
                solveLogit(logit, logit - curvature * duals[i], curvature * cost_ * sample.weight, sample.target) -
                logit;
            if (std::abs(change) > 0.002F) {
                applyUpdate(i, change / curvature);
                duals[i] += change / curvature;
            }
        }
    }
    return model;
}

LinearModel LogisticRegression::fitModel(float ridge, int passCount) {
    const float previousCost = std::exchange(cost_, 1 / (ridge * sumOf(samples_, 1e-6F, &LogisticSample::weight)));
    scaleValues(duals_, previousCost > 0 ? cost_ / previousCost : 0);
    duals_.resize(samples_.size());
    return solveDual(duals_, -1, passCount);
}

LinearModel LogisticRegression::refitWithoutFold(int foldIndex, int passCount) const {
    constexpr float kMaxOmittedFraction = 0.7F;
    const float excess = sumOf(samples_, 0.F, [&](const LogisticSample& sample) {
        return sample.weight * sample.target * ((sample.foldIndex == foldIndex ? 1 : 0) - kMaxOmittedFraction);
    });
    std::vector<float> duals = duals_;
    return excess < 0 ? solveDual(duals, foldIndex, passCount) : solveDual(duals, -1, 0);
}

} // namespace partscope
