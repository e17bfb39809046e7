#include "engine/crf/token_proposals/box_scorer_training.h"

namespace partscope {
namespace {

std::vector<Box> sampleJitteredBoxes(const std::vector<Box>& objects, int copyCount, Random& random) {
    constexpr std::array kDeviations{0.03, 0.08, 0.2, 0.35};
    return mapIndices(copyCount * sizeOf(objects), [&](int i) {
        const Box& box = objects[i / copyCount];
        const double deviation = kDeviations[random.sampleIndex(sizeOf(kDeviations))];
        const Vec2 x = static_cast<float>(deviation * box.width()) * random.sampleNormalPair();
        const Vec2 y = static_cast<float>(deviation * box.height()) * random.sampleNormalPair();
        return Box{box.x0 + x.x, box.y0 + y.x, box.x1 + x.y, box.y1 + y.y};
    });
}

std::vector<Box> sampleRandomBoxes(Size gridSize, const ShapeRange& range, int count, Random& random) {
    return mapIndices(count, [&](int /*index*/) {
        const auto sampleSide = [&](int axis) {
            return range.minSides[axis] * std::pow(range.maxSides[axis] / range.minSides[axis], random.sampleUniform());
        };
        const std::array values{random.sampleUniform() * gridSize.width, random.sampleUniform() * gridSize.height,
                                sampleSide(0), sampleSide(1)};
        return Box::fromCentre(values[0], values[1], values[2], values[3]);
    });
}

/// Omits the boxes whose label is unknown. Each rejected proposal adds a negative.
std::vector<LogisticSample> describeSamples(const ClassInImage& example, const FeatureMap& channels,
                                            const std::vector<Box>& boxes) {
    constexpr double kMinSide = 0.3;
    const TrainingImage& labels = example.image->labels;
    const IntegralMap integral(channels);
    std::vector<LogisticSample> samples;
    const auto addSample = [&](const Box& box, bool isRejected) {
        const auto iou = static_cast<float>(labels.computeMaxIou(example.classIndex, box));
        const bool isKnown =
            isRejected || iou > 0.5F || ((labels.isFullyLabelled || iou > 0.2F) && !labels.overlapsIgnoredRegion(box));
        if (isKnown && box.width() > kMinSide && box.height() > kMinSide) {
            // The graded target ranks boxes by their IoU.
            const float target = std::clamp((iou - 0.45F) / 0.45F, 0.F, 1.F);
            samples.push_back({QuantizedVector(integral.describeBox(box)), target, isRejected ? 4 : 1 + target,
                               example.image->foldIndex});
        }
    };
    for (const Box& box : boxes) {
        addSample(box.intersected(labels.size), false);
    }
    for (const TrainingObject& rejection : labels.rejectedProposals) {
        if (rejection.classIndex == example.classIndex) {
            addSample(rejection.box, true);
        }
    }
    return samples;
}

} // namespace

CrossFitted<LinearModel> fitBoxScorer(const std::vector<ClassInImage>& examples,
                                      const CrossFitted<TokenProposer>& proposers, const LinearModel& prior,
                                      Fingerprint seed, const Workers& workers) {
    constexpr int kRoundCount = 3;
    constexpr int kPassCount = 4;
    constexpr float kMinMinedLogit = -4.5F;
    constexpr double kMaxMinedIou = 0.6;
    const int exampleCount = sizeOf(examples);
    const int boxCount = sumOf(
        examples, 0, [](const ClassInImage& example) { return sizeOf(example.image->listBoxes(example.classIndex)); });
    const float ridge = 0.01F * std::min(1.F, std::sqrt(10.F / boxCount));
    const std::vector<FeatureMap> channels = workers.map(exampleCount, [&](int e) {
        const auto [image, classIndex] = examples[e];
        return TokenScan(proposers[image->foldIndex], image->tokens).computeChannels(classIndex);
    });

    LogisticRegression regression(prior);
    CrossFitted<LinearModel> scorers;
    for (int round = 0; round < kRoundCount; ++round) {
        const auto sampleExample = [&](int e) {
            const auto [image, classIndex] = examples[e];
            const ShapeRange& range = proposers.back().classes[classIndex].shapeRange;
            std::vector<Box> boxes;
            if (Random random(seed, e); round == 0) {
                boxes = sampleJitteredBoxes(image->listBoxes(classIndex), std::clamp(1500 / boxCount, 4, 60), random);
                boxes.append_range(
                    sampleRandomBoxes(image->labels.size, range, std::max(4, 600 / exampleCount), random));
            } else {
                boxes =
                    mapToVector(suppressBoxes(scanBoxes(channels[e], scorers.back(), range, kMinMinedLogit),
                                              kMaxMinedIou, std::clamp(1000 / exampleCount, 6, 60), HUGE_VALF, false),
                                &ScoredBox::box);
            }
            return describeSamples(examples[e], channels[e], boxes);
        };
        for (auto& samples : workers.map(exampleCount, sampleExample)) {
            regression.addSamples(std::move(samples));
        }
        scorers.back() = regression.fitModel(ridge, kPassCount);
    }
    workers.forEach(kFoldCount, [&](int fold) { scorers[fold] = regression.refitWithoutFold(fold, kPassCount - 1); });
    return scorers;
}

} // namespace partscope
