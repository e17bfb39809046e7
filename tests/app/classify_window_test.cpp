#include "app/gui/classify_page.h"
#include "engine/io/classifier_file.h"
#include "engine/io/files.h"
#include "engine/io/image_file.h"
#include "tests/support/moth_fixtures.h"
#include "tests/support/window_driver.h"
#include "widgets/common/figure_widget.h"

#include <QListView>
#include <QSpinBox>

using namespace partscope;
using Mode = RunBar::Mode;

namespace {

const ClassifierViewModel& getViewModel(const WindowDriver& driver) {
    return dynamic_cast<ClassifyPage&>(driver.findWidget<TrainingPage>()).viewModel();
}

} // namespace

class ClassifyWindowTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void initTestCase() {
        writeMoths(mothDirectory_.path(), {0, 4}, 0, 8);
        ClassifierRequest request{openClassFolders(mothDirectory_.path())};
        createHoldoutSplit(request.dataset, 0.25F, 0);
        Observer nullObserver;
        saveClassifier(outputDirectory_ / "direct.psm",
                       *ClassifierTrainer(readImage).train(request, Workers(1), nullObserver));
    }

    void welcomePageDemoTrainsModel() {
        const WindowDriver driver;
        driver.clickWidget("moths");
        WAIT_UNTIL(driver.statusText().startsWith("Trained"));
        VERIFY_CONTAINS(driver.viewTitle(), "of 60 held-out images");
        QCOMPARE(sizeOf(getViewModel(driver).snapshot().record.results), ClassifierOptions().graph.levels);
        driver.clickHotspot("confusion", "cell 3 3");
        WAIT_UNTIL(getViewModel(driver).selectedImage().trueClass == "eye-and-blaze");
    }

    void steppingShowsStagesAndMatchesDirectTraining() {
        const WindowDriver driver;
        driver.clickWidget("welcome directory");
        driver.submitFileDialog(mothDirectory_.path());
        WAIT_UNTIL(driver.statusText().contains("2 classes, 12 training images, 4 held out"));
        QStringList viewNames;
        while (!viewNames.contains("variance view")) {
            const auto previousSnapshot = getViewModel(driver).sharedSnapshot();
            driver.clickWidget("step");
            WAIT_UNTIL(getViewModel(driver).sharedSnapshot() != previousSnapshot &&
                       driver.findWidget<RunBar>().mode() == Mode::Paused);
            viewNames << driver.findWidget<TrainingPage>().activeView().objectName();
        }
        viewNames.removeDuplicates();
        QCOMPARE(viewNames,
                 (QStringList{"regions view", "codebook view", "results view", "relations view", "variance view"}));
        driver.pressKey(Qt::Key_F5);
        WAIT_UNTIL(driver.statusText().startsWith("Trained"));

        driver.pressKey(Qt::Key_S, Qt::ControlModifier);
        driver.submitFileDialog(outputDirectory_ / "saved");
        WAIT_UNTIL(driver.noticeText().contains("saved.psm"));
        QVERIFY(serialiseModel(*loadClassifier(outputDirectory_ / "saved.psm")) ==
                serialiseModel(*loadClassifier(outputDirectory_ / "direct.psm")));
    }

    void viewsShareNodeSelection() {
        const WindowDriver driver;
        driver.dropPath(outputDirectory_ / "direct.psm");
        WAIT_UNTIL(driver.viewTitle().contains("nodes on"));
        const int graphIndex = getViewModel(driver).selectedNode().graph;
        const int compoundIndex = getViewModel(driver).graph().wordCount + 2;
        driver.clickHotspot("graph", QString("node %1 %2").arg(graphIndex).arg(compoundIndex));
        for (const char* tabLabel : {"Relations", "Variance"}) {
            driver.clickTab(tabLabel);
            VERIFY_CONTAINS(driver.viewTitle(), QString::number(compoundIndex));
        }
        driver.clickTab("Codebook");
        driver.clickHotspot("words", QString("node %1 5").arg(graphIndex));
        QCOMPARE(getViewModel(driver).selectedNode().node, 5);

        driver.clickTab("Beliefs");
        driver.dropPath(mothDirectory_ / "blaze-tip/3.png");
        WAIT_UNTIL(driver.viewTitle().contains("Word 5") && driver.viewTitle().contains("3.png"));
        driver.clickWidget("theme");
        QVERIFY(Theme::fromPalette(driver.window().palette()).isDark);
        driver.pressKey(Qt::Key_E, Qt::ControlModifier | Qt::ShiftModifier);
        driver.submitFileDialog(outputDirectory_ / "belief.png");
        WAIT_UNTIL(driver.noticeText().contains("belief.png"));
        QCOMPARE(readImage(outputDirectory_ / "belief.png").at(1, 1), Theme::createDark().card.rgb());
    }

    void optionsApplyAndStopRestoresPreviousModel() {
        const WindowDriver driver;
        driver.dropPath(outputDirectory_ / "direct.psm");
        WAIT_UNTIL(driver.statusText().startsWith("Opened"));
        driver.dropPath(mothDirectory_.path());
        WAIT_UNTIL(driver.findWidget("train").isEnabled());
        const auto loadedSnapshot = getViewModel(driver).sharedSnapshot();
        driver.clickWidget("advanced");
        auto& levelSpinBox = driver.findWidget<QAbstractSpinBox>("graph.levels");
        QTest::keyClick(&levelSpinBox, Qt::Key_Down);
        QTest::keyClick(&levelSpinBox, Qt::Key_Return);
        VERIFY_CONTAINS(driver.statusText(), "options have changed");

        driver.clickWidget("step");
        WAIT_UNTIL(driver.findWidget<RunBar>().mode() == Mode::Paused);
        QCOMPARE(getViewModel(driver).snapshot().model.options.graph.levels,
                 loadedSnapshot->model.options.graph.levels - 1);
        driver.clickWidget("stop");
        WAIT_UNTIL(driver.statusText().startsWith("Stopped"));
        QVERIFY(getViewModel(driver).sharedSnapshot() == loadedSnapshot);
    }

    void loadedModelIsEvaluatedOnOpenDataset() {
        const TemporaryDirectory directory;
        writeMoths(directory / "train", {0, 4}, 20, 21);
        writeMoths(directory / "test", {0, 4}, 21, 24);
        const WindowDriver driver;
        driver.dropPath(outputDirectory_ / "direct.psm");
        WAIT_UNTIL(driver.statusText().startsWith("Opened"));
        QCOMPARE(getViewModel(driver).results().back()->predictions.imageCount(), 4);
        driver.dropPath(directory.path());
        WAIT_UNTIL(getViewModel(driver).results().back()->predictions.imageCount() == 6);
    }

    void keyboardNavigatesImageList() {
        const WindowDriver driver;
        driver.dropPath(mothDirectory_.path());
        WAIT_UNTIL(driver.viewTitle().endsWith(".png"));
        auto& list = driver.findWidget<QListView>("images");
        QTest::keyClick(&list, Qt::Key_End);
        WAIT_UNTIL(driver.viewTitle() == list.currentIndex().data() &&
                   getViewModel(driver).selectedImage().isTrainingImage);
    }

    void errorsAreShownAndCloseDuringTrainingSucceeds() {
        const TemporaryDirectory directory;
        writeMoths(directory.path(), {0}, 0, 4);
        const WindowDriver driver;
        driver.clickWidget("classify");
        writeFile(outputDirectory_ / "<b>.psm", "no model");
        driver.dropPath(outputDirectory_ / "<b>.psm");
        WAIT_UNTIL(driver.noticeText().contains("<b>.psm: "));
        driver.dropPath(directory.path());
        WAIT_UNTIL(driver.findWidget("train").isEnabled());
        driver.clickWidget("train");
        WAIT_UNTIL(driver.noticeText().contains("at least two classes"));

        writeMoths(directory.path(), {1}, 0, 4);
        driver.clickWidget("slow motion");
        driver.clickWidget("train");
        WAIT_UNTIL(driver.statusText().contains("regions in"));
        QVERIFY(driver.window().close());
    }

private:
    TemporaryDirectory mothDirectory_;
    TemporaryDirectory outputDirectory_;
};

QTEST_MAIN(ClassifyWindowTest)
#include "classify_window_test.moc"
