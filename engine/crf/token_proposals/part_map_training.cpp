#include "engine/crf/token_proposals/part_map_training.h"

#include "engine/crf/token_proposals/token_proposer.h"

namespace partscope {
namespace {

using PartSamples = std::array<std::vector<LogisticSample>, kPartMapCount>;

/// The targets of each PartMap after the first, for the token whose centre is `point`.
std::array<double, kPartMapCount - 1> computePartTargets(const Box& box, Vec2 point) {
    const double u = std::clamp((point.x - box.x0) / box.width(), 0.0, 1.0);
    const double v = std::clamp((point.y - box.y0) / box.height(), 0.0, 1.0);
    return {u, v, std::abs(2 * u - 1), std::abs(2 * v - 1), std::clamp(std::log(box.size() / 1.5) / 2.8, 0.0, 1.0)};
}

/// Samples a bounded number of the tokens inside and outside the boxes of one class.
struct PartSampler {
    PartSampler(const EncodedImages& images, int sampledClassIndex, std::span<const float> mean)
        : classIndex(sampledClassIndex), tokenMean(mean) {
        constexpr double kPositiveCount = 8000;
        constexpr double kNegativeCount = 12'000;
        double area = 0;
        int boxCount = 0;
        for (const EncodedImage& image : images) {
            area += sumOf(image.listBoxes(classIndex), 0.0, &Box::area);
            boxCount += sizeOf(image.listBoxes(classIndex));
        }
        meanArea = area / boxCount;
        positiveRate = std::min(1.0, kPositiveCount / area);
        negativeRate = std::min(1.0, kNegativeCount / sumOf(images, 0, [](const EncodedImage& image) {
                                         return image.tokens.tokenCount();
                                     }));
    }

    void sampleImage(const EncodedImage& image, Random& random, PartSamples& samples) const {
        // Large boxes would otherwise dominate, although small objects are the harder ones.
        constexpr double kAreaExponent = 0.7;
        std::vector<Box> boxes = image.listBoxes(classIndex);
        std::ranges::stable_sort(boxes, {}, &Box::area);
        for (int t = 0; t < image.tokens.tokenCount(); ++t) {
            const auto [y, x] = std::div(t, image.tokens.gridSize.width);
            const Box cell = Box{0, 0, 1, 1}.translated(x, y);
            const auto computeCoverage = [&](const Box& other) { return other.intersected(cell).area(); };
            const auto box = std::ranges::max_element(boxes, {}, computeCoverage);
            const float coverage = box == boxes.end() ? 0 : computeCoverage(*box);
            const double rate =
                coverage > 0 ? positiveRate * std::pow(meanArea / box->area(), kAreaExponent) : negativeRate;
            const auto isIgnored = [&](const Annotation& region) { return computeCoverage(region.box) > 0; };
            if (!random.sampleBernoulli(rate) ||
                (coverage == 0 &&
                 (!image.labels.isFullyLabelled || std::ranges::any_of(image.labels.ignoredRegions, isIgnored)))) {
                continue;
            }
            std::vector<float> token = image.tokens.decodeTokens({t}).values;
            addScaled(token, -1, tokenMean);
            const QuantizedVector features(token);
            samples[0].push_back(
                {features, coverage, coverage > 0 ? std::max(1.F, static_cast<float>(rate)) : 1, image.foldIndex});
            for (int map = 1; map < kPartMapCount && coverage > 0.5F; ++map) {
                samples[map].push_back({features,
                                        static_cast<float>(computePartTargets(*box, cell.toFrame().centre)[map - 1]), 1,
                                        image.foldIndex});
            }
        }
    }

    int classIndex;
    std::span<const float> tokenMean;
    double meanArea = 0;
    double positiveRate = 0;
    double negativeRate = 0;
};

/// Raises the weight of the positives to about a quarter of the total.
void balanceSamples(std::vector<LogisticSample>& samples) {
    const float positiveWeight =
        sumOf(samples, 1e-6F, [](const LogisticSample& sample) { return sample.weight * sample.target; });
    const float gain = std::max(0.F, sumOf(samples, 0.F, &LogisticSample::weight) / positiveWeight / 4 - 1);
    for (LogisticSample& sample : samples) {
        sample.weight *= 1 + gain * sample.target;
    }
}

} // namespace

CrossFitted<std::vector<LinearModel>> fitPartModels(const EncodedImages& images, int classIndex,
                                                    std::span<const float> tokenMean, Random random,
                                                    const Workers& workers) {
    constexpr float kRidge = 5e-4F;
    const PartSampler sampler(images, classIndex, tokenMean);
    PartSamples samples;
    for (const EncodedImage& image : images) {
        sampler.sampleImage(image, random, samples);
    }
    balanceSamples(samples[0]);
    CrossFitted<std::vector<LinearModel>> models;
    models.fill(std::vector<LinearModel>(kPartMapCount));
    workers.forEach(kPartMapCount, [&](int map) {
        LogisticRegression regression({std::vector<float>(tokenMean.size())});
        regression.addSamples(std::move(samples[map]));
        for (int fold = kFoldCount; fold >= 0; --fold) {
            LinearModel& model = models[fold][map] =
                fold == kFoldCount ? regression.fitModel(kRidge, 3) : regression.refitWithoutFold(fold, 2);
            model.bias -= dot(model.weights, tokenMean);
        }
    });
    return models;
}

} // namespace partscope
