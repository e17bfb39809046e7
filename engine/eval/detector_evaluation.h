#pragma once

#include "engine/eval/error_analysis.h"

namespace partscope {

/// Detections on labelled images, and the metrics that every command and view reports for them.
struct DetectorEvaluation {
    /// Detection labels index `classNames`. Under the VOC protocols, the results include "map70", the mAP at IoU 0.7.
    DetectorEvaluation(std::vector<std::string> classNames, std::vector<ScoredImage> scoredImages, Protocol protocol)
        : classes(std::move(classNames)), images(std::move(scoredImages)),
          results(computeDetectionMetrics(classes, images, protocol)) {
        if (protocol == Protocol::Voc07 || protocol == Protocol::Voc) {
            results.metrics.push_back(
                {"map70", computeDetectionMetrics(classes, images, protocol, 0.7).meanAveragePrecision});
        }
    }

    ErrorAnalysis analyseErrors() const { return {classes, images}; }

    /// Adds the metrics "f1", at `threshold`, and "best_f1", the maximum over all thresholds. Both pool the classes.
    void addF1Metrics(float threshold) {
        const ErrorAnalysis analysis = analyseErrors();
        double bestF1 = 0;
        for (const PrPoint& point : analysis.computePrCurve(-1)) {
            bestF1 =
                std::max(bestF1, 2 * point.precision * point.recall / std::max(point.precision + point.recall, 1e-9));
        }
        results.metrics.push_back({"f1", 100 * countOutcomes(analysis.listOutcomes(threshold, -1)).f1()});
        results.metrics.push_back({"best_f1", 100 * bestF1});
    }

    std::vector<std::string> classes;
    std::vector<ScoredImage> images;
    DetectionResults results;
    std::vector<std::string> warnings;
};

} // namespace partscope
