#include "engine/core/random.h"
#include "engine/core/text.h"
#include "engine/io/files.h"
#include "engine/io/formats/label_format.h"
#include "engine/io/labels/label_check.h"
#include "engine/io/labels/label_export.h"
#include "tests/support/checks.h"
#include "tests/support/dataset_fixtures.h"
#include "tests/support/hardware_fixtures.h"

#include <QImage>
#include <QImageWriter>
#include <QJsonDocument>
#include <QJsonObject>
#include <QStringEncoder>

using namespace partscope;
namespace fs = std::filesystem;

namespace {

QByteArray createVocXml(const QByteArray& corners, const QByteArray& extraXml = {}) {
    const QList<QByteArray> coordinates = corners.split(' ');
    return "<annotation>" + extraXml + "<object><name>cat</name><bndbox><xmin>" + coordinates[0] + "</xmin><ymin>" +
           coordinates[1] + "</ymin><xmax>" + coordinates[2] + "</xmax><ymax>" + coordinates[3] +
           "</ymax></bndbox></object></annotation>";
}

/// Exports `dataset` with its images to the new `directory`, and reloads it.
Dataset exportAndReload(const Dataset& dataset, LabelFormat format, const fs::path& directory) {
    const FormatTraits& traits = getTraits(format);
    exportLabels(dataset,
                 {format, traits.hasFilePerImage ? directory : directory / "labels" += traits.extension, false, true});
    return openDataset(directory);
}

double computeMaxBoxError(const Dataset& expected, const Dataset& actual) {
    double maxError = expected.records.size() == actual.records.size() ? 0 : HUGE_VAL;
    for (std::size_t p = 0; p < expected.records.size() && maxError < HUGE_VAL; ++p) {
        const bool labelsMatch = std::ranges::equal(
            expected.records[p].objects, actual.records[p].objects, [&](const Annotation& a, const Annotation& b) {
                maxError = std::max({maxError, std::abs(a.box.x0 - b.box.x0), std::abs(a.box.y0 - b.box.y0),
                                     std::abs(a.box.x1 - b.box.x1), std::abs(a.box.y1 - b.box.y1)});
                return a.label == b.label;
            });
        maxError = labelsMatch ? maxError : HUGE_VAL;
    }
    return maxError;
}

} // namespace

class LabelReadingTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void openParsesFormatVariants_data() {
        QTest::addColumn<QString>("file");
        QTest::addColumn<QByteArray>("bytes");
        const auto addRow = [](const char* name, const char* file, const QByteArray& bytes) {
            QTest::newRow(name) << file << bytes;
        };
        const QByteArray csv = "filename,class,xmin,ymin,xmax,ymax\na.png,cat,20,10,60,50\n";
        addRow("devkit VOC, 1-based coordinates", "a.xml", createVocXml("21 11 60 50"));
        addRow("labelImg VOC, pixel-edge coordinates", "a.xml", createVocXml("20 10 60 50", "<path>C:\\a.png</path>"));
        addRow("decimals", "a.xml", createVocXml("21.0 11,0 60.00 5e1"));
        addRow("reversed corners", "a.xml", createVocXml("60 50 21 11"));
        addRow("zero image size", "a.xml",
               createVocXml("21 11 60 50", "<size><width>0</width><height>0</height></size>"));
        addRow("byte-order mark", "a.XML", "\xEF\xBB\xBF" + createVocXml("21 11 60 50"));
        addRow("YOLO", "a.txt", "0 0.2 0.3 0.2 0.4\n");
        addRow("YOLO with BOM, CRLF, tabs and decimal commas", "a.txt",
               "\xEF\xBB\xBF\r\n0\t0,2\t0,3\t0,2\t0,4\r\n\r\n");
        addRow("YOLO with rounding error", "a.txt", "0 0.1999997 0.3 0.2 0.4");
        addRow(
            "labelme with reversed corners", "a.json",
            R"({"imagePath":"..\\x\\a.png","shapes":[{"label":"cat","shape_type":"rectangle","points":[[60,50],[20,10]]}]})");
        addRow(
            "COCO with category 0, a 64-bit id and no iscrowd", "all.json",
            R"({"images":[{"id":9007199254740993,"file_name":"a.png"},{"id":9007199254740992,"file_name":"b.png"}],"categories":[{"id":0,"name":"cat"}],"annotations":[{"id":0,"image_id":9007199254740993,"category_id":0,"bbox":[20,10,40,40]}]})");
        addRow(
            "CreateML", "all.json",
            R"([{"image":"a.png","annotations":[{"label":"cat","coordinates":{"x":40,"y":30,"width":40,"height":40}}]}])");
        addRow(
            "CVAT", "all.xml",
            R"(<annotations><image name="a.png"><box label="cat" xtl="20" ytl="10" xbr="60" ybr="50"/></image></annotations>)");
        addRow("imglab", "all.xml",
               "<dataset><images><image file='a.png'><box top='10' left='20' width='40' "
               "height='40'><label>cat</label></box></image></images></dataset>");
        addRow("CSV", "all.csv", csv);
        addRow("CSV with mismatched image extension", "all.csv", QByteArray(csv).replace(".png", ".jpg"));
        addRow("CSV from a spreadsheet", "all.csv",
               "My boxes;;;\r\n\r\nClass;FileName;XMin;YMin;XMax;YMax\r\n;;;;;\r\ncat ;a.png;20,0;10;60;50\r\n");
        addRow("CSV with units and totals", "all.csv",
               "filename,class,xmin,ymin,xmax,ymax\n,,px,px,px,px\na.png,cat,20,10,60,50\nTotal,,20,10,60,50\n");
        addRow("CSV with three decimals", "all.csv", QByteArray(csv).replace("0,", "0.000,"));
        addRow(
            "CSV as UTF-16", "all.tsv",
            QStringEncoder(QStringEncoder::Utf16LE, QStringEncoder::Flag::WriteBom)(QString(csv).replace(',', '\t')));
    }
    void openParsesFormatVariants() {
        QFETCH(const QString, file);
        QFETCH(const QByteArray, bytes);
        const TemporaryDirectory directory;
        writeBlankImage(directory / "a.png");
        writeFile(directory / "classes.txt", "cat\r\n");
        writeFile(directory / toPath(file), bytes);
        const Dataset dataset = openDataset(directory.path());
        QCOMPARE(joinStrings(dataset.errors, "\n"), "");
        QCOMPARE(formatBoxes(dataset.records[0].objects), "cat 20 10 60 50");
        QCOMPARE(dataset.records[0].reviewStatus, ReviewStatus::Reviewed);
        QCOMPARE(dataset.classes, std::vector<std::string>{"cat"});
    }

    void openReportsMalformedFiles_data() {
        QTest::addColumn<QString>("file");
        QTest::addColumn<QByteArray>("bytes");
        QTest::addColumn<QString>("message");
        const auto addRow = [](const char* file, const QByteArray& bytes, const char* message) {
            QTest::newRow(message) << file << bytes << message;
        };
        const QByteArray header = "filename;class;xmin;ymin;xmax;ymax\n";
        addRow("labels.csv", "", "labels.csv: the file is empty");
        addRow("coco.json", "\n", "coco.json: the file is empty");
        addRow("coco.json", R"({"images": [{"id": 1,)", "coco.json: line 1 is not valid JSON");
        addRow("labels.csv", header, "labels.csv: the file lists no images");
        addRow("labels.csv", header + "a.png;cat;20;10;1.600;50", R"(row 2: "1.600" has an ambiguous decimal)");
        addRow("labels.csv", header + "a.png;cat;2;1;6;5\nSum;;2;1;6;5", "row 3 was skipped");
        addRow("data.yaml", "names: [cat, cow]", R"(class 1 is "dog" here, but "cow" in)");
        addRow("classes.txt", "", "no classes.txt or data.yaml found for the YOLO labels");
    }
    void openReportsMalformedFiles() {
        QFETCH(const QString, file);
        QFETCH(const QByteArray, bytes);
        QFETCH(const QString, message);
        const TemporaryDirectory directory;
        writeBlankImage(directory / "a.png");
        writeBlankImage(directory / "b.png");
        writeFile(directory / "b.txt", "0 0.2 0.3 0.2 0.4");
        writeFile(directory / "classes.txt", "cat\ndog\n");
        writeFile(directory / toPath(file), bytes);
        const Dataset dataset = openDataset(directory.path());
        VERIFY_CONTAINS(joinStrings(dataset.errors, "\n") + joinStrings(dataset.warnings, "\n"), message);
    }

    void exportReplacesOverlongFileName() {
        const TemporaryDirectory directory;
        writeFile(directory / "in/all.csv",
                  "filename,class,xmin,ymin,xmax,ymax\n" + QByteArray(300, 'x') + ",cat,1,1,9,9");
        QCOMPARE(exportLabels(openDataset(directory / "in"), {LabelFormat::Voc, directory / "out"}).boxCount, 1);
        QVERIFY(fs::exists(directory / "out/unnamed.xml"));
    }

    void roundTripsPreserveBoxesAndNames() {
        const TemporaryDirectory directory;
        Random random("boxes");
        Dataset dataset{.root = directory / "照片 1", .classes = {"猫", "a, \"b\" <c> & d", "=1+1", "no", "007"}};
        for (const char* name : {"größe <1>.png", "sub/b,c.jpg"}) {
            AnnotationRecord record{
                .path = dataset.root / name, .name = name, .size = {641, 479}, .reviewStatus = ReviewStatus::Reviewed};
            writeBlankImage(record.path, record.size);
            for (const std::string& label : dataset.classes) {
                record.objects.push_back({label,
                                          {random.sampleUniform(0, 300), random.sampleUniform(0, 200),
                                           random.sampleUniform(310, 641), random.sampleUniform(210, 479)}});
            }
            dataset.records.push_back(record);
        }
        Dataset chainedSet = dataset;
        for (const LabelFormat format : listWritableFormats()) {
            const std::string key = getTraits(format).key;
            const Dataset firstReload = exportAndReload(dataset, format, directory / key);
            QVERIFY2(computeMaxBoxError(dataset, firstReload) <= (getTraits(format).hasIntegerCoordinates ? 0.5 : 1e-3),
                     key.c_str());
            Dataset lastReload = firstReload;
            for (int iteration = 0; iteration < 10; ++iteration) {
                lastReload = exportAndReload(lastReload, format, directory / (key + std::to_string(iteration)));
            }
            QVERIFY2(computeMaxBoxError(firstReload, lastReload) < 1e-9, key.c_str());
            chainedSet = exportAndReload(chainedSet, format, directory / (key + " chained"));
        }
        QVERIFY(computeMaxBoxError(dataset, chainedSet) <= 0.5);
    }

    void openAppliesOrientationTagToBoxes() {
        const TemporaryDirectory directory;
        {
            QImageWriter writer(toQString(directory / "a.tif"));
            writer.setTransformation(QImageIOHandler::TransformationRotate90);
            QVERIFY(writer.write(QImage(200, 100, QImage::Format_RGB32)));
        }
        writeFile(directory / "a.xml",
                  createVocXml("1 1 60 20", "<size><width>200</width><height>100</height></size>"));
        QCOMPARE(formatBoxes(openDataset(directory.path()).records[0].objects), "cat 80 0 100 60");
        writeFile(directory / "a.xml",
                  createVocXml("1 1 60 20", "<size><width>100</width><height>200</height></size>"));
        QCOMPARE(formatBoxes(openDataset(directory.path()).records[0].objects), "cat 0 0 60 20");
    }

    void checkReportsIssuesWithoutModifyingBoxes() {
        const TemporaryDirectory directory;
        for (const char* name : {"a.png", "b.png", "c.png", "d.png"}) {
            writeBlankImage(directory / name);
        }
        writeFile(directory / "a.xml", createVocXml("151 11 210 50"));
        writeFile(directory / "b.xml", createVocXml("20 10 20 50", "<path/>"));
        writeFile(directory / "c.xml", createVocXml("1 1 9 9").chopped(20));
        writeFile(directory / "classes.txt", "cat\n");
        writeFile(directory / "d.txt", "\n7 0.2 0.3 0.2 0.4\n");
        const Dataset dataset = openDataset(directory.path());
        QCOMPARE(dataset.records[0].objects[0].box.x1, 210);
        QCOMPARE(dataset.records[2].reviewStatus, ReviewStatus::Unlabelled);
        QCOMPARE(formatBoxes(dataset.records[3].objects), "class 7 20 10 60 50");
        Observer nullObserver;
        const LabelCheckReport report = checkLabels(dataset, Workers(), nullObserver);
        VERIFY_CONTAINS(joinStrings(report.errors, "\n"), "c.xml: ");
        for (const char* expectedText :
             {"extends outside the image", "b.xml: the \"cat\" box", "d.txt: line 2: class 7"}) {
            VERIFY_CONTAINS(joinStrings(report.warnings, "\n"), expectedText);
        }
    }

    void exportRejectsCollisionsAndOverwrites() {
        const TemporaryDirectory directory;
        writeBlankImage(directory / "in/a.png");
        writeBlankImage(directory / "in/a.jpg");
        writeFile(directory / "in/all.csv",
                  "filename,class,xmin,ymin,xmax,ymax\na.png,cat,20,10,60,50\na.jpg,dog,1,1,9,"
                  "9\n../../evil.png,cat,1,1,9,9\n");
        const Dataset dataset = openDataset(directory / "in");
        VERIFY_FAILS(exportLabels(dataset, {LabelFormat::Voc, directory / "out"}), "would share this file");
        QVERIFY(!fs::exists(directory / "out"));
        QCOMPARE(dataset.records[2].name, "evil.png");

        exportLabels(dataset, {LabelFormat::Coco, directory / "coco.json"});
        VERIFY_FAILS(exportLabels(dataset, {LabelFormat::Coco, directory / "coco.json"}), "the file exists");
        const QJsonDocument coco = QJsonDocument::fromJson(readFile(directory / "coco.json"));
        QCOMPARE(coco["images"][1]["file_name"].toString(), "a.png");
        QCOMPARE(coco["categories"][0]["id"].toInt(), 1);
        for (const int a : {0, 1, 2}) {
            QCOMPARE(coco["annotations"][a]["id"].toInt(), a + 1);
            QCOMPARE(coco["annotations"][a]["iscrowd"].toInt(-1), 0);
        }
    }

    void openListsImagesFirstAndSupportsCancellation() {
        const TemporaryDirectory directory;
        writeHardwareScenes(directory.path(), 0, 2, 2);
        std::stop_source stopSource;
        std::size_t listedCount = 0;
        const auto cancelAfterListing = [&](const Dataset& partialSet) {
            listedCount = partialSet.records.size();
            stopSource.request_stop();
        };
        QVERIFY_THROWS_EXCEPTION(Cancelled, openLabels({directory.path(), {}, cancelAfterListing},
                                                       Workers(1).withStopToken(stopSource.get_token())));
        QCOMPARE(listedCount, 2);
    }
};

QTEST_GUILESS_MAIN(LabelReadingTest)
#include "label_reading_test.moc"
