#pragma once

#include "engine/numeric/quantized_vector.h"

namespace partscope {

struct LinearModel {
    std::vector<float> weights;
    float bias = 0;

    float computeOutput(std::span<const float> features) const { return dot(weights, features) + bias; }
};

struct LogisticSample {
    QuantizedVector features;
    /// A probability.
    float target = 0;
    float weight = 1;
    int foldIndex = 0;
};

/// Minimises the weighted mean logistic loss plus ridge / 2 * |weights - prior|^2, by dual coordinate descent (Yu,
/// Huang and Lin, 2011).
class LogisticRegression {
public:
    explicit LogisticRegression(LinearModel prior) : prior_(std::move(prior)) {}

    void addSamples(std::vector<LogisticSample> samples) { samples_.append_range(samples | std::views::as_rvalue); }
    /// Starts from the previous solution.
    LinearModel fitModel(float ridge, int passCount);
    /// Refits the last fitModel() without the samples of one fold, unless those have most of the positive weight.
    LinearModel refitWithoutFold(int foldIndex, int passCount) const;

private:
    LinearModel solveDual(std::vector<float>& duals, int omittedFold, int passCount) const;

    LinearModel prior_;
    std::vector<LogisticSample> samples_;
    std::vector<float> duals_;
    /// The factor of each sample's loss, relative to the regulariser |weights - prior|^2 / 2.
    float cost_ = 0;
};

} // namespace partscope
