#include "engine/io/files.h"
#include "engine/io/weights/disk_cache.h"
#include "engine/io/weights/installation.h"
#include "tests/support/annotator_driver.h"
#include "tests/support/moth_fixtures.h"
#include "tests/support/program.h"
#include "tests/support/weights_fixtures.h"

#include <QAbstractButton>
#include <QApplication>
#include <QProcess>

using namespace partscope;
namespace fs = std::filesystem;

namespace {

void turnWheel(const AnnotatorDriver& driver, int stepCount) {
    QWheelEvent event({200, 200}, {}, {}, {0, -120 * stepCount}, Qt::NoButton, Qt::NoModifier, Qt::NoScrollPhase,
                      false);
    QApplication::sendEvent(&driver.canvas(), &event);
}

/// Keeps the event loop running, which a MockWeightsServer needs.
ProcessResult runWithEventLoop(const QString& arguments) {
    QProcess process;
    startPartscope(process, fs::current_path(), arguments);
    return QTest::qWaitFor([&] { return process.state() == QProcess::NotRunning; }, kTimeoutMs) ? waitForResult(process)
                                                                                                : ProcessResult();
}

} // namespace

class PretrainedWindowTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void init() {
        SKIP_WITHOUT_REAL_WEIGHTS();
        qunsetenv("PARTSCOPE_WEIGHTS");
    }

    void weightsCommandsInstallAndRemove() {
        const TemporaryDirectory directory;
        qputenv("XDG_DATA_HOME", directory.path().c_str());
        qputenv("XDG_CACHE_HOME", directory.path().c_str());
        writeMothBoxes(directory / "data", 0, 2, 2);
        const QString trainCommand = "train detector data --out model.psm --set pretrained.tokens=144";
        VERIFY_CONTAINS(runPartscope(directory.path(), trainCommand).standardError, "Descriptors: handcrafted");

        MockWeightsServer server;
        QCOMPARE(runWithEventLoop("weights download").exitCode, 1);
        QCOMPARE(runPartscope(directory.path(), "weights list").standardOutput, "");
        // The host does not exist, so only the proxy can answer.
        server.serveDirectory(getRealWeightsDirectory());
        qputenv("http_proxy", qgetenv("HF_ENDPOINT"));
        qputenv("HF_ENDPOINT", "http://weights.invalid");
        const ProcessResult result = runWithEventLoop("weights download");
        qunsetenv("http_proxy");
        VERIFY_CONTAINS(result.standardError, "The weights are installed");
        QVERIFY(server.requestedTargets.last().startsWith("http://weights.invalid/facebook/dinov2-small/"));
        VERIFY_CONTAINS(runPartscope(directory.path(), "weights list").standardOutput, "Apache-2.0");

        VERIFY_CONTAINS(runPartscope(directory.path(), trainCommand).standardError, "Descriptors: pretrained");
        VERIFY_CONTAINS(runPartscope(directory.path(), "detect model.psm data/0.png").standardOutput, ",moth,");
        QCOMPARE(runPartscope(directory.path(), "weights remove").exitCode, 0);
        VERIFY_CONTAINS(runPartscope(directory.path(), "detect model.psm data/0.png").standardError,
                        "partscope weights download");
    }

    void downloadEnablesClickProposals() {
        const TemporaryDirectory directory;
        const Box box = writeMothBoxes(directory.path(), 0, 5, 0)[0].objects[0].box;
        const QPointF centre(box.centreX(), box.centreY());
        MockWeightsServer server;
        const AnnotatorDriver driver(directory.path(), "moth");
        VERIFY_CONTAINS(driver.findWidget<QAbstractButton>("download weights").text(), "88 MB");
        driver.clickWidget("download weights");
        WAIT_UNTIL(driver.noticeText().contains("Cannot download"));
        server.serveDirectory(getRealWeightsDirectory());
        driver.clickWidget("download weights");
        WAIT_UNTIL(!tryInvoke([&] { driver.findWidget("download weights"); }));

        // A click that the user abandons leaves nothing behind.
        for (const Qt::Key key : {Qt::Key_Escape, Qt::Key_Q}) {
            driver.clickPoint(centre);
            WAIT_UNTIL(driver.listProposals().size() == 1);
            driver.focusWidget("canvas");
            driver.pressKey(key);
            QVERIFY(driver.listProposals().empty() && driver.record().reviewStatus == ReviewStatus::Unlabelled);
        }

        driver.clickPoint(centre);
        WAIT_UNTIL(driver.listProposals().size() == 1);
        const Box firstBox = driver.listProposals()[0].box;
        const double scale = driver.canvas().viewport().scale();
        QVERIFY(computeIou(firstBox, box) > 0.5);
        turnWheel(driver, 1);
        QVERIFY(driver.listProposals().at(0).box != firstBox && driver.canvas().viewport().scale() == scale);
        turnWheel(driver, -1);
        QVERIFY(driver.record().objects.empty());
        driver.pressKey(Qt::Key_E);
        QCOMPARE(driver.record().objects.size(), 1U);
        QVERIFY(driver.record().objects[0].box == firstBox.rounded() && driver.record().objects[0].label == "moth");
        turnWheel(driver, -1);
        QVERIFY(driver.canvas().viewport().scale() > scale);

        driver.pressKey(Qt::Key_Space);
        driver.waitForImage("1.png");
        driver.waitForProposals();
        QVERIFY(driver.page().proposalController().trainedSnapshot()->model.tokenProposer &&
                !driver.listProposals().empty());
        // Every image is encoded ahead, as are 24 mosaics.
        WAIT_UNTIL(std::distance(fs::directory_iterator(DiskCache::getDefaultDirectory()), {}) == 5 + 24);
    }

    void detectorViewsShowPretrainedModel() {
        qputenv("PARTSCOPE_WEIGHTS", getRealWeightsDirectory().c_str());
        const TemporaryDirectory directory;
        writeMothBoxes(directory.path(), 0, 3, 3);
        const WindowDriver driver;
        driver.clickWidget("detect");
        driver.dropPath(directory.path());
        WAIT_UNTIL(driver.statusText().contains("Press Train"));
        driver.clickWidget("train");
        WAIT_UNTIL(driver.statusText().contains("on pretrained descriptors. Select an image"));
        for (const auto& [tab, title] : {std::pair("Weights", "Learned weights"),
                                         {"Negatives", "Hard negatives"},
                                         {"Objective", "Training objectives"},
                                         {"Descriptors", "Descriptors of"},
                                         {"Tokens", " tokens"}}) {
            driver.clickTab(tab);
            WAIT_UNTIL(driver.viewTitle().contains(title));
        }
        WAIT_UNTIL(driver.viewTitle().contains(".png as"));
        const auto renderSimilarity = [&](QPointF point) {
            driver.dragHotspot("tokens", "Image", point, point);
            QWidget& figure = driver.findWidget("tokens");
            return figure.grab().toImage().pixel(figure.width() / 2, 60);
        };
        QVERIFY(renderSimilarity({0.5, 0.5}) != renderSimilarity({0.15, 0.05}));
    }
};

QTEST_MAIN(PretrainedWindowTest)
#include "pretrained_window_test.moc"
