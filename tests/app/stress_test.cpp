// GUI stress tests. They run few iterations unless PARTSCOPE_STRESS is set, as in scripts/stress.

#include "engine/core/text.h"
#include "engine/io/files.h"
#include "engine/io/labels/label_export.h"
#include "tests/support/annotator_driver.h"
#include "tests/support/hardware_fixtures.h"
#include "tests/support/monkey.h"
#include "tests/support/moth_fixtures.h"
#include "widgets/common/run_bar.h"

#include <QProcess>

#include <print>
#include <set>

#include <malloc.h>

using namespace partscope;
namespace fs = std::filesystem;

namespace {

bool isStressMode() {
    return qEnvironmentVariableIsSet("PARTSCOPE_STRESS");
}

/// steady_clock is system-wide, so timestamps are comparable across processes.
qint64 getMonotonicTimeMs() {
    return std::chrono::duration_cast<std::chrono::milliseconds>(std::chrono::steady_clock::now().time_since_epoch())
        .count();
}

double getHeapUsageMb() {
    const auto heap = mallinfo2();
    return static_cast<double>(heap.uordblks + heap.hblkhd) / (1 << 20);
}

int countBoxes(const Dataset& dataset) {
    return sizeOf(dataset.records.front().objects);
}

/// Runs editUntilKilled() on `directory` in a child process, and kills it `delayMs` after its first edit. Returns the
/// age of each edit at the kill, in milliseconds.
std::vector<qint64> runAndKillEditor(const fs::path& directory, const fs::path& temporaryDirectory, int delayMs) {
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    environment.insert("PARTSCOPE_CHILD_DATASET", toQString(directory));
    environment.insert("TMPDIR", toQString(temporaryDirectory));
    QProcess process;
    process.setProcessEnvironment(environment);
    process.start(QCoreApplication::applicationFilePath(), {"editUntilKilled"});
    QByteArray output;
    while (!output.contains("edit at") && process.waitForReadyRead(kTimeoutMs)) {
        output += process.readAll();
    }
    QTest::qSleep(delayMs);
    const qint64 killTimeMs = getMonotonicTimeMs();
    process.kill();
    process.waitForFinished(kTimeoutMs);
    std::vector<qint64> editAgesMs;
    for (const QString& line : QString(output + process.readAll()).split('\n').filter("edit at")) {
        editAgesMs.push_back(killTimeMs - line.section(' ', -1).toLongLong());
    }
    return editAgesMs;
}

} // namespace

class StressTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void editUntilKilled() {
        if (!qEnvironmentVariableIsSet("PARTSCOPE_CHILD_DATASET")) {
            QSKIP("runs only as the child process of sigkillDoesNotCorruptLabels");
        }
        const AnnotatorDriver driver(toPath(qEnvironmentVariable("PARTSCOPE_CHILD_DATASET")));
        Random random("boxes", driver.record().objects.size());
        for (int editIndex = 0; editIndex < 5000; ++editIndex) {
            const std::size_t initialBoxCount = driver.record().objects.size();
            driver.drawBox(Box{0, 0, 40, 40}.translated(random.sampleUniform(5, 300), random.sampleUniform(5, 200)));
            QCOMPARE(driver.record().objects.size(), initialBoxCount + 1);
            std::println("edit at {}", getMonotonicTimeMs());
            std::fflush(stdout);
        }
    }

    void sigkillDoesNotCorruptLabels() {
        constexpr std::array kEditableFormats{LabelFormat::Voc, LabelFormat::Yolo, LabelFormat::Coco,
                                              LabelFormat::Labelme};
        const TemporaryDirectory directory;
        writeHardwareScenes(directory / "source", 0, 1, 1);
        const Dataset sourceSet = openLabels({directory / "source"}, Workers());
        const fs::path root = directory / "data";
        Random random("kill");
        const int killCount = isStressMode() ? 200 : 4;
        int editCount = 0;
        qint64 maxLostEditAgeMs = 0;
        for (int killIndex = 0; killIndex < killCount; ++killIndex) {
            // Cycle through the formats. Within a format, each iteration starts from the files left by the previous
            // kill.
            if (const int killsPerFormat = isStressMode() ? 5 : 1; killIndex % killsPerFormat == 0) {
                const LabelFormat format = kEditableFormats.at(killIndex / killsPerFormat % kEditableFormats.size());
                fs::remove_all(root);
                exportLabels(sourceSet,
                             {format, getTraits(format).hasFilePerImage ? root : root / "all.json", false, true});
            }
            const int initialBoxCount = countBoxes(openLabels({root}, Workers()));
            const std::vector<qint64> editAgesMs = runAndKillEditor(root, directory.path(), random.sampleIndex(1500));
            QVERIFY(!editAgesMs.empty());
            const Dataset recoveredSet = openLabels({root}, Workers());
            QCOMPARE(recoveredSet.errors, std::vector<std::string>());
            QCOMPARE(recoveredSet.warnings, std::vector<std::string>());
            const int savedEditCount = countBoxes(recoveredSet) - initialBoxCount;
            QVERIFY(savedEditCount >= 0 && savedEditCount <= sizeOf(editAgesMs) + 1);
            maxLostEditAgeMs =
                std::max(maxLostEditAgeMs, savedEditCount < sizeOf(editAgesMs) ? editAgesMs[savedEditCount] : 0);
            editCount += sizeOf(editAgesMs);
        }
        qInfo("%d kills during %d edits; maximum age of a lost edit: %lld ms", killCount, editCount, maxLostEditAgeMs);
        // This bound depends on machine speed, so it is checked only in stress mode.
        QVERIFY(!isStressMode() || maxLostEditAgeMs < 1000);
    }

    void randomInputDoesNotCrashOrCorruptLabels() {
        const TemporaryDirectory directory;
        writeMoths(directory / "moths", {0, 4}, 0, 4);
        writeHardwareScenes(directory / "hardware", 0, 5, 4);
        writeFile(directory / "hardware/cut.jpg", readFile(directory / "hardware/00.jpg").left(3000));
        const fs::path fixtureDirectory = fs::path(PARTSCOPE_SOURCES) / "tests/stored";
        const WindowDriver driver;
        MonkeyTester tester(driver,
                            {directory / "moths", directory / "hardware", directory / "hardware/01.jpg",
                             fixtureDirectory / "classifier-1.psm", fixtureDirectory / "detector-1.psm"},
                            qEnvironmentVariableIntValue("PARTSCOPE_SEED"));
        driver.dropPath(directory / "moths");
        WAIT_UNTIL(driver.statusText().contains("Press Train"));
        driver.pressKey(Qt::Key_F10);
        WAIT_UNTIL(driver.findWidget<RunBar>().mode() == RunBar::Mode::Paused);

        const int actionCount = isStressMode() ? 10'000 : 600;
        int busyActionCount = 0;
        int finishedRunCount = 0;
        for (int actionIndex = 0, previousRunCount = 0; actionIndex < actionCount; ++actionIndex) {
            const auto activeRunCount = static_cast<int>(
                std::ranges::count_if(driver.window().findChildren<RunBar*>(),
                                      [](const RunBar* runBar) { return runBar->mode() != RunBar::Mode::Ready; }));
            finishedRunCount += std::max(0, std::exchange(previousRunCount, activeRunCount) - activeRunCount);
            busyActionCount += activeRunCount > 0 ? 1 : 0;
            tester.sendRandomInput();
            if (actionIndex % 500 == 499) {
                qInfo("%d actions", actionIndex + 1);
            }
        }
        qInfo("%d actions, %d during training; %d training runs finished", actionCount, busyActionCount,
              finishedRunCount);
        QCOMPARE(openLabels({directory / "hardware"}, Workers()).errors, std::vector<std::string>());
    }

    void assistedAnnotationHasBoundedMemoryGrowth() {
        constexpr int kSceneCount = 20;
        const TemporaryDirectory directory;
        const auto scenes = writeHardwareScenes(directory / "scenes", 0, kSceneCount, 0);
        const int iterationCount = isStressMode() ? 1000 : 30;
        // The sample pools grow for the first few hundred distinct images, so the short run cycles through 3 images.
        const int imageCount = isStressMode() ? iterationCount : 3;
        const auto formatImageName = [](int imageIndex) { return std::to_string(10'000 + imageIndex) + ".jpg"; };
        fs::create_directory(directory / "data");
        for (int imageIndex = 0; imageIndex <= imageCount; ++imageIndex) {
            fs::create_hard_link(scenes[imageIndex % kSceneCount].path,
                                 directory / "data" / formatImageName(imageIndex));
        }
        const AnnotatorDriver driver(directory / "data", "nut bolt washer gear");
        std::vector<double> heapSamplesMb;
        std::set<std::weak_ptr<const void>, std::owner_less<>> largeObjects;
        for (int iteration = 0; iteration < iterationCount; ++iteration) {
            const int imageIndex = iteration % imageCount;
            for (int step = 0; iteration > 0 && imageIndex == 0 && step < imageCount; ++step) {
                driver.pressKey(Qt::Key_A);
            }
            driver.waitForImage(formatImageName(imageIndex));
            largeObjects.insert(driver.canvas().viewport().image());
            largeObjects.insert(driver.page().proposalController().trainedSnapshot());
            if (iteration >= imageCount) {
                driver.pressKey(Qt::Key_A, Qt::ControlModifier);
                driver.pressKey(Qt::Key_Delete);
            }
            for (const Annotation& object : scenes[imageIndex % kSceneCount].objects) {
                driver.pressKey(Qt::Key_Escape);
                driver.pressKey(
                    static_cast<Qt::Key>(Qt::Key_1 + findNameIndex(driver.page().document().classes(), object.label)));
                driver.drawBox(object.box);
            }
            driver.pressKey(Qt::Key_Space);
            if ((iteration + 1) % (iterationCount / 10) == 0) {
                driver.waitForProposals();
                QVERIFY(driver.page().proposalController().trainedSnapshot());
                heapSamplesMb.push_back(getHeapUsageMb());
                qInfo("%d images: %.1f MB", iteration + 1, heapSamplesMb.back());
            }
        }
        const double kilobytesPerImage = 1024 * (heapSamplesMb[9] - heapSamplesMb[4]) / (iterationCount / 2.0);
        qInfo("%.0f kB per image over the second half", kilobytesPerImage);
        // Only the current model and the 3 cached images may remain.
        QVERIFY(largeObjects.size() > 10);
        QVERIFY(std::ranges::count_if(largeObjects, [](const auto& object) { return !object.expired(); }) <= 4);
        // Annotations and undo history are expected to grow. In a short run, allocator and thread-count effects
        // dominate.
        QVERIFY(!isStressMode() || kilobytesPerImage < 150);
    }
};

QTEST_MAIN(StressTest)
#include "stress_test.moc"
