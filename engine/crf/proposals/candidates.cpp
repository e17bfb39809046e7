#include "engine/crf/proposals/candidates.h"

#include "engine/crf/proposals/box_index.h"

namespace partscope {
namespace {

/// The number of low-confidence responses that the class of `filter` may contribute. It is proportional to the area of
/// an image larger than the training images, so that a region gets the same share on any canvas.
int computeQuota(const Filter& filter, int classCount, Size imageSize, const DetectorOptions::Scan& options) {
    constexpr double kMinReferenceSize = 512;

    const double areaRatio =
        Box::fromSize(imageSize).area() / std::pow(std::max(kMinReferenceSize, filter.sizeRange.getImageSize()), 2);
    const double quota =
        options.candidatesPerClass + 1.0 * options.candidateCount / classCount + filter.objectsPerImage / 2;
    return static_cast<int>(std::min(std::ceil(quota * std::max(1.0, areaRatio)), 1e9));
}

float computePixelScale(const SizeRange& range, const Box& window, Size imageSize) {
    // The rounding of a pyramid level to whole cells changes a window's size by less than this factor.
    constexpr double kTolerance = 1.05;
    const bool isInAbsoluteRange =
        window.size() * kTolerance > range.absolute[0] && window.size() < range.absolute[1] * kTolerance;
    return isInAbsoluteRange ? 1 : static_cast<float>(range.getImageSize() / Box::fromSize(imageSize).size());
}

} // namespace

std::vector<Candidate> selectCandidates(const Scan& scan, const std::vector<Filter>& filters, int classCount,
                                        Size imageSize, const DetectorOptions& options, int sharedLimit) {
    constexpr double kDuplicateIou = 0.7;
    constexpr double kScoreTransferIou = 0.55;
    std::vector<int> quotas(classCount);
    for (const Filter& filter : filters) {
        quotas[filter.classIndex] = computeQuota(filter, classCount, imageSize, options.scan);
    }
    std::vector<Candidate> candidates;
    std::vector<Detection> detections;
    BoxIndex index(selectIndexCellSize(scan.responses()));
    for (const FilterResponse& response : scan.responses()) {
        const int classIndex = filters[response.filterIndex].classIndex;
        const bool isLowConfidence = response.score <= kHighConfidenceScore;
        if (isLowConfidence && (sharedLimit > 0 ? sizeOf(candidates) >= sharedLimit : quotas[classIndex] <= 0)) {
            continue;
        }
        const Box box =
            (options.postprocessing.shouldRegress ? scan.regressBox(response) : response.box).intersected(imageSize);
        if (box.width() < 2 || box.height() < 2) {
            continue;
        }
        detections.push_back({classIndex, response.score, box});
        const auto duplicates = filterToVector(
            index.findNeighbours(box), [&](int k) { return computeIou(box, candidates[k].box) > kDuplicateIou; });
        if (duplicates.empty()) {
            index.insertBox(box);
            candidates.push_back({box, std::vector<float>(classCount, kMinFilterScore),
                                  computePixelScale(filters[response.filterIndex].sizeRange, response.box, imageSize)});
        }
        // A response on a box that its class has already proposed adds no work.
        if (std::ranges::none_of(duplicates,
                                 [&](int k) { return candidates[k].filterScores[classIndex] > kMinFilterScore; })) {
            candidates[duplicates.empty() ? sizeOf(candidates) - 1 : duplicates.front()].filterScores[classIndex] =
                response.score;
            quotas[classIndex] -= isLowConfidence ? 1 : 0;
        }
    }
    for (const Detection& detection : detections) {
        for (const int k : index.findNeighbours(detection.box)) {
            float& score = candidates[k].filterScores[detection.label];
            score = computeIou(detection.box, candidates[k].box) > kScoreTransferIou ? std::max(score, detection.score)
                                                                                     : score;
        }
    }
    return candidates;
}

} // namespace partscope
