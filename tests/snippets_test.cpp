// Uses the descriptor and the view of CONTRIBUTING.md, which snippets.cmake adds to this program.

#include "engine/crf/detector.h"
#include "engine/crf/trainer.h"
#include "engine/hierarchy/classifier.h"
#include "engine/hierarchy/trainer.h"
#include "engine/io/classifier_file.h"
#include "engine/io/detector_file.h"
#include "engine/io/image_file.h"
#include "tests/support/checks.h"
#include "tests/support/hardware_fixtures.h"
#include "tests/support/moth_fixtures.h"
#include "tests/support/window_driver.h"

using namespace partscope;

class SnippetsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void descriptorServesClassifier() {
        writeMoths(directory_ / "moths", {0, 4}, 0, 4);
        ClassifierRequest request{openClassFolders(directory_ / "moths"), createFastOptions()};
        request.options.createTable().assign("appearance.descriptor=luminance");
        saveClassifier(directory_ / "moths.psm",
                       *ClassifierTrainer(readImage).train(request, Workers(), nullObserver_));
        const Classifier classifier(loadClassifierModel(directory_ / "moths.psm"));
        QCOMPARE(classifier.model().space.dimensionCount(), 16);
        QCOMPARE(classifier.classify(readImage(request.dataset.train.back().path)).label, 1);
    }

    void descriptorServesDetectorAndViewGetsTab() {
        const BoxData dataset{directory_ / "boxes",
                              {"bolt", "gear", "nut", "washer"},
                              writeHardwareScenes(directory_ / "boxes", 0, 3, 3)};
        const auto options =
            parseOptions<DetectorOptions>("default", {"descriptors.luminance=on", "blocks.luminance=5"});
        const auto snapshot = DetectorTrainer(readImage).train({dataset, options}, Workers(), nullObserver_);
        saveDetector(directory_ / "boxes.psm", *snapshot);
        const DetectorModel model = loadDetector(directory_ / "boxes.psm")->model;
        QCOMPARE(model.layout().features.back().length, 5);
        const Image image = readImage(dataset.train.front().path);
        QCOMPARE(Detector(model).detect(image).at(0).score, Detector(snapshot->model).detect(image).at(0).score);

        const WindowDriver driver;
        driver.dropPath(directory_ / "boxes.psm");
        WAIT_UNTIL(driver.statusText().startsWith("Opened"));
        driver.clickTab("Class name");
        QCOMPARE(driver.viewTitle(), "The selected class");
    }

private:
    TemporaryDirectory directory_;
    Observer nullObserver_;
};

QTEST_MAIN(SnippetsTest)
#include "snippets_test.moc"
