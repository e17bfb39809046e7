#pragma once

#include "engine/data/detection_dataset.h"
#include "engine/eval/precision_recall.h"

#include <optional>

namespace partscope {

enum class Protocol { Voc07, Voc, Coco, Uiuc };

/// The values of --protocol, in enum order.
std::vector<std::string> listProtocolKeys();
/// The display name, printed beside every metric.
std::string getProtocolName(Protocol protocol);
Protocol getDefaultProtocol(const BoxData& data);

struct ScoredImage {
    Annotations groundTruth;
    std::vector<Detection> detections;
    std::string name;
    std::filesystem::path path;
};

/// Metrics are in percent.
struct DetectionResults {
    struct ClassMetrics {
        std::string name;
        int objectCount = 0;
        /// Nullopt if objectCount is 0.
        std::optional<double> averagePrecision;
        /// For COCO, at IoU 0.5.
        PrCurve curve;
    };
    struct Metric {
        std::string key;
        double value = 0;
    };

    Protocol protocol = Protocol::Voc07;
    int imageCount = 0;
    std::vector<ClassMetrics> classes;
    double meanAveragePrecision = 0;
    /// Additional metrics of the protocol: the other eleven of COCO, or UIUC's recall at the equal error rate.
    std::vector<Metric> metrics;

    /// The main metric, with the protocol and the image count.
    std::string formatSummary() const;
};

/// Detection labels index `classes`; ground truth of other classes is ignored. `minIou` applies to VOC only.
DetectionResults computeDetectionMetrics(const std::vector<std::string>& classes,
                                         const std::vector<ScoredImage>& images, Protocol protocol,
                                         double minIou = 0.5);

} // namespace partscope
