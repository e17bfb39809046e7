#include "engine/numeric/statistics.h"

#include <cmath>
#include <map>

namespace partscope {
namespace {

void addRow(std::vector<Moments>& moments, std::span<const float> row) {
    moments.resize(row.size());
    for (std::size_t c = 0; c < row.size(); ++c) {
        moments[c].add(row[c]);
    }
}

} // namespace

std::vector<Moments> computeColumnMoments(const Matrix& samples) {
    std::vector<Moments> moments(samples.columns);
    for (int r = 0; r < samples.rows; ++r) {
        addRow(moments, samples.row(r));
    }
    return moments;
}

float computeQuantile(std::vector<float> values, float fraction) {
    std::ranges::sort(values);
    const float position = fraction * static_cast<float>(values.size() - 1);
    const int lowerIndex = static_cast<int>(position);
    return std::lerp(values[lowerIndex], values[std::min(lowerIndex + 1, sizeOf(values) - 1)], position - lowerIndex);
}

std::vector<float> computeTrimmedMean(const Matrix& samples, float trimFraction) {
    const int trimCount = std::min(static_cast<int>(std::lround(trimFraction * samples.rows)), (samples.rows - 1) / 2);
    // A partial bubble sort of all columns at once; it is branchless, so it vectorises.
    Matrix sortedSamples = samples;
    const auto compareExchange = [&sortedSamples](int rowIndex) {
        const auto lowRow = sortedSamples.row(rowIndex - 1);
        const auto highRow = sortedSamples.row(rowIndex);
        for (std::size_t c = 0; c < lowRow.size(); ++c) {
            const float a = lowRow[c];
            const float b = highRow[c];
            lowRow[c] = a < b ? a : b;
            highRow[c] = a > b ? a : b;
        }
    };
    for (int pass = 0; pass < trimCount; ++pass) {
        for (int r = pass + 1; r < sortedSamples.rows - pass; ++r) {
            compareExchange(r);
        }
        for (int r = sortedSamples.rows - pass - 2; r > pass; --r) {
            compareExchange(r);
        }
    }
    std::vector<float> mean(samples.columns);
    const float weight = 1.F / (samples.rows - 2 * trimCount);
    for (int r = trimCount; r < samples.rows - trimCount; ++r) {
        for (int c = 0; c < samples.columns; ++c) {
            mean[c] += weight * sortedSamples(r, c);
        }
    }
    return mean;
}

std::vector<float> computeVariance(const Matrix& samples, std::span<const float> centre) {
    std::vector<float> variance(samples.columns);
    const float weight = 1.F / samples.rows;
    for (int r = 0; r < samples.rows; ++r) {
        for (int c = 0; c < samples.columns; ++c) {
            const float difference = samples(r, c) - centre[c];
            variance[c] += weight * difference * difference;
        }
    }
    return variance;
}

std::vector<float> computeFisherScores(const Matrix& samples, const std::vector<int>& labels) {
    const std::vector<Moments> totalMoments = computeColumnMoments(samples);
    std::map<int, std::vector<Moments>> classMoments;
    for (int r = 0; r < samples.rows; ++r) {
        addRow(classMoments[labels[r]], samples.row(r));
    }
    std::vector<float> scores(samples.columns);
    for (const auto& [label, moments] : classMoments) {
        for (int c = 0; c < samples.columns; ++c) {
            const float score = computeSignedFisherScore(moments[c], totalMoments[c].excludeSubset(moments[c]));
            scores[c] = std::max(scores[c], std::abs(score));
        }
    }
    return scores;
}

std::vector<float> softmax(std::span<const float> values, float inverseTemperature) {
    const float maxValue = std::ranges::max(values);
    const auto weights = mapToVector(values, [&](float x) { return std::exp(inverseTemperature * (x - maxValue)); });
    const float total = std::ranges::fold_left(weights, 0.F, std::plus());
    return mapToVector(weights, [total](float weight) { return weight / total; });
}

} // namespace partscope
