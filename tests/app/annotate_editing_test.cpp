#include "engine/io/files.h"
#include "tests/support/annotator_driver.h"
#include "tests/support/dataset_fixtures.h"
#include "tests/support/hardware_fixtures.h"
#include "widgets/common/crop_grid.h"

#include <QComboBox>
#include <QLineEdit>
#include <QPlainTextEdit>

using namespace partscope;
namespace fs = std::filesystem;

namespace {

constexpr auto kControl = Qt::ControlModifier;

} // namespace

class AnnotateEditingTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void openingSmallerDatasetKeepsImageIndexInRange() {
        const TemporaryDirectory directory;
        for (const char* name : {"two/a.png", "two/b.png", "one/a.png"}) {
            writeBlankImage(directory / name, {400, 300});
        }
        const AnnotatorDriver driver(directory / "two", "cat");
        driver.pressKey(Qt::Key_D);
        driver.waitForImage("b.png");
        bool wasOutOfRange = false;
        const QObject connectionContext;
        connect(&driver.page().proposalController(), &ProposalController::proposalsChanged, &connectionContext,
                [&, page = &driver.page()] {
                    wasOutOfRange =
                        wasOutOfRange || page->editor().imageIndex() >= sizeOf(page->document().dataset().records);
                });
        driver.dropPath(directory / "one");
        WAIT_UNTIL(driver.page().document().dataset().records.size() == 1);
        QVERIFY(!wasOutOfRange);
    }

    void externalLabelDirectoryRequiresConfirmation() {
        const TemporaryDirectory directory;
        writeBlankImage(directory / "data/a.png", {400, 300});
        writeSettings(directory / "data", {.format = LabelFormat::Voc, .labelDirectory = directory / "outside"});
        // Opening the dataset would replay this pending journal entry.
        appendToJournal(directory / "data", {{.path = directory / "data/a.png",
                                              .name = "a.png",
                                              .source = LabelSource(),
                                              .objects = {{"cat", {10, 10, 90, 90}}},
                                              .hasUnsavedEdits = true}});
        const WindowDriver driver;
        driver.dropPath(directory / "data");
        WAIT_UNTIL(driver.findWidget("Use that directory").isVisible());
        QVERIFY(!driver.findWidget<AnnotatePage>().document().isLoaded());
        QVERIFY(!std::filesystem::exists(directory / "outside"));
        driver.clickWidget("Use that directory");
        WAIT_UNTIL(std::filesystem::exists(directory / "outside/a.xml"));
    }

    void init() {
        directory_ = std::make_unique<TemporaryDirectory>();
        for (const char* name : {"a.png", "b.png", "c.png"}) {
            writeBlankImage(root() / name);
        }
    }

    void spaceAsksBeforeErasingStoredProposals() {
        const QByteArray prediction = "0 0.2 0.3 0.2 0.4 0.9\n";
        writeTree(root(), {{"a.txt", prediction}, {"classes.txt", "cat"}});
        const AnnotatorDriver driver(root());
        driver.pressKey(Qt::Key_Space);
        VERIFY_CONTAINS(driver.noticeText(), "unreviewed proposals");
        QCOMPARE(readFile(root() / "a.txt"), prediction);
        // "Accept all" skips proposals that have only just appeared.
        QTest::qWait(500);
        driver.clickWidget("Accept all");
        WAIT_UNTIL(readFile(root() / "a.txt") == "0 0.2 0.3 0.2 0.4\n");
    }

    void encodingIsChosenInSettingsAndSummaryIsShown() {
        writeFile(root() / "x.csv", "a.png,20,10,60,50,caf\xE9\n");
        const WindowDriver driver;
        driver.dropPath(root() / "x.csv");
        WAIT_UNTIL(driver.findWidget("encoding").isVisible());
        QLineEdit* encodingEdit = driver.findWidget<QComboBox>("encoding").lineEdit();
        QTest::keyClick(encodingEdit, Qt::Key_A, kControl);
        QTest::keyClicks(encodingEdit, "windows-1252");
        driver.clickWidget("confirm");
        WAIT_UNTIL(driver.findWidget<AnnotatePage>().document().getBoxCount("café") == 1);
        WAIT_UNTIL(readSettings(root()).encoding == "windows-1252");
        driver.clickWidget("dataset summary");
        VERIFY_CONTAINS(driver.findWidget<QPlainTextEdit>("summary").toPlainText(), "café: 1 box");
    }

    void unansweredConflictIsAskedAgain() {
        writeTree(
            root(),
            {{"a.xml", createVocFile("dog")},
             {".partscope/journal.jsonl",
              R"({"image":"a.png","base":"1","review":"reviewed","unsaved":[{"class":"cat","box":[1,1,9,9]}]})"}});
        const AnnotatorDriver driver(root());
        WAIT_UNTIL(driver.findWidget("Overwrite").isVisible());
        QCOMPARE(readFile(root() / "a.xml"), createVocFile("dog"));
        driver.clickWidget("Overwrite");
        WAIT_UNTIL(formatBoxes(openDataset(root()).records[0].objects) == "cat 1 1 9 9");
    }

    void mouseAndKeysCreateMoveAndResizeBoxes() {
        const AnnotatorDriver driver(root());
        driver.clickPoint({50, 50});
        QCOMPARE(driver.formatCurrentBoxes(), "");
        driver.dragMouse({60, 50}, {20, 10});
        driver.submitInputDialog("<b>cat");
        QCOMPARE(driver.formatCurrentBoxes(), "<b>cat 20 10 60 50");
        driver.dragMouse({40, 30}, {50, 35});
        driver.dragMouse({70, 55}, {80, 60});
        QCOMPARE(driver.formatCurrentBoxes(), "<b>cat 30 15 80 60");
        driver.pressKey(Qt::Key_Left);
        driver.pressKey(Qt::Key_Up, Qt::ShiftModifier);
        driver.pressKey(Qt::Key_Right, kControl);
        driver.pressKey(Qt::Key_X);
        WAIT_UNTIL(readSavedBoxes(0) == "<b>cat 29 5 80 50 difficult");
        driver.pressKey(Qt::Key_Z, kControl);
        driver.pressKey(Qt::Key_Z, kControl);
        QCOMPARE(driver.formatCurrentBoxes(), "<b>cat 30 15 80 60");
        driver.dragMouse({50, 30}, {199, 30});
        QCOMPARE(driver.formatCurrentBoxes(), "<b>cat 150 15 200 60");
    }

    void zoomPreservesPointUnderCursor() {
        const AnnotatorDriver driver(root(), "cat");
        const QPointF cursor = driver.canvas().viewport().toScreen().map(QPointF(60, 40));
        const double initialScale = driver.canvas().viewport().scale();
        QWheelEvent wheelEvent(cursor, cursor, {}, {0, 437}, {}, {}, Qt::NoScrollPhase, false);
        QApplication::sendEvent(&driver.canvas(), &wheelEvent);
        QVERIFY(driver.canvas().viewport().scale() > 2 * initialScale);
        VERIFY_NEAR(driver.canvas().viewport().toImage(cursor).x(), 60, 1e-6);
        driver.dragMouse({60, 40}, {55, 40}, {}, Qt::MiddleButton);
        VERIFY_NEAR(driver.canvas().viewport().toImage(cursor).x(), 65, 0.2);
        driver.dragMouse({55.3, 35.3}, {63.7, 44.7});
        QCOMPARE(driver.formatCurrentBoxes(), "cat 55 35 64 45");

        const auto readGreyLevel = [&] { return qGray(driver.canvas().viewport().renderImage().pixel(400, 300)); };
        QCOMPARE(readGreyLevel(), 0x80);
        QTest::keyClick(driver.focusWidget("brightness"), Qt::Key_End);
        QVERIFY(readGreyLevel() > 0xB0);
    }

    void overlappingBoxesSupportSelectionAndCopy() {
        const AnnotatorDriver driver(root(), "cat dog");
        driver.drawBox({10, 10, 90, 90});
        driver.drawBox({30, 30, 70, 70});
        driver.clickPoint({50, 50});
        driver.pressKey(Qt::Key_2);
        QCOMPARE(driver.formatCurrentBoxes(), "dog 10 10 90 90; cat 30 30 70 70");
        driver.clickPoint({50, 50}, Qt::ShiftModifier);
        driver.pressKey(Qt::Key_C, kControl);
        driver.pressKey(Qt::Key_D);
        driver.waitForImage("b.png");
        driver.pressKey(Qt::Key_V, kControl);
        driver.pressKey(Qt::Key_D, kControl);
        QCOMPARE(sizeOf(driver.record().objects), 4);
        driver.pressKey(Qt::Key_Delete);
        driver.pressKey(Qt::Key_Space);
        driver.waitForImage("c.png");
        driver.pressKey(Qt::Key_P, kControl);
        QCOMPARE(driver.formatCurrentBoxes(), "dog 10 10 90 90; cat 30 30 70 70");

        for (int step = 0; step < 8; ++step) {
            driver.pressKey(Qt::Key_Z, kControl);
        }
        driver.waitForImage("a.png");
        WAIT_UNTIL(!fs::exists(root() / "a.xml") && !fs::exists(root() / "b.xml"));
        driver.pressKey(Qt::Key_Y, kControl);
        WAIT_UNTIL(readSavedBoxes(0) == "cat 10 10 90 90");
    }

    void navigationSavesAndReopenRestoresPosition() {
        {
            const AnnotatorDriver driver(root(), "cat");
            driver.pressKey(Qt::Key_Space);
            driver.waitForImage("b.png");
            driver.drawBox({20, 10, 60, 50});
            auto& list = driver.findWidget<QListView>("images");
            QTest::mouseClick(list.viewport(), Qt::LeftButton, {}, list.visualRect(list.model()->index(2, 0)).center());
            driver.waitForImage("c.png");
            driver.drawBox({30, 10, 60, 50});
        }
        QCOMPARE(readSavedBoxes(1), "cat 20 10 60 50");
        const AnnotatorDriver driver(root());
        driver.waitForImage("c.png");
        QCOMPARE(driver.formatCurrentBoxes(), "cat 30 10 60 50");
        QCOMPARE(driver.page().document().getRecord(0).reviewStatus, ReviewStatus::Reviewed);
        const auto countRows = [&] { return driver.findWidget<QListView>("images").model()->rowCount(); };
        QTest::keyClick(driver.focusWidget("filter"), Qt::Key_I);
        QCOMPARE(countRows(), 2);
        QTest::keyClicks(driver.focusWidget("name filter"), "B.");
        QCOMPARE(countRows(), 1);
    }

    void classEditsApplyToDatasetAndSupportUndo() {
        const AnnotatorDriver driver(root(), "cat dog");
        driver.drawBox({20, 10, 60, 50});
        driver.pressKey(Qt::Key_D);
        driver.waitForImage("b.png");
        driver.pressKey(Qt::Key_2);
        driver.drawBox({20, 10, 60, 50});
        const QRgb colour = driver.page().document().resolveClassColour("dog").rgb();
        driver.triggerButtonMenuItem("edit class", 0);
        driver.submitInputDialog("wolf");
        WAIT_UNTIL(readSavedBoxes(1) == "wolf 20 10 60 50");
        QCOMPARE(driver.page().document().resolveClassColour("wolf").rgb(), colour);

        driver.clickTab("Gallery");
        driver.pressKey(Qt::Key_1);
        QCOMPARE(driver.viewTitle(), "cat: 1 box");
        auto& grid = driver.findWidget<QListView>("gallery");
        QTest::mouseClick(grid.viewport(), Qt::LeftButton, {}, {30, 30});
        driver.pressKey(Qt::Key_2);
        WAIT_UNTIL(readSavedBoxes(0) == "wolf 20 10 60 50");
        driver.pressKey(Qt::Key_2);
        driver.triggerButtonMenuItem("edit class", 1);
        driver.submitInputDialog("cat");
        QCOMPARE(driver.viewTitle(), "cat: 2 boxes");
        driver.triggerButtonMenuItem("edit class", 3);
        WAIT_UNTIL(readSavedBoxes(0).empty() && readSavedBoxes(1).empty());
        driver.clickWidget("undo");
        driver.clickWidget("undo");
        WAIT_UNTIL(readSavedBoxes(0) == "wolf 20 10 60 50" && readSavedBoxes(1) == "wolf 20 10 60 50");
        QCOMPARE(driver.page().document().classes(), (std::vector<std::string>{"cat", "wolf"}));
    }

    void relabelMovesImageFileAndUndoRestoresIt() {
        const TemporaryDirectory directory;
        writeBlankImage(directory / "cat/1.png");
        writeBlankImage(directory / "dog/2.png");
        const WindowDriver driver;
        driver.dropPath(directory.path());
        WAIT_UNTIL(driver.statusText().contains("2 classes"));
        driver.clickWidget("annotate");
        WAIT_UNTIL(driver.findWidget<QComboBox>("image class").currentText() == "cat" &&
                   driver.findWidget("label settings").isEnabled());
        QTest::keyClick(driver.focusWidget("image class"), Qt::Key_Down);
        QVERIFY(fs::exists(directory / "dog/1.png") && !fs::exists(directory / "cat/1.png"));
        driver.pressKey(Qt::Key_Z, kControl);
        QVERIFY(fs::exists(directory / "cat/1.png") && !fs::exists(directory / "dog/1.png"));
    }

    void corruptFileIsReadOnlyAndConflictPrompts() {
        writeFile(root() / "a.xml", "<annotation><object>");
        const AnnotatorDriver driver(root());
        driver.drawBox({20, 10, 60, 50});
        driver.submitInputDialog("cat");
        VERIFY_CONTAINS(driver.noticeText(), "Read-only until the label file is fixed");
        driver.pressKey(Qt::Key_Space);
        driver.waitForImage("b.png");
        QCOMPARE(readFile(root() / "a.xml"), "<annotation><object>");

        QTest::keyClicks(driver.focusWidget("new class"), "cat");
        QTest::keyClick(driver.focusWidget("new class"), Qt::Key_Return);
        driver.drawBox({20, 10, 60, 50});
        WAIT_UNTIL(readSavedBoxes(1) == "cat 20 10 60 50");
        writeFile(root() / "b.xml", readFile(root() / "b.xml").replace("cat", "lynx"));
        driver.pressKey(Qt::Key_Left);
        WAIT_UNTIL(driver.noticeText().contains("changed on disk"));
        driver.clickWidget("Reload from disk");
        WAIT_UNTIL(driver.formatCurrentBoxes() == "lynx 20 10 60 50");
    }

    void exportWritesLabelsAndHelpListsShortcuts() {
        const AnnotatorDriver driver(root(), "cat");
        driver.drawBox({20, 10, 60, 50});
        driver.pressKey(Qt::Key_Space);
        const TemporaryDirectory outputDirectory;
        driver.clickWidget("export labels");
        driver.findWidget<QLineEdit>("directory").selectAll();
        QTest::keyClicks(driver.focusWidget("directory"), toQString(outputDirectory.path()));
        driver.clickWidget("confirm");
        WAIT_UNTIL(driver.noticeText().contains("Exported 1 box"));
        QCOMPARE(readFile(outputDirectory / "labels/a.txt"), "0 0.2 0.3 0.2 0.4\n");
        QVERIFY(fs::exists(outputDirectory / "data.yaml") && fs::exists(outputDirectory / "images/a.png"));
        driver.pressKey(Qt::Key_F1);
        QVERIFY(driver.findWidget("shortcuts").height() < 720);
    }

    void handleAndTagSizesAreScaleInvariant() {
        writeBlankImage(root() / "b.png", {4000, 2000});
        const AnnotatorDriver driver(root(), "cat");
        const auto measureOverlayArea = [&](double pixelRatio) {
            QImage image(driver.canvas().size() * pixelRatio, QImage::Format_RGB32);
            image.setDevicePixelRatio(pixelRatio);
            driver.canvas().render(&image);
            const auto* pixels = reinterpret_cast<const QRgb*>(image.constBits());
            return std::count(pixels, pixels + image.width() * image.height(),
                              driver.page().document().resolveClassColour("cat").rgb()) /
                   (pixelRatio * pixelRatio);
        };
        driver.drawBox({50, 25, 60, 35});
        const double expectedArea = measureOverlayArea(1);
        driver.pressKey(Qt::Key_D);
        driver.waitForImage("b.png");
        driver.drawBox({1000, 500, 1200, 700});
        for (const double pixelRatio : {1.0, 1.5, 2.0}) {
            VERIFY_NEAR(measureOverlayArea(pixelRatio), expectedArea, 0.3 * expectedArea);
        }
    }

private:
    fs::path root() const { return directory_->path(); }
    std::string readSavedBoxes(int imageIndex) const {
        return formatBoxes(openLabels({root()}, Workers(1)).records[imageIndex].objects);
    }

    std::unique_ptr<TemporaryDirectory> directory_;
};

QTEST_MAIN(AnnotateEditingTest)
#include "annotate_editing_test.moc"
