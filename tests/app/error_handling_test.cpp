// Runs the executable with malformed files, a full disk, SIGINT and a decimal-comma locale.

#include "engine/data/image_files.h"
#include "engine/io/files.h"
#include "engine/io/limits.h"
#include "tests/support/checks.h"
#include "tests/support/hardware_fixtures.h"
#include "tests/support/program.h"

#include <QCryptographicHash>
#include <QProcess>

#include <csignal>

#include <sys/resource.h>

using namespace partscope;
namespace fs = std::filesystem;

namespace {

QByteArray readStoredModel(const char* name) {
    return readFile(fs::path(PARTSCOPE_SOURCES) / "tests/stored" / name);
}

/// Overwrites `model` with `bytes` at `offset` and recomputes the MD5 checksum.
QByteArray patchModel(QByteArray model, qsizetype offset, const QByteArray& bytes) {
    model.replace(offset, bytes.size(), bytes).chop(16);
    return model + QCryptographicHash::hash(model, QCryptographicHash::Md5);
}

ProcessResult runWithLimits(const fs::path& directory, const QString& arguments, const std::map<int, rlim_t>& limits) {
    QProcess process;
    process.setChildProcessModifier([&] {
        std::signal(SIGXFSZ, SIG_IGN);
        for (const auto& [resource, maxValue] : limits) {
            const rlimit limit{maxValue, maxValue};
            setrlimit(resource, &limit);
        }
    });
    startPartscope(process, directory, arguments);
    return waitForResult(process);
}

/// Waits for training to start, then suspends `process` with SIGSTOP; SIGCONT resumes it.
void startAndSuspendTraining(QProcess& process, const fs::path& directory) {
    startPartscope(process, directory, "train detector data --out out/model.psm --threads 1");
    process.setReadChannel(QProcess::StandardError);
    QVERIFY(process.waitForReadyRead(-1));
    kill(static_cast<pid_t>(process.processId()), SIGSTOP);
}

} // namespace

class ErrorHandlingTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void init() {
        directory_ = std::make_unique<TemporaryDirectory>();
        writeHardwareScenes(root() / "data", 0, 3, 3);
        writeFile(root() / "out/model.psm", readStoredModel("detector-1.psm"));
    }

    void oversizedInputFailsWithinResourceLimits_data() {
        QTest::addColumn<QString>("file");
        QTest::addColumn<QByteArray>("bytes");
        QTest::addColumn<int>("paddedToMegabytes");
        QTest::addColumn<QString>("message");
        const auto addRow = [](const char* name, const char* file, const QByteArray& bytes, const char* message,
                               int paddedToMegabytes = 0) {
            QTest::newRow(name) << file << bytes << paddedToMegabytes << message;
        };
        QByteArray oversizedCsv = "filename,class,xmin,ymin,xmax,ymax\n";
        for (int c = 0; c <= kMaxLabelClasses; ++c) {
            oversizedCsv += QString("%1.jpg,%2,1,1,9,9\n").arg(c % 3).arg(c).toUtf8();
        }
        const QByteArray detectorBytes = readStoredModel("detector-1.psm");
        addRow("pixels", "x.pgm", "P5 30000 30000 255\nx", "limit of 128 megapixels");
        addRow("image file size", "x.jpg", "", "limit of 2048 MB", 3000);
        addRow("label file size", "all.json", "", "limit of 1024 MB", 1500);
        addRow("XML nesting", "00.xml",
               "<annotation>" + QByteArray("<a>").repeated(200'000) + QByteArray("</a>").repeated(200'000) +
                   "</annotation>",
               "limit of 100 nesting levels");
        addRow("JSON nesting", "00.json", "{\"shapes\":" + QByteArray(200'000, '['), "too deeply nested");
        addRow("YAML nesting", "data.yaml", "names: " + QByteArray(200'000, '['), "not valid YAML");
        addRow("boxes", "01.txt", QByteArray("0 .5 .5 .1 .1\n").repeated(kMaxBoxesPerImage + 1),
               "limit of 50000 boxes");
        addRow("overlong line", "01.txt", QByteArray("1 ").repeated(200'000) + "x.", "not a number");
        addRow("classes", "all.csv", oversizedCsv, "limit of 100000 classes");
        addRow("class index out of range", "data.yaml", "names: {2000000000: cat}", "not a valid class index");
        addRow("invalid list length in model", "x.psm",
               patchModel(detectorBytes, 26, QByteArray::fromHex("0000001000000000")),
               "length.size is 268435456, expected 0 to ");
        addRow("invalid section length in model", "x.psm",
               patchModel(detectorBytes, 21, QByteArray::fromHex("f0000000")), "invalid model file");
        addRow("newer model version", "x.psm", patchModel(detectorBytes, 16, QByteArray::fromHex("00000063")),
               "newer version of Partscope");
        addRow("truncated model", "x.psm", detectorBytes.left(detectorBytes.size() / 2), "corrupt or truncated");
    }
    void oversizedInputFailsWithinResourceLimits() {
        QFETCH(const QString, file);
        QFETCH(const QByteArray, bytes);
        QFETCH(const int, paddedToMegabytes);
        QFETCH(const QString, message);
        const fs::path path = root() / "data" / toPath(file);
        writeFile(root() / "data/02.txt", "0 .5 .5 .1 .1\n");
        writeFile(path, bytes);
        fs::resize_file(path, std::max<std::uintmax_t>(bytes.size(), std::uintmax_t{1 << 20} * paddedToMegabytes));
        // RLIMIT_CPU counts CPU time, not wall-clock time, so the limit is independent of system load.
        const ProcessResult result = runWithLimits(
            root(), file.endsWith(".psm") ? "detect data/x.psm data --threads 1" : "check data --threads 1",
            {{RLIMIT_DATA, 300 << 20}, {RLIMIT_CPU, 10}});
        VERIFY_CONTAINS(result.standardOutput + result.standardError, message);
        VERIFY_CONTAINS(result.standardOutput + result.standardError, file);
        QCOMPARE(result.exitCode, 1);
    }

    void convertPreventsPathTraversal() {
        QByteArray imagesJson;
        int id = 0;
        for (const char* name : {"../../a.jpg", "/b.jpg", R"(..\\..\\c.jpg)", "x/../../../d.jpg", "..",
                                 R"(..\u0000/e.jpg)", "images/../../f.jpg"}) {
            imagesJson += QString(R"(%1{"id":%2,"file_name":"%3","width":9,"height":9})")
                              .arg(id > 0 ? "," : "")
                              .arg(id)
                              .arg(name)
                              .toUtf8();
            ++id;
        }
        writeFile(root() / "in/all.json", R"({"images":[)" + imagesJson +
                                              R"(],"categories":[{"id":1,"name":"../../g"}],)"
                                              R"("annotations":[{"image_id":0,"category_id":1,"bbox":[1,1,5,5]}]})");
        for (const char* format : {"voc", "yolo", "labelme"}) {
            const fs::path outputDirectory = root() / format / "one/two/output";
            const ProcessResult result =
                runPartscope(root(), QString("convert in %1 --to %2").arg(toQString(outputDirectory), format));
            VERIFY_CONTAINS(result.standardError, "in 7 images");
            int fileCount = 0;
            for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root() / format)) {
                fileCount += entry.is_regular_file() ? 1 : 0;
                QVERIFY(entry.is_directory() || entry.path().string().starts_with(outputDirectory.string()));
            }
            QVERIFY(fileCount >= 7);
        }
    }

    void fullDiskPreservesExistingModel() {
        const ProcessResult result =
            runWithLimits(root(), "train detector data --out out/model.psm", {{RLIMIT_FSIZE, 10'000}});
        VERIFY_CONTAINS(result.standardError, "model.psm: cannot be written");
        QCOMPARE(result.exitCode, 1);
        verifyModelUnchanged();
    }

    void sigintPreservesExistingModel() {
        QProcess process;
        startAndSuspendTraining(process, root());
        kill(static_cast<pid_t>(process.processId()), SIGINT);
        kill(static_cast<pid_t>(process.processId()), SIGCONT);
        const ProcessResult result = waitForResult(process);
        VERIFY_CONTAINS(result.standardError, "Interrupted: no model was written");
        QCOMPARE(result.exitCode, -1);
        verifyModelUnchanged();
    }

    void deletedDatasetFailsAndPreservesExistingModel() {
        writeHardwareScenes(root() / "data", 3, 30, 30);
        QProcess process;
        startAndSuspendTraining(process, root());
        fs::remove_all(root() / "data");
        kill(static_cast<pid_t>(process.processId()), SIGCONT);
        const ProcessResult result = waitForResult(process);
        VERIFY_CONTAINS(result.standardError, ".jpg: no such file");
        QCOMPARE(result.exitCode, 1);
        verifyModelUnchanged();
    }

    void outputIsLocaleIndependent() {
        QCOMPARE(QProcess::execute("localedef", {"-i", "de_DE", "-f", "UTF-8", toQString(root() / "de_DE.UTF-8")}), 0);
        qputenv("LOCPATH", root().c_str());
        const auto collectOutputs = [&](const char* locale) {
            qputenv("LC_ALL", locale);
            const fs::path directory = root() / "in" / locale;
            fs::create_directories(directory);
            QByteArray standardOutput;
            for (QString arguments :
                 {"train detector @data --out trained.psm --set scan.rounds=1", "detect @out/model.psm @data",
                  "evaluate trained.psm @data --json --include-training", "convert @data yolo --to yolo",
                  "convert @data coco.json --to coco", "report trained.psm @data --out report.html --include-training",
                  "render trained.psm --view objective --out view.csv",
                  "render trained.psm --view pr --data @data --out view.svg --include-training"}) {
                const ProcessResult result = runPartscope(directory, arguments.replace('@', "../../"));
                standardOutput += result.exitCode == 0 ? result.standardOutput.toUtf8()
                                                       : throw Error(result.standardError.toStdString());
            }
            std::map<fs::path, QByteArray> files{{"output", standardOutput}};
            std::vector<std::string> warnings;
            for (const fs::path& file : listFilesRecursively(directory, warnings)) {
                files[file.lexically_relative(directory)] = readFile(file);
            }
            return files;
        };
        const auto cLocaleOutputs = collectOutputs("C.UTF-8");
        const auto germanOutputs = collectOutputs("de_DE.UTF-8");
        QProcess localeProcess;
        localeProcess.start("locale", {"decimal_point"});
        QCOMPARE(waitForResult(localeProcess).standardOutput, ",\n");
        for (const auto& [name, bytes] : cLocaleOutputs) {
            QVERIFY2(germanOutputs.at(name) == bytes, name.c_str());
        }
    }

private:
    fs::path root() const { return directory_->path(); }
    void verifyModelUnchanged() const {
        QVERIFY(readFile(root() / "out/model.psm") == readStoredModel("detector-1.psm"));
        QCOMPARE(listEntries(root() / "out").size(), 1U);
    }

    std::unique_ptr<TemporaryDirectory> directory_;
};

QTEST_GUILESS_MAIN(ErrorHandlingTest)
#include "error_handling_test.moc"
