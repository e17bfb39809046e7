#include "app/gui/classify_page.h"
#include "app/gui/detect_page.h"
#include "engine/io/detector_file.h"
#include "engine/io/files.h"
#include "engine/io/labels/label_set.h"
#include "tests/support/hardware_fixtures.h"
#include "tests/support/moth_fixtures.h"
#include "tests/support/program.h"
#include "tests/support/window_driver.h"
#include "widgets/annotator/box_canvas.h"
#include "widgets/common/timeline.h"
#include "widgets/plots/chart.h"

#include <QClipboard>
#include <QComboBox>
#include <QListView>

using namespace partscope;
namespace fs = std::filesystem;

namespace {

const ClassifierViewModel& getClassifierViewModel(const WindowDriver& driver) {
    return dynamic_cast<ClassifyPage&>(driver.findWidget<TrainingPage>()).viewModel();
}

const DetectorViewModel& getDetectorViewModel(const WindowDriver& driver) {
    return dynamic_cast<DetectPage&>(driver.findWidget<TrainingPage>()).viewModel();
}

void trainModel(const WindowDriver& driver, const fs::path& directory) {
    driver.dropPath(directory);
    WAIT_UNTIL(driver.statusText().contains("Press Train"));
    driver.clickWidget("train");
    WAIT_UNTIL(driver.statusText().startsWith("Trained"));
}

} // namespace

class ExplanationTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void initTestCase() {
        writeMoths(directory_ / "it's moths/train", {0, 4}, 0, 8);
        writeMoths(directory_ / "it's moths/test", {0, 4}, 20, 22);
        writeMoths(directory_ / "extra", {0}, 10, 11);
        fs::copy(listEntries(listEntries(directory_ / "extra")[0])[0],
                 listEntries(directory_ / "it's moths/test")[1] / "mislabelled.png");
        writeHardwareScenes(directory_ / "parts/train", 0, 8, 8);
        writeHardwareScenes(directory_ / "parts/test", 50, 3, 3);
    }

    void confusionCellOpensExplanationAndRelabelling() {
        const WindowDriver driver;
        trainModel(driver, directory_ / "it's moths");
        driver.clickHotspot("confusion", "cell 1 0");
        WAIT_UNTIL(driver.viewTitle().startsWith("Why mislabelled.png is predicted as") &&
                   driver.viewTitle().contains(", not "));
        const NodeId topNode =
            getClassifierViewModel(driver).selectedImage().analysis->explanations[0].positiveNodes[0].contribution.node;
        driver.clickHotspot("why", "supporting 0");
        QVERIFY(getClassifierViewModel(driver).selectedNode() == topNode);
        if (driver.viewTitle().startsWith("Why")) {
            driver.clickHotspot("why", "supporting 0");
        }
        WAIT_UNTIL(driver.viewTitle().contains(QString::number(topNode.node)) &&
                   driver.viewTitle().endsWith("in mislabelled.png"));

        driver.clickTab("Why");
        const auto grabImageArea = [&] { return driver.findWidget("why").grab({0, 40, 300, 200}).toImage(); };
        const QImage totalMap = grabImageArea();
        driver.clickHotspot("why", "term 0");
        QVERIFY(grabImageArea() != totalMap);
        driver.clickHotspot("why", "edit label");
        WAIT_UNTIL(driver.findWidget<BoxCanvas>().accessibleName().endsWith("mislabelled.png") &&
                   driver.findWidget("label settings").isEnabled());
        QTest::keyClick(driver.focusWidget("image class"), Qt::Key_Up);
        QVERIFY(fs::exists(listEntries(directory_ / "it's moths/test")[0] / "mislabelled.png"));
    }

    void perturbationChangesMarginAndResetRestoresIt() {
        const WindowDriver driver;
        trainModel(driver, directory_ / "it's moths");
        driver.clickTab("What if");
        const auto getMargin = [&] {
            return getClassifierViewModel(driver)
                .selectedImage()
                .analysis->classification.value_or(Classification())
                .margins.at(0);
        };
        WAIT_UNTIL(driver.viewTitle().contains("is predicted as") &&
                   getClassifierViewModel(driver).selectedImage().snapshot ==
                       getClassifierViewModel(driver).sharedSnapshot());
        const float originalMargin = getMargin();
        driver.dragHotspot("what if", "image", {0.2, 0.5}, {0.8, 0.5});
        WAIT_UNTIL(driver.viewTitle().contains("(perturbed)") && getMargin() < originalMargin);
        driver.clickWidget("reset");
        WAIT_UNTIL(!driver.viewTitle().contains("(perturbed)"));
        QCOMPARE(getMargin(), originalMargin);
        driver.clickHotspot("what if", "toggle node");
        WAIT_UNTIL(findPeak(getClassifierViewModel(driver)
                                .selectedImage()
                                .analysis->upwardBeliefs[getClassifierViewModel(driver).selectedNode().node])
                       .logDensity < -20);

        driver.clickTab("Messages");
        driver.clickHotspot("messages", "step 5");
        driver.clickHotspot("messages", "Next step");
        VERIFY_CONTAINS(driver.viewTitle(), ": observation");
        QGuiApplication::clipboard()->setImage(QImage(toQString(directory_ / "parts/test/50.jpg")));
        driver.pressKey(Qt::Key_V, Qt::ControlModifier);
        WAIT_UNTIL(getClassifierViewModel(driver).selectedImage().name == "pasted.png");
    }

    void runsSupportSeekingComparisonAndExport() {
        const WindowDriver driver;
        trainModel(driver, directory_ / "it's moths");
        const auto finalSnapshot = getClassifierViewModel(driver).sharedSnapshot();
        QVERIFY(sizeOf(driver.findWidget<TrainingPage>().session().frames()) <= 40);
        QTest::keyClick(driver.focusWidget("timeline"), Qt::Key_Home);
        QVERIFY(!getClassifierViewModel(driver).snapshot().model.canClassify());
        QTest::keyClick(driver.focusWidget("timeline"), Qt::Key_End);
        QVERIFY(getClassifierViewModel(driver).sharedSnapshot() == finalSnapshot);
        fs::create_directory(directory_ / "frames");
        driver.triggerButtonMenuItem("export", 2);
        driver.submitFileDialog(directory_ / "frames");
        WAIT_UNTIL(driver.noticeText().contains("frames in"));
        QCOMPARE(sizeOf(listEntries(directory_ / "frames")),
                 sizeOf(driver.findWidget<TrainingPage>().session().frames()));

        driver.clickWidget("advanced");
        QTest::keyClick(driver.focusWidget("graph.levels"), Qt::Key_Down);
        QTest::keyClick(driver.focusWidget("graph.levels"), Qt::Key_Return);
        driver.clickWidget("train");
        WAIT_UNTIL(getClassifierViewModel(driver).runs().size() == 2);
        driver.clickTab("Runs");
        QCOMPARE(driver.viewTitle(), "Run 1 vs Run 2");
        driver.triggerButtonMenuItem("export", 3);
        const QString command = QGuiApplication::clipboard()->text();
        QVERIFY2(
            command.endsWith(R"(it'\''s moths' --out model.psm --holdout 0.25 --preset fast --set graph.levels=3)"),
            qPrintable(command));

        driver.clickTab("Results");
        driver.triggerButtonMenuItem("export", 1);
        QVERIFY(QGuiApplication::clipboard()->image().width() > 600);
        driver.triggerButtonMenuItem("export", 0);
        driver.submitFileDialog(directory_ / "results.csv");
        WAIT_UNTIL(driver.noticeText().contains("results.csv"));
        VERIFY_CONTAINS(QString(readFile(directory_ / "results.csv")), "Series,Recall (%),Precision (%)\n");
        VERIFY_CONTAINS(QString(readFile(directory_ / "results.csv")), "\nTrue class,");
    }

    void errorViewOpensMislabelledBoxForEditing() {
        const fs::path labelPath = directory_ / "parts/test/50.xml";
        const std::string expectedBoxes = formatBoxes(openLabels({labelPath}, Workers()).records[0].objects);
        QByteArray mislabelledXml = readFile(labelPath);
        writeFile(labelPath, mislabelledXml.replace(mislabelledXml.indexOf("gear"), 4, "bolt"));
        const WindowDriver driver;
        trainModel(driver, directory_ / "parts");
        driver.clickTab("Errors");
        WAIT_UNTIL(driver.viewTitle().startsWith("Threshold"));
        driver.clickHotspot("outcomes", "Wrong class");
        QTest::mouseClick(driver.findWidget<QListView>("crops").viewport(), Qt::LeftButton, {}, {30, 30});
        WAIT_UNTIL(driver.viewTitle().startsWith("Why this gear scores"));
        driver.clickHotspot("why", "edit label");
        WAIT_UNTIL(driver.findWidget<BoxCanvas>().selection().size() == 1 &&
                   driver.findWidget("label settings").isEnabled());
        driver.pressKey(Qt::Key_2);
        WAIT_UNTIL(formatBoxes(openLabels({labelPath}, Workers()).records[0].objects) == expectedBoxes);
    }

    void selectedThresholdIsSavedAndMarkedTuned() {
        const WindowDriver driver;
        trainModel(driver, directory_ / "parts");
        driver.clickTab("Errors");
        WAIT_UNTIL(driver.viewTitle().startsWith("Threshold"));
        QVERIFY(!driver.viewTitle().contains("tuned"));
        auto& chart = driver.findWidget<Chart>();
        chart.repaint();
        QTest::mouseClick(&chart, Qt::LeftButton, {}, chart.toPixels({0.5, 1}).toPoint());
        const float selectedThreshold = getDetectorViewModel(driver).threshold();
        VERIFY_NEAR(
            countOutcomes(getDetectorViewModel(driver).errorAnalysis()->listOutcomes(selectedThreshold, -1)).recall(),
            0.5, 0.06);
        driver.clickWidget("apply threshold");
        VERIFY_CONTAINS(driver.viewTitle(), "tuned on them");
        QVERIFY(driver.findWidget("timeline").isVisible());
        driver.clickHotspot("outcomes", "False negatives");
        QTest::mouseClick(driver.findWidget<QListView>("crops").viewport(), Qt::LeftButton, {}, {30, 30});
        WAIT_UNTIL(driver.viewTitle().endsWith("was missed"));
        driver.pressKey(Qt::Key_S, Qt::ControlModifier);
        driver.submitFileDialog(directory_ / "tuned");
        WAIT_UNTIL(driver.noticeText().contains("tuned.psm"));
        QCOMPARE(loadDetector(directory_ / "tuned.psm")->model.calibration.threshold, selectedThreshold);
        QCOMPARE(runPartscope(directory_.path(), "report tuned.psm parts --out report.html").exitCode, 0);
        VERIFY_CONTAINS(QString(readFile(directory_ / "report.html")), "tuned on these images");

        driver.clickTab("What if");
        const float topMargin = getDetectorViewModel(driver).selectedImage().analysis->detections.front().margin;
        driver.clickHotspot("what if", "Descriptors HOG");
        WAIT_UNTIL(getDetectorViewModel(driver).selectedImage().isPerturbed);
        QVERIFY(std::ranges::all_of(
            getDetectorViewModel(driver).selectedImage().analysis->detections,
            [&](const ExplainedDetection& detection) { return detection.margin < topMargin - 0.3; }));

        writeFile(directory_ / "other.csv", "image,class,score,x0,y0,x1,y1\n50.jpg,gear,7.5,0,0,9,9\n");
        driver.dropPath(directory_ / "other.csv");
        WAIT_UNTIL(driver.viewTitle().startsWith("other.csv: "));
        QCOMPARE(countOutcomes(getDetectorViewModel(driver).errorAnalysis()->listOutcomes(1, -1)).falsePositiveCount,
                 1);
    }

private:
    TemporaryDirectory directory_;
};

QTEST_MAIN(ExplanationTest)
#include "explanation_test.moc"
