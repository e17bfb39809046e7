#include "engine/core/random.h"
#include "engine/core/text.h"
#include "engine/io/files.h"
#include "engine/io/labels/journal.h"
#include "engine/io/labels/label_placement.h"
#include "engine/io/labels/label_writer.h"
#include "engine/io/labels/manifest.h"
#include "tests/support/checks.h"
#include "tests/support/dataset_fixtures.h"
#include "tests/support/hardware_fixtures.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QProcess>

#include <csignal>
#include <print>
#include <sys/resource.h>

using namespace partscope;
namespace fs = std::filesystem;
using Mode = LabelWriter::Mode;

namespace {

/// The label set and writer of one application instance.
struct Session {
    explicit Session(const fs::path& directory) : dataset(openLabels({directory}, Workers(1))), writer(dataset) {}

    Annotations& annotations() { return dataset.records[0].objects; }
    LabelWriter::Report saveLabels(Mode mode = Mode::DeferLargeFiles) {
        AnnotationRecord& record = dataset.records[0];
        record.source = resolveEditableSource(dataset, readSettings(dataset.root), record);
        record.reviewStatus = std::max(record.reviewStatus, ReviewStatus::InProgress);
        return writer.saveRecords({record}, mode);
    }

    Dataset dataset;
    LabelWriter writer;
};

std::string readSavedBoxes(const fs::path& directory) {
    return formatBoxes(Session(directory).annotations());
}

} // namespace

class LabelWritingTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void init() {
        directory_ = std::make_unique<TemporaryDirectory>();
        writeBlankImage(root() / "a.png");
        qputenv("XDG_DATA_HOME", homeDirectory_.path().c_str());
    }

    void savePreservesUnknownFields_data() {
        QTest::addColumn<QString>("file");
        QTest::addColumn<QByteArray>("bytes");
        QTest::addColumn<QStringList>("expectedTexts");
        QTest::newRow("VOC") << "a.xml"
                             << QByteArray("<annotation><owner>Ö</owner><object><name>cat</name><pose>Left</"
                                           "pose><part><name>head</name></part><bndbox><xmin>21</xmin><ymin>11</"
                                           "ymin><xmax>60</xmax><ymax>50</ymax></bndbox></object></annotation>")
                             << QStringList{"<owner>Ö", "<pose>Left", "<name>head", "<xmin>26<"};
        QTest::newRow("YOLO") << "a.txt" << QByteArray("# mine\n1 0.2 0.3 0.2 0.4\n0 0.1 0.1 0.2 0.1 0.2 0.2\n")
                              << QStringList{"# mine", "0 0.1 0.1 0.2 0.1 0.2 0.2",
                                             "\n1 0.125 0.1 0.125 0.5 0.325 0.5 0.325 0.1\n", "\n2 0 0 0 0.09 "};
        QTest::newRow("labelme")
            << "a.json"
            << QByteArray(
                   R"({"own":1,"imagePath":"a.png","shapes":[{"label":"cat","group_id":77,"shape_type":"rectangle","points":[[20,10],[60,50]]},{"label":"sky","shape_type":"polygon","points":[[1,1],[5,1],[5,5]]}]})")
            << QStringList{"\"own\"", "77", "polygon"};
        QTest::newRow("COCO")
            << "all.json"
            << QByteArray(
                   R"({"own":1,"images":[{"id":5000000000,"file_name":"a.png"}],"categories":[{"id":90,"name":"cat"}],"annotations":[{"id":7,"image_id":5000000000,"category_id":90,"bbox":[20,10,40,40],"keypoints":[33]}]})")
            << QStringList{"\"own\"", "5000000000", "keypoints", "\"id\": 8", "\"id\": 91"};
    }
    void savePreservesUnknownFields() {
        QFETCH(const QString, file);
        QFETCH(const QByteArray, bytes);
        QFETCH(const QStringList, expectedTexts);
        writeFile(root() / toPath(file), bytes);
        writeFile(root() / "classes.txt", "zebra\ncat\n");
        Session session(root());
        session.saveLabels();
        QCOMPARE(readFile(root() / toPath(file)), bytes);

        const Annotations originalBoxes = std::exchange(session.annotations(), {});
        session.saveLabels();
        QCOMPARE(readSavedBoxes(root()), "");
        session.annotations() = originalBoxes;
        session.annotations()[0].box = originalBoxes[0].box.translated(5, 0);
        session.annotations().push_back({"äffchen", {0, 0, 9, 9}, true});
        QCOMPARE(joinStrings(session.saveLabels().errors, ""), "");
        QCOMPARE(readSavedBoxes(root()), "cat 25 10 65 50; äffchen 0 0 9 9 difficult");
        for (const QString& expectedText : expectedTexts) {
            VERIFY_CONTAINS(QString(readFile(root() / toPath(file))), expectedText);
        }
        QVERIFY(readFile(root() / "classes.txt").startsWith("zebra\ncat\n"));
    }

    void renameClassPreservesClassIndex() {
        writeFile(root() / "a.txt", "1 0.2 0.3 0.2 0.4\n");
        writeFile(root() / "classes.txt", "zebra\ncat\n");
        writeFile(root() / "data.yaml", "train: .\nnames: [zebra, cat]\n");
        Session session(root());
        session.writer.renameClass("cat", "lynx");
        session.annotations()[0].label = "lynx";
        session.annotations().push_back({"dog", {0, 0, 100, 50}});
        session.saveLabels();
        QCOMPARE(readFile(root() / "a.txt"), "1 0.2 0.3 0.2 0.4\n2 0.25 0.25 0.5 0.5\n");
        QCOMPARE(readFile(root() / "classes.txt"), "zebra\nlynx\ndog\n");
        QCOMPARE(joinStrings(readClassFile(root() / "data.yaml"), " "), "zebra lynx dog");

        writeFile(
            root() / "all.json",
            R"({"images":[{"id":1,"file_name":"a.png"}],"categories":[{"id":90,"name":"cat"}],"annotations":[{"id":7,"image_id":1,"category_id":90,"bbox":[20,10,40,40]}]})");
        Session cocoSession(root() / "all.json");
        cocoSession.writer.renameClass("cat", "lynx");
        cocoSession.annotations()[0].label = "lynx";
        cocoSession.saveLabels();
        QCOMPARE(Session(root() / "all.json").dataset.classes, std::vector<std::string>{"lynx"});
    }

    void classEditsPreserveYamlText_data() {
        QTest::addColumn<QByteArray>("original");
        QTest::addColumn<QByteArray>("expected");
        const auto addRow = [](const char* name, const QByteArray& original, const QByteArray& expected) {
            QTest::newRow(name) << original << expected;
        };
        addRow("flow list", "# Ü\nnames: [zebra, 'cat']  # pets\nnc: 2\npath: \"2024\"\n",
               "# Ü\nnames: [zebra, \"lynx\", \"dog\"]  # pets\nnc: 3\npath: \"2024\"\n");
        addRow("block map", "names:\r\n    0: zebra # first\r\n    1: cat # second\r\nx: 1\r\n",
               "names:\r\n    0: zebra # first\r\n    1: \"lynx\" # second\r\n    2: \"dog\"\r\nx: 1\r\n");
        addRow("block list", "names:\n- zebra\n- cat", "names:\n- zebra\n- \"lynx\"\n- \"dog\"");
        addRow("count only", "nc: 2 # two\n", "nc: 3 # two\nnames:\n  0: \"class 0\"\n  1: \"lynx\"\n  2: \"dog\"\n");
    }
    void classEditsPreserveYamlText() {
        QFETCH(const QByteArray, original);
        QFETCH(const QByteArray, expected);
        writeTree(root(), {{"a.txt", "1 0.2 0.3 0.2 0.4\n"}, {"data.yaml", original}});
        Session session(root());
        session.writer.renameClass(std::exchange(session.annotations()[0].label, "lynx"), "lynx");
        session.annotations().push_back({"dog", {0, 0, 100, 50}});
        QCOMPARE(joinStrings(session.saveLabels().errors, ""), "");
        QCOMPARE(readFile(root() / "data.yaml"), expected);
        QCOMPARE(readFile(root() / "a.txt"), "1 0.2 0.3 0.2 0.4\n2 0.25 0.25 0.5 0.5\n");
    }

    void namingUnnamedClassPreservesIndex() {
        writeFile(root() / "a.txt", "0 0.2 0.3 0.2 0.4\n1 0.5 0.5 0.2 0.2\n");
        Session session(root());
        session.writer.renameClass(std::exchange(session.annotations()[0].label, "cat"), "cat");
        session.saveLabels();
        QCOMPARE(readFile(root() / "a.txt"), "0 0.2 0.3 0.2 0.4\n1 0.5 0.5 0.2 0.2\n");
        QCOMPARE(readFile(root() / "classes.txt"), "cat\nclass 1\n");
    }

    void newYoloLabelMirrorsImageDirectory() {
        writeTree(root() / "set", {{"images/a-val/a.png", ""},
                                   {"images/a-val/z.png", ""},
                                   {"images/b/b.png", ""},
                                   {"labels/b/b.txt", "0 .5 .5 .2 .2 .5 .5 2\n"},
                                   {"data.yaml", "train: images/b\nval: images/a-val\nnames: [cat]"}});
        Session session(root() / "set");
        session.annotations() = {{"cat", {20, 10, 60, 50}}};
        session.saveLabels();
        QCOMPARE(readFile(root() / "set/labels/a-val/a.txt"), "0 0.2 0.3 0.2 0.4 0 0 0\n");
        // Labelling is under way, so the other image without a label file is not background.
        VERIFY_CONTAINS(formatRecords(openDataset(root() / "set")), "z.png: unlabelled");
    }

    void cocoEditKeepsCategoryIdAndCompletesMasks() {
        writeFile(root() / "x.json",
                  createCocoFile(
                      {"a.png"},
                      R"({"id":0,"name":"cat","supercategory":"none"},{"id":1,"name":"cat","supercategory":"cat"})",
                      R"({"id":1,"image_id":101,"category_id":1,"bbox":[1,1,8,8],"segmentation":[[1,1,9,1,5,9]]})"));
        Session session(root());
        session.annotations().push_back({"cat", {20, 10, 60, 50}});
        session.saveLabels();
        const QJsonValue annotations = QJsonDocument::fromJson(readFile(root() / "x.json"))["annotations"];
        QCOMPARE(annotations[0]["category_id"].toInt() + annotations[1]["category_id"].toInt(), 2);
        QCOMPARE(annotations[1]["segmentation"][0], QJsonValue(QJsonArray{20, 10, 60, 10, 60, 50, 20, 50}));
    }

    void conflictsArePerImage() {
        const auto createFile = [](const QByteArray& annotations) {
            return createCocoFile({"a.png", "b.png"}, R"({"id":1,"name":"cat"})", annotations);
        };
        writeTree(root(), {{"b.png", ""}, {"x.json", createFile("")}});
        Session session(root());
        writeFile(root() / "x.json", createFile(R"({"id":9,"image_id":102,"category_id":1,"bbox":[1,1,8,8]})"));
        session.annotations() = {{"cat", {20, 10, 60, 50}}};
        QVERIFY(session.saveLabels().conflicts.empty());
        session.dataset.records[1].objects = {{"cat", {5, 5, 30, 30}}};
        QCOMPARE(session.writer.saveRecords({session.dataset.records[1]}, Mode::WriteAllFiles).conflictingImages,
                 std::vector<std::string>{"b.png"});
        QCOMPARE(formatRecords(openDataset(root())), "a.png: cat 20 10 60 50 | b.png: cat 1 1 9 9");
        session.writer.saveRecords({}, Mode::OverwriteConflicts);
        QCOMPARE(formatRecords(openDataset(root())), "a.png: cat 20 10 60 50 | b.png: cat 5 5 30 30");
    }

    void editOfNamedTableSurvivesReopening() {
        writeFile(root() / "x.csv", "a.png,20,10,60,50,cat\n");
        Session session(root() / "x.csv");
        session.annotations().push_back({"dog", {1, 1, 9, 9}});
        session.saveLabels();
        QCOMPARE(readSavedBoxes(root() / "x.csv"), "cat 20 10 60 50; dog 1 1 9 9");
        writeTree(root(), {{"b.png", ""}, {"y.csv", "b.png,20,10,60,50,cat"}});
        QCOMPARE(formatRecords(openDataset(root() / "y.csv")), "a.png: unlabelled | b.png: cat 20 10 60 50");
    }

    void newClassUpdatesEveryList() {
        writeTree(root(), {{"a.txt", "0 .5 .5 .2 .2"},
                           {"obj.names", "cat"},
                           {"x/classes.txt", "cat"},
                           {"obj.data", "classes = 1\nnames = obj.names\n"}});
        Session session(root());
        session.annotations().push_back({"dog", {1, 1, 9, 9}});
        session.saveLabels();
        QCOMPARE(readFile(root() / "obj.data") + readFile(root() / "obj.names") + readFile(root() / "x/classes.txt"),
                 "classes = 2\nnames = obj.names\ncat\ndog\ncat\ndog\n");
    }

    void editKeepsEncodingAndDeclaredSize() {
        writeFile(root() / "a.xml", createVocFile("caf\xE9", "<size><width>400</width><height>200</height></size>"));
        writeSettings(root(), {.encoding = "windows-1252"});
        Session session(root());
        session.annotations()[0].box.x1 = 100;
        session.saveLabels();
        QCOMPARE(readSavedBoxes(root()), "café 10 5 100 25");
        QVERIFY(readFile(root() / "a.xml").contains("caf\xE9") && readFile(root() / "a.xml").contains("<xmax>200<"));
        session.annotations()[0].label = "猫";
        VERIFY_CONTAINS(joinStrings(session.saveLabels().errors, ""), "cannot represent");
    }

    void saveUsesConfiguredLabelDirectory() {
        writeBlankImage(root() / "a.jpg");
        writeSettings(root(), {.format = LabelFormat::Yolo, .labelDirectory = homeDirectory_ / "labels"});
        Session session(root());
        session.annotations() = {{"cat", {20, 10, 60, 50}}};
        session.saveLabels();
        QCOMPARE(readFile(homeDirectory_ / "labels/a.jpg.txt"), "0 0.2 0.3 0.2 0.4\n");
        const Dataset reloadedSet = Session(root()).dataset;
        QCOMPARE(reloadedSet.records[0].reviewStatus, ReviewStatus::InProgress);
        QCOMPARE(formatBoxes(reloadedSet.records[0].objects), "cat 20 10 60 50");
        QVERIFY(reloadedSet.records[1].objects.empty());
    }

    void saveDetectsConcurrentModification() {
        Session firstSession(root());
        Session secondSession(root());
        firstSession.annotations() = {{"first", {1, 1, 9, 9}}};
        secondSession.annotations() = {{"second", {2, 2, 9, 9}}};
        QVERIFY(firstSession.saveLabels().conflicts.empty());
        QCOMPARE(secondSession.saveLabels().conflicts, std::vector{root() / "a.xml"});
        VERIFY_CONTAINS(QString(readFile(root() / "a.xml")), "first");

        QVERIFY(secondSession.writer.saveRecords({}, Mode::OverwriteConflicts).conflicts.empty());
        QCOMPARE(readSavedBoxes(root()), "second 2 2 9 9");
        VERIFY_CONTAINS(QString(readFile(fs::directory_iterator(root() / ".partscope/replaced")->path())), "first");
        firstSession.annotations().clear();
        QVERIFY(!firstSession.saveLabels().conflicts.empty());
        firstSession.writer.saveRecords({}, Mode::DiscardConflicts);
        QCOMPARE(readSavedBoxes(root()), "second 2 2 9 9");
    }

    void saveToUnwritableDirectoryKeepsRecoveryCopy() {
        // Root bypasses permissions, so force the failure with regular files at the directory paths.
        writeFile(root() / ".partscope", "");
        writeFile(root() / "labels", "");
        Session session(root());
        AnnotationRecord record = session.dataset.records[0];
        record.source = resolveEditableSource(session.dataset, {.labelDirectory = root() / "labels"}, record);
        record.objects = {{"cat", {20, 10, 60, 50}}};
        const LabelWriter::Report report = session.writer.saveRecords({record}, Mode::DeferLargeFiles);
        VERIFY_CONTAINS(joinStrings(report.errors, "\n"), "a.xml: cannot be written");
        QVERIFY(!report.isMemoryOnly);
        QCOMPARE(readSavedBoxes(root()), "cat 20 10 60 50");
    }

    void newCategoryIdDoesNotOverflow() {
        writeFile(root() / "all.json", R"({"images":[{"id":1,"file_name":"a.png"}],"annotations":[],)"
                                       R"("categories":[{"id":9223372036854775807,"name":"dog"}]})");
        Session session(root());
        session.annotations() = {{"cat", {20, 10, 60, 50}}};
        session.saveLabels();
        VERIFY_CONTAINS(QString(readFile(root() / "all.json")), R"("category_id": 1,)");
    }

    void saveDoesNotRecreateMissingDirectory() {
        const TemporaryDirectory otherDirectory;
        Session session(root());
        fs::rename(root(), otherDirectory / "moved");
        session.annotations() = {{"cat", {20, 10, 60, 50}}};
        VERIFY_CONTAINS(joinStrings(session.saveLabels().errors, "\n"), "the dataset directory no longer exists");
        QVERIFY(!fs::exists(root()));
        fs::rename(otherDirectory / "moved", root());
        QCOMPARE(readSavedBoxes(root()), "cat 20 10 60 50");
    }

    void saveOnFullDiskPreservesFileAndRetries() {
        Session session(root());
        session.annotations() = {{"cat", {20, 10, 60, 50}}};
        session.saveLabels();
        rlimit originalLimit{};
        getrlimit(RLIMIT_FSIZE, &originalLimit);
        std::signal(SIGXFSZ, SIG_IGN);
        const rlimit reducedLimit{16, originalLimit.rlim_max};
        setrlimit(RLIMIT_FSIZE, &reducedLimit);
        session.annotations()[0].label = "dog";
        const LabelWriter::Report report = session.saveLabels();
        setrlimit(RLIMIT_FSIZE, &originalLimit);
        QVERIFY(report.isMemoryOnly);
        QCOMPARE(readSavedBoxes(root()), "cat 20 10 60 50");
        QVERIFY(session.writer.saveRecords({}, Mode::WriteAllFiles).errors.empty());
        QCOMPARE(readSavedBoxes(root()), "dog 20 10 60 50");
    }

    void saveDefersLargeFileEditsToJournal() {
        const QByteArray largeJson =
            R"({"images":[{"id":1,"file_name":"a.png"}],"annotations":[],"categories":[]})" + QByteArray(3 << 20, ' ');
        writeFile(root() / "all.json", largeJson);
        Session crashedSession(root());
        crashedSession.annotations() = {{"cat", {20, 10, 60, 50}}};
        crashedSession.saveLabels();
        QVERIFY(readFile(root() / "all.json") == largeJson);
        Session nextSession(root());
        QVERIFY(nextSession.dataset.records[0].hasUnsavedEdits);
        QVERIFY(nextSession.saveLabels(Mode::WriteAllFiles).conflicts.empty());
        fs::remove_all(root() / ".partscope");
        QCOMPARE(readSavedBoxes(root()), "cat 20 10 60 50");
    }

    /// The child process of savedEditsSurviveSigkill(): adds and saves boxes until it is killed.
    void runChildProcess() {
        if (!qEnvironmentVariableIsSet("PARTSCOPE_CHILD_DATASET")) {
            QSKIP("runs only as the child process of savedEditsSurviveSigkill");
        }
        for (Session session(toPath(qEnvironmentVariable("PARTSCOPE_CHILD_DATASET")));
             sizeOf(session.annotations()) < 5000;) {
            session.annotations().push_back({"cat", {20, 10, 60, 50}});
            QVERIFY(session.saveLabels().errors.empty());
            std::println(stderr, "{}", sizeOf(session.annotations()));
        }
    }
    void savedEditsSurviveSigkill() {
        Random random("kill");
        for (int round = 0; round < 8; ++round) {
            QProcess process;
            QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
            environment.insert("PARTSCOPE_CHILD_DATASET", toQString(root()));
            process.setProcessEnvironment(environment);
            process.setReadChannel(QProcess::StandardError);
            process.start(QCoreApplication::applicationFilePath(), {"runChildProcess"});
            QVERIFY(process.waitForReadyRead());
            QTest::qSleep(random.sampleIndex(30));
            process.kill();
            QVERIFY(process.waitForFinished());
            const int savedBoxCount = process.readAllStandardError().trimmed().split('\n').back().toInt();
            Session recoveredSession(root());
            QVERIFY(recoveredSession.dataset.errors.empty());
            QVERIFY(savedBoxCount > 0 && sizeOf(recoveredSession.annotations()) >= savedBoxCount);
        }
    }

private:
    fs::path root() const { return directory_->path(); }

    TemporaryDirectory homeDirectory_;
    std::unique_ptr<TemporaryDirectory> directory_;
};

QTEST_GUILESS_MAIN(LabelWritingTest)
#include "label_writing_test.moc"
