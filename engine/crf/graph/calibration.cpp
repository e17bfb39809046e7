#include "engine/crf/graph/calibration.h"

#include "engine/numeric/minimise.h"

#include <map>
#include <set>

namespace partscope {
namespace {

struct WeightedPrediction {
    float margin = 0;
    float weight = 1;
    bool isCorrect = false;
    int classIndex = 0;
};

std::vector<WeightedPrediction> collectPredictions(const WindowPool& pool,
                                                   const std::vector<CalibrationSample>& samples,
                                                   const DetectorOptions& options, float requiredIou) {
    // Box regression, which is not cross-validated, usually adds this much.
    const float minIou = requiredIou - (options.usesRegression() ? 0.05F : 0);
    std::map<Fingerprint, std::vector<ScoredCandidate>> candidatesByImage;
    for (int s = 0; s < sizeOf(samples); ++s) {
        const PoolWindow& window = pool.windows()[samples[s].windowIndex];
        candidatesByImage[window.imageGroup].push_back(
            {samples[s].classIndex, s, samples[s].margin, window.candidate.box});
    }
    std::vector<WeightedPrediction> predictions;
    std::set<Fingerprint> matchedObjects;
    for (auto& [imageGroup, candidates] : candidatesByImage) {
        for (const ScoredCandidate& candidate : applyNms(std::move(candidates), options)) {
            const CalibrationSample& sample = samples[candidate.candidateIndex];
            const PoolWindow& window = pool.windows()[sample.windowIndex];
            if (!candidate.isRunnerUp) {
                predictions.push_back(
                    {candidate.margin, sample.weight,
                     window.getIou(sample.classIndex) >= minIou && matchedObjects.insert(window.objectGroup).second,
                     sample.classIndex});
            }
        }
    }
    std::ranges::stable_sort(predictions, std::greater(), &WeightedPrediction::margin);
    return predictions;
}

struct PlattFit {
    Calibration calibration;
    /// The fraction of the objects that have a label.
    float labelFrequency = 1;
};

/// Positive-unlabelled learning (Elkan and Noto, 2008): P(correct) = labelFrequency * sigmoid(slope * margin +
/// intercept).
PlattFit fitPlattScaling(const std::vector<WeightedPrediction>& predictions) {
    // A normal prior on the slope, the intercept and the logit of labelFrequency decides where predictions are few or
    // all correct.
    const Calibration defaults;
    const std::array means{defaults.slope, defaults.intercept, 3.F};
    constexpr std::array kPrecisions{0.2F, 0.2F, 0.5F};
    const auto toProbability = [](double logit) { return computeSigmoid(std::clamp(logit, -20.0, 20.0)); };
    const auto evaluateObjective = [&](std::span<const float> x, std::span<float> gradient) {
        double loss = 0;
        for (int i = 0; i < sizeOf(x); ++i) {
            gradient[i] = kPrecisions[i] * (x[i] - means[i]);
            loss += gradient[i] * (x[i] - means[i]) / 2;
        }
        const double labelFrequency = toProbability(x[2]);
        for (const auto& [margin, weight, isCorrect, classIndex] : predictions) {
            const double objectProbability = toProbability(x[0] * margin + x[1]);
            const double probability = labelFrequency * objectProbability;
            loss -= weight * std::log(isCorrect ? probability : 1 - probability);
            // With respect to ln(probability).
            const double derivative = weight * (isCorrect ? -1 : probability / (1 - probability));
            gradient[0] += static_cast<float>(derivative * (1 - objectProbability) * margin);
            gradient[1] += static_cast<float>(derivative * (1 - objectProbability));
            gradient[2] += static_cast<float>(derivative * (1 - labelFrequency));
        }
        return loss;
    };
    std::array x = means;
    minimise(x, evaluateObjective, 50);
    return {{std::max(x[0], 1.F), x[1]}, static_cast<float>(toProbability(x[2]))};
}

} // namespace

Calibration fitCalibration(const WindowPool& pool, const std::vector<CalibrationSample>& samples, int objectCount,
                           const DetectorOptions& options) {
    const std::vector<WeightedPrediction> predictions = collectPredictions(pool, samples, options, 0.5F);
    auto [calibration, labelFrequency] = fitPlattScaling(predictions);
    double bestF1 = 0;
    double predictedCount = 0;
    double correctCount = 0;
    for (const auto& [margin, weight, isCorrect, classIndex] : predictions) {
        predictedCount += weight;
        correctCount += isCorrect ? weight : 0;
        bestF1 = std::max(bestF1, 2 * correctCount / (labelFrequency * predictedCount + objectCount));
    }
    // For calibrated probabilities, the optimal threshold is half the maximum F1 (Lipton, Elkan and Naryanaswamy,
    // 2014). This has lower variance than the empirical argmax.
    calibration.threshold = static_cast<float>(std::clamp(bestF1 / 2, 0.15, 0.5));
    return calibration;
}

double computeHeldOutScore(const WindowPool& pool, const std::vector<CalibrationSample>& samples,
                           const std::vector<int>& objectCounts, const DetectorOptions& options) {
    double score = 0;
    for (const float requiredIou : {0.5F, 0.7F}) {
        std::vector<double> predictedCounts(objectCounts.size());
        std::vector<double> correctCounts(objectCounts.size());
        for (const auto& [margin, weight, isCorrect, c] : collectPredictions(pool, samples, options, requiredIou)) {
            predictedCounts[c] += weight;
            correctCounts[c] += isCorrect ? weight : 0;
            score += isCorrect ? weight / objectCounts[c] * correctCounts[c] / predictedCounts[c] : 0;
        }
    }
    return score / (2 * sizeOf(objectCounts));
}

} // namespace partscope
