#include "app/gui/training_page.h"
#include "engine/io/files.h"
#include "tests/support/moth_fixtures.h"
#include "tests/support/window_driver.h"
#include "widgets/common/run_bar.h"

#include <QComboBox>
#include <QLabel>

using namespace partscope;

namespace {

/// Waits for the lesson's training run, and visits each step.
void playLesson(const WindowDriver& driver, const Lesson& lesson) {
    WAIT_UNTIL(driver.findWidget("lesson").isVisible() && driver.statusText().startsWith("Trained") &&
               driver.findWidget("timeline").isVisible());
    for (const Lesson::Step& step : lesson.steps) {
        QCOMPARE(driver.findWidget<TrainingPage>().activeView().objectName(), step.view + " view");
        WAIT_UNTIL(
            !(driver.findWidget<QLabel>("lesson formula").text() + driver.findWidget<QLabel>("lesson text").text())
                 .contains(QRegularExpression("[…{]")));
        WAIT_UNTIL(!driver.viewTitle().contains(QRegularExpression("^(No|Analysing|Waiting)|was not detected")));
        driver.clickWidget("lesson next");
    }
    VERIFY_FAILS(driver.findWidget("lesson"), "is visible");
}

} // namespace

class LessonsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void builtInLessonsCompleteAndResolvePlaceholders() {
        const WindowDriver driver;
        const std::vector<Lesson> lessons = loadBuiltInLessons();
        QCOMPARE(sizeOf(lessons), 6);
        for (int lessonIndex = 0; lessonIndex < sizeOf(lessons); ++lessonIndex) {
            driver.clickWidget("lesson " + QString::number(lessonIndex + 1));
            playLesson(driver, lessons[lessonIndex]);
            driver.clickWidget("home");
        }
    }

    /// The fixtures are the lessons of release 0.1.0. Never update them.
    void version1LessonsStillPlay() {
        const WindowDriver driver;
        const auto files = listEntries(PARTSCOPE_SOURCES "/tests/stored/lessons-1");
        QCOMPARE(sizeOf(files), 6);
        for (const std::filesystem::path& file : files) {
            driver.dropPath(file);
            playLesson(driver, readLesson(file));
        }
    }

    void migrationRenamesViewsPlaceholdersAndOptions() {
        Lesson lesson{.options = {"A.Old = 1", "a.removed=2", "a.kept=3"},
                      .steps = {{.view = "old", .text = "{x} {y} {z}"}}};
        LessonMigration{{{"old", "new"}}, {{"x", "y"}, {"y", "x"}}, {{"a.old", "a.new"}, {"a.removed", ""}}}.applyTo(
            lesson);
        QCOMPARE(lesson.options, (Assignments{"a.new= 1", "a.kept=3"}));
        QCOMPARE(lesson.steps[0].view + lesson.steps[0].text, "new{y} {x} {z}");

        const TemporaryDirectory directory;
        writeFile(directory / "new.lesson", R"({"version": 99, "title": "T", "model": "detector", "steps": [{}]})");
        VERIFY_FAILS(readLesson(directory / "new.lesson"), "\"version\" must be");
    }

    void customLessonRunsOnUserDataset() {
        const TemporaryDirectory directory;
        writeMoths(directory / "mine", {0, 4}, 0, 5);
        const QByteArray lessonJson =
            R"({"title": "<b>Mine", "model": "classifier", "options": ["codebook.words=7"], "steps": [{"view": "codebook", "text": "{words} words"}]})";
        const WindowDriver driver;
        writeFile(directory / "bad.lesson", QByteArray(lessonJson).replace("{words}", "{wrods}"));
        driver.dropPath(directory / "bad.lesson");
        WAIT_UNTIL(driver.noticeText().contains("bad.lesson: <b>Mine, step 1: unknown placeholder {wrods}"));
        writeFile(directory / "good.lesson", lessonJson);
        driver.dropPath(directory / "good.lesson");
        WAIT_UNTIL(driver.statusText().startsWith("Trained"));
        QTest::keyClick(driver.focusWidget("Clutter"), Qt::Key_End);
        driver.clickWidget("regenerate");
        WAIT_UNTIL(driver.window().dataset().path().filename() == "generated moths 3 1 1");
        driver.clickWidget("open dataset");
        driver.submitFileDialog(directory / "mine");
        WAIT_UNTIL(driver.window().dataset().path() == directory / "mine" && driver.statusText().startsWith("Trained"));
        QCOMPARE(driver.findWidget<QLabel>("lesson text").text(), "7 words");
        QVERIFY(driver.findWidget<QComboBox>("preset").currentData().isNull());
        driver.clickWidget("lesson next");
        QCOMPARE(driver.findWidget<QComboBox>("preset").currentData(), "default");
    }

    void arrowKeysNavigateLessonInPresentationMode() {
        const WindowDriver driver;
        driver.clickWidget("lesson 5");
        WAIT_UNTIL(driver.statusText().startsWith("Trained"));
        driver.pressKey(Qt::Key_F11);
        WAIT_UNTIL(driver.window().isFullScreen());
        for (const auto key : {Qt::Key_Left, Qt::Key_Right, Qt::Key_Right, Qt::Key_Right, Qt::Key_Left}) {
            driver.pressKey(key);
        }
        QVERIFY(driver.findWidget<QLabel>("lesson text").text().startsWith("Most background is easy"));
    }

    void presentationModeHidesPanelsAndKeepsShortcuts() {
        const TemporaryDirectory directory;
        writeMoths(directory.path(), {0, 4}, 0, 5);
        const WindowDriver driver;
        driver.dropPath(directory.path());
        WAIT_UNTIL(driver.statusText().contains("Press Train"));
        driver.pressKey(Qt::Key_F11);
        WAIT_UNTIL(driver.window().isFullScreen());
        VERIFY_FAILS(driver.findWidget("images"), "is visible");
        driver.pressKey(Qt::Key_Space);
        WAIT_UNTIL(driver.findWidget<RunBar>().mode() == RunBar::Mode::Paused);
        driver.pressKey(Qt::Key_F5);
        WAIT_UNTIL(driver.viewTitle().contains(QRegularExpression("^Accuracy [0-9.]+%")));
        driver.clickHotspot("confusion", "cell 0 0");
        QCOMPARE(driver.findWidget<TrainingPage>().activeView().objectName(), "why view");
        driver.pressKey(Qt::Key_Right);
        QCOMPARE(driver.findWidget<TrainingPage>().activeView().objectName(), "what-if view");
        driver.pressKey(Qt::Key_Escape);
        QVERIFY(!driver.window().isFullScreen() && driver.findWidget("images").isVisible());
    }
};

QTEST_MAIN(LessonsTest)
#include "lessons_test.moc"
