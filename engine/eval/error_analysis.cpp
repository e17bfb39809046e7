#include "engine/eval/error_analysis.h"

#include "engine/core/sequences.h"
#include "engine/eval/matching.h"

namespace partscope {
namespace {

constexpr double kMatchIou = 0.5;
constexpr double kBackgroundIou = 0.1;

/// After Hoiem, Chodpathumwan and Dai (2012).
DetectionOutcome classifyFalsePositive(const Box& box, const std::string& label, const Annotations& groundTruth) {
    double sameClassIou = 0;
    double otherClassIou = 0;
    for (const Annotation& truth : groundTruth) {
        double& maxIou = truth.label == label ? sameClassIou : otherClassIou;
        maxIou = std::max(maxIou, computeIou(box, truth.box));
    }
    if (sameClassIou >= kMatchIou) {
        return DetectionOutcome::Duplicate;
    }
    if (std::max(sameClassIou, otherClassIou) < kBackgroundIou) {
        return DetectionOutcome::Background;
    }
    return otherClassIou >= kMatchIou || sameClassIou < kBackgroundIou ? DetectionOutcome::WrongClass
                                                                       : DetectionOutcome::LocalisationError;
}

float getScore(const EvaluatedDetection& entry) {
    return entry.detection.score;
}

} // namespace

OutcomeCounts countOutcomes(const std::vector<EvaluatedDetection>& entries) {
    using enum DetectionOutcome;
    const int truePositives = std::ranges::count(entries, TruePositive, &EvaluatedDetection::outcome);
    const int falseNegatives = std::ranges::count(entries, FalseNegative, &EvaluatedDetection::outcome);
    return {truePositives, falseNegatives, sizeOf(entries) - truePositives - falseNegatives};
}

ErrorAnalysis::ErrorAnalysis(std::vector<std::string> classes, std::vector<ScoredImage> images)
    : classes_(std::move(classes)), images_(std::move(images)) {
    for (int imageIndex = 0; imageIndex < sizeOf(images_); ++imageIndex) {
        std::erase_if(images_[imageIndex].detections, std::mem_fn(&Detection::isRunnerUp));
        std::ranges::stable_sort(images_[imageIndex].detections, std::greater(), &Detection::score);
        for (int label = 0; label < sizeOf(classes_); ++label) {
            matchImage(imageIndex, label);
        }
    }
    std::ranges::stable_sort(detections_, std::greater(), getScore);
    std::ranges::stable_sort(objects_, {}, getScore);
}

void ErrorAnalysis::matchImage(int imageIndex, int label) {
    const ScoredImage& image = images_[imageIndex];
    const std::string& name = classes_[label];
    const auto groundTruth = filterToVector(image.groundTruth, [&](const auto& truth) { return truth.label == name; });
    const auto detections = filterToVector(image.detections, [&](const auto& entry) { return entry.label == label; });
    const std::vector<Match> matches = matchVoc(mapToVector(detections, &Detection::box), groundTruth, kMatchIou);

    std::vector<float> matchScores(groundTruth.size(), -HUGE_VALF);
    for (const auto& [detection, match] : std::views::zip(detections, matches)) {
        const Box& box = detection.box;
        if (match == Match::TruePositive) {
            const auto ious = mapToVector(groundTruth, [&](const auto& truth) { return computeIou(truth.box, box); });
            matchScores[argmax(ious)] = detection.score;
            detections_.push_back({DetectionOutcome::TruePositive, imageIndex, detection});
        } else if (match == Match::FalsePositive) {
            detections_.push_back({classifyFalsePositive(box, name, image.groundTruth), imageIndex, detection});
        }
    }
    for (const auto& [truth, score] : std::views::zip(groundTruth, matchScores)) {
        if (!truth.isIgnored()) {
            objects_.push_back({DetectionOutcome::FalseNegative, imageIndex, {label, score, truth.box}});
        }
    }
}

Fingerprint ErrorAnalysis::computeFingerprint() const {
    return std::ranges::fold_left(images_, Fingerprint(), [](Fingerprint hash, const ScoredImage& image) {
        return hash.combine(image.path.filename().string());
    });
}

std::vector<EvaluatedDetection> ErrorAnalysis::listOutcomes(float threshold, int label) const {
    const auto isIncluded = [&](const EvaluatedDetection& entry) {
        return (label < 0 || entry.detection.label == label) &&
               (getScore(entry) >= threshold) != (entry.outcome == DetectionOutcome::FalseNegative);
    };
    std::vector<EvaluatedDetection> entries = filterToVector(detections_, isIncluded);
    entries.append_range(filterToVector(objects_, isIncluded));
    return entries;
}

PrCurve ErrorAnalysis::computePrCurve(int label) const {
    std::vector<ScoredPrediction> predictions;
    for (const EvaluatedDetection& entry : detections_) {
        if (label < 0 || entry.detection.label == label) {
            predictions.push_back({getScore(entry), entry.outcome == DetectionOutcome::TruePositive});
        }
    }
    return computePrecisionRecall(predictions, countOutcomes(listOutcomes(HUGE_VALF, label)).falseNegativeCount);
}

} // namespace partscope
