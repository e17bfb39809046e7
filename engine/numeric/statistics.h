#pragma once

#include "engine/core/matrix.h"

#include <cmath>

namespace partscope {

/// Running mean and variance, accumulated in double.
struct Moments {
    double count = 0;
    double sum = 0;
    double sumOfSquares = 0;

    void add(double value) { *this = {count + 1, sum + value, sumOfSquares + value * value}; }
    /// The moments of the added values that are not in `subset`.
    Moments excludeSubset(const Moments& subset) const {
        return {count - subset.count, sum - subset.sum, sumOfSquares - subset.sumOfSquares};
    }
    double mean() const { return count > 0 ? sum / count : 0; }
    double variance() const { return count > 0 ? std::max(0.0, sumOfSquares / count - mean() * mean()) : 0; }
    double standardDeviation() const { return std::sqrt(variance()); }
};

std::vector<Moments> computeColumnMoments(const Matrix& samples);
inline std::vector<float> computeColumnMeans(const Matrix& samples) {
    return {std::from_range, computeColumnMoments(samples) | std::views::transform(&Moments::mean)};
}

/// The quantile at `fraction`, with linear interpolation. `values` must not be empty.
float computeQuantile(std::vector<float> values, float fraction);

/// Scalzo and Piater, eq. 5: the mean of each column, excluding `trimFraction` of its values at each extreme.
std::vector<float> computeTrimmedMean(const Matrix& samples, float trimFraction);
/// For each column, the mean squared distance of all samples from `centre`.
std::vector<float> computeVariance(const Matrix& samples, std::span<const float> centre);

/// (mean+ - mean-) / (deviation+ + deviation-).
inline float computeSignedFisherScore(const Moments& positive, const Moments& negative) {
    // The epsilon keeps the score finite when both variances are zero, as with one image per class.
    return static_cast<float>((positive.mean() - negative.mean()) /
                              (positive.standardDeviation() + negative.standardDeviation() + 1e-6));
}
/// Scalzo and Piater, eq. 9: the absolute Fisher score of each column, maximised over the one-vs-rest splits.
std::vector<float> computeFisherScores(const Matrix& samples, const std::vector<int>& labels);

template <std::floating_point Real>
Real computeSigmoid(Real logit) {
    return 1 / (1 + std::exp(-logit));
}

/// -ln(sigmoid(logit)), without overflow.
inline double computeLogisticLoss(double logit) {
    return std::max(0.0, -logit) + std::log1p(std::exp(-std::abs(logit)));
}

/// exp(inverseTemperature * value), normalised to sum to 1.
std::vector<float> softmax(std::span<const float> values, float inverseTemperature);

} // namespace partscope
