#include "engine/core/random.h"
#include "engine/hierarchy/image_analysis.h"
#include "engine/io/classifier_file.h"
#include "engine/io/files.h"
#include "engine/io/image_file.h"
#include "engine/runner/engine_thread.h"
#include "engine/synthetic/moths.h"
#include "tests/support/checks.h"
#include "tests/support/hardware_fixtures.h"
#include "tests/support/moth_fixtures.h"
#include "tests/support/samples.h"

using namespace partscope;

namespace {

ClassifierRequest createRequest(const TemporaryDirectory& directory) {
    return {openClassFolders(directory.path()), createFastOptions()};
}

std::shared_ptr<const ClassifierSnapshot> trainClassifier(const ClassifierRequest& request, int threadCount = 2) {
    Observer nullObserver;
    return ClassifierTrainer(readImage).train(request, Workers(threadCount), nullObserver);
}

int countCorrect(const ClassifierModel& model, const TemporaryDirectory& directory) {
    Observer nullObserver;
    return Classifier(model)
        .evaluate(openForEvaluation(directory.path(), model.classes()), readImage, Workers(), nullObserver)
        .countCorrect();
}

} // namespace

class TrainerTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void initTestCase() {
        writeMoths(mothDirectory_.path(), {0, 4}, 0, 6);

        referenceSnapshot_ = trainClassifier(createRequest(mothDirectory_));
    }

    void evidenceMapSumsToMargin() {
        const Image image = drawMoth(4, 30, 0).image;
        for (const char* assignment :
             {"svm.validate-texture=off", "svm.scheme=one-against-one", "beliefs.downward=on"}) {
            ClassifierRequest request = createRequest(mothDirectory_);
            request.options.createTable().assign(assignment);
            const ClassifierModel model = trainClassifier(request)->model;
            const ClassifierAnalysis analysis = analyseImage(model, image, -1);
            QCOMPARE(sizeOf(analysis.explanations), 2);
            for (const Explanation& explanation : analysis.explanations) {
                const EvidenceMap evidence = explanation.sumEvidence();
                VERIFY_NEAR(
                    std::ranges::fold_left(evidence.cells().values, double{evidence.globalMargin()}, std::plus()),
                    Classifier(model).classify(image).margins[explanation.label], 1e-3);
                QCOMPARE(std::ranges::contains(explanation.terms, MarginTerm::Kind::Texture, &MarginTerm::kind),
                         !model.decision.textureMean.empty());
            }
        }
    }

    void ablatingTopNodeLowersMargin() {
        const Image image = drawMoth(4, 30, 0).image;
        const ClassifierAnalysis analysis = analyseImage(referenceSnapshot_->model, image, -1);
        const Explanation& topExplanation = analysis.explanations.front();
        const Contribution topContribution = topExplanation.positiveNodes.front().contribution;
        const float ablatedMargin = Classifier(ablateModel(referenceSnapshot_->model, {topContribution.node}))
                                        .classify(image)
                                        .margins[topExplanation.label];
        QVERIFY(ablatedMargin < topExplanation.margin - topContribution.margin / 2);
    }

    void modelDependsOnSeedNotThreadCount() {
        ClassifierRequest request = createRequest(mothDirectory_);
        QVERIFY(serialiseModel(*trainClassifier(request, 1)) == serialiseModel(*referenceSnapshot_));
        request.seed = 1;
        QVERIFY(serialiseModel(*trainClassifier(request)) != serialiseModel(*referenceSnapshot_));
    }

    void steppingDoesNotChangeModel() {
        ClassifierRequest request = createRequest(mothDirectory_);
        request.evaluateEveryLevel = true;
        EngineThread engine;
        engine.start([&](const Workers& workers,
                         Observer& observer) { return ClassifierTrainer(readImage).train(request, workers, observer); },
                     Workers(2), true);
        int pauseCount = 0;
        EngineThread::News status;
        for (; status.events.empty(); status = engine.poll()) {
            if (status.state == EngineThread::State::Paused) {
                ++pauseCount;
                engine.step();
            }
            std::this_thread::yield();
        }
        QVERIFY(pauseCount > 50);
        QVERIFY(serialiseModel(dynamic_cast<const ClassifierSnapshot&>(*status.events.back().result)) ==
                serialiseModel(*referenceSnapshot_));
    }

    void progressIsMonotonic() {
        RecordingObserver recorder;
        ClassifierTrainer(readImage).train(createRequest(mothDirectory_), Workers(), recorder);
        QVERIFY(std::ranges::is_sorted(recorder.steps, [](const Progress& a, const Progress& b) {
            return a.computeFraction() < b.computeFraction() - 1e-9;
        }));
        VERIFY_NEAR(recorder.steps.back().computeFraction(), 1, 1e-9);
    }

    void retrainMatchesColdRunAndReusesCodebooks() {
        const TemporaryDirectory directory;
        writeMoths(directory.path(), {0, 4}, 0, 14);
        std::atomic<int> readCount = 0;
        ClassifierTrainer trainer([&](const std::filesystem::path& path) {
            ++readCount;
            return readImage(path);
        });
        ClassifierRequest request = createRequest(directory);
        Observer nullObserver;
        std::vector<std::shared_ptr<const ClassifierSnapshot>> snapshots;
        const auto retrain = [&] {
            request.dataset = openClassFolders(directory.path());
            readCount = 0;
            const auto snapshot = trainer.train(request, Workers(), nullObserver);
            QVERIFY(serialiseModel(*snapshot) == serialiseModel(*trainClassifier(request)));
            snapshots.push_back(snapshot);
        };
        retrain();
        request.options.svm.cost = 1;
        retrain();
        QVERIFY(readCount == 0 && snapshots[1]->model.graphs == snapshots[0]->model.graphs);

        // An added image that is not among those of the appearance space leaves the other class's codebook unchanged.
        int reuseCount = 0;
        for (int sceneIndex = 14; sceneIndex < 17; ++sceneIndex) {
            const CodebookRecord* previousCodebook = snapshots.back()->record.classes[0].codebook.get();
            writeMoths(directory.path(), {4}, sceneIndex, sceneIndex + 1);
            retrain();
            const bool isReused = snapshots.back()->record.classes[0].codebook.get() == previousCodebook;
            reuseCount += isReused && readCount == 1 ? 1 : 0;
        }
        QVERIFY(reuseCount > 0);
        writeMoths(directory.path(), {1}, 0, 4);
        retrain();
    }

    /// An option that declared too late a stage would leave a stale result in the cache.
    void cachedRunMatchesColdRunForEachOption() {
        const TemporaryDirectory directory;
        writeMoths(directory.path(), {0, 4}, 0, 3);
        ClassifierRequest request = createRequest(directory);
        request.options.createTable().applyPreset("default",
                                                  {"appearance.pixels=30000", "regions.random=200", "codebook.words=12",
                                                   "codebook.samples=300", "graph.nodes=4", "beliefs.patches=4"});
        ClassifierTrainer trainer(readImage);
        Observer nullObserver;
        for (const OptionTable table = request.options.createTable(); const Option& option : table.options()) {
            trainer.train(request, Workers(), nullObserver);
            const float originalValue = changeOption(option, table);
            QVERIFY2(serialiseModel(*trainer.train(request, Workers(), nullObserver)) ==
                         serialiseModel(*trainClassifier(request)),
                     option.key.c_str());
            option.setValue(originalValue);
        }
    }

    void trainSupportsPaperPreset() {
        // Two classes with different parts. The preset does not separate the moth species, which differ only in layout.
        const TemporaryDirectory directory;
        for (const auto& [split, firstIndex] : {std::pair("train", 0), {"test", 20}}) {
            writeMoths(directory / split, {0}, firstIndex, firstIndex + 5);
            writeHardwareScenes(directory / split / "hardware", firstIndex, 5, 0);
        }
        ClassifierRequest request{openClassFolders(directory.path()), parseOptions<ClassifierOptions>("paper")};
        request.options.graph.compoundCount = 6;
        request.options.codebook.wordCount = 0;
        const auto snapshot = trainClassifier(request);
        QVERIFY(snapshot->record.classes[0].codebook->bicCurve.size() > 2);
        QVERIFY(snapshot->model.graphs[0]->levelCount() > 1);
        QVERIFY(countCorrect(snapshot->model, directory) >= 9);
    }

    void bagPresetsTrainAndPersistThresholds() {
        for (const char* preset : {"bag", "bag-adaptive"}) {
            ClassifierRequest request{openClassFolders(mothDirectory_.path()), parseOptions<ClassifierOptions>(preset)};
            request.options.regions.randomCount = 400;
            request.options.graph.compoundCount = 4;
            request.options.svm.selectionFraction = 1;
            const TemporaryDirectory directory;
            saveClassifier(directory / "bag.psm", *trainClassifier(request));
            ClassifierModel model = loadClassifierModel(directory / "bag.psm");
            const int nodeCount = model.graphs[0]->nodeCount() + model.graphs[1]->nodeCount();
            QCOMPARE(sizeOf(model.decision.thresholds), nodeCount);
            QCOMPARE(model.graphs[0]->compounds.empty(), preset == std::string("bag"));
            VERIFY_FAILS(countCorrect(model, mothDirectory_), "trained on 12 of these images");
            model.trainingImages = {};
            QVERIFY(countCorrect(model, mothDirectory_) >= 11);
        }
    }

    void trainSkipsCorruptAndAcceptsDegenerateImages() {
        const TemporaryDirectory directory;
        writeMoths(directory.path(), {0}, 0, 3);
        writeImage(directory / "odd/dot.png", Image(1, 1));
        writeImage(directory / "odd/line.png", Image(900, 2));
        writeFile(directory / "odd/broken.jpg", "not a picture");
        writeFile(directory / "hopeless/empty.png", "");
        RecordingObserver recorder;
        const auto snapshot = ClassifierTrainer(readImage).train(createRequest(directory), Workers(), recorder);
        VERIFY_CONTAINS(recorder.skipMessages, "broken.jpg");
        VERIFY_CONTAINS(recorder.skipMessages, "\"hopeless\" has no readable image");
        QCOMPARE(snapshot->record.trainingImageCount, 5);
        QCOMPARE(snapshot->model.classes()[Classifier(snapshot->model).classify(Image(5, 5)).label], "odd");
    }

    void trainRejectsSingleClass() {
        const TemporaryDirectory directory;
        writeMoths(directory.path(), {0}, 0, 2);
        VERIFY_FAILS(trainClassifier(createRequest(directory)), "at least two classes");
    }

    void saveAndLoadPreserveModel() {
        const TemporaryDirectory directory;
        saveClassifier(directory / "first", *referenceSnapshot_);
        saveClassifier(directory / "second", *loadClassifier(directory / "first"));
        const Image image = readImage(createRequest(mothDirectory_).dataset.train.front().path);
        QCOMPARE(Classifier(loadClassifierModel(directory / "second")).classify(image).margins,
                 Classifier(referenceSnapshot_->model).classify(image).margins);
        const auto loadedSnapshot = loadClassifier(directory / "second");
        const NodeId node = referenceSnapshot_->findMostDiscriminativeNode();
        QVERIFY(loadedSnapshot->findMostDiscriminativeNode() == node);
        QVERIFY(loadedSnapshot->getCompoundRecord(node).varianceMap ==
                referenceSnapshot_->getCompoundRecord(node).varianceMap);
    }

    void loadRejectsCorruptModels() {
        const TemporaryDirectory directory;
        saveClassifier(directory / "model", *referenceSnapshot_);
        const QByteArray validBytes = readFile(directory / "model");
        Random random(1);
        for (int trial = 0; trial < 30; ++trial) {
            QByteArray corruptBytes = validBytes;
            const int offset = random.sampleIndex(trial < 15 ? 64 : sizeOf(validBytes));
            corruptBytes[offset] = static_cast<char>(~corruptBytes[offset]);
            writeFile(directory / "bad.psm", trial % 2 == 0 ? corruptBytes : validBytes.left(offset));
            VERIFY_FAILS(loadClassifier(directory / "bad.psm"), "bad.psm: ");
        }
    }

private:
    TemporaryDirectory mothDirectory_;

    std::shared_ptr<const ClassifierSnapshot> referenceSnapshot_;
};

QTEST_GUILESS_MAIN(TrainerTest)
#include "trainer_test.moc"
