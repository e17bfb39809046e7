#include "engine/io/files.h"
#include "engine/io/formats/label_format.h"
#include "engine/io/labels/label_set.h"
#include "tests/support/checks.h"
#include "tests/support/hardware_fixtures.h"
#include "tests/support/program.h"
#include "widgets/common/theme.h"

#include <QJsonDocument>
#include <QJsonValue>

using namespace partscope;

class DetectorCommandsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void initTestCase() {
        writeHardwareScenes(directory_ / "data/train", 0, 8, 8);
        writeHardwareScenes(directory_ / "data/test", 50, 4, 4);
        QCOMPARE(runCommand("train detector data --out parts.psm").exitCode, 0);
    }

    void evaluateMatchesDetectOutput() {
        const QString detectionsCsv = runCommand("detect parts.psm data/test --all").standardOutput;
        QVERIFY(detectionsCsv.startsWith("image,class,score,x0,y0,x1,y1\ndata/test/50.jpg,"));
        QVERIFY(runCommand("detect parts.psm data/test").standardOutput.size() < detectionsCsv.size());
        writeFile(directory_ / "detections.csv", detectionsCsv.toUtf8());
        QVERIFY(evaluateMeanAp("evaluate parts.psm data") > 80);
        for (const QString protocol : {"voc07", "voc", "coco"}) {
            VERIFY_NEAR(evaluateMeanAp("evaluate --detections detections.csv data --protocol " + protocol),
                        evaluateMeanAp("evaluate parts.psm data --protocol " + protocol), 0.5);
        }
    }

    void evaluateReportsF1AtDefaultThreshold() {
        const QJsonDocument json =
            QJsonDocument::fromJson(runCommand("evaluate parts.psm data --json").standardOutput.toUtf8());
        QVERIFY(json["f1"].toDouble() > 80);
        VERIFY_NEAR(json["best_f1"].toDouble() - json["f1"].toDouble(), 2.5, 2.5001);
    }

    void evaluateExcludesTrainingImagesByContent() {
        const ProcessResult trainingResult = runCommand("evaluate parts.psm data/train");
        VERIFY_CONTAINS(trainingResult.standardError, "no held-out images");
        VERIFY_CONTAINS(trainingResult.standardOutput, "on 8 images");
        VERIFY_CONTAINS(runCommand("evaluate parts.psm data/train --include-training").standardOutput, "on 8 images");
        writeHardwareScenes(directory_ / "mixed/renamed", 6, 4, 4);
        const ProcessResult result = runCommand("evaluate parts.psm mixed");
        VERIFY_CONTAINS(result.standardOutput, "on 2 images");
        VERIFY_CONTAINS(result.standardError, "trained on 2 of these images");
    }

    void evaluateCountsUnseenClasses() {
        QCOMPARE(runCommand("train detector data --class gear --out only-gear.psm").exitCode, 0);
        const double gearAp = evaluateMeanAp("evaluate only-gear.psm data --class gear");
        QVERIFY(gearAp > 50);
        VERIFY_NEAR(evaluateMeanAp("evaluate only-gear.psm data"), gearAp / 4, 1e-6);
    }

    void renderNeverReplacesInputs() {
        writeBlankImage(directory_ / "photo.png");
        writeFile(directory_ / "table.csv", "photo.png,1,1,9,9,gear");
        for (const QString output : {"photo.png", "table.csv"}) {
            VERIFY_CONTAINS(
                runCommand("render parts.psm --view detections --image photo.png --out " + output).standardError,
                "will not be replaced");
        }
    }

    void convertedFormatsPreserveMeanApAndTrain() {
        const double expected = evaluateMeanAp("evaluate parts.psm data");
        for (const LabelFormat format : listWritableFormats()) {
            const QString key = getTraits(format).key;
            const QString outputPath =
                getTraits(format).hasFilePerImage ? key : key + "/labels" + getTraits(format).extension;
            QCOMPARE(runCommand("convert data " + outputPath + " --with-images --to " + key).exitCode, 0);
            VERIFY_NEAR(evaluateMeanAp("evaluate parts.psm " + key), expected, 1e-6);
            QCOMPARE(runCommand("convert data " + outputPath + " --to " + key).exitCode, 1);
        }
        VERIFY_CONTAINS(QString(readFile(directory_ / "yolo/data.yaml")), "train: images/train\nval: images/test");
        QVERIFY(readFile(directory_ / "csv/labels.csv")
                    .startsWith("filename,width,height,class,xmin,ymin,xmax,ymax\ntest/50.jpg,"));
        QCOMPARE(runCommand("train detector yolo/data.yaml --class gear --out gear.psm").exitCode, 0);
        QCOMPARE(runCommand("train detector data --class cog --out cog.psm").exitCode, 2);
    }

    void detectWritesProposalsAndPreservesLabels() {
        writeHardwareScenes(directory_ / "new", 60, 3, 1);
        const QByteArray originalXml = readFile(directory_ / "new/60.xml");
        QCOMPARE(runCommand("detect parts.psm new --to voc --out new").exitCode, 0);
        QCOMPARE(readFile(directory_ / "new/60.xml"), originalXml);
        const AnnotationRecord record = openLabels({directory_ / "new"}, Workers()).records[1];
        QVERIFY(record.objects.empty() && !record.proposals.empty() && !record.toAnnotatedImage().isFullyLabelled);
        VERIFY_CONTAINS(runCommand("convert new new.csv --to csv").standardError, "in 1 image");
    }

    void commandsReportCorruptImageAndContinue() {
        writeHardwareScenes(directory_ / "corrupt", 0, 2, 2);
        QCOMPARE(runCommand("check corrupt").exitCode, 0);
        writeFile(directory_ / "corrupt/01.jpg", "not an image file");
        for (const char* command :
             {"check corrupt", "detect parts.psm corrupt", "train detector corrupt --out corrupt.psm"}) {
            const ProcessResult result = runCommand(command);
            QCOMPARE(result.exitCode, 1);
            VERIFY_CONTAINS(result.standardOutput + result.standardError, "01.jpg: not an image");
        }
        QVERIFY(std::filesystem::exists(directory_ / "corrupt.psm"));
        VERIFY_CONTAINS(runCommand("classify parts.psm corrupt").standardError, "detector");
    }

    void htmlAndCsvOutputEscapeClassNames() {
        writeHardwareScenes(directory_ / "unusual", 0, 2, 2);
        for (const char* file : {"unusual/00.xml", "unusual/01.xml"}) {
            writeFile(directory_ / file, readFile(directory_ / file).replace("gear", "=&lt;script&gt;"));
        }
        QCOMPARE(runCommand("train detector unusual --out unusual.psm").exitCode, 0);
        QCOMPARE(runCommand("report unusual.psm unusual --out unusual.html --include-training").exitCode, 0);
        const QString html = readFile(directory_ / "unusual.html");
        QVERIFY(html.contains("<td>=&lt;script&gt;</td>") && !html.contains("<script") &&
                !html.contains(QRegularExpression("src=.[^d]")));
        QCOMPARE(runCommand("render unusual.psm --data unusual --view pr --out pr.csv --include-training").exitCode, 0);
        VERIFY_CONTAINS(QString(readFile(directory_ / "pr.csv")), "\n'=<script>");
        QCOMPARE(runCommand("render unusual.psm --view weights --out weights.csv").exitCode, 1);
    }

    void renderSupportsEachView() {
        const QString meanAp = "mAP " + QString::number(evaluateMeanAp("evaluate parts.psm data"), 'f', 1);
        const std::map<QString, QString> expectedTexts{{"detections", "detections in 50.jpg"},
                                                       {"descriptors", "CS-LBP"},
                                                       {"weights", "Learned weights for gear"},
                                                       {"negatives", "gear"},
                                                       {"crf", " edges"},
                                                       {"objective", "Mining"},
                                                       {"pr", meanAp},
                                                       {"errors", "False negatives"},
                                                       {"why", "Scanning filter"}};
        for (const auto& [view, text] : expectedTexts) {
            QCOMPARE(runCommand("render parts.psm --data data --class gear --out view.svg --view " + view).exitCode, 0);
            QVERIFY2(QString(readFile(directory_ / "view.svg")).contains(text), qPrintable(view));
        }
        QCOMPARE(runCommand("render parts.psm --view weights --size 640x480 --dark --out view.png").exitCode, 0);
        const Image image = readImage(directory_ / "view.png");
        QVERIFY(image.width == 640 && image.at(1, 1) == Theme::createDark().card.rgb());
    }

private:
    ProcessResult runCommand(const QString& arguments) const { return runPartscope(directory_.path(), arguments); }
    double evaluateMeanAp(const QString& command) const {
        return QJsonDocument::fromJson(runCommand(command + " --json").standardOutput.toUtf8())["map"].toDouble(NAN);
    }

    TemporaryDirectory directory_;
};

QTEST_GUILESS_MAIN(DetectorCommandsTest)
#include "detector_commands_test.moc"
