// Backward compatibility: files saved by a release must load in every later one. Never regenerate the fixtures; add new
// ones for each format version.

#include "engine/crf/detector.h"
#include "engine/hierarchy/classifier.h"
#include "engine/io/classifier_file.h"
#include "engine/io/detector_file.h"
#include "engine/io/files.h"
#include "engine/io/image_file.h"
#include "engine/io/labels/journal.h"
#include "tests/support/checks.h"
#include "tests/support/hardware_fixtures.h"
#include "tests/support/program.h"
#include "tests/support/weights_fixtures.h"

using namespace partscope;

namespace {

std::filesystem::path getFixturePath(const char* name = "") {
    return std::filesystem::path(PARTSCOPE_SOURCES) / "tests/stored" / name;
}

} // namespace

class StoredModelsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void version1ClassifierReproducesPrediction() {
        const Classifier classifier(loadClassifierModel(getFixturePath("classifier-1.psm")));
        const Classification prediction = classifier.classify(readImage(getFixturePath("moth.jpg")));
        QCOMPARE(prediction.label, 0);
        VERIFY_NEAR(prediction.margins[0], 1.054, 0.05);
    }

    void version1DetectorReproducesDetections() {
        const Detector detector(loadDetector(getFixturePath("detector-1.psm"))->model);
        const std::vector<Detection> detections = detector.detect(readImage(getFixturePath("hardware.jpg")));
        QVERIFY(detections.size() >= 2);
        VERIFY_NEAR(detections[0].box.x0, 421.8, 1);
        VERIFY_NEAR(detections[0].box.y1, 237.7, 1);
        VERIFY_NEAR(detections[1].score, 0.962, 0.01);
    }

    void version2ModelsReproducePredictions() {
        const Classifier classifier(loadClassifierModel(getFixturePath("classifier-2.psm")));
        QVERIFY(!classifier.model().decision.textureMean.empty());
        VERIFY_NEAR(classifier.classify(readImage(getFixturePath("moth.jpg"))).probabilities[0], 0.975, 0.01);
        const Detector detector(loadDetector(getFixturePath("detector-2.psm"))->model);
        QCOMPARE(detector.model().rescorer->kernels->subspaces.back().dimensionCount(), 24);
        const std::vector<Detection> detections = detector.detect(readImage(getFixturePath("hardware.jpg")));
        QVERIFY(!detections.empty());
        VERIFY_NEAR(detections[0].box.x0, 426.2, 1);
        VERIFY_NEAR(detections[0].score, 0.46, 0.02);
    }

    void version3ModelsRecordTrainingImages() {
        const Classifier classifier(loadClassifierModel(getFixturePath("classifier-3.psm")));
        VERIFY_NEAR(classifier.classify(readImage(getFixturePath("moth.jpg"))).probabilities[0], 0.633, 0.02);
        QVERIFY(classifier.model().trainingImages.contains(readImage(getFixturePath("moth.jpg"))));
        const Detector detector(loadDetector(getFixturePath("detector-3.psm"))->model);
        QCOMPARE(detector.model().trainingImages.sortedHashes.size(), 3U);
        VERIFY_NEAR(detector.detect(readImage(getFixturePath("hardware.jpg"))).at(0).box.x0, 375.9, 1);
    }

    /// The expected values are the output of the program that wrote each file.
    void version3VariantsReproduceScores() {
        const Image image = readImage(getFixturePath("hardware.jpg"));
        for (const auto& [name, expectedScores] : {std::pair("detector-3-paper.psm", std::array{0.793, 0.549, 0.433}),
                                                   {"detector-3-flat.psm", {0.998, 0.937, 0.155}}}) {
            const TemporaryDirectory directory;
            saveDetector(directory / "converted.psm", *loadDetector(getFixturePath(name)));
            const auto detections =
                Detector(loadDetector(directory / "converted.psm")->model).detect(image, Detector::OutputMode::All);
            for (const auto [i, expectedScore] : std::views::enumerate(expectedScores)) {
                VERIFY_NEAR(detections.at(i).score, expectedScore, 0.01);
            }
        }
    }

    void version4DetectorReproducesDetections() {
        const auto detections = Detector(loadDetector(getFixturePath("detector-4.psm"))->model)
                                    .detect(readImage(getFixturePath("hardware.jpg")));
        QCOMPARE(detections.size(), 2U);
        VERIFY_NEAR(detections[0].box.x0, 424, 1);
        VERIFY_NEAR(detections[1].score, 0.992, 0.005);
    }

    void version5ModelsReproducePretrainedPredictions() {
        SKIP_WITHOUT_REAL_WEIGHTS();
        qputenv("PARTSCOPE_WEIGHTS", getRealWeightsDirectory().c_str());
        const auto detections = Detector(loadDetector(getFixturePath("detector-5.psm"))->model)
                                    .detect(readImage(getFixturePath("hardware.jpg")));
        const Classifier classifier(loadClassifierModel(getFixturePath("classifier-5.psm")));
        qunsetenv("PARTSCOPE_WEIGHTS");
        VERIFY_NEAR(detections.at(0).box.x0, 421.3, 2);
        VERIFY_NEAR(detections.at(0).score, 0.999, 0.05);
        VERIFY_NEAR(classifier.classify(readImage(getFixturePath("moth.jpg"))).probabilities[0], 0.337, 0.1);
    }

    /// The expected values are the output of the program that wrote each file.
    void mahalanobisClassifiersReproducePredictions() {
        const Image image = readImage(getFixturePath("moth.jpg"));
        for (const auto& [name, expected] : {std::pair("classifier-5-paper.psm", 0.418), {"classifier-6.psm", 0.639}}) {
            const TemporaryDirectory directory;
            saveClassifier(directory / "saved.psm", *loadClassifier(getFixturePath(name)));
            VERIFY_NEAR(Classifier(loadClassifierModel(directory / "saved.psm")).classify(image).probabilities[0],
                        expected, 0.02);
        }
    }

    void version1DatasetRestoresState() {
        const TemporaryDirectory directory;
        std::filesystem::copy(getFixturePath("data-set-1"), directory.path(), std::filesystem::copy_options::recursive);
        for (const char* name : {"edited.jpg", "proposed.jpg"}) {
            std::filesystem::copy(getFixturePath("hardware.jpg"), directory / name);
        }
        const Dataset dataset = openLabels({directory.path()}, Workers());
        QCOMPARE(dataset.records[0].reviewStatus, ReviewStatus::InProgress);
        QCOMPARE(formatBoxes(dataset.records[0].objects), "cat 20.5 10 60 50 difficult");
        QCOMPARE(formatBoxes(dataset.records[0].rejectedProposals), "dog 1 2 30 40");
        QCOMPARE(dataset.records[1].reviewStatus, ReviewStatus::Unlabelled);
        QCOMPARE(dataset.records[1].proposals.size(), 2U);

        const DatasetSettings settings = readSettings(directory.path());
        QCOMPARE(settings.lastImageName, "edited.jpg");
        QVERIFY(settings.format == LabelFormat::Yolo && settings.labelDirectory == directory / "labels");
        QCOMPARE(settings.classes, (std::vector<std::string>{"cat", "dog"}));
        QCOMPARE(settings.colours.at("dog"), 0x12AB34U);
    }

    void version1TrainingRecordsRender() {
        const TemporaryDirectory directory;
        for (const char* arguments :
             {"classifier-1.psm --view codebook", "classifier-1.psm --view relations",
              "classifier-1.psm --view variance", "detector-1.psm --view negatives", "detector-1.psm --view crf"}) {
            const QString outputPath = toQString(directory / "view.png");
            QCOMPARE(runPartscope(getFixturePath(), QString("render %1 --out %2").arg(arguments, outputPath)).exitCode,
                     0);
        }
    }
};

QTEST_MAIN(StoredModelsTest)
#include "stored_models_test.moc"
