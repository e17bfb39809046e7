#include "engine/eval/detection_results.h"

#include "engine/core/sequences.h"
#include "engine/core/text.h"
#include "engine/eval/matching.h"

#include <functional>
#include <set>

namespace partscope {
namespace {

/// The ground truth and detections of one class in one image, in descending order of score.
struct MatchInput {
    Annotations groundTruth;
    Boxes boxes;
    std::vector<float> scores;
};
using MatchInputs = std::vector<MatchInput>;
using Metrics = std::vector<DetectionResults::Metric>;

std::vector<MatchInputs> groupByClass(const std::vector<std::string>& classes, const std::vector<ScoredImage>& images) {
    std::vector<MatchInputs> inputsByClass(classes.size());
    for (const ScoredImage& image : images) {
        MatchInputs imageInputs(classes.size());
        for (const Annotation& truth : image.groundTruth) {
            if (const int label = findNameIndex(classes, truth.label); label >= 0) {
                imageInputs[label].groundTruth.push_back(truth);
            }
        }
        std::vector<Detection> sortedDetections = image.detections;
        std::ranges::stable_sort(sortedDetections, std::greater(), &Detection::score);
        for (const Detection& detection : sortedDetections) {
            imageInputs[detection.label].boxes.push_back(detection.box);
            imageInputs[detection.label].scores.push_back(detection.score);
        }
        for (int c = 0; c < sizeOf(classes); ++c) {
            if (!imageInputs[c].groundTruth.empty() || !imageInputs[c].boxes.empty()) {
                inputsByClass[c].push_back(std::move(imageInputs[c]));
            }
        }
    }
    return inputsByClass;
}

int countGroundTruth(const MatchInputs& inputs, AreaRange range = {}) {
    auto groundTruth = inputs | std::views::transform(&MatchInput::groundTruth) | std::views::join;
    return std::ranges::count_if(groundTruth, [&](const Annotation& truth) { return range.isEvaluated(truth); });
}

PrCurve computeMatchedCurve(const MatchInputs& inputs, int objectCount,
                            const std::function<std::vector<Match>(const MatchInput&)>& matchDetections) {
    std::vector<ScoredPrediction> predictions;
    for (const MatchInput& input : inputs) {
        for (const auto& [match, score] : std::views::zip(matchDetections(input), input.scores)) {
            if (match != Match::Ignored) {
                predictions.push_back({score, match == Match::TruePositive});
            }
        }
    }
    return computePrecisionRecall(std::move(predictions), objectCount);
}

/// The mean interpolated precision at stepCount + 1 evenly spaced recalls. Recalls are step * (1.0 / stepCount), as in
/// the reference implementations, whose published values depend on that rounding.
double computeInterpolatedAp(const PrCurve& curve, int stepCount) {
    double sum = 0;
    double maxPrecision = 0;
    auto point = curve.rbegin();
    for (int step = stepCount; step >= 0; --step) {
        for (; point != curve.rend() && point->recall >= step * (1.0 / stepCount); ++point) {
            maxPrecision = std::max(maxPrecision, point->precision);
        }
        sum += maxPrecision;
    }
    return sum / (stepCount + 1);
}

struct CocoMetric {
    const char* key;
    bool isRecall = false;
    int maxDetections = 100;
    AreaRange range;
    /// An index into the ten IoU thresholds from 0.5 to 0.95; -1 for their mean.
    int iouStep = -1;
};

PrCurve computeCocoCurve(const MatchInputs& inputs, const CocoMetric& metric, int step) {
    return computeMatchedCurve(inputs, countGroundTruth(inputs, metric.range), [&](const MatchInput& input) {
        Boxes topBoxes = input.boxes;
        truncate(topBoxes, metric.maxDetections);
        // The rounding of numpy.linspace(0.5, 0.95, 10), which pycocotools uses.
        const double minIou = step == 9 ? 0.95 : 0.5 + step * ((0.95 - 0.5) / 9);
        return matchCoco(topBoxes, input.groundTruth, minIou, metric.range);
    });
}

double computeCocoValue(const MatchInputs& inputs, const CocoMetric& metric) {
    const std::vector<int> steps = metric.iouStep < 0 ? makeIndices(10) : std::vector{metric.iouStep};
    double sum = 0;
    for (const int step : steps) {
        const PrCurve curve = computeCocoCurve(inputs, metric, step);
        if (!curve.empty()) {
            sum += metric.isRecall ? curve.back().recall : computeInterpolatedAp(curve, 100);
        }
    }
    return 100 * sum / sizeOf(steps);
}

Metrics computeCocoMetrics(const std::vector<MatchInputs>& inputsByClass) {
    constexpr AreaRange kSmall{0, 32 * 32};
    constexpr AreaRange kMedium{32 * 32, 96 * 96};
    constexpr AreaRange kLarge{96 * 96};
    const std::vector<CocoMetric> definitions{{"ap50", false, 100, {}, 0},
                                              {"ap75", false, 100, {}, 5},
                                              {"ap_small", false, 100, kSmall},
                                              {"ap_medium", false, 100, kMedium},
                                              {"ap_large", false, 100, kLarge},
                                              {"ar1", true, 1},
                                              {"ar10", true, 10},
                                              {"ar100", true},
                                              {"ar_small", true, 100, kSmall},
                                              {"ar_medium", true, 100, kMedium},
                                              {"ar_large", true, 100, kLarge}};
    Metrics metrics;
    for (const CocoMetric& metric : definitions) {
        const auto hasObjects = [&](const MatchInputs& inputs) { return countGroundTruth(inputs, metric.range) > 0; };
        const auto computeValue = [&](const MatchInputs& inputs) { return computeCocoValue(inputs, metric); };
        const auto values = mapToVector(inputsByClass | std::views::filter(hasObjects), computeValue);
        if (!values.empty()) {
            metrics.push_back({metric.key, std::ranges::fold_left(values, 0.0, std::plus()) / sizeOf(values)});
        }
    }
    return metrics;
}

/// Precision equals recall where the detection count equals the object count.
Metrics computeEqualErrorMetrics(const std::vector<DetectionResults::ClassMetrics>& classes) {
    const double objectCount = sumOf(classes, 0, &DetectionResults::ClassMetrics::objectCount);
    const double matchCount = sumOf(classes, 0.0, [](const auto& entry) {
        const int pointCount = std::min(entry.objectCount, sizeOf(entry.curve));
        return pointCount == 0 ? 0 : std::round(entry.objectCount * entry.curve[pointCount - 1].recall);
    });
    const double recall = 100 * matchCount / std::max(objectCount, 1.0);
    return {{"eer_recall", recall}, {"found", matchCount}, {"objects", objectCount}};
}

bool hasSingleScale(const std::vector<ScoredImage>& images) {
    std::set<double> widths;
    for (const Annotation& truth : images | std::views::transform(&ScoredImage::groundTruth) | std::views::join) {
        widths.insert(truth.box.width());
    }
    return widths.size() == 1;
}

} // namespace

std::vector<std::string> listProtocolKeys() {
    return {"voc07", "voc", "coco", "uiuc"};
}

std::string getProtocolName(Protocol protocol) {
    constexpr std::array kNames{"VOC07, 11 points at IoU 0.5", "VOC, all points at IoU 0.5", "COCO, IoU 0.5 to 0.95",
                                "UIUC"};
    return kNames.at(static_cast<int>(protocol));
}

Protocol getDefaultProtocol(const BoxData& data) {
    return data.isUiuc ? Protocol::Uiuc : Protocol::Voc07;
}

std::string DetectionResults::formatSummary() const {
    const std::string suffix = " on " + formatCount(imageCount, "image") + " (" + getProtocolName(protocol) + ")";
    if (protocol == Protocol::Uiuc && metrics.size() == 3) {
        return formatFixed(metrics[1].value, 0) + " of " + formatFixed(metrics[2].value, 0) +
               " found at equal error, AP " + formatFixed(meanAveragePrecision, 1) + suffix;
    }
    return "mAP " + formatFixed(meanAveragePrecision, 1) + suffix;
}

DetectionResults computeDetectionMetrics(const std::vector<std::string>& classes,
                                         const std::vector<ScoredImage>& images, Protocol protocol, double minIou) {
    const std::vector<MatchInputs> inputsByClass = groupByClass(classes, images);
    const bool isSingleScale = hasSingleScale(images);
    DetectionResults results{protocol, sizeOf(images)};
    int scoredClassCount = 0;
    for (int c = 0; c < sizeOf(classes); ++c) {
        auto& result = results.classes.emplace_back(classes[c], countGroundTruth(inputsByClass[c]));
        if (result.objectCount == 0) {
            continue;
        }
        double precision = 0;
        if (protocol == Protocol::Coco) {
            result.curve = computeCocoCurve(inputsByClass[c], {}, 0);
            precision = computeCocoValue(inputsByClass[c], {});
        } else {
            result.curve = computeMatchedCurve(inputsByClass[c], result.objectCount, [&](const MatchInput& input) {
                return protocol == Protocol::Uiuc ? matchUiuc(input.boxes, input.groundTruth, isSingleScale)
                                                  : matchVoc(input.boxes, input.groundTruth, minIou);
            });
            precision = 100 * (protocol == Protocol::Voc07 ? computeInterpolatedAp(result.curve, 10)
                                                           : computeAveragePrecision(result.curve));
        }
        result.averagePrecision = precision;
        results.meanAveragePrecision += (precision - results.meanAveragePrecision) / ++scoredClassCount;
    }
    if (protocol == Protocol::Coco) {
        results.metrics = computeCocoMetrics(inputsByClass);
    } else if (protocol == Protocol::Uiuc) {
        results.metrics = computeEqualErrorMetrics(results.classes);
    }
    return results;
}

} // namespace partscope
