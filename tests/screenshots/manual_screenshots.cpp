// Drives the GUI on both demo datasets and saves screenshots to the working directory. Run by scripts/pictures.

#include "app/gui/training_page.h"
#include "tests/support/annotator_driver.h"
#include "tests/support/hardware_fixtures.h"

#include <QListView>

using namespace partscope;

namespace {

// Thumbnails and analyses are computed asynchronously.
constexpr int kRenderDelayMs = 1500;

void saveScreenshot(QWidget& widget, const QString& name) {
    QTest::qWait(kRenderDelayMs);
    QVERIFY(widget.grab().save(name + ".png"));
}

void trainDemo(const WindowDriver& driver, const QString& button) {
    driver.clickWidget(button);
    WAIT_UNTIL(driver.statusText().startsWith("Trained"));
}

} // namespace

class ManualScreenshots : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void captureAnnotatePage() {
        const TemporaryDirectory directory;
        writeHardwareScenes(directory / "hardware", 0, 18, 10);
        const AnnotatorDriver driver(directory / "hardware/10.jpg");
        driver.waitForProposals();
        QTest::qWait(kRenderDelayMs);
        driver.pressKey(Qt::Key_E);
        driver.pressKey(Qt::Key_E);
        driver.waitForProposals();
        saveScreenshot(driver.window(), "annotate");
    }

    void captureClassifyPage() {
        const WindowDriver driver;
        trainDemo(driver, "moths");
        driver.clickHotspot("confusion", "cell 0 0");
        saveScreenshot(driver.window(), "why");

        auto& page = driver.findWidget<TrainingPage>();
        for (int frameIndex = 0; frameIndex < sizeOf(page.session().frames()); ++frameIndex) {
            bool isShown = false;
            page.showFrame(frameIndex, [&] { isShown = true; });
            WAIT_UNTIL(isShown);
            saveScreenshot(driver.window(), QString("frame-%1").arg(frameIndex, 2, 10, QChar('0')));
        }
    }

    void captureDetectPage() {
        const WindowDriver driver;
        driver.clickWidget("theme");
        trainDemo(driver, "hardware");
        driver.clickTab("CRF");
        saveScreenshot(driver.window(), "detect");
        driver.clickTab("Errors");
        WAIT_UNTIL(driver.viewTitle().startsWith("Threshold"));
        driver.clickHotspot("outcomes", "False negatives");
        saveScreenshot(driver.window(), "errors");
        driver.clickWidget("theme");
    }

    void captureLesson() {
        const WindowDriver driver;
        trainDemo(driver, "lesson 4");
        driver.clickWidget("lesson next");
        driver.clickWidget("lesson next");
        saveScreenshot(driver.window(), "lesson");
    }
};

QTEST_MAIN(ManualScreenshots)
#include "manual_screenshots.moc"
