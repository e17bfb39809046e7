#pragma once

// Stores an outcome for every detection and every ground-truth object, so that any threshold only needs counting.

#include "engine/core/fingerprint.h"
#include "engine/eval/detection_results.h"

#include <array>

namespace partscope {

/// The last four are false positives, by cause.
enum class DetectionOutcome { TruePositive, FalseNegative, LocalisationError, WrongClass, Duplicate, Background };
inline constexpr std::array kOutcomeNames{"True positives", "False negatives", "Localisation error",
                                          "Wrong class",    "Duplicate",       "Background"};

struct EvaluatedDetection {
    DetectionOutcome outcome = DetectionOutcome::TruePositive;
    int imageIndex = 0;
    /// For a false negative: the ground-truth box, with the score of the detection that matches it, or minus infinity.
    Detection detection;
};

struct OutcomeCounts {
    int truePositiveCount = 0;
    int falseNegativeCount = 0;
    int falsePositiveCount = 0;

    double precision() const { return computeTruePositiveRatio(falsePositiveCount); }
    double recall() const { return computeTruePositiveRatio(falseNegativeCount); }
    double f1() const {
        const int errorCount = falseNegativeCount + falsePositiveCount;
        return truePositiveCount > 0 ? 2.0 * truePositiveCount / (2 * truePositiveCount + errorCount) : 0;
    }

private:
    double computeTruePositiveRatio(int errorCount) const {
        return truePositiveCount + errorCount > 0 ? 1.0 * truePositiveCount / (truePositiveCount + errorCount) : 1;
    }
};
OutcomeCounts countOutcomes(const std::vector<EvaluatedDetection>& entries);

/// Uses VOC matching at IoU 0.5, and ignores runner-up classes. A `label` of -1 selects all classes.
class ErrorAnalysis {
public:
    ErrorAnalysis(std::vector<std::string> classes, std::vector<ScoredImage> images);

    const std::vector<std::string>& classes() const { return classes_; }
    const std::vector<ScoredImage>& images() const { return images_; }
    /// A hash of the image file names.
    Fingerprint computeFingerprint() const;
    /// True and false positives in descending order of score, then false negatives in ascending order.
    std::vector<EvaluatedDetection> listOutcomes(float threshold, int label) const;
    PrCurve computePrCurve(int label) const;

private:
    void matchImage(int imageIndex, int label);

    std::vector<std::string> classes_;
    std::vector<ScoredImage> images_;
    std::vector<EvaluatedDetection> detections_;
    std::vector<EvaluatedDetection> objects_;
};

} // namespace partscope
