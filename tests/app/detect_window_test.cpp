#include "app/gui/detect_page.h"
#include "engine/crf/trainer.h"
#include "engine/io/detector_file.h"
#include "engine/io/files.h"
#include "engine/io/labels/label_set.h"
#include "tests/support/hardware_fixtures.h"
#include "tests/support/window_driver.h"

using namespace partscope;

namespace {

const DetectorViewModel& getViewModel(const WindowDriver& driver) {
    return dynamic_cast<DetectPage&>(driver.findWidget<TrainingPage>()).viewModel();
}

} // namespace

class DetectWindowTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void initTestCase() {
        writeHardwareScenes(directory_ / "data/train", 0, 4, 4);
        writeHardwareScenes(directory_ / "data/test", 50, 2, 2);
        Observer nullObserver;
        saveDetector(directory_ / "direct.psm",
                     *DetectorTrainer(readImage).train({openBoxData(directory_ / "data", Workers()), {}, 0, true},
                                                       Workers(1), nullObserver));
    }

    void welcomePageDemoTrainsModel() {
        const WindowDriver driver;
        driver.clickWidget("hardware");
        WAIT_UNTIL(driver.statusText().startsWith("Trained") && driver.viewTitle().contains("detections in"));
        driver.clickTab("Results");
        VERIFY_CONTAINS(driver.viewTitle(), "mAP");
        QCOMPARE(sizeOf(getViewModel(driver).snapshot().record.results), DetectorOptions().scan.roundCount + 1);
    }

    void steppingShowsStagesAndMatchesDirectTraining() {
        const WindowDriver driver;
        driver.dropPath(directory_ / "data");
        WAIT_UNTIL(driver.statusText().contains("4 training images, 2 held out"));
        QStringList viewNames;
        while (!viewNames.contains("crf view")) {
            const auto previousSnapshot = getViewModel(driver).sharedSnapshot();
            driver.clickWidget("step");
            WAIT_UNTIL(getViewModel(driver).sharedSnapshot() != previousSnapshot &&
                       driver.findWidget<RunBar>().mode() == RunBar::Mode::Paused);
            viewNames << driver.findWidget<TrainingPage>().activeView().objectName();
        }
        viewNames.removeDuplicates();
        QCOMPARE(viewNames, (QStringList{"weights view", "negatives view", "pr view", "crf view"}));
        driver.pressKey(Qt::Key_F5);
        WAIT_UNTIL(driver.statusText().startsWith("Trained"));
        driver.pressKey(Qt::Key_S, Qt::ControlModifier);
        driver.submitFileDialog(directory_ / "saved");
        WAIT_UNTIL(driver.noticeText().contains("saved.psm"));

        QVERIFY(readFile(directory_ / "saved.psm") == readFile(directory_ / "direct.psm"));
    }

    void loadedModelDetectsInDroppedImage() {
        const WindowDriver driver;
        driver.dropPath(directory_ / "direct.psm");
        WAIT_UNTIL(driver.statusText().startsWith("Opened"));
        driver.dropPath(directory_ / "data/test/51.jpg");
        driver.clickTab("Detections");
        WAIT_UNTIL(driver.viewTitle().contains("detections in 51.jpg"));
        QVERIFY(!getViewModel(driver).selectedDetection()->marginalLogOdds.empty());
        driver.clickTab("CRF");
        driver.clickHotspot("crf", "Initial");
        const int nodeCount = sizeOf(getViewModel(driver).snapshot().model.rescorer->nodes);
        WAIT_UNTIL(driver.viewTitle().endsWith(QString("%1 nodes, %2 edges").arg(nodeCount).arg(nodeCount - 1)));
    }

private:
    TemporaryDirectory directory_;
};

QTEST_MAIN(DetectWindowTest)
#include "detect_window_test.moc"
