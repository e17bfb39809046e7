#include "engine/annotation/point_proposals.h"
#include "engine/crf/image_analysis.h"
#include "engine/crf/token_proposals/mosaic.h"
#include "engine/hierarchy/explanation.h"
#include "engine/hierarchy/image_analysis.h"
#include "engine/hierarchy/trainer.h"
#include "engine/io/classifier_file.h"
#include "engine/io/detector_file.h"
#include "engine/io/files.h"
#include "engine/io/image_file.h"
#include "engine/io/labels/label_set.h"
#include "engine/io/weights/installation.h"
#include "engine/synthetic/moths.h"
#include "tests/support/checks.h"
#include "tests/support/hardware_fixtures.h"
#include "tests/support/moth_fixtures.h"
#include "tests/support/samples.h"
#include "tests/support/weights_fixtures.h"

using namespace partscope;
namespace fs = std::filesystem;

class PretrainedModelsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void initTestCase() {
        qputenv("XDG_CACHE_HOME", (directory_ / "cache").c_str());
        qputenv("XDG_DATA_HOME", (directory_ / "data").c_str());
    }

    void init() { qputenv("PARTSCOPE_WEIGHTS", getRealWeightsDirectory().c_str()); }

    void logisticRegressionReachesStationaryPoint() {
        constexpr float kRidge = 0.02F;
        Random random(3);
        const Matrix points = sampleNormalMatrix(random, 300, 16);
        const auto targets = mapIndices(
            points.rows, [&](int i) { return computeSigmoid(2 * points(i, 0) - 1 + random.sampleNormal()); });
        const LinearModel prior{std::vector(16, 0.5F)};
        LogisticRegression regression(prior);
        regression.addSamples(mapIndices(points.rows, [&](int i) {
            return LogisticSample{QuantizedVector(points.row(i)), targets[i], 1.F + i % 2, i % 3};
        }));
        const std::array models{regression.fitModel(kRidge, 60), regression.refitWithoutFold(1, 60)};
        for (const auto& [model, omittedFold] : std::views::zip(models, std::array{-1, 1})) {
            std::vector<float> gradient(16);
            addScaled(gradient, kRidge, model.weights);
            addScaled(gradient, -kRidge, prior.weights);
            for (const int i : filterIndices(points.rows, [&](int index) { return index % 3 != omittedFold; })) {
                addScaled(gradient,
                          (1 + i % 2) * (computeSigmoid(model.computeOutput(points.row(i))) - targets[i]) / 450,
                          points.row(i));
            }
            VERIFY_NEAR(std::sqrt(dot(gradient, gradient)), 0, 2e-3);
        }
    }

    void describeBoxAveragesEachBlock() {
        Random random(1);
        const FeatureMap map({9, 7}, sampleNormalMatrix(random, 63, 3));
        const Box box{0.3, 1.6, 8.2, 4.1};
        const std::vector<float> features = IntegralMap(map).describeBox(box);
        for (int block = 0; block < 36; ++block) {
            const auto [row, column] = std::div(block, 6);
            const Box area = Box{0, 0, box.width() / 4, box.height() / 4}.translated(
                box.x0 + (column - 1) * box.width() / 4, box.y0 + (row - 1) * box.height() / 4);
            const double sum = sumOf(makeIndices(63), 0.0, [&](int t) {
                const auto [y, x] = std::div(t, 9);
                return map.at(x, y)[2] * Box{0, 0, 1, 1}.translated(x, y).intersected(area).area();
            });
            VERIFY_NEAR(features[3 * block + 2], sum / area.area(), 1e-4);
        }
    }

    void scanBoxesMatchesDescribedBoxes() {
        Random random(2);
        const FeatureMap map({13, 10}, sampleNormalMatrix(random, 130, 5));
        const LinearModel scorer{sampleNormalMatrix(random, 1, computeBoxFeatureCount(5)).values, 0.5F};
        const ShapeRange range{{1, 1}, {20, 20}, 0, 2};
        const std::vector<ScoredBox> boxes = scanBoxes(map, scorer, range, 0);
        QVERIFY(boxes.size() > 100 && std::ranges::is_sorted(boxes, std::greater(), &ScoredBox::logit));
        const IntegralMap integral(map);
        for (const auto& [box, logit] : boxes | std::views::stride(50)) {
            VERIFY_NEAR(logit, scorer.computeOutput(integral.describeBox(box)), 0.25);
        }
        const std::vector<ScoredBox> pointBoxes = scanBoxes(map, scorer, range, 0, Vec2{11, 2});
        QVERIFY(!pointBoxes.empty() && std::ranges::none_of(pointBoxes, [](const ScoredBox& entry) {
            return Box::fromCentre(11, 2, 0.01, 0.01).intersected(entry.box).isEmpty();
        }));
    }

    void mosaicBoxesCoverTheirPixels() {
        const Box object{30, 20, 110, 70};
        const ImagePyramid pyramid(renderImage(200, 120, [&](Vec2 p) {
            return Box::fromCentre(p.x, p.y, 0.1, 0.1).intersected(object).isEmpty() ? Colour() : Colour{255, 0, 0};
        }));
        for (int seed = 0; seed < 9; ++seed) {
            const Mosaic mosaic = createMosaic({.size = {200, 120}, .objects = {{0, object}}}, pyramid, 300, seed % 3,
                                               true, Random(seed));
            QCOMPARE(mosaic.labels.objects.size(), 1U << static_cast<unsigned>(seed % 3));
            const double redCount = std::ranges::count_if(
                mosaic.pixels.pixels, [](std::uint32_t pixel) { return Colour::unpack(pixel).red > 127; });
            VERIFY_NEAR(redCount / sumOf(mosaic.labels.objects, 0.0,
                                         [](const TrainingObject& entry) { return entry.box.area(); }),
                        1, 0.04);
            for (const auto& [classIndex, box] : mosaic.labels.objects) {
                QVERIFY(mosaic.pixels.at(box.x0 + 3, box.y0 + 3) == 0xFFFF0000 &&
                        mosaic.pixels.at(box.x1 - 3, box.y1 - 3) == 0xFFFF0000);
            }
        }
    }

    void defaultEqualsFastWhereFiltersSuffice() {
        SKIP_WITHOUT_REAL_WEIGHTS();
        DetectorRequest request{{directory_.path(),
                                 {"bolt", "gear", "nut", "washer"},
                                 writeHardwareScenes(directory_ / "hardware", 0, 3, 0)}};
        request.encoder = openEncoder();
        const QByteArray automaticBytes = serialiseDetector(*trainDetector(request));
        request.options = parseOptions<DetectorOptions>("fast");
        QVERIFY(automaticBytes == serialiseDetector(*trainDetector(request)));
    }

    void defaultLearnsMothsFromTokens() {
        SKIP_WITHOUT_REAL_WEIGHTS();
        DetectorRequest request{{directory_.path(),
                                 {"moth"},
                                 writeMothBoxes(directory_ / "moths", 0, 2, 0),
                                 writeMothBoxes(directory_ / "moths", 2, 10, 0)},
                                parseOptions<DetectorOptions>("default", {"pretrained.tokens=196"})};
        request.encoder = openEncoder();
        const auto snapshot = trainDetector(request);
        QVERIFY(snapshot->model.tokenProposer && !snapshot->model.options.pretrained.isAutomatic);
        QVERIFY(snapshot->evaluation->results.meanAveragePrecision > 85);

        request.options = snapshot->model.options;
        QVERIFY(serialiseDetector(*trainDetector(request, 1)) == serialiseDetector(*snapshot));
        const Image image = readImage(request.dataset.heldOut[0].path);
        const DetectorModel model = loadDetector(directory_ / "model.psm")->model;
        QCOMPARE(Detector(model).detect(image).at(0).score, Detector(snapshot->model).detect(image).at(0).score);
        const ExplainedDetection detection = analyseImage(model, image).detections.at(0);
        for (const Attribution attribution : {Attribution::ByDescriptor, Attribution::ByNode}) {
            VERIFY_NEAR(
                sumOf(computeScoreTerms(model, 0, detection.stageScores.filterScore, detection.features, attribution),
                      0.F, &ScoreTerm::margin),
                detection.margin, 1e-3);
        }

        QVERIFY(Detector(ablateModel(model, {.descriptors = {getPretrainedDescriptorIndex()}})).detect(image).empty());

        const Box& box = request.dataset.heldOut[0].objects[0].box;
        for (const Detectors& detectors : {Detectors(), Detectors{std::make_shared<Detector>(model)}}) {
            const Proposals proposals =
                proposeBoxesAtPoint(detectors, request.encoder, FeatureSource(image), box.toFrame().centre);
            QVERIFY(proposals.size() > 1 && computeIou(proposals[0].box, box) > 0.5);
        }
    }

    /// Random weights suffice for the plumbing, and have another width than the real ones.
    void modelsRequireTheirOwnWeights() {
        writeRandomWeights(directory_ / "random");
        qputenv("PARTSCOPE_WEIGHTS", (directory_ / "random").c_str());
        DetectorRequest request{{directory_.path(), {"moth"}, writeMothBoxes(directory_ / "moths", 0, 4, 0)}};
        for (const char* assignment : {"pretrained.proposals=off", "pretrained.proposals=on"}) {
            request.options = parseOptions<DetectorOptions>(
                "default", {"descriptors.pretrained=on", "pretrained.tokens=64", assignment});
            request.encoder = nullptr;
            VERIFY_FAILS(trainDetector(request), "partscope weights download");
            request.encoder = openEncoder();
            serialiseDetector(*trainDetector(request));
            const DetectorModel model = loadDetector(directory_ / "model.psm")->model;
            QCOMPARE(model.rescorer->crfs[0].w.back().size(), 3U);
            QVERIFY(!analyseImage(model, readImage(request.dataset.train[0].path)).detections.empty());
        }
        const std::string hash = request.encoder->weights().hash();
        writeFile(directory_ / "random/config.json",
                  readFile(directory_ / "random/config.json").replace("heads\": 3", "heads\": 1"));
        VERIFY_FAILS(loadDetector(directory_ / "model.psm"), "another config.json");
        // The selection must not mistake invalid weights for a lack of gain.
        writeFile(directory_ / "random/model.safetensors",
                  readFile(directory_ / "random/model.safetensors").chopped(9));
        request.encoder = openEncoder();
        request.options = {};
        VERIFY_FAILS(trainDetector(request), "truncated");
        writeRandomWeights(directory_ / "random", false, 1);
        VERIFY_FAILS(loadDetector(directory_ / "model.psm"), hash + ", which differ from those in");
        qunsetenv("PARTSCOPE_WEIGHTS");
        VERIFY_FAILS(loadDetector(directory_ / "model.psm"), "which are not installed: set PARTSCOPE_WEIGHTS");
    }

    void classifierBuildsHierarchyOnTokens() {
        SKIP_WITHOUT_REAL_WEIGHTS();
        writeMoths(directory_ / "species", {0, 4}, 0, 5);
        ClassifierRequest request{
            openClassFolders(directory_ / "species"),
            parseOptions<ClassifierOptions>("default", {"appearance.descriptor=pretrained", "codebook.words=16",
                                                        "graph.levels=2", "graph.nodes=6"})};
        request.encoder = openEncoder();
        saveClassifier(directory_ / "classifier.psm",
                       *ClassifierTrainer(readImage).train(request, Workers(), nullObserver_));
        const ClassifierModel model = loadClassifierModel(directory_ / "classifier.psm");
        QVERIFY(!model.graphs[0]->compounds.empty());
        const ClassifierAnalysis analysis = analyseImage(model, drawMoth(0, 0, 0).image, -1);
        QCOMPARE(sizeOf(analysis.regions), analysis.tokens->tokenCount());
        const Explanation& explanation = analysis.explanations.at(0);
        QCOMPARE(model.classes()[explanation.label], listMothSpecies()[0]);
        VERIFY_NEAR(explanation.sumEvidence().computeTotal(), explanation.margin, 1e-3);
    }

    void classifierSelectsDescriptorByDataset() {
        SKIP_WITHOUT_REAL_WEIGHTS();
        for (const auto& [name, expectsPretrained] : {std::pair("dogs", true), {"soccer", false}}) {
            const fs::path root = toPath(qEnvironmentVariable("PARTSCOPE_DATA")) / name;
            if (!fs::exists(root)) {
                QSKIP("dogs and soccer not found under PARTSCOPE_DATA");
            }
            ClassifierRequest request{openClassFolders(root),
                                      parseOptions<ClassifierOptions>("default", {"graph.levels=1"})};
            std::vector<int> counts(request.dataset.classes.size());
            std::erase_if(request.dataset.train,
                          [&](const LabelledImage& image) { return counts[image.label]++ >= 6; });
            request.dataset.heldOut.clear();
            request.encoder = openEncoder();
            QCOMPARE(
                ClassifierTrainer(readImage).train(request, Workers(), nullObserver_)->model.options.usesPretrained(),
                expectsPretrained);
        }
    }

private:
    std::shared_ptr<const DetectorSnapshot> trainDetector(const DetectorRequest& request, int threadCount = 2) {
        return DetectorTrainer(readImage).train(request, Workers(threadCount), nullObserver_);
    }

    QByteArray serialiseDetector(const DetectorSnapshot& snapshot) const {
        saveDetector(directory_ / "model.psm", snapshot);
        return readFile(directory_ / "model.psm");
    }

    TemporaryDirectory directory_;
    Observer nullObserver_;
};

QTEST_GUILESS_MAIN(PretrainedModelsTest)
#include "pretrained_models_test.moc"
