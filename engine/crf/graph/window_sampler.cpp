#include "engine/crf/graph/window_sampler.h"

namespace partscope {
namespace {

PoolWindow createPoolWindow(const TrainingImage& image, const Window& window, PoolWindow::Source source,
                            int classCount) {
    PoolWindow result{image.version, source, {window.box}, std::vector<float>(classCount)};
    result.imageGroup = computeFingerprint(image.name);
    result.objectGroup =
        computeFingerprint(image.name, std::lround(window.box.centreX() / 32), std::lround(window.box.centreY() / 32));
    for (int o = 0; o < sizeOf(image.objects); ++o) {
        const TrainingObject& object = image.objects[o];
        const auto iou = static_cast<float>(computeIou(window.box, object.box));
        if (iou > 0.3 && iou > result.maxIou()) {
            result.delta = computeBoxDelta(window.box, object.box);
            result.delta[0] *= window.isMirrored ? -1 : 1;
            result.objectGroup = computeFingerprint(image.name, o);
        }
        result.classIous[object.classIndex] = std::max(result.classIous[object.classIndex], iou);
    }
    return result;
}

/// A negative whose IoU with `box` is between 0.25 and 0.45.
Window sampleNearMiss(const Box& box, bool shouldMirror, Random& random) {
    for (;;) {
        const Window window = augmentBox(box, 2 + random.sampleIndex(2), shouldMirror, 0.4F, random);
        if (const double iou = computeIou(window.box, box); iou > 0.25 && iou < 0.45) {
            return window;
        }
    }
}

/// The filter scores of the candidate that best matches `box`; empty if there is none.
std::vector<float> findFilterScores(const Box& box, const std::vector<Candidate>& candidates) {
    const auto computeBoxIou = [&](const Candidate& candidate) { return computeIou(candidate.box, box); };
    const auto match = std::ranges::max_element(candidates, {}, computeBoxIou);
    return match != candidates.end() && computeBoxIou(*match) > 0.5 ? match->filterScores : std::vector<float>();
}

float sampleExponential(Random& random) {
    return -std::log(1 - random.sampleUniform());
}

} // namespace

std::vector<PoolWindow> WindowSampler::sampleWindows(const TrainingImage& image, const FeatureSource& featureSource,
                                                     const std::vector<Candidate>& candidates) const {
    using enum PoolWindow::Source;
    const int classCount = sizeOf(boxCounts);
    const bool shouldMirror = options.samples.shouldMirror;
    Random random(seed, image.name, "windows");
    const float imageKey = sampleExponential(random);
    std::vector<Window> windows;
    std::vector<PoolWindow> poolWindows;
    const auto addWindow = [&](Window window, PoolWindow::Source source) -> PoolWindow& {
        window.box = image.isCrop() ? window.box : window.box.intersected(image.size);
        PoolWindow& poolWindow =
            poolWindows.emplace_back(createPoolWindow(image, windows.emplace_back(window), source, classCount));
        poolWindow.samplingKey = sampleExponential(random);
        return poolWindow;
    };
    for (const TrainingObject& object : image.objects) {
        const int maxCopyCount = options.samples.copyCount;
        const int copyCount =
            std::clamp(pool.positiveCapacity() / boxCounts[object.classIndex], std::min(2, maxCopyCount), maxCopyCount);
        const std::vector<float> filterScores = findFilterScores(object.box, candidates);
        for (int copyIndex = 0; copyIndex < copyCount; ++copyIndex) {
            // Every third copy has more jitter, to provide examples of poor localisation.
            const Window window =
                augmentBox(object.box, copyIndex, shouldMirror, copyIndex % 3 == 1 ? 0.22F : 0.09F, random);
            addWindow(window, copyIndex == 0 ? GroundTruth : Augmentation).candidate.filterScores = filterScores;
        }
        if (image.isFullyLabelled) {
            addWindow(sampleNearMiss(object.box, shouldMirror, random), Augmentation);
        }
    }
    for (const auto& [classIndex, box] : image.rejectedProposals) {
        addWindow({box}, Rejection).restrictedClassIndex = image.isFullyLabelled ? -1 : classIndex;
    }
    for (const partscope::Candidate& candidate : candidates) {
        PoolWindow window = createPoolWindow(image, {candidate.box}, Candidate, classCount);
        window.candidate = candidate;
        window.samplingKey = imageKey;
        if (!image.overlapsIgnoredRegion(candidate.box) && pool.canAdmitCandidate(window)) {
            windows.push_back({.box = candidate.box, .pixelScale = candidate.pixelScale});
            poolWindows.push_back(std::move(window));
        }
    }
    constexpr int kBatchSize = 256;
    for (auto poolWindow = poolWindows.begin(); const auto batch : windows | std::views::chunk(kBatchSize)) {
        const Matrix vectors = space.computeFeatures(featureSource, {std::from_range, batch}, options);
        for (int w = 0; w < vectors.rows; ++w) {
            (poolWindow++)->features = QuantizedVector(vectors.row(w));
        }
    }
    return poolWindows;
}

} // namespace partscope
