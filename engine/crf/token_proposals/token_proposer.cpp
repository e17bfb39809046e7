#include "engine/crf/token_proposals/token_proposer.h"

#include "engine/crf/proposals/box_mean.h"
#include "engine/numeric/statistics.h"

namespace partscope {

namespace {

/// The index of the highest of the `logits` whose tokens overlap `area`.
int findPeakToken(const Matrix& logits, const Box& area) {
    const auto indices = filterIndices(sizeOf(logits.values), [&](int t) {
        const auto [y, x] = std::div(t, logits.columns);
        return !Box{0, 0, 1, 1}.translated(x, y).intersected(area).isEmpty();
    });
    return indices[argmax(gatherByIndex(logits.values, indices))];
}

/// Box voting among the neighbours of `entry`, which favours those that agree with `region`. A linear scorer cannot see
/// which tokens resemble each other.
Box refineBox(const ScoredBox& entry, const std::vector<ScoredBox>& scannedBoxes, const Box& region) {
    constexpr double kMinIou = 0.5;
    constexpr double kRegionGain = 2;
    BoxMean mean;
    mean.addBox(entry.box, 1e-6);
    for (const auto& [box, logit] : scannedBoxes) {
        if (computeIou(box, entry.box) > kMinIou) {
            mean.addBox(box, std::exp(kBoxVoteInverseTemperature *
                                      (logit - entry.logit + kRegionGain * computeIou(box, region))));
        }
    }
    return mean.getBox();
}

} // namespace

Matrix getBlockWeights(const TokenProposer& proposer, int classIndex, PartMap map) {
    Matrix weights(kBoxBlockSide, kBoxBlockSide);
    for (auto [block, weight] : std::views::enumerate(weights.values)) {
        weight =
            proposer.classes[classIndex].boxScorer.weights[block * proposer.channelCount() + std::to_underlying(map)];
    }
    return weights;
}

const TokenScan::SharedMaps& TokenScan::getSharedMaps() const {
    return sharedMaps_ ? *sharedMaps_
                       : sharedMaps_.emplace(proposer_.projection.transform(tokens_), TokenSimilarity(tokenMap_));
}

Matrix TokenScan::computeForegroundLogits(int classIndex) const {
    const std::vector<LinearModel>& models = proposer_.classes[classIndex].partModels;
    Matrix logits(gridSize_.height, gridSize_.width, -HUGE_VALF);
    for (int t = 0; t < tokens_.rows && !models.empty(); ++t) {
        logits.values[t] = models.front().computeOutput(tokens_.row(t));
    }
    return logits;
}

FeatureMap TokenScan::computeChannels(int classIndex) const {
    const auto& [components, similarity] = getSharedMaps();
    const std::vector<LinearModel>& models = proposer_.classes[classIndex].partModels;
    const std::vector<float> logits = computeForegroundLogits(classIndex).values;
    const float maxLogit = std::ranges::max(logits);
    const Matrix cosines =
        similarity.computeMap(filterIndices(tokens_.rows, [&](int t) { return logits[t] >= maxLogit - 2; }));
    FeatureMap channels(gridSize_, proposer_.channelCount());
    for (int t = 0; t < tokens_.rows; ++t) {
        // Each factor sets the prior standard deviation of the channel's weights, relative to that of all components.
        float* output = channels.at(t, 0);
        const float foreground = computeSigmoid(logits[t]);
        *output++ = 1.5F * foreground;
        for (const LinearModel& model : models | std::views::drop(1)) {
            *output++ = 2 * foreground * std::tanh(model.computeOutput(tokens_.row(t)) / 2);
        }
        *output++ = 0.3F * std::clamp(logits[t], -5.F, 5.F);
        // Relative to the maximum, an object has a clear outline even if its logits are low.
        *output++ = 2 * computeSigmoid(logits[t] - maxLogit + 2);
        // The resemblance to the most certain tokens adapts to this instance of the class.
        *output++ = 2 * computeSigmoid(8 * (cosines.values[t] - TokenSimilarity::kObjectThreshold));
        // The constant measures how much of a block lies inside the image.
        *output++ = 0.6F;
        std::ranges::copy(components.row(t), output);
    }
    return channels;
}

std::vector<ScoredBox> TokenScan::findClassBoxes(int classIndex, int quota) const {
    // A class is absent unless some token exceeds this.
    constexpr float kMinForegroundLogit = -0.5F;
    constexpr float kMinLogit = -5;
    constexpr float kConfidentLogit = -1.5F;
    constexpr double kMaxIou = 0.4;
    constexpr double kContainmentPenalty = 1.5;
    const Matrix foregroundLogits = computeForegroundLogits(classIndex);
    if (std::ranges::max(foregroundLogits.values) < kMinForegroundLogit) {
        return {};
    }
    const ClassProposer& model = proposer_.classes[classIndex];
    const std::vector<ScoredBox> scannedBoxes =
        scanBoxes(computeChannels(classIndex), model.boxScorer, model.shapeRange, kMinLogit);
    std::vector<ScoredBox> boxes;
    for (ScoredBox entry : suppressBoxes(scannedBoxes, kMaxIou, quota, kConfidentLogit, true)) {
        entry.box =
            refineBox(entry, scannedBoxes,
                      getSharedMaps().similarity.findRegion(findPeakToken(foregroundLogits, entry.box.scaled(0.5))));
        // A box that contains a better one, or lies within it, probably covers a group or a part.
        const double containment = std::ranges::fold_left(boxes, 0.0, [&](double maximum, const ScoredBox& better) {
            return std::max(maximum, computeContainment(entry.box, better.box));
        });
        entry.logit -= static_cast<float>(kContainmentPenalty * containment * containment);
        boxes.push_back(entry);
    }
    std::erase_if(boxes, [](const ScoredBox& entry) { return entry.logit <= kMinLogit; });
    return boxes;
}

std::vector<Candidate> TokenScan::selectCandidates(Size imageSize, const DetectorOptions::Scan& options) const {
    constexpr double kDuplicateIou = 0.7;
    const int classCount = sizeOf(proposer_.classes);
    std::vector<Detection> detections;
    for (int c = 0; c < classCount; ++c) {
        const int quota = options.candidatesPerClass + options.candidateCount / classCount +
                          static_cast<int>(proposer_.classes[c].objectsPerImage) + 1;
        for (const ScoredBox& entry : findClassBoxes(c, quota)) {
            detections.push_back(toDetection(c, entry, imageSize));
        }
    }
    std::ranges::stable_sort(detections, std::greater(), &Detection::score);
    std::vector<Candidate> candidates;
    for (const Detection& detection : detections) {
        auto candidate = std::ranges::find_if(
            candidates, [&](const Candidate& other) { return computeIou(other.box, detection.box) > kDuplicateIou; });
        if (candidate == candidates.end()) {
            candidate = candidates.insert(candidate, {detection.box, std::vector(classCount, kMinFilterScore)});
        }
        candidate->filterScores[detection.label] = std::max(candidate->filterScores[detection.label], detection.score);
    }
    return candidates;
}

std::vector<Detection> TokenScan::findBoxesAtPoint(Vec2 point, Size imageSize) const {
    constexpr int kMaxClassCount = 3;
    constexpr int kBoxesPerClass = 6;
    constexpr double kMaxIou = 0.65;
    constexpr float kRegionGain = 6;
    constexpr double kRegionWeight = 0.6;
    constexpr float kEccentricityPenalty = 4;
    const Vec2 gridPoint{std::clamp(point.x / imageSize.width, 0.001F, 0.999F) * gridSize_.width,
                         std::clamp(point.y / imageSize.height, 0.001F, 0.999F) * gridSize_.height};
    const int tokenIndex = tokenMap_.findTokenIndex({point.x / imageSize.width, point.y / imageSize.height});
    const Box region = getSharedMaps().similarity.findRegion(tokenIndex);
    const auto logits =
        mapIndices(sizeOf(proposer_.classes), [&](int c) { return computeForegroundLogits(c).values[tokenIndex]; });
    std::vector<Detection> detections;
    for (const int c : argsortDescending(logits) | std::views::filter([&](int index) {
                           return std::isfinite(logits[index]);
                       }) | std::views::take(kMaxClassCount)) {
        const ClassProposer& model = proposer_.classes[c];
        std::vector<ScoredBox> boxes =
            scanBoxes(computeChannels(c), model.boxScorer, model.shapeRange, -HUGE_VALF, gridPoint);
        for (auto& [box, logit] : boxes) {
            // People click near the middle of an object.
            const Vec2 offset = box.toFrame().toLocal(gridPoint);
            const float eccentricity = std::max(0.F, std::max(std::abs(offset.x), std::abs(offset.y)) - 0.5F);
            logit += kRegionGain * static_cast<float>(computeIou(box, region)) -
                     kEccentricityPenalty * eccentricity * eccentricity;
        }
        std::ranges::stable_sort(boxes, std::greater(), &ScoredBox::logit);
        for (const auto& [rank, peak] :
             std::views::enumerate(suppressBoxes(std::move(boxes), kMaxIou, kBoxesPerClass, HUGE_VALF, true))) {
            // The errors of the scorer and of the region are partly independent, so the first box is their mean.
            BoxMean mean;
            mean.addBox(peak.box, 1);
            mean.addBox(region, rank == 0 && computeIou(peak.box, region) > 0.5 ? kRegionWeight : 0);
            detections.push_back(toDetection(c, {mean.getBox(), peak.logit}, imageSize));
        }
    }
    std::ranges::stable_sort(detections, std::greater(), &Detection::score);
    return detections;
}

float TokenScan::computeFilterScore(int classIndex, const Box& box, Size imageSize) const {
    const std::vector<float> features =
        IntegralMap(computeChannels(classIndex)).describeBox(box.rescaled(imageSize, gridSize_));
    return toFilterScore(proposer_.classes[classIndex].boxScorer.computeOutput(features));
}

} // namespace partscope
