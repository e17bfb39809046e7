#include "engine/core/text.h"
#include "engine/data/image_files.h"
#include "engine/eval/detection_results.h"
#include "engine/eval/matching.h"
#include "engine/io/files.h"
#include "engine/io/formats/label_format.h"
#include "engine/io/labels/label_set.h"
#include "engine/io/text_file.h"
#include "tests/support/checks.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

using namespace partscope;
namespace fs = std::filesystem;
using enum Match;

namespace {

/// Parses lines of "class [score] x y width height", with inclusive pixel coordinates.
std::vector<Detection> readReferenceBoxes(const fs::path& file) {
    std::vector<Detection> boxes;
    for (const QString& line : fs::exists(file) ? splitLines(readFile(file)) : QStringList()) {
        if (const QStringList fields = line.split(' ', Qt::SkipEmptyParts); fields.size() >= 5) {
            const auto parseFieldFromEnd = [&](int offset) { return fields[fields.size() - offset].toDouble(); };
            boxes.push_back(
                {0,
                 fields[1].toFloat(),
                 {parseFieldFromEnd(4) - 1, parseFieldFromEnd(3) - 1, parseFieldFromEnd(4) + parseFieldFromEnd(2),
                  parseFieldFromEnd(3) + parseFieldFromEnd(1)}});
        }
    }
    return boxes;
}

void verifyVocAp(const std::string& className, const std::vector<ScoredImage>& images, double iouThreshold,
                 double elevenPointAp, double allPointAp, double tolerance) {
    VERIFY_NEAR(computeDetectionMetrics({className}, images, Protocol::Voc07, iouThreshold).meanAveragePrecision,
                elevenPointAp, tolerance);
    VERIFY_NEAR(computeDetectionMetrics({className}, images, Protocol::Voc, iouThreshold).meanAveragePrecision,
                allPointAp, tolerance);
}

} // namespace

class DetectionResultsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void vocMatchingIgnoresDifficultBoxes() {
        const Annotations groundTruth{{"cat", {0, 0, 10, 10}}, {"cat", {20, 0, 30, 10}, true}};
        QVERIFY((matchVoc({{20, 0, 30, 10}, {21, 0, 30, 10}, {0, 0, 10, 10}, {0, 0, 10, 9}}, groundTruth, 0.5) ==
                 std::vector{Ignored, Ignored, TruePositive, FalsePositive}));
        const std::vector<ScoredImage> images{
            {groundTruth, {{0, 0.9F, {20, 0, 30, 10}}, {0, 0.8F, {50, 0, 60, 10}}, {0, 0.7F, {0, 0, 10, 10}}}}};
        verifyVocAp("cat", images, 0.5, 50, 50, 1e-9);
        VERIFY_CONTAINS(computeDetectionMetrics({"cat"}, images, Protocol::Voc07).formatSummary(),
                        getProtocolName(Protocol::Voc07));
    }

    void cocoMatchingIgnoresDetectionsInsideCrowd() {
        const Annotations groundTruth{{"cat", {0, 0, 100, 100}, false, true}, {"cat", {10, 10, 30, 30}}};
        QVERIFY((matchCoco({{10, 10, 30, 30}, {10, 10, 30, 30}, {60, 60, 70, 70}, {95, 0, 115, 10}}, groundTruth, 0.5,
                           {}) == std::vector{TruePositive, Ignored, Ignored, FalsePositive}));
    }

    void uiucMatchingToleratesQuarterWidthOffset() {
        const Annotations groundTruth{{"car", {100, 100, 200, 140}}};
        QVERIFY(
            (matchUiuc({{126, 100, 226, 140}, {100, 111, 200, 151}, {124, 100, 224, 140}, {100, 100, 200, 140}},
                       groundTruth, true) == std::vector{FalsePositive, FalsePositive, TruePositive, FalsePositive}));
        QVERIFY((matchUiuc({Box::fromCentre(150, 120, 127, 50.8), Box::fromCentre(150, 120, 122, 48.8)}, groundTruth,
                           false) == std::vector{FalsePositive, TruePositive}));
    }

    // Padilla et al., Electronics 10(3):279, 2021. The reference files are not redistributed with this project.
    void vocApMatchesPublishedValues() {
        if (!fs::exists(referenceDirectory_)) {
            QSKIP("formats/padilla-metrics not found under PARTSCOPE_DATA");
        }
        std::vector<ScoredImage> toyImages;
        for (const AnnotationRecord& record :
             openLabels({referenceDirectory_ / "toyexample/gts_vocpascal_format"}, Workers()).records) {
            toyImages.push_back(
                {record.objects, readReferenceBoxes(referenceDirectory_ / "toyexample/dets_classname_abs_xywh" /
                                                        record.path.stem() += ".txt")});
        }
        verifyVocAp("cat", toyImages, 0.5, 88.64, 89.58, 0.005);
        verifyVocAp("cat", toyImages, 0.75, 49.24, 50.97, 0.005);

        std::vector<ScoredImage> images;
        for (const fs::path& file : listEntries(referenceDirectory_ / "tests/test_case_1/gts")) {
            images.push_back(
                {{}, readReferenceBoxes(referenceDirectory_ / "tests/test_case_1/dets" / file.filename())});
            for (const Detection& groundTruth : readReferenceBoxes(file)) {
                images.back().groundTruth.push_back({"object", groundTruth.box});
            }
        }
        verifyVocAp("object", images, 0.1, 33.33333333, 33.71980676, 1e-6);
        verifyVocAp("object", images, 0.3, 26.83982683, 24.56866804, 1e-6);
        verifyVocAp("object", images, 0.5, 3.03030303, 2.22222222, 1e-6);
        verifyVocAp("object", images, 0.75, 0, 0, 1e-6);
    }

    void cocoMetricsMatchPublishedValues() {
        if (!fs::exists(referenceDirectory_)) {
            QSKIP("formats/padilla-metrics not found under PARTSCOPE_DATA");
        }
        const LabelFile groundTruth =
            getTraits(LabelFormat::Coco)
                .read(readFile(listEntries(referenceDirectory_ / "tests/test_coco_eval/gts").front()));
        const QByteArray predictionJson =
            readFile(listEntries(referenceDirectory_ / "tests/test_coco_eval/dets").front());

        std::map<qint64, ScoredImage> imagesById;
        for (LabelEntry entry : groundTruth.entries) {
            std::ranges::for_each(entry.objects, [](Annotation& object) { object = {object.label, object.box}; });
            imagesById[std::stoll(entry.id)].groundTruth = entry.objects;
        }
        for (const LabelEntry& entry : getTraits(LabelFormat::Coco).read(predictionJson).entries) {
            for (const Annotation& prediction : entry.objects) {
                imagesById[std::stoll(entry.id)].detections.push_back(
                    {findNameIndex(groundTruth.classes, prediction.label), prediction.score.value_or(0),
                     prediction.box});
            }
        }
        std::vector<ScoredImage> images;
        std::ranges::transform(imagesById, std::back_inserter(images), [](const auto& entry) { return entry.second; });
        const DetectionResults results = computeDetectionMetrics(groundTruth.classes, images, Protocol::Coco);
        VERIFY_NEAR(results.meanAveragePrecision, 50.3647, 1e-4);
        const std::vector expectedMetrics{69.6973, 57.1667, 59.3252, 55.7991, 48.9363, 38.6813,
                                          59.3680, 59.5353, 65.4764, 60.3130, 55.3744};
        QCOMPARE(results.metrics.size(), expectedMetrics.size());
        for (std::size_t f = 0; f < expectedMetrics.size(); ++f) {
            VERIFY_NEAR(results.metrics[f].value, expectedMetrics[f], 1e-4);
        }
    }

private:
    fs::path referenceDirectory_ = toPath(qEnvironmentVariable("PARTSCOPE_DATA")) / "formats/padilla-metrics";
};

QTEST_GUILESS_MAIN(DetectionResultsTest)
#include "detection_results_test.moc"
