#include "engine/annotation/label_issues.h"
#include "engine/crf/detector.h"
#include "engine/crf/image_analysis.h"
#include "engine/crf/proposals/box_index.h"
#include "engine/crf/trainer.h"
#include "engine/features/image_perturbation.h"
#include "engine/features/image_pyramid.h"
#include "engine/io/detector_file.h"
#include "engine/io/files.h"
#include "engine/io/image_file.h"
#include "tests/support/checks.h"
#include "tests/support/hardware_fixtures.h"
#include "tests/support/moth_fixtures.h"
#include "tests/support/samples.h"

using namespace partscope;

class DetectorTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void initTestCase() {
        dataset_ = {
            directory_.path(), {"bolt", "gear", "nut", "washer"}, writeHardwareScenes(directory_.path(), 0, 8, 0)};
        testImages_ = writeHardwareScenes(directory_.path(), 50, 8, 0);
        snapshot_ = trainDetector({dataset_});
    }

    void detectFindsTestObjectsAtAnyResolution() {
        QVERIFY(computeMeanAp(*snapshot_) > 80);
        const Image image = readImage(testImages_[0].path);
        const Detector detector(snapshot_->model);
        const auto upscaledDetections = detector.detect(resizeImage(image, 3 * image.width, 3 * image.height));
        const Box topBox = detector.detect(image).front().box;
        QVERIFY(std::ranges::any_of(upscaledDetections, [&](const Detection& detection) {
            return computeIou(detection.box, {3 * topBox.x0, 3 * topBox.y0, 3 * topBox.x1, 3 * topBox.y1}) > 0.7;
        }));
        QVERIFY(detector.detect(Image(1, 1)).empty());
        QVERIFY(detector.detect(Image(400, 3)).empty());
    }

    /// The canvas is large enough for the finest levels to be tiled.
    void detectIsInvariantToCanvasSize() {
        const Image image = readImage(testImages_[0].path);
        constexpr int kLeft = 1500;
        constexpr int kTop = 1400;
        Image canvas(3600, 2400);
        for (int y = 0; y < canvas.height; ++y) {
            for (int x = 0; x < canvas.width; ++x) {
                const bool isInside = x >= kLeft && x < kLeft + image.width && y >= kTop && y < kTop + image.height;
                canvas.at(x, y) = isInside ? image.at(x - kLeft, y - kTop) : image.at(0, 0);
            }
        }
        const Detector detector(snapshot_->model);
        const std::vector<Detection> canvasDetections = detector.detect(canvas);
        const auto expectedDetections =
            filterToVector(detector.detect(image), [](const Detection& detection) { return detection.score > 0.8; });
        QVERIFY(expectedDetections.size() >= 3);
        for (const Detection& expected : expectedDetections) {
            QCOMPARE(std::ranges::count_if(canvasDetections,
                                           [&](const Detection& detection) {
                                               return detection.label == expected.label &&
                                                      computeIou(detection.box, expected.box.translated(kLeft, kTop)) >
                                                          0.7;
                                           }),
                     1);
        }
    }

    void detectReportsThousandsOfObjects() {
        constexpr int kPitch = 32;
        const auto renderRings = [](int count) {
            return renderImage(kPitch * count, kPitch * count, [](Vec2 point) {
                const float radius =
                    std::hypot(std::fmod(point.x, 1.F * kPitch) - 16, std::fmod(point.y, 1.F * kPitch) - 16);
                return radius > 7 && radius < 12 ? Colour{255, 255, 255} : Colour{110, 110, 110};
            });
        };
        AnnotatedImage image{.path = "rings.png", .name = "rings.png"};
        for (int i = 0; i < 64; ++i) {
            const auto [row, column] = std::div(i, 8);
            image.objects.push_back({"ring", Box{4, 4, 28, 28}.translated(kPitch * column, kPitch * row)});
        }
        DetectorTrainer trainer([&](const std::filesystem::path&) { return renderRings(8); });
        const Detector detector(
            trainer.train({{directory_.path(), {"ring"}, {image}}}, Workers(), nullObserver_)->model);
        VERIFY_NEAR(sizeOf(detector.detect(renderRings(60))), 3600, 36);
    }

    void boxIndexFindsEveryIntersection() {
        Random random("boxes");
        const std::vector<Box> boxes = mapIndices(300, [&](int) {
            return Box::fromCentre(random.sampleUniform(-50, 900), random.sampleUniform(-50, 900),
                                   random.sampleUniform(1, 200), random.sampleUniform(1, 60));
        });
        BoxIndex index(40);
        std::ranges::for_each(boxes, [&](const Box& box) { index.insertBox(box); });
        for (const Box& query : boxes) {
            const std::vector<int> neighbours = index.findNeighbours(query);
            QVERIFY(std::ranges::includes(
                neighbours, filterIndices(sizeOf(boxes), [&](int i) { return computeIou(query, boxes[i]) > 0; })));
            QVERIFY(neighbours.size() < boxes.size() / 4);
        }
    }

    void defaultThresholdToleratesUnlabelledObjects() {
        DetectorRequest request{dataset_, parseOptions<DetectorOptions>("default", {"samples.windows=300"})};
        request.dataset.train.append_range(writeHardwareScenes(directory_.path(), 8, 16, 0));
        Random random("unlabelled");
        for (AnnotatedImage& image : request.dataset.train) {
            std::erase_if(image.objects, [&](const Annotation&) { return random.sampleBernoulli(0.2F); });
        }
        const DetectorModel model = trainDetector(request)->model;
        const ErrorAnalysis analysis =
            Detector(model)
                .evaluate({dataset_.root, model.classes, testImages_}, readImage, Workers(), nullObserver_)
                .analyseErrors();
        QVERIFY(countOutcomes(analysis.listOutcomes(model.calibration.threshold, -1)).f1() > 0.85);
    }

    void termsSumToMargin() { verifyTermSums(snapshot_->model); }

    void analysisReportsRejectingStage() {
        using enum ObjectTrace::Stage;
        const AnnotatedImage& image = testImages_[0];
        const Annotation gear = *std::ranges::find(image.objects, "gear", &Annotation::label);
        const Annotations objects{gear, {"cog", gear.box}, {"gear", gear.box.scaled(0.1)}, {"washer", gear.box}};
        const std::vector<ObjectTrace> traces = analyseImage(snapshot_->model, readImage(image.path), objects).traces;
        QVERIFY(traces[0].stage == Threshold && traces[0].value > 0.5);
        QCOMPARE(traces[1].stage, UnknownClass);
        QVERIFY(traces[2].stage == Size && traces[2].value < traces[2].requiredValue);
        QVERIFY(traces[3].stage != Threshold && traces[3].value < traces[3].requiredValue);
        const ObjectTrace blurredTrace =
            analyseImage(snapshot_->model, ImagePerturbation{.blurSigma = 20}.applyToImage(readImage(image.path)),
                         {gear})
                .traces[0];
        QVERIFY(blurredTrace.stage != Threshold || blurredTrace.value < 0.2);
    }

    void detectionMatchesAtMostOneAnnotation() {
        const AnnotatedImage& image = testImages_[0];
        const Annotation gear = *std::ranges::find(image.objects, "gear", &Annotation::label);
        const Annotations objects{{"gear", gear.box.translated(0.2 * gear.box.width(), 0)}, gear};
        const std::vector<ObjectTrace> traces = analyseImage(snapshot_->model, readImage(image.path), objects).traces;
        QCOMPARE(traces[0].stage, ObjectTrace::Stage::MatchedOtherObject);
        QCOMPARE(traces[1].stage, ObjectTrace::Stage::Threshold);
    }

    void modelIsInvariantToThreadCountAndReload() {
        saveDetector(directory_ / "two.psm", *snapshot_);
        saveDetector(directory_ / "one.psm", *DetectorTrainer(readImage).train({dataset_}, Workers(1), nullObserver_));
        QVERIFY(readFile(directory_ / "one.psm") == readFile(directory_ / "two.psm"));
        QCOMPARE(computeMeanAp(*loadDetector(directory_ / "one.psm")), computeMeanAp(*snapshot_));
        writeFile(directory_ / "cut.psm", readFile(directory_ / "one.psm").chopped(100));
        VERIFY_FAILS(loadDetector(directory_ / "cut.psm"), "cut.psm: ");
    }

    void warmStartApproximatesBatchTraining() {
        DetectorTrainer trainer(readImage);
        DetectorRequest request{.dataset = {dataset_.root, dataset_.classes}, .isIncremental = true};
        std::shared_ptr<const DetectorSnapshot> warmSnapshot;
        for (const AnnotatedImage& image : dataset_.train) {
            request.dataset.train.push_back(image);
            warmSnapshot = trainer.train(request, Workers(), nullObserver_);
        }
        VERIFY_NEAR(computeMeanAp(*warmSnapshot), computeMeanAp(*snapshot_), 5);

        for (AnnotatedImage& image : std::span(request.dataset.train).first(3)) {
            image.objects.clear();
        }
        QVERIFY(trainer.train(request, Workers(), nullObserver_)->record.classes[0].boxCount <
                warmSnapshot->record.classes[0].boxCount);
    }

    void retrainAppliesCorrectedLabelsToEveryStage() {
        DetectorRequest request{dataset_};
        Annotations& objects = request.dataset.train[0].objects;
        const auto otherClass =
            std::ranges::find_if(objects, [&](const auto& object) { return object.label != objects[0].label; });
        std::swap(objects[0].label, objects.at(otherClass - objects.begin()).label);
        DetectorTrainer trainer(readImage);
        trainer.train(request, Workers(), nullObserver_);
        QVERIFY(serialiseDetector(*trainer.train({dataset_}, Workers(), nullObserver_)) ==
                serialiseDetector(*snapshot_));
    }

    void incrementalRunDropsRenamedClass() {
        DetectorRequest request{.dataset = dataset_, .isIncremental = true};
        request.dataset.classes.emplace_back("cog");
        request.dataset.train[0].objects[0].label = "cog";
        DetectorTrainer trainer(readImage);
        QCOMPARE(trainer.train(request, Workers(), nullObserver_)->model.classes, request.dataset.classes);
        request.dataset = dataset_;
        QCOMPARE(trainer.train(request, Workers(), nullObserver_)->model.classes, dataset_.classes);
    }

    /// An option that declared too late a stage would reuse stale filters.
    void cachedFiltersMatchColdRunForEachOption() {
        DetectorRequest request{
            {dataset_.root, dataset_.classes, {dataset_.train[0], dataset_.train[1]}, {testImages_[0]}},
            parseOptions<DetectorOptions>("default", {"scan.rounds=1", "scan.cells=24", "samples.windows=200"}),
            0,
            true};
        filterClasses(request.dataset, {"gear"});
        DetectorTrainer trainer(readImage);
        trainer.train(request, Workers(), nullObserver_);
        for (const OptionTable table = request.options.createTable(); const Option& option : table.options()) {
            if (option.stage == std::to_underlying(DetectorOptions::Stage::Rescorer)) {
                const float originalValue = changeOption(option, table);
                RecordingObserver recorder;
                QVERIFY2(serialiseDetector(*trainer.train(request, Workers(), recorder)) ==
                             serialiseDetector(*trainDetector(request)),
                         option.key.c_str());
                QVERIFY(std::ranges::none_of(recorder.steps,
                                             [](const Progress& progress) { return progress.stageIndex == 1; }));
                option.setValue(originalValue);
            }
        }
    }

    void trainSupportsEachVariant_data() {
        QTest::addColumn<QString>("preset");
        QTest::addColumn<QString>("settings");
        QTest::newRow("paper") << "paper" << "";
        QTest::newRow("HOG only") << "default" << "descriptors.lbp=off descriptors.colour=off";
        QTest::newRow("finest level, star") << "default" << "blocks.hierarchy=off crf.rounds=0";
        QTest::newRow("BiCE, no PCA") << "default" << "descriptors.bice=on whole.components=0 crf.components=0";
        QTest::newRow("global node only") << "default" << "crf.local-nodes=off";
    }
    void trainSupportsEachVariant() {
        QFETCH(const QString, preset);
        QFETCH(const QString, settings);
        DetectorRequest request{dataset_, parseOptions<DetectorOptions>(preset.toStdString())};
        for (const QString& setting : settings.split(' ', Qt::SkipEmptyParts)) {
            request.options.createTable().assign(setting.toStdString());
        }
        filterClasses(request.dataset, {"gear"});
        const auto snapshot = trainDetector(request);
        QVERIFY(computeMeanAp(*snapshot) > 60);
        verifyTermSums(snapshot->model);
    }

    void trainMinesNoNegativesFromIncompleteImages() {
        DetectorRequest request{{dataset_.root, {"gear"}, dataset_.train}};
        for (AnnotatedImage& image : request.dataset.train) {
            std::erase_if(image.objects, [](const Annotation& object) { return object.label != "gear"; });
            image.isFullyLabelled = &image == &request.dataset.train[1];
            truncate(image.objects, image.isFullyLabelled ? 99 : 1);
        }
        const auto snapshot = trainDetector(request);
        QVERIFY(std::ranges::all_of(snapshot->record.rounds, [](const auto& round) { return round->imageCount == 1; }));
        QVERIFY(computeMeanAp(*snapshot) > 80);
    }

    void trainReportsInvalidAndIgnoresDifficultBoxes() {
        DetectorRequest request{{dataset_.root, dataset_.classes, {dataset_.train[0]}}};
        Annotations& objects = request.dataset.train[0].objects;
        const int validBoxCount = sizeOf(objects) - 1;
        objects[0].isDifficult = true;
        objects.insert(objects.end(), {{"nut", {5, 5, 5, 50}}, {"nut", {9000, 0, 9100, 90}}, {"nut", {0, 0, 2, 2}}});
        const auto snapshot = trainDetector(request);
        QCOMPARE(sizeOf(snapshot->record.invalidBoxWarnings), 3);
        VERIFY_CONTAINS(snapshot->record.invalidBoxWarnings[0], "00.jpg: skipped the \"nut\" box");
        QCOMPARE(std::accumulate(snapshot->record.classes.begin(), snapshot->record.classes.end(), 0,
                                 [](int sum, const auto& classRecord) { return sum + classRecord.boxCount; }),
                 validBoxCount);
        objects.erase(objects.begin(), objects.end() - 1);
        VERIFY_FAILS(trainDetector(request), "no valid training box");
    }

    void findLabelIssuesRanksInjectedErrorsFirst() {
        BoxData noisyDataset = dataset_;
        noisyDataset.train.append_range(testImages_);
        const auto findGear = [&](int imageIndex) {
            return std::ranges::find(noisyDataset.train[imageIndex].objects, "gear", &Annotation::label);
        };
        const std::array corruptedBoxes{findGear(2)->box, findGear(5)->box};
        findGear(2)->label = "bolt";
        noisyDataset.train[5].objects.erase(findGear(5));
        std::vector<LabelIssue> issues = findLabelIssues(noisyDataset, nullptr, readImage, Workers(), nullObserver_);
        truncate(issues, 8);
        for (const Box& box : corruptedBoxes) {
            QVERIFY(std::ranges::any_of(issues, [&](const LabelIssue& issue) {
                return issue.predictedClass == "gear" && computeIou(issue.box, box) > 0.5;
            }));
        }
    }

private:
    void verifyTermSums(const DetectorModel& model) {
        const DetectorAnalysis analysis = analyseImage(model, readImage(testImages_[0].path));
        QVERIFY(!analysis.detections.empty());
        for (const ExplainedDetection& detection : analysis.detections) {
            for (const Attribution split : {Attribution::ByDescriptor, Attribution::ByNode, Attribution::ByEdge}) {
                const std::vector<ScoreTerm> terms = computeScoreTerms(
                    model, detection.detection.label, detection.stageScores.filterScore, detection.features, split);
                VERIFY_NEAR(std::transform_reduce(terms.begin(), terms.end(), 0.0, std::plus(),
                                                  std::mem_fn(&ScoreTerm::margin)),
                            detection.margin, 0.01);
                // In a star, the messages to the global node add, so the interaction term is 0.
                if (model.options.crf.roundCount == 0 && split != Attribution::ByDescriptor) {
                    VERIFY_NEAR(terms.back().margin, 0, 0.01);
                }
            }
        }
    }

    std::shared_ptr<const DetectorSnapshot> trainDetector(const DetectorRequest& request) {
        return DetectorTrainer(readImage).train(request, Workers(2), nullObserver_);
    }
    QByteArray serialiseDetector(const DetectorSnapshot& snapshot) const {
        saveDetector(directory_ / "model.psm", snapshot);
        return readFile(directory_ / "model.psm");
    }

    double computeMeanAp(const DetectorSnapshot& snapshot) {
        return Detector(snapshot.model)
            .evaluate({dataset_.root, snapshot.model.classes, testImages_}, readImage, Workers(), nullObserver_,
                      Protocol::Voc)
            .results.meanAveragePrecision;
    }

    TemporaryDirectory directory_;
    Observer nullObserver_;
    BoxData dataset_;
    std::vector<AnnotatedImage> testImages_;
    std::shared_ptr<const DetectorSnapshot> snapshot_;
};

QTEST_GUILESS_MAIN(DetectorTest)
#include "detector_test.moc"
