#include "engine/io/files.h"
#include "tests/support/annotator_driver.h"
#include "tests/support/hardware_fixtures.h"

#include <QListView>

using namespace partscope;
namespace fs = std::filesystem;

namespace {

bool hasProposal(const AnnotatorDriver& driver, const Box& box) {
    return std::ranges::any_of(driver.listProposals(),
                               [&](const BoxCanvas::Item& item) { return computeIou(item.box, box) > 0.5; });
}

} // namespace

class AnnotateAssistTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void firstBoxCreatesProposalsAndUndoClearsThem() {
        const TemporaryDirectory directory;
        Annotations washers = writeHardwareScenes(directory.path(), 30, 3, 0)[0].objects;
        std::erase_if(washers, [](const Annotation& object) { return object.label != "washer"; });
        QVERIFY(washers.size() > 1);
        const AnnotatorDriver driver(directory.path(), "washer");
        driver.drawBox(washers[0].box);
        driver.waitForProposals();
        QVERIFY(std::any_of(washers.begin() + 1, washers.end(),
                            [&](const Annotation& washer) { return hasProposal(driver, washer.box); }));
        WAIT_UNTIL(openLabels({directory.path()}, Workers()).records[0].objects.size() == 1);

        const std::size_t proposalCount = driver.listProposals().size();
        driver.pressKey(Qt::Key_Q);
        driver.pressKey(Qt::Key_Q);
        driver.waitForProposals();
        QVERIFY(driver.listProposals().size() <= proposalCount);

        // Each edit arrives while training on the previous edit is still running.
        driver.pressKey(Qt::Key_Space);
        for (int step = 0; step < 3; ++step) {
            driver.pressKey(Qt::Key_Z, Qt::ControlModifier);
        }
        driver.waitForImage("30.jpg");
        QVERIFY(driver.listProposals().empty());
        driver.waitForProposals();
        QVERIFY(!driver.page().proposalController().trainedSnapshot());
    }

    void proposalsSupportAcceptRejectAndClassCycling() {
        const TemporaryDirectory directory;
        const Annotations groundTruth = writeHardwareScenes(directory.path(), 0, 8, 5)[5].objects;
        Box rejectedBox;
        {
            const AnnotatorDriver driver(directory / "05.jpg");
            driver.waitForProposals();
            const int proposalCount = sizeOf(driver.listProposals());
            QVERIFY(proposalCount > 3 && !fs::exists(directory / "05.xml"));
            QTest::keyClick(driver.focusWidget("threshold"), Qt::Key_End);
            QVERIFY(sizeOf(driver.listProposals()) < proposalCount);
            QTest::keyClick(driver.focusWidget("threshold"), Qt::Key_Home);
            for (int step = 0; step < 28; ++step) {
                QTest::keyClick(driver.focusWidget("threshold"), Qt::Key_Right);
            }

            driver.pressKey(Qt::Key_E);
            const Proposal topProposal = driver.page().proposalController().getProposals(5).front();
            driver.pressKey(Qt::Key_C);
            QCOMPARE(driver.formatCurrentBoxes(), "");
            driver.pressKey(Qt::Key_E);
            QCOMPARE(driver.record().objects.at(0).label, topProposal.classes[1]);
            rejectedBox = driver.canvas().items()[driver.canvas().selection().at(0)].box;
            driver.pressKey(Qt::Key_Q);
            driver.waitForProposals();
            QVERIFY(!hasProposal(driver, rejectedBox));
            driver.clickWidget("save model");
            driver.submitFileDialog(outputDirectory_ / "assistant");
            WAIT_UNTIL(driver.noticeText().contains("assistant.psm"));
        }
        const AnnotatorDriver driver(directory.path());
        driver.waitForImage("05.jpg");
        driver.waitForProposals();
        QVERIFY(!hasProposal(driver, rejectedBox));
        WAIT_UNTIL((driver.pressKey(Qt::Key_Return), driver.listProposals().empty()));
        driver.pressKey(Qt::Key_Space);
        driver.pressKey(Qt::Key_Z, Qt::ControlModifier);
        QVERIFY(driver.page().proposalController().statistics().outcomes().empty());
        driver.pressKey(Qt::Key_Y, Qt::ControlModifier);
        driver.pressKey(Qt::Key_D);
        const ProposalStatistics::Outcome statistics = driver.page().proposalController().statistics().outcomes().at(0);
        QVERIFY(statistics.objectCount > sizeOf(groundTruth) / 2);
        QCOMPARE(statistics.truePositiveCount, statistics.objectCount - 1);
        driver.waitForImage("06.jpg");
        driver.pressKey(Qt::Key_N);
        driver.waitForImage("07.jpg");
    }

    void loadedModelProposesWithoutLabels() {
        const TemporaryDirectory directory;
        const Annotations groundTruth = writeHardwareScenes(directory.path(), 50, 1, 0)[0].objects;
        const AnnotatorDriver driver(directory.path());
        driver.dropPath(outputDirectory_ / "assistant.psm");
        WAIT_UNTIL(2 * std::ranges::count_if(
                           groundTruth, [&](const Annotation& object) { return hasProposal(driver, object.box); }) >
                   sizeOf(groundTruth));
        WAIT_UNTIL((driver.clickWidget("accept all"), driver.listProposals().empty()));
        QVERIFY(driver.page().document().classes().size() > 1);
    }

    void labelIssueSearchFindsAndFixesWrongClass() {
        const TemporaryDirectory directory;
        const Annotations groundTruth = writeHardwareScenes(directory.path(), 0, 16, 16)[2].objects;
        const QByteArray originalXml = readFile(directory / "02.xml");
        writeFile(directory / "02.xml", QByteArray(originalXml).replace(originalXml.indexOf("gear"), 4, "bolt"));
        const AnnotatorDriver driver(directory.path());
        driver.clickTab("Label issues");
        driver.clickWidget("Find issues");
        auto& grid = driver.findWidget<QListView>("label issues");
        WAIT_UNTIL(grid.model()->rowCount() > 0);
        driver.pressKey(Qt::Key_1);
        driver.triggerButtonMenuItem("edit class", 0);
        driver.submitInputDialog("screw");
        const auto matches = grid.model()->match(grid.model()->index(0, 0), Qt::DisplayRole, "gear?\nlabelled screw");
        QCOMPARE(matches.size(), 1);
        QTest::mouseClick(grid.viewport(), Qt::LeftButton, {}, grid.visualRect(matches.front()).center());
        driver.clickWidget("Apply suggestions");
        WAIT_UNTIL(formatBoxes(openLabels({directory.path()}, Workers()).records[2].objects) ==
                   QString::fromStdString(formatBoxes(groundTruth)).replace("bolt", "screw").toStdString());
    }

private:
    TemporaryDirectory outputDirectory_;
};

QTEST_MAIN(AnnotateAssistTest)
#include "annotate_assist_test.moc"
