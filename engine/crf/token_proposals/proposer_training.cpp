#include "engine/crf/token_proposals/proposer_training.h"

#include "engine/core/text.h"
#include "engine/crf/token_proposals/box_scorer_training.h"
#include "engine/crf/token_proposals/mosaic.h"
#include "engine/crf/token_proposals/part_map_training.h"

#include <set>

namespace partscope {
namespace {

int selectMosaicCount(int imageCount) {
    if (imageCount == 0 || imageCount > 24) {
        return 0;
    }
    return imageCount <= 4 ? 24 : 12;
}

class ProposerTraining {
public:
    using StepCallback = std::function<void(double, const std::string&)>;

    ProposerTraining(TrainingSet& trainingSet, const PretrainedExtractor& extractor, const DetectorOptions& options,
                     std::uint64_t seed, const Workers& workers, const StepCallback& onStep)
        : trainingSet_(trainingSet), extractor_(extractor), options_(options), seed_(seed), workers_(workers),
          onStep_(onStep) {}

    TrainedProposer runSteps() && {
        encodeImages();
        const TokenProposer emptyProposer{fitTokenProjection(),
                                          std::vector<ClassProposer>(trainingSet_.classes().size())};
        proposers_.fill(emptyProposer);
        const auto classIndices =
            filterIndices(sizeOf(emptyProposer.classes), [&](int c) { return !listClassBoxes(c).empty(); });
        workers_.forEach(sizeOf(classIndices), [&](int i) { fitPartMaps(classIndices[i]); });
        onStep_(kEncodingFraction + 0.05, "part maps of " + formatCount(sizeOf(classIndices), "class", "classes"));

        const std::vector<std::vector<ClassInImage>> examples = selectExamples(classIndices);
        const LinearModel prior = fitSharedScorer(examples);
        const auto fitScorer = [&](int i) {
            return fitBoxScorer(examples[i], proposers_, prior, computeFingerprint(seed_, i), workers_);
        };
        workers_.mapInBatches(sizeOf(classIndices), fitScorer, [&](int i, CrossFitted<LinearModel> scorers) {
            for (auto [proposer, scorer] : std::views::zip(proposers_, scorers)) {
                proposer.classes[classIndices[i]].boxScorer = std::move(scorer);
            }
            onStep_(std::lerp(kEncodingFraction + 0.05, 1, (i + 1.0) / sizeOf(classIndices)),
                    trainingSet_.classes()[classIndices[i]] + ": box scorer");
        });
        return std::move(result_);
    }

private:
    static constexpr double kEncodingFraction = 0.8;

    /// Up to 250 images per class and 250 without objects, which bounds the memory of the tokens.
    TrainingImages selectImages() const {
        constexpr int kImagesPerClass = 250;
        constexpr int kMaxImageCount = 2500;
        const int classCount = sizeOf(trainingSet_.classes());
        // The last quota is that of the images without objects.
        std::vector<int> quotas(classCount + 1, std::min(kImagesPerClass, 2 * kMaxImageCount / classCount));
        return filterToVector(trainingSet_.images(), [&](const TrainingImage* image) {
            std::set classIndices(std::from_range, image->objects | std::views::transform(&TrainingObject::classIndex));
            if (classIndices.empty() && image->hasLabels()) {
                classIndices.insert(classCount);
            }
            return std::ranges::count_if(classIndices, [&](int c) { return quotas[c]-- > 0; }) > 0;
        });
    }

    void encodeImages() {

        const TrainingImages images = selectImages();
        // The images with objects come first, so that those are spread evenly over the folds.
        for (const bool hasObjects : {true, false}) {
            for (const TrainingImage* image :
                 filterToVector(images, [&](const auto* entry) { return entry->objects.empty() != hasObjects; })) {
                result_.foldIndices.emplace(image, sizeOf(result_.foldIndices) % kFoldCount);
            }
        }
        const TrainingImages sources =
            filterToVector(images, [](const auto* image) { return image->isFullyLabelled && !image->objects.empty(); });
        const int taskCount = sizeOf(images) + selectMosaicCount(sizeOf(sources));
        const auto encodeTask = [&](int i) {
            if (i < sizeOf(images)) {
                return std::optional<EncodedImage>(std::in_place,
                                                   extractor_.getTokens(*trainingSet_.getSource(images[i]->path)),
                                                   *images[i], result_.foldIndices.at(images[i]));
            }
            const auto [copyIndex, sourceIndex] = std::div(i - sizeOf(images), sizeOf(sources));
            return std::optional(encodeMosaic(*sources[sourceIndex], copyIndex, sizeOf(sources) == 1));
        };
        workers_.mapInBatches(taskCount, encodeTask, [&](int i, std::optional<EncodedImage> image) {
            images_.push_back(std::move(*image));
            onStep_(kEncodingFraction * (i + 1) / taskCount,
                    "tokens of " + (i < sizeOf(images) ? images[i]->name : "a mosaic"));
        });
    }

    /// The pixels depend only on `image` and `copyIndex`, so that retraining finds their tokens in the cache.
    EncodedImage encodeMosaic(const TrainingImage& image, int copyIndex, bool isOnlySource) const {
        const int tokenCount = options_.pretrained.tokenCount;
        const int side = static_cast<int>(std::sqrt(tokenCount)) * extractor_.encoder().weights().config().patchSize;
        const int layoutIndex = (Random(seed_, image.name).sampleIndex(3) + copyIndex) % 3;
        const Mosaic mosaic = createMosaic(image, trainingSet_.getSource(image.path)->pyramid(), side, layoutIndex,
                                           options_.samples.shouldMirror, Random(seed_, image.name, copyIndex));
        // A single image can be cross-fitted only against its own mosaics.
        return {extractor_.encoder().encodeImage(mosaic.pixels, tokenCount), mosaic.labels,
                isOnlySource ? copyIndex / 3 % kFoldCount : result_.foldIndices.at(&image)};
    }

    Projection fitTokenProjection() const {
        constexpr int kSampleCount = 4000;
        constexpr int kComponentCount = 96;
        Matrix samples;
        Random random(seed_, "tokens");
        for (const EncodedImage& image : images_) {
            samples.appendRows(image.tokens.decodeTokens(
                random.sampleWithoutReplacement(image.tokens.tokenCount(), kSampleCount / sizeOf(images_) + 1)));
        }
        Projection projection = fitPca(samples, kComponentCount, 0.35F);
        scaleValues(projection.axes.values, 1 / std::sqrt(1.F * projection.axes.rows));
        return projection;
    }

    std::vector<Box> listClassBoxes(int classIndex) const {
        return {std::from_range, images_ | std::views::transform([&](const EncodedImage& image) {
                                     return image.listBoxes(classIndex);
                                 }) | std::views::join};
    }

    void fitPartMaps(int classIndex) {
        const std::vector<Box> boxes = listClassBoxes(classIndex);
        auto partModels = fitPartModels(images_, classIndex, proposers_.back().projection.mean,
                                        Random(seed_, "parts", classIndex), workers_);
        for (auto [proposer, models] : std::views::zip(proposers_, partModels)) {
            proposer.classes[classIndex] = {
                std::move(models), {}, ShapeRange::fromBoxes(boxes), 1.F * sizeOf(boxes) / sizeOf(images_)};
        }
    }

    /// For each class, images with its objects, then the other images with the highest foreground probability.
    std::vector<std::vector<ClassInImage>> selectExamples(const std::vector<int>& classIndices) const {
        constexpr int kMaxPositiveCount = 150;
        constexpr int kMaxNegativeCount = 40;
        const auto peakLogits = workers_.map(sizeOf(images_), [&](int i) {
            const TokenScan scan(proposers_[images_[i].foldIndex], images_[i].tokens);
            return mapToVector(classIndices,
                               [&](int c) { return std::ranges::max(scan.computeForegroundLogits(c).values); });
        });
        return mapIndices(sizeOf(classIndices), [&](int k) {
            const int c = classIndices[k];
            std::vector<int> indices =
                filterIndices(sizeOf(images_), [&](int i) { return !images_[i].listBoxes(c).empty(); });
            std::vector<int> negatives =
                filterIndices(sizeOf(images_), [&](int i) { return images_[i].listBoxes(c).empty(); });
            std::ranges::stable_sort(negatives, std::greater(), [&](int i) {
                return std::pair(
                    std::ranges::contains(images_[i].labels.rejectedProposals, c, &TrainingObject::classIndex),
                    peakLogits[i][k]);
            });
            truncate(indices, kMaxPositiveCount);
            indices.append_range(negatives | std::views::take(kMaxNegativeCount));
            return mapToVector(indices, [&](int i) { return ClassInImage{&images_[i], c}; });
        });
    }

    /// What fits a box to the part maps is much the same for all classes, so one scorer for all is the prior of each.
    LinearModel fitSharedScorer(const std::vector<std::vector<ClassInImage>>& examples) const {
        constexpr int kExampleCount = 300;
        const LinearModel zero{std::vector<float>(computeBoxFeatureCount(proposers_.back().channelCount()))};
        std::vector<ClassInImage> sharedExamples;
        for (const std::vector<ClassInImage>& classExamples : examples) {
            sharedExamples.append_range(classExamples |
                                        std::views::take(std::clamp(kExampleCount / sizeOf(examples), 2, 40)));
        }
        return sizeOf(examples) > 1
                   ? fitBoxScorer(sharedExamples, proposers_, zero, computeFingerprint(seed_, "shared"), workers_)
                         .back()
                   : zero;
    }

    TrainingSet& trainingSet_;
    const PretrainedExtractor& extractor_;
    const DetectorOptions& options_;
    std::uint64_t seed_;
    const Workers& workers_;
    const StepCallback& onStep_;
    EncodedImages images_;
    TrainedProposer result_;
    CrossFitted<TokenProposer>& proposers_ = result_.proposers;
};

} // namespace

TrainedProposer trainTokenProposer(TrainingSet& trainingSet, const PretrainedExtractor& extractor,
                                   const DetectorOptions& options, std::uint64_t seed, const Workers& workers,
                                   const std::function<void(double, const std::string&)>& onStep) {
    return ProposerTraining(trainingSet, extractor, options, seed, workers, onStep).runSteps();
}

} // namespace partscope
