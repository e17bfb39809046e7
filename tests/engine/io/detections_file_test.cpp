#include "engine/core/box_index.h"
#include "engine/core/random.h"
#include "engine/io/detections_file.h"
#include "engine/io/files.h"
#include "tests/support/checks.h"
#include "tests/support/dataset_fixtures.h"

using namespace partscope;

class DetectionsFileTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void init() { directory_ = std::make_unique<TemporaryDirectory>(); }

    void everyFormatScoresOnlyHeldOutImages() {
        writeTree(*directory_ / "data", {{"train/007.png", ""},
                                         {"train/007.txt", "0 .5 .5 .2 .2"},
                                         {"test/007.png", ""},
                                         {"test/007.txt", "1 .2 .3 .2 .4"},
                                         {"test/empty.png", ""},
                                         {"data.yaml", "train: train\nval: test\nnames: [cat, dog]"}});
        // The false positive on the background image outranks the true positive.
        constexpr double kExpectedMap = 50;
        QCOMPARE(evaluate({{"x.csv", "image,class,score,x0,y0,x1,y1\ndata/train/"
                                     "007.png,dog,1,1,1,9,9\nempty.png,dog,.9,1,1,9,9\n007.png,dog,.8,20,10,60,50"}},
                          "x.csv"),
                 kExpectedMap);
        QCOMPARE(
            evaluate(
                {{"x.json",
                  R"([{"image_id":"empty","category_id":2,"bbox":[1,1,8,8],"score":0.9},{"image_id":7,"category_id":2,"bbox":[20,10,40,40],"score":0.8}])"}},
                "x.json"),
            kExpectedMap);
        QCOMPARE(
            evaluate({{"run/labels/empty.txt", "1 .1 .1 .1 .1 .9"}, {"run/labels/007.txt", "1 .2 .3 .2 .4 .8"}}, "run"),
            kExpectedMap);
        VERIFY_FAILS(
            evaluate(
                {{"x.json", R"([{"image_id":7,"file_name":"8.png","category_id":2,"bbox":[1,1,8,8],"score":0.9}])"}},
                "x.json"),
            "not in the evaluation set");
        VERIFY_FAILS(evaluate({{"run/labels/007.txt", "1 .2 .3 .2 .4"}}, "run/labels/007.txt"), "save_conf");
    }

    /// The expected values are those of pycocotools 2.0.
    void cocoThresholdsAndTiesMatchReference() {
        writeTree(*directory_ / "data",
                  {{"a.png", ""},
                   {"b.png", ""},
                   {"x.json", createCocoFile({"b.png", "a.png"}, R"({"id":18,"name":"dog"})",
                                             R"({"id":1,"image_id":101,"category_id":18,"bbox":[0,0,20,20]})")}});
        const QByteArray tiedResults =
            R"([{"image_id":102,"category_id":18,"bbox":[0,0,20,20],"score":0.9},{"image_id":101,"category_id":18,"bbox":[0,0,20,20],"score":0.9}])";
        QCOMPARE(evaluate({{"x.json", tiedResults}}, "x.json", Protocol::Coco), 100);
        QCOMPARE(evaluate({{"x.json", R"([{"image_id":101,"category_id":18,"bbox":[0,0,20,17],"score":0.9}])"}},
                          "x.json", Protocol::Coco),
                 80);
    }

    void boxIndexFindsEveryOverlap() {
        Random random("box index");
        const auto createBox = [&](int i) {
            const double side = random.sampleUniform(0, i % 50 == 0 ? 900 : 20);
            return Box::fromCentre(random.sampleUniform(-100, 900), random.sampleUniform(-100, 900), side, side);
        };
        const std::vector<Box> boxes = mapIndices(500, createBox);
        const BoxIndex index(boxes);
        int candidateCount = 0;
        for (const Box& query : mapIndices(500, createBox)) {
            const std::vector<int> candidates = index.findCandidates(query);
            QVERIFY(std::ranges::includes(candidates,
                                          filterIndices(500, [&](int i) { return computeIou(boxes[i], query) > 0; })));
            candidateCount += sizeOf(candidates);
        }
        QVERIFY(candidateCount < 500 * 50);
    }

private:
    double evaluate(const FileTree& files, const char* path, Protocol protocol = Protocol::Voc) const {
        writeTree(directory_->path(), files);
        return evaluateDetectionsFile(*directory_ / path, openDataset(*directory_ / "data").toBoxData(), protocol)
            .results.meanAveragePrecision;
    }

    std::unique_ptr<TemporaryDirectory> directory_;
};

QTEST_GUILESS_MAIN(DetectionsFileTest)
#include "detections_file_test.moc"
