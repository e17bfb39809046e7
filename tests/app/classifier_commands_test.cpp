#include "engine/io/files.h"
#include "engine/io/image_file.h"
#include "tests/support/checks.h"
#include "tests/support/program.h"

#include <QJsonDocument>
#include <QJsonValue>

#include <set>

using namespace partscope;

class ClassifierCommandsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void initTestCase() {
        QCOMPARE(runCommand("demo moths moths").exitCode, 0);
        QCOMPARE(runCommand("train classifier moths --out moths.psm").exitCode, 0);
    }

    void classifyAndEvaluateReportSameAccuracy() {
        const QStringList rows =
            runCommand("classify moths.psm moths/test").standardOutput.split('\n', Qt::SkipEmptyParts);
        QCOMPARE(rows.front(), "image,class,score");
        const auto correctCount = std::ranges::count_if(
            rows, [](const QString& row) { return row.section('/', 2, 2) == row.section(',', 1, 1); });
        const double accuracy =
            QJsonDocument::fromJson(runCommand("evaluate moths.psm moths --json").standardOutput.toUtf8())["accuracy"]
                .toDouble();
        VERIFY_NEAR(accuracy, 100.0 * correctCount / (rows.size() - 1), 1e-6);
        QVERIFY(accuracy >= 90);
    }

    void wordsAloneDoNotSeparateDemoSpecies() {
        QCOMPARE(runCommand("train classifier moths/train --out words.psm --set graph.levels=1").exitCode, 0);
        const QByteArray json = runCommand("evaluate words.psm moths --json").standardOutput.toUtf8();
        QVERIFY(QJsonDocument::fromJson(json)["accuracy"].toDouble(100) <= 70);
    }

    void classifyContinuesAfterInvalidInput() {
        writeFile(directory_ / "unusual/broken.png", "not an image file");
        writeImage(directory_ / "unusual/a,\"b\".png", Image(8, 8));
        const ProcessResult result = runCommand("classify moths.psm -", "unusual\r\n\r\nmissing.jpg\n");
        QCOMPARE(result.exitCode, 1);
        VERIFY_CONTAINS(result.standardOutput, "\"unusual/a,\"\"b\"\".png\",");
        VERIFY_CONTAINS(result.standardError, "broken.png");
        VERIFY_CONTAINS(result.standardError, "missing.jpg");
    }

    void reportContainsAccuracyAndMisclassifications() {
        QCOMPARE(runCommand("report moths.psm moths --out report.html").exitCode, 0);
        const QString html = readFile(directory_ / "report.html");
        const double accuracy =
            QJsonDocument::fromJson(runCommand("evaluate moths.psm moths --json").standardOutput.toUtf8())["accuracy"]
                .toDouble();
        VERIFY_CONTAINS(html, QString::number(accuracy, 'f', 1) + "% accuracy");
        QCOMPARE(html.count("<figure>"), qRound(60 * (1 - accuracy / 100)));
        VERIFY_CONTAINS(html, "codebook.words=400");
    }

    void renderSupportsEachView() {
        const QString accuracy =
            "Accuracy " +
            QString::number(QJsonDocument::fromJson(
                                runCommand("evaluate moths.psm moths --json").standardOutput.toUtf8())["accuracy"]
                                .toDouble(),
                            'f', 1);
        const std::map<QString, QString> expectedTexts{{"regions", "blaze-tip-021.jpg"},
                                                       {"codebook", "400 visual words of"},
                                                       {"relations", "Offsets of the second part"},
                                                       {"variance", "Relative variance"},
                                                       {"hierarchy", "Level 2"},
                                                       {"belief", "in blaze-tip-021.jpg"},
                                                       {"results", accuracy},
                                                       {"pr", "on 60 held-out images"},
                                                       {"confusion", accuracy},
                                                       {"fisher", "Fisher scores"},
                                                       {"messages", "Step 1 of"},
                                                       {"why", "Why blaze-tip-021.jpg is predicted as"}};
        for (const auto& [view, text] : expectedTexts) {
            QCOMPARE(runCommand("render moths.psm --data moths --image moths/test/blaze-tip/blaze-tip-021.jpg --out "
                                "view.svg --view " +
                                view)
                         .exitCode,
                     0);
            QVERIFY2(QString(readFile(directory_ / "view.svg")).contains(text), qPrintable(view));
        }
        QCOMPARE(runCommand("render moths.psm --view pr --size 900x600 --out view.png").exitCode, 0);
        QCOMPARE(readImage(directory_ / "view.png").width, 900);
        QCOMPARE(runCommand("render moths.psm --view pr --out view.PDF").exitCode, 0);
        QVERIFY(readFile(directory_ / "view.PDF").startsWith("%PDF"));
    }

    void invalidUsageReportsError_data() {
        QTest::addColumn<QString>("arguments");
        QTest::addColumn<int>("exitCode");
        QTest::addColumn<QString>("message");
        QTest::newRow("no display") << "" << 1 << "no display";
        QTest::newRow("unknown subcommand") << "trian" << 2 << "trian";
        QTest::newRow("missing --out") << "train classifier moths" << 2 << "--out";
        QTest::newRow("range") << "train classifier moths --out m --set graph.levels=9" << 2 << "1 to 5";
        QTest::newRow("preset") << "train classifier moths --out m --preset best" << 2 << "default or fast or paper";
        QTest::newRow("missing dataset") << "train classifier nowhere --out m" << 1 << "nowhere";
        QTest::newRow("output is not a model file")
            << "train classifier moths --out moths/README.txt" << 1 << "README.txt";
        QTest::newRow("invalid model file") << "classify moths/README.txt moths" << 1 << "not a Partscope model";
        QTest::newRow("missing --image") << "render moths.psm --view belief --out v.png" << 2 << "--image";
        QTest::newRow("format") << "render moths.psm --view pr --out v.gif" << 2 << ".svg";
        QTest::newRow("non-empty directory") << "demo moths ." << 1 << "other files";
    }
    void invalidUsageReportsError() {
        QFETCH(QString, arguments);
        const ProcessResult result = runCommand(arguments);
        QTEST(result.exitCode, "exitCode");
        QFETCH(QString, message);
        VERIFY_CONTAINS(result.standardError, message);
        QCOMPARE(result.standardOutput, "");
    }

private:
    ProcessResult runCommand(const QString& arguments, const QByteArray& input = {}) const {
        return runPartscope(directory_.path(), arguments, input);
    }

    TemporaryDirectory directory_;
};

QTEST_GUILESS_MAIN(ClassifierCommandsTest)
#include "classifier_commands_test.moc"
