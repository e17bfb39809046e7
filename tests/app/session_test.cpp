#include "app/annotate/image_cache.h"
#include "app/annotate/proposal_controller.h"
#include "app/gui/classify_page.h"
#include "engine/io/files.h"
#include "engine/io/image_file.h"
#include "tests/support/checks.h"
#include "tests/support/hardware_fixtures.h"
#include "tests/support/moth_fixtures.h"
#include "tests/support/window_driver.h"

#include <QSignalSpy>

#include <atomic>

using namespace partscope;

class SessionTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void initTestCase() {
        writeMoths(directory_ / "first", {0, 4}, 0, 4);
        writeMoths(directory_ / "second", {1, 2, 3}, 0, 3);
        writeHardwareScenes(directory_ / "boxes", 0, 3, 3);
    }

    void trainUsesDatasetThatIsStillLoading() {
        DatasetSession dataset{Workers()};
        TrainingSession session(createClassifierType(), dataset);
        session.setOptions("default", listAssignments(createFastOptions()));
        dataset.openDataset(directory_ / "first", DatasetForm::Classes);
        WAIT_UNTIL(dataset.hasForm(DatasetForm::Classes));
        dataset.openDataset(directory_ / "second", DatasetForm::Classes);
        session.startTraining(false);
        WAIT_UNTIL(session.model());
        QCOMPARE(dataset.path(), directory_ / "second");
        QCOMPARE(sizeOf(dynamic_cast<const ClassifierSnapshot&>(*session.model()).model.graphs), 3);
    }

    void failedOpenKeepsPreviousDataset() {
        DatasetSession dataset{Workers()};
        const QSignalSpy failures(&dataset, &DatasetSession::failed);
        dataset.openDataset(directory_ / "first", DatasetForm::Classes);
        WAIT_UNTIL(dataset.hasForm(DatasetForm::Classes));
        dataset.openDataset(directory_ / "missing", DatasetForm::Boxes);
        WAIT_UNTIL(failures.size() == 1);
        dataset.requireForm(DatasetForm::Boxes);
        WAIT_UNTIL(dataset.hasForm(DatasetForm::Boxes));
        QVERIFY(dataset.path() == directory_ / "first" && dataset.boxData().root == dataset.classData().root);
    }

    void formIsReadAgainOnlyAfterEdit() {
        const TemporaryDirectory directory;
        writeHardwareScenes(directory.path(), 0, 1, 1);
        DatasetSession dataset{Workers()};
        dataset.openDataset(directory.path(), DatasetForm::Labels);
        WAIT_UNTIL(dataset.document().isLoaded());
        const QSignalSpy loads(&dataset, &DatasetSession::formChanged);
        for (const int expectedCount : {1, 2}) {
            dataset.requireForm(DatasetForm::Boxes);
            WAIT_UNTIL(loads.size() == expectedCount);
            QCOMPARE(dataset.boxData().train.front().objects.size(), dataset.document().getRecord(0).objects.size());
            // A read starts by saving pending edits.
            WAIT_UNTIL(!dataset.saver().isBusy());
            dataset.requireForm(DatasetForm::Boxes);
            dataset.requireForm(DatasetForm::Labels);
            QVERIFY(!dataset.saver().isBusy());
            dataset.document().editImage("Delete", 0, [](AnnotationRecord& record) { record.objects.pop_back(); });
        }
        QCOMPARE(dataset.document().undoStack().count(), 2);
    }

    void undoOfCancellingNudgesKeepsLabelSource() {
        AnnotationDocument document;
        document.setDataset(openLabels({directory_ / "boxes"}, Workers()), {});
        for (const double dx : {1, -1}) {
            document.editImage(
                "Nudge", 0,
                [dx](AnnotationRecord& record) { record.objects[0].box = record.objects[0].box.translated(dx, 0); }, 1);
        }
        document.undoStack().undo();
        QCOMPARE(document.getRecord(0).source.value_or(LabelSource()).file, directory_ / "boxes/00.xml");
    }

    void imageCacheRecoversFromAnyException() {
        ImageCache cache([](const std::filesystem::path& path) {
            return path.stem() == "00" ? throw std::bad_alloc() : readImage(path);
        });
        std::vector<bool> outcomes;
        for (const char* name : {"boxes/00.jpg", "boxes/01.jpg"}) {
            const std::size_t previousCount = outcomes.size();
            cache.requestImages({directory_ / name}, [&](const auto& image) { outcomes.push_back(image.has_value()); });
            WAIT_UNTIL(outcomes.size() > previousCount);
        }
        QCOMPARE(outcomes, (std::vector{false, true}));
    }

    void proposalsRecoverFromAnyException() {
        std::atomic<bool> shouldFail = false;
        AnnotationDocument document;
        WeightsSession weights;
        ProposalController controller(document, weights, Workers(), [&](const std::filesystem::path& path) {
            return shouldFail ? throw std::bad_alloc() : readImage(path);
        });
        Dataset dataset = openLabels({directory_ / "boxes"}, Workers());
        for (AnnotationRecord& record : dataset.records | std::views::drop(1)) {
            record = {record.path, record.name};
        }
        document.setDataset(dataset, {});
        WAIT_UNTIL(controller.trainedSnapshot());
        shouldFail = true;
        controller.setCurrentImage(1, -1);
        WAIT_UNTIL(controller.formatStatus().contains("bad_alloc"));
        shouldFail = false;
        controller.setCurrentImage(2, -1);
        WAIT_UNTIL(!controller.getProposals(2).empty());
    }

    void frameIsShownOnlyAfterItsAnalysis() {
        const WindowDriver driver;
        driver.dropPath(directory_ / "first");
        WAIT_UNTIL(driver.findWidget("train").isEnabled());
        driver.clickWidget("train");
        WAIT_UNTIL(driver.statusText().startsWith("Trained"));
        auto& page = dynamic_cast<ClassifyPage&>(driver.findWidget<TrainingPage>());
        for (const auto& [frameIndex, frame] : std::views::enumerate(page.session().frames())) {
            std::shared_ptr<const Snapshot> analysedSnapshot;
            page.showFrame(static_cast<int>(frameIndex),
                           [&] { analysedSnapshot = page.viewModel().selectedImage().snapshot; });
            WAIT_UNTIL(analysedSnapshot);
            QVERIFY(analysedSnapshot == frame.snapshot);
        }
    }

private:
    TemporaryDirectory directory_;
};

QTEST_MAIN(SessionTest)
#include "session_test.moc"
