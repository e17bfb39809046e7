#include "engine/eval/matching.h"

#include "engine/core/box_index.h"
#include "engine/core/sequences.h"

#include <tuple>

namespace partscope {
namespace {

double computeMatchOverlap(const Box& detection, const Annotation& truth) {
    return truth.isCrowd ? computeIntersectionOverArea(detection, truth.box) : computeIou(detection, truth.box);
}

bool isWithinEllipsoid(const Box& detection, const Box& truthBox, bool isSingleScale) {
    // The official evaluator uses integer pixel coordinates.
    const auto computeCentre = [](const Box& box) {
        const double width = std::round(box.width());
        return std::pair(std::round(box.x0) + std::floor(width / 2), std::round(box.y0) + std::floor(0.4 * width / 2));
    };
    const double dx = isSingleScale ? std::round(detection.centreX() - truthBox.centreX())
                                    : computeCentre(detection).first - computeCentre(truthBox).first;
    const double dy = isSingleScale ? std::round(detection.centreY() - truthBox.centreY())
                                    : computeCentre(detection).second - computeCentre(truthBox).second;
    const double widthDifference = isSingleScale ? 0 : std::round(detection.width()) - truthBox.width();
    return std::hypot(dy / 0.1, dx / 0.25, widthDifference / 0.25) <= truthBox.width();
}

} // namespace

std::vector<Match> matchVoc(const Boxes& detections, const Annotations& groundTruth, double minIou) {
    std::vector<bool> isMatched(groundTruth.size());
    std::vector<Match> matches;
    const BoxIndex truthIndex(mapToVector(groundTruth, &Annotation::box));
    for (const Box& box : detections) {
        int bestIndex = -1;
        double bestIou = -1;
        bool isInCrowd = false;
        for (const int t : truthIndex.findCandidates(box)) {
            const double overlap = computeMatchOverlap(box, groundTruth[t]);
            isInCrowd = isInCrowd || (groundTruth[t].isCrowd && overlap >= minIou);
            if (!groundTruth[t].isCrowd && overlap > bestIou) {
                std::tie(bestIndex, bestIou) = std::pair(t, overlap);
            }
        }
        if (bestIou < minIou) {
            matches.push_back(isInCrowd ? Match::Ignored : Match::FalsePositive);
        } else if (groundTruth[bestIndex].isDifficult) {
            matches.push_back(Match::Ignored);
        } else {
            matches.push_back(isMatched[bestIndex] ? Match::FalsePositive : Match::TruePositive);
            isMatched[bestIndex] = true;
        }
    }
    return matches;
}

std::vector<Match> matchCoco(const Boxes& detections, const Annotations& groundTruth, double minIou, AreaRange range) {
    std::vector<bool> isMatched(groundTruth.size());
    const auto matchBest = [&](const Box& box, bool isEvaluated) {
        int bestIndex = -1;
        double bestIou = minIou;
        for (int t = 0; t < sizeOf(groundTruth); ++t) {
            const double iou = computeMatchOverlap(box, groundTruth[t]);
            if (range.isEvaluated(groundTruth[t]) == isEvaluated && !isMatched[t] && iou >= bestIou) {
                bestIndex = t;
                bestIou = iou;
            }
        }
        if (bestIndex >= 0) {
            isMatched[bestIndex] = !groundTruth[bestIndex].isCrowd;
        }
        return bestIndex >= 0;
    };
    return mapToVector(detections, [&](const Box& box) {
        if (matchBest(box, true)) {
            return Match::TruePositive;
        }
        return matchBest(box, false) || !range.contains(box.area()) ? Match::Ignored : Match::FalsePositive;
    });
}

std::vector<Match> matchUiuc(const Boxes& detections, const Annotations& groundTruth, bool isSingleScale) {
    Annotations unmatchedTruth = groundTruth;
    std::vector<Match> matches;
    for (const Box& box : detections) {
        const auto match = std::ranges::find_if(
            unmatchedTruth, [&](const Annotation& truth) { return isWithinEllipsoid(box, truth.box, isSingleScale); });
        if (match == unmatchedTruth.end()) {
            matches.push_back(Match::FalsePositive);
        } else if (match->isIgnored()) {
            matches.push_back(Match::Ignored);
        } else {
            matches.push_back(Match::TruePositive);
            unmatchedTruth.erase(match);
        }
    }
    return matches;
}

} // namespace partscope
