#include "engine/crf/descriptor_selection.h"

#include "engine/core/result.h"
#include "engine/core/text.h"
#include "engine/crf/graph/kernel_training.h"
#include "engine/crf/trainer.h"
#include "engine/crf/training_set.h"

#include <bit>

namespace partscope {
namespace {

/// A seeded sample of the fully labelled images with objects: 16, and then more while they add to a class with fewer
/// than 3 images.
BoxData sampleTrialDataset(const DetectorRequest& request) {
    constexpr int kMinImageCount = 16;
    constexpr int kMaxImageCount = 48;
    constexpr int kImagesPerClass = 3;
    auto images = mapToVector(request.dataset.train, [](const AnnotatedImage& image) { return &image; });
    std::erase_if(images, [](const auto* image) {
        return !image->isFullyLabelled || std::ranges::all_of(image->objects, &Annotation::isIgnored);
    });
    std::ranges::sort(images, {}, [&](const auto* image) { return computeFingerprint(request.seed, image->name); });
    BoxData sample{request.dataset.root, request.dataset.classes};
    std::map<std::string, int> imageCounts;
    for (const AnnotatedImage* image : images) {
        const std::set labels(std::from_range, image->objects | std::views::transform(&Annotation::label));
        const bool hasRareClass = std::ranges::count_if(labels, [&](const std::string& label) {
                                      return imageCounts[label]++ < kImagesPerClass;
                                  }) > 0;
        if (sizeOf(sample.train) < (hasRareClass ? kMaxImageCount : kMinImageCount)) {
            sample.train.push_back(*image);
        }
    }
    return sample;
}

/// The geometric mean over the classes of the median Box::size(), as a fraction of that of the image. 0 for crops,
/// which are too small to encode, and without objects.
float measureRelativeSize(const BoxData& dataset, const ImageLoader& loadImage, const Workers& workers) {
    const auto imageSizes = workers.map(sizeOf(dataset.train), [&](int i) {
        const AnnotatedImage& image = dataset.train[i];
        return image.size.isEmpty() ? tryInvoke([&] { return loadImage(image.path).size(); }).value_or(Size())
                                    : image.size;
    });
    std::map<std::string, std::vector<float>> sizesByClass;
    for (const auto& [image, size] : std::views::zip(dataset.train, imageSizes)) {
        for (const Annotation& object : image.objects) {
            if (!size.isEmpty() && !object.isIgnored() && validateBox(object.box, size).empty()) {
                sizesByClass[object.label].push_back(object.box.intersected(size).size() / Box::fromSize(size).size());
            }
        }
    }
    const float meanSize = std::exp(sumOf(std::views::values(sizesByClass), 0.F, [&](const std::vector<float>& sizes) {
        return std::log(computeQuantile(sizes, 0.5F)) / sizeOf(sizesByClass);
    }));
    return meanSize > 0.95F ? 0 : meanSize;
}

/// Cross-validates one set of options on the trial images, one fold at a time. The final run reports unreadable images.
class DescriptorTrial {
public:
    explicit DescriptorTrial(DetectorRequest request) : request_(std::move(request)) {
        constexpr int kMaxWindowCount = 1000;
        request_.options.samples.maxWindowCount = std::min(request_.options.samples.maxWindowCount, kMaxWindowCount);
    }

    /// Evaluates the fold `foldIndex` with a detector trained on the others.
    void runFold(int foldIndex, const ImageLoader& loadImage, const Workers& workers, Observer& observer) {
        DetectorRequest request = request_;
        request.dataset.train.clear();
        for (const auto& [index, image] : std::views::enumerate(request_.dataset.train)) {
            (index % kFoldCount == foldIndex ? request.dataset.heldOut : request.dataset.train).push_back(image);
        }
        ProgressObserver foldObserver([&](const Progress& progress) {
            const bool isPretrained = request.options.usesPretrained();
            observer.onStepFinished(
                {{{"Trial 1"}, {"Trial 2"}, {"Trial 3"}},
                 foldIndex,
                 isPretrained ? std::lerp(0.2, 1, progress.computeFraction()) : 0.2 * progress.computeFraction(),
                 (isPretrained ? "pretrained descriptors: " : "handcrafted descriptors: ") + progress.step},
                {});
        });
        const auto snapshot = tryInvoke([&] {
                                  return DetectorTrainer(loadImage).train(request, workers, foldObserver);
                              }).value_or(nullptr);
        if (!snapshot || !snapshot->evaluation) {
            return;
        }
        for (ScoredImage image : snapshot->evaluation->images) {
            for (Detection& detection : image.detections) {
                detection.label = findNameIndex(request.dataset.classes, snapshot->model.classes[detection.label]);
            }
            // A class that the other folds lack would add the same 0 to both trials.
            std::erase_if(image.groundTruth, [&](const Annotation& object) {
                return !std::ranges::contains(snapshot->model.classes, object.label);
            });
            scoredImages_.push_back(std::move(image));
        }
        for (auto [sum, score] : std::views::zip(nodeWeightScores_, snapshot->heldOutScores)) {
            sum += score;
        }
        ++foldCount_;
    }

    /// The mAP on the folds so far, averaged over IoU thresholds of 0.5 and 0.7. From 0 to 1.
    double computeScore() const {
        return sumOf(std::array{0.5, 0.7}, 0.0, [&](double minIou) {
            return computeDetectionMetrics(request_.dataset.classes, scoredImages_, Protocol::Voc, minIou)
                       .meanAveragePrecision /
                   200;
        });
    }

    /// 1, unless a weight on the handcrafted SVMs raises the cross-validated score by `minGain`.
    float selectNodeWeight(double minGain) const {
        auto scores = nodeWeightScores_;
        scores.back() += minGain * std::max(1, foldCount_);
        return kScoredNodeWeights[argmax(scores)];
    }

private:
    DetectorRequest request_;
    int foldCount_ = 0;
    std::vector<ScoredImage> scoredImages_;
    std::array<double, kScoredNodeWeights.size()> nodeWeightScores_{};
};

} // namespace

void DescriptorSelection::applyToOptions(DetectorOptions& options) const {
    if (!usesPretrained) {
        return;
    }
    for (auto [d, descriptor] : std::views::enumerate(options.descriptors)) {
        descriptor.enabled = d == getPretrainedDescriptorIndex() ||
                             (descriptor.enabled && (nodeWeight < 1 || !options.pretrained.proposesBoxes));
    }
    options.pretrained.nodeWeight = nodeWeight;
    options.pretrained.tokenCount = tokenCount;
}

DescriptorSelection selectDescriptors(const DetectorRequest& request, const ImageLoader& loadImage,
                                      const Workers& workers, Observer& observer) {
    // In tokens. Smaller objects get twice the token count, and are left to the filters if they remain too small.
    constexpr float kSufficientSize = 4;
    constexpr float kMinSize = 2;
    // The relative size from which pretrained descriptors are usually the better ones.
    constexpr float kNeutralSize = 0.25F;
    // A gain below this does not justify encoding every image.
    constexpr double kMinGain = 0.02;
    constexpr double kSmallObjectGain = 0.08;
    // Tokens rarely exceed this on small objects.
    constexpr double kMaxAttainableScore = 0.85;
    constexpr double kDecisiveGain = 0.2;

    DetectorRequest trial{sampleTrialDataset(request), request.options, request.seed};
    trial.encoder = request.encoder;
    const float relativeSize = measureRelativeSize(trial.dataset, loadImage, workers);
    DescriptorSelection selection{.usesPretrained = true, .tokenCount = request.options.pretrained.tokenCount};
    if (relativeSize * std::sqrt(selection.tokenCount) < kSufficientSize) {
        selection.tokenCount = std::max(selection.tokenCount, std::min(2 * selection.tokenCount, 1024));
    }
    if (relativeSize * std::sqrt(selection.tokenCount) < kMinSize) {
        return {};
    }
    const int imageCount = sizeOf(trial.dataset.train);
    if (imageCount < 3) {
        return relativeSize > kNeutralSize ? selection : DescriptorSelection();
    }

    // The object size supplies a prior. Tokens locate small objects coarsely, and the filters gain more from further
    // images.
    const double smallness = std::clamp(-2 * std::log2(relativeSize / kNeutralSize), -1.F, 1.F);
    const double requiredGain = kMinGain + 0.5 * smallness / imageCount + kSmallObjectGain * std::max(0.0, smallness);
    DescriptorTrial handcrafted(trial);
    DescriptorSelection{true, 0.5F, selection.tokenCount}.applyToOptions(trial.options);
    DescriptorTrial pretrained(std::move(trial));
    double excessGain = 0;
    // Each fold makes a reversal less likely.
    for (int fold = 0; fold < kFoldCount && std::abs(excessGain) * fold < kDecisiveGain; ++fold) {
        handcrafted.runFold(fold, loadImage, workers, observer);
        if (handcrafted.computeScore() + requiredGain > kMaxAttainableScore && smallness > 0) {
            return {};
        }
        request.encoder->loadWeights();
        pretrained.runFold(fold, loadImage, workers, observer);
        excessGain = pretrained.computeScore() - handcrafted.computeScore() - requiredGain;
    }
    // The handcrafted SVMs cost time, so they too must add a gain.
    selection.nodeWeight = pretrained.selectNodeWeight(kMinGain + 0.25 / imageCount);
    return excessGain > 0 ? selection : DescriptorSelection();
}

Fingerprint computeSelectionKey(const DetectorRequest& request) {
    using enum DetectorOptions::Stage;
    const BoxData sample = sampleTrialDataset(request);
    const Fingerprint datasetKey = request.isIncremental
                                       ? computeFingerprint(std::bit_width(sample.train.size()), sample.classes.size())
                                       : computeDatasetKey(sample);
    return computeFingerprint(datasetKey, request.seed, request.encoder->weights().computeKey(),
                              computeStageKey(request.options, Filters), computeStageKey(request.options, Rescorer));
}

} // namespace partscope
