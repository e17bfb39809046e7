#include "engine/annotation/prelabelling.h"

#include "engine/data/image_batch.h"

namespace partscope {

DetectorRequest createAssistRequest(BoxData dataset, std::shared_ptr<const TokenEncoder> encoder) {
    DetectorRequest request{.dataset = std::move(dataset), .isIncremental = true, .encoder = std::move(encoder)};
    request.options.samples.maxWindowCount = 700;
    return request;
}

std::vector<int> selectTrainingImages(std::vector<int> unlabelledIndices, std::vector<int> labelledIndices,
                                      const std::map<int, int>& editTimes) {
    constexpr int kMaxUnlabelledCount = 4;
    // Bounds the duration of the first training run on a large dataset.
    constexpr int kMaxLabelledCount = 400;
    std::ranges::sort(labelledIndices, std::greater(), [&](int i) {
        return std::pair(editTimes.contains(i) ? editTimes.at(i) : 0, computeFingerprint(i));
    });
    truncate(unlabelledIndices, kMaxUnlabelledCount);
    unlabelledIndices.append_range(labelledIndices | std::views::take(kMaxLabelledCount));
    return unlabelledIndices;
}

Proposals computeProposals(const Detectors& detectors, const FeatureSource& source) {
    constexpr float kMinScore = 0.02F;
    Proposals proposals;
    for (const auto& detector : detectors) {
        const DetectorModel& model = detector->model();
        const CascadeResult cascade = detector->runCascade(source);
        for (const ScoredCandidate& candidate : cascade.scoredCandidates) {
            const float score = model.calibration.toProbability(candidate.margin);
            if (!candidate.isRunnerUp && score >= kMinScore) {
                std::vector<float> margins = cascade.margins.copyColumn(candidate.candidateIndex);
                margins[candidate.classIndex] = HUGE_VALF;
                proposals.push_back({candidate.box, score, gatherByIndex(model.classes, argsortDescending(margins))});
            }
        }
    }
    std::ranges::stable_sort(proposals, std::greater(), &Proposal::score);
    return removeDuplicates(proposals, kProposalMatchIou);
}

std::vector<AnnotatedImage> prelabelImages(const Detector& detector, const std::vector<AnnotatedImage>& images,
                                           const ImageLoader& loadImage, const Workers& workers, Observer& observer) {
    const auto labelImage = [&](Image pixels) {
        const Size size = pixels.size();
        // Integer coordinates round-trip exactly through every label format.
        return std::pair(size, mapToVector(detector.detect(std::move(pixels)), [&](const Detection& detection) {
                             return Annotation{detector.model().classes[detection.label], detection.box.rounded()};
                         }));
    };
    std::vector<AnnotatedImage> results;
    const auto addImage = [&](const AnnotatedImage& image, const auto& labels) {
        results.push_back({.path = image.path, .name = image.name, .objects = labels.second, .size = labels.first});
    };
    processImageFiles(images, loadImage, workers, observer, "Detecting", labelImage, addImage);
    return results;
}

int findMostUncertainImage(const Detectors& detectors, const std::vector<std::filesystem::path>& paths,
                           const ImageLoader& loadImage, const Workers& workers) {
    return argmax(workers.map(sizeOf(paths), [&](int i) {
        const auto computeScore = [&] {
            return computeEntropy(computeProposals(detectors, FeatureSource(loadImage(paths[i]))));
        };
        return detectors.empty() ? 0 : tryInvoke(computeScore).value_or(0);
    }));
}

} // namespace partscope
