// GUI latency benchmarks on synthetic images. docs/performance.md describes the method.

#include "app/annotate/annotate_page.h"
#include "app/gui/classify_page.h"
#include "app/gui/detect_page.h"
#include "engine/crf/trainer.h"
#include "engine/features/image_pyramid.h"
#include "engine/hierarchy/trainer.h"
#include "engine/io/demo_files.h"
#include "engine/io/files.h"
#include "engine/numeric/statistics.h"
#include "engine/synthetic/hardware.h"
#include "tests/support/annotator_driver.h"
#include "tests/support/hardware_fixtures.h"

#include <QTimer>

#include <format>
#include <print>

using namespace partscope;
namespace fs = std::filesystem;

namespace {

/// Prints the median and maximum time from calling `runAction` until `isDone` returns true.
void measureLatency(const char* label, int repetitionCount, const std::function<void(int)>& runAction,
                    const std::function<bool(int)>& isDone) {
    std::vector<float> latenciesMs;
    for (int repetition = 0; repetition < repetitionCount; ++repetition) {
        QElapsedTimer timer;
        timer.start();
        runAction(repetition);
        while (!tryInvoke([&] { return isDone(repetition); }).value_or(false) && !timer.hasExpired(kTimeoutMs)) {
            QApplication::processEvents(QEventLoop::WaitForMoreEvents);
        }
        QApplication::processEvents();
        latenciesMs.push_back(timer.elapsed());
        QTest::qWait(200);
    }
    std::println("{}: {} ms{}", label, std::lround(computeQuantile(latenciesMs, 0.5F)),
                 repetitionCount > 1 ? std::format(", maximum {} ms", std::ranges::max(latenciesMs)) : "");
}

/// Measures event loop latency as the delay of a periodic timer on the GUI thread.
class StallMonitor {
public:
    explicit StallMonitor(std::string label) : label_(std::move(label)) {
        elapsedTimer_.start();
        timer_.setTimerType(Qt::PreciseTimer);
        timer_.callOnTimeout([this] { intervalsMs_.push_back(static_cast<float>(elapsedTimer_.restart())); });
        timer_.start(kIntervalMs);
    }

    void printSummary() const {
        std::println("event loop latency while {}: 99th percentile {:.0f} ms, maximum {} ms", label_,
                     std::max(0.F, computeQuantile(intervalsMs_, 0.99F) - kIntervalMs),
                     std::max(0.F, std::ranges::max(intervalsMs_) - kIntervalMs));
    }

private:
    static constexpr int kIntervalMs = 8;

    std::string label_;
    QElapsedTimer elapsedTimer_;
    QTimer timer_;
    std::vector<float> intervalsMs_{0};
};

/// Times training on `datasetPath` headless and in the GUI, which also evaluates after every level or round.
template <class Trainer, class Request>
void measureTraining(const std::string& label, const fs::path& datasetPath, Request request,
                     bool Request::* evaluationFlag) {
    for (const char* variant : {"headless", "headless, with intermediate evaluation"}) {
        Observer nullObserver;
        measureLatency(
            std::format("training the {} {}", label, variant).c_str(), 1,
            [&](int) { Trainer(readImage).train(request, Workers(), nullObserver); }, [](int) { return true; });
        request.*evaluationFlag = true;
    }

    const WindowDriver driver;
    driver.dropPath(datasetPath);
    WAIT_UNTIL(driver.statusText().contains("Press Train"));
    const StallMonitor stallMonitor("training the " + label);
    measureLatency(
        ("training the " + label + " in the GUI").c_str(), 1, [&](int) { driver.clickWidget("train"); },
        [&, pollCount = 0](int) mutable { return ++pollCount % 4 == 0 && driver.statusText().startsWith("Trained"); });
    stallMonitor.printSummary();
}

template <class PageType>
void measurePerturbation(const char* label, const char* demoName, const fs::path& imagePath) {
    const WindowDriver driver;
    driver.clickWidget(demoName);
    WAIT_UNTIL(driver.statusText().startsWith("Trained"));
    driver.dropPath(imagePath);
    driver.clickTab("What if");
    QTest::qWait(2000);
    const auto& viewModel = dynamic_cast<PageType&>(driver.findWidget<TrainingPage>()).viewModel();
    auto previousAnalysis = viewModel.selectedImage().analysis;
    measureLatency(
        label, 15,
        [&](int) {
            previousAnalysis = viewModel.selectedImage().analysis;
            QTest::keyClick(driver.focusWidget("Rotate"), Qt::Key_PageUp);
        },
        [&](int) { return viewModel.selectedImage().analysis != previousAnalysis; });
}

} // namespace

class WindowBench : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void initTestCase() {
        disableOpenCvThreading();
        writeImage(directory_ / "small.jpg", resizeImage(drawHardware(0, 0).image, 640, 480));
    }

    void benchmarkLargeDirectory() {
        fs::create_directory(directory_ / "many");
        for (int i = 0; i < 50'000; ++i) {
            fs::create_hard_link(directory_ / "small.jpg",
                                 directory_ / "many" / (std::to_string(100'000 + i) + ".jpg"));
        }
        writeSettings(directory_ / "many", {.format = LabelFormat::Voc});
        const WindowDriver driver;
        measureLatency(
            "first image of 50,000", 1, [&](int) { driver.dropPath(directory_ / "many"); },
            [&](int) { return !driver.findWidget<BoxCanvas>().imageSize().isEmpty(); });
        QTest::qWait(2000);
        measureLatency(
            "next image of 50,000", 20, [&](int) { driver.pressKey(Qt::Key_D); },
            [&](int i) {
                return driver.findWidget<BoxCanvas>().accessibleName() == QString::number(100'001 + i) + ".jpg";
            });
    }

    void benchmarkDragAmongManyBoxes() {
        writeBlankImage(directory_ / "dense/a.png", {2000, 1250});
        LabelEntry entry{"a.png"};
        for (int i = 0; i < 1000; ++i) {
            const auto [row, column] = std::div(i, 40);
            entry.objects.push_back({"cell", Box::fromCentre(50 * column + 25, 50 * row + 25, 40, 40)});
        }
        writeFile(directory_ / "dense/a.xml", getTraits(LabelFormat::Voc).write({{entry}}, {}));
        const AnnotatorDriver driver(directory_ / "dense");
        driver.clickWidget("assistant");
        const QPoint start = driver.canvas().viewport().toScreen().map(QPointF(1025, 625)).toPoint();
        QTest::mousePress(&driver.canvas(), Qt::LeftButton, {}, start);
        measureLatency(
            "drag frame with 1,000 boxes", 20,
            [&](int i) { QTest::mouseMove(&driver.canvas(), start + QPoint(5 * i, i)); }, [](int) { return true; });
        QTest::mouseRelease(&driver.canvas(), Qt::LeftButton);
    }

    void benchmarkLargeImageProposals() {
        std::vector<Annotations> groundTruth;
        for (int i = 0; i < 9; ++i) {
            HardwareScene scene = drawHardware(i, 0);
            const double scale = 4000.0 / scene.image.width;
            for (Annotation& object : scene.objects) {
                object.box = {scale * object.box.x0, scale * object.box.y0, scale * object.box.x1,
                              scale * object.box.y1};
            }
            writeImage(directory_ / "large" / (std::to_string(i) + ".jpg"), resizeImage(scene.image, 4000, 3000));
            groundTruth.push_back(scene.objects);
        }
        AnnotationDocument document;
        WeightsSession weights;
        ProposalController controller(document, weights, Workers(), readImage);
        document.setDataset(openLabels({directory_ / "large"}, Workers()), {});
        const auto annotateImage = [&](int i) {
            document.editImage("Draw", i, [&](AnnotationRecord& record) {
                record = {.objects = groundTruth[i], .reviewStatus = ReviewStatus::Reviewed};
            });
            controller.finishImage(i);
            controller.setCurrentImage(i + 1, -1);
        };
        measureLatency("proposal update at 12 megapixels", 8, annotateImage,
                       [&](int) { return controller.isUpToDate(); });
    }

    void benchmarkTrainingStartAndStop() {
        const WindowDriver driver;
        driver.clickWidget("moths");
        WAIT_UNTIL(driver.statusText().startsWith("Trained"));
        const fs::path mothDirectory = driver.window().dataset().path();
        const WindowDriver secondDriver;
        secondDriver.dropPath(mothDirectory);
        WAIT_UNTIL(secondDriver.statusText().contains("Press Train"));
        measureLatency(
            "first live view update", 1, [&](int) { secondDriver.clickWidget("train"); },
            [&](int) { return secondDriver.viewTitle() == "Detecting regions"; });
        QTest::qWait(1500);
        measureLatency(
            "stop", 1, [&](int) { secondDriver.clickWidget("stop"); },
            [&](int) { return secondDriver.statusText().startsWith("Stopped"); });
    }

    void benchmarkWindowCreation() {
        std::optional<WindowDriver> driver;
        measureLatency("window creation", 5, [&](int) { driver.emplace(); }, [](int) { return true; });
    }

    void benchmarkTrainingWithLiveViews() {
        Observer nullObserver;
        writeMothsDemo(directory_ / "moths", 0, Workers(), nullObserver);
        measureTraining<ClassifierTrainer>("classifier", directory_ / "moths",
                                           ClassifierRequest{openClassFolders(directory_ / "moths")},
                                           &ClassifierRequest::evaluateEveryLevel);
        writeHardwareDemo(directory_ / "hardware", 0, Workers(), nullObserver);
        measureTraining<DetectorTrainer>("detector", directory_ / "hardware",
                                         DetectorRequest{openBoxData(directory_ / "hardware", Workers())},
                                         &DetectorRequest::shouldEvaluateEachRound);
    }

    void benchmarkNodeSelection() {
        const WindowDriver driver;
        driver.clickWidget("moths");
        WAIT_UNTIL(driver.statusText().startsWith("Trained"));
        driver.dropPath(directory_ / "small.jpg");
        driver.clickTab("Beliefs");
        QTest::qWait(1000);
        const int graphIndex =
            dynamic_cast<ClassifyPage&>(driver.findWidget<TrainingPage>()).viewModel().selectedNode().graph;
        const auto selectWord = [&](int wordIndex) {
            driver.clickTab("Codebook");
            driver.clickHotspot("words", QString("node %1 %2").arg(graphIndex).arg(wordIndex));
            driver.clickTab("Beliefs");
        };
        measureLatency("selecting a word and showing its belief", 15, selectWord,
                       [&](int wordIndex) { return driver.viewTitle().contains(QString("Word %1").arg(wordIndex)); });
    }

    void benchmarkLargeCocoFile() {
        constexpr int kImageCount = 25'000;
        fs::create_directory(directory_ / "coco");
        fs::copy_file(directory_ / "small.jpg", directory_ / "coco/0.jpg");
        std::string imagesJson;
        std::string annotationsJson;
        for (int i = 0; i < 20 * kImageCount; ++i) {
            if (i < kImageCount) {
                imagesJson += std::format(R"(,{{"id":{0},"file_name":"{0}.jpg","width":640,"height":480}})", i);
            }
            if (i > 0 && i < kImageCount) {
                fs::create_hard_link(directory_ / "coco/0.jpg", directory_ / "coco" / std::format("{}.jpg", i));
            }
            annotationsJson +=
                std::format(R"(,{{"id":{},"image_id":{},"category_id":1,"bbox":[{}.5,40,25,25],"iscrowd":0}})", i,
                            i / 20, i % 20 * 30);
        }
        writeFile(directory_ / "coco/labels.json",
                  QByteArray::fromStdString(
                      std::format(R"({{"images":[{}],"annotations":[{}],"categories":[{{"id":1,"name":"nut"}}]}})",
                                  &imagesJson[1], &annotationsJson[1])));
        const WindowDriver driver;
        const StallMonitor stallMonitor("opening the COCO file");
        measureLatency(
            "opening a COCO file of 500,000 boxes", 1, [&](int) { driver.dropPath(directory_ / "coco"); },
            [&](int) { return driver.findWidget<AnnotatePage>().document().dataset().classes.size() == 1; });
        stallMonitor.printSummary();
    }

    void benchmarkPerturbation() {
        measurePerturbation<ClassifyPage>("what if, classifier, 640 x 480", "moths", directory_ / "small.jpg");
        measurePerturbation<DetectPage>("what if, detector, 640 x 480", "hardware", directory_ / "small.jpg");
    }

private:
    TemporaryDirectory directory_;
};

QTEST_MAIN(WindowBench)
#include "window_bench.moc"
