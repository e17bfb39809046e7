// Each row is a directory tree, and the records that it must resolve to.

#include "engine/core/sequences.h"
#include "engine/core/text.h"
#include "engine/io/files.h"
#include "engine/io/labels/dataset_summary.h"
#include "tests/support/checks.h"
#include "tests/support/dataset_fixtures.h"
#include "tests/support/hardware_fixtures.h"

#include <QJsonArray>

using namespace partscope;
namespace fs = std::filesystem;

namespace {

/// The box 20, 10, 60, 50 as class 0 and as class 1.
constexpr const char* kRow0 = "0 0.2 0.3 0.2 0.4\n";
constexpr const char* kRow1 = "1 0.2 0.3 0.2 0.4\n";
constexpr const char* kCsvHeader = "filename,class,xmin,ymin,xmax,ymax\n";

QByteArray createCsv(const QByteArrayList& imagesAndClasses) {
    return kCsvHeader + imagesAndClasses.join(",20,10,60,50\n") + ",20,10,60,50\n";
}

QByteArray createOneBoxCoco(const QByteArray& image, const QByteArray& label, const QByteArray& extraFields = {}) {
    return createCocoFile({image}, R"({"id":18,"name":")" + label + "\"}",
                          R"({"id":1,"image_id":101,"category_id":18,"bbox":[20,10,40,40])" + extraFields + "}");
}

/// In `expectedRecords`, "@" stands for the box 20 10 60 50. If `expectedDiagnostic` is empty, no error is expected.
void addCase(const char* name, const FileTree& files, const QString& expectedRecords,
             const QString& expectedDiagnostic = {}, const QString& openedPath = ".") {
    QTest::newRow(name) << files << QString(expectedRecords).replace("@", "20 10 60 50") << expectedDiagnostic
                        << openedPath;
}

void addSplitCases() {
    const FileTree dayAndNight{{"images/day/a.png", ""},
                               {"labels/day/a.txt", kRow0},
                               {"images/night/b.png", ""},
                               {"labels/night/b.txt", kRow0}};
    const auto withFiles = [](FileTree files, const FileTree& extraFiles) {
        files.append_range(extraFiles);
        return files;
    };
    const char* daySplit = "train images/day/a.png: cat @ | val images/night/b.png: cat @";
    addCase("is_valid column",
            {{"a.png", ""},
             {"b.png", ""},
             {"x.csv",
              "image,class,xmin,ymin,xmax,ymax,is_valid\na.png,cat,20,10,60,50,False\nb.png,cat,20,10,60,50,True"}},
            "train a.png: cat @ | val b.png: cat @");
    addCase("YAML directories",
            withFiles(dayAndNight, {{"data.yaml", "train: images/day\nval: [images/night]\nnames: [cat]"}}), daySplit);
    addCase("YAML paths of another machine",
            withFiles(
                dayAndNight,
                {{"data.yaml", "path: /content/set\ntrain: ../images/day\nval: C:\\set\\images\\night\nnames: [cat]"}}),
            daySplit);
    addCase("YAML lists",
            withFiles(dayAndNight, {{"data.yaml", "train: x.txt\nval: y.txt\nnames: {0: cat}"},
                                    {"x.txt", "./images/day/a.png\r\n"},
                                    {"y.txt", "/old/images/night/b.png"}}),
            daySplit);
    addCase("YAML in another directory",
            withFiles(dayAndNight, {{"cfg/my.yaml", "path: ..\ntrain: images/day\nval: images/night\nnames: [cat]"}}),
            daySplit, {}, "cfg/my.yaml");
    addCase("val inside train",
            withFiles(dayAndNight, {{"data.yaml", "train: images\nval: images/night\nnames: [cat]"}}), daySplit,
            "listed for both");
    addCase("val equal to train", withFiles(dayAndNight, {{"data.yaml", "train: images\nval: images\nnames: [cat]"}}),
            "images/day/a.png: cat @ | images/night/b.png: cat @");
    const FileTree dayOnly = withFiles(dayAndNight, {{"data.yaml", "train: images/day\nnames: [cat]"}});
    addCase("unlisted image", dayOnly, "images/day/a.png: cat @ | unused images/night/b.png: cat @");
    addCase("named manifest", dayOnly, "images/day/a.png: cat @", "b.png: not listed in data.yaml", "data.yaml");
    addCase("two manifests",
            withFiles(dayAndNight,
                      {{"a.yaml", "train: images/day\nnames: [cat]"}, {"b.yaml", "train: images/night\nnames: [dog]"}}),
            "images/day/a.png: class 0 @ | images/night/b.png: class 0 @", "both a.yaml and b.yaml");
    addCase("obj.data",
            {{"obj/a.png", ""},
             {"obj/a.txt", kRow0},
             {"obj/b.png", ""},
             {"obj/b.txt", kRow0},
             {"coco.names", "walrus"},
             {"my.names", "cat"},
             {"t.txt", "data/obj/a.png"},
             {"v.txt", "data/obj/b.png"},
             {"obj.data", "train = data/t.txt\nvalid = data/v.txt\nnames = data/my.names"}},
            "train obj/a.png: cat @ | val obj/b.png: cat @");
    addCase(
        "background without a label file",
        withFiles(dayAndNight, {{"images/night/c.png", ""},
                                {"images/x/d.png", ""},
                                {"data.yaml", "train: images/day\nval: images/night\ntest: images/x\nnames: [cat]"}}),
        QString(daySplit) + " | val images/night/c.png:  | test images/x/d.png: unlabelled");

    const FileTree devkit{{"JPEGImages/a b.jpg", ""},
                          {"Annotations/a b.xml", createVocFile("cat")},
                          {"JPEGImages/c.jpg", ""},
                          {"Annotations/c.xml", createVocFile("cat")}};
    addCase("per-class ImageSets",
            withFiles(devkit, {{"ImageSets/Main/cat_train.txt", "a b  1\n"}, {"ImageSets/Main/cat_val.txt", "c -1\n"}}),
            "train JPEGImages/a b.jpg: cat @ | val JPEGImages/c.jpg: cat @");
    addCase("lone test list", withFiles(devkit, {{"ImageSets/test.txt", "c"}, {"SegmentationClass/c.png", ""}}),
            "train JPEGImages/a b.jpg: cat @ | test JPEGImages/c.jpg: cat @", "a mask");
    addCase("loose lists",
            withFiles(devkit, {{"train.txt", "JPEGImages/c.jpg"}, {"eval.txt", "a b.jpg"}, {"valid.txt", "a b.jpg"}}),
            "val JPEGImages/a b.jpg: cat @ | train JPEGImages/c.jpg: cat @");
    addCase("lists with label files",
            withFiles(devkit, {{"train.txt", "./JPEGImages/c.jpg ./Annotations/c.xml"}, {"valid.txt", "a b.xml"}}),
            "val JPEGImages/a b.jpg: cat @ | train JPEGImages/c.jpg: cat @");
    addCase("one qualified directory", {{"train_aug/a.png", ""}, {"validate/a.png", ""}},
            "train train_aug/a.png: unlabelled | val validate/a.png: unlabelled");
    addCase("test images without annotations",
            {{"a.png", ""},
             {"b.png", ""},
             {"train.json", createOneBoxCoco("a.png", "cat")},
             {"test.json", createCocoFile({"b.png"}, "", "")}},
            "train a.png: cat @ | test b.png: unlabelled");
    addCase("tables per split",
            {{"a.png", ""},
             {"b.png", ""},
             {"train_labels.csv", createCsv({"a.png,cat"})},
             {"test_labels.csv", createCsv({"b.png,dog"})}},
            "train a.png: cat @ | test b.png: dog @");
    const FileTree coco{
        {"train2017/1.png", ""},
        {"val2017/1.png", ""},
        {"annotations/instances_train2017.json", createOneBoxCoco("1.png", "cat")},
        {"annotations/instances_val2017.json", createCocoFile({"1.png"}, R"({"id":18,"name":"cat"})", "")},
        {"annotations/captions_train2017.json",
         createCocoFile({"1.png"}, "", R"({"id":1,"image_id":101,"caption":"A cat."})")}};
    addCase("COCO's own layout", coco, "train train2017/1.png: cat @ | val val2017/1.png: ", "COCO captions");
    addCase("split directories with affixes",
            {{"train_data/seg_train/a.png", ""},
             {"train_data/seg_train/a.xml", createVocFile("cat")},
             {"train_data/seg_eval/a.png", ""}},
            "val train_data/seg_eval/a.png: unlabelled | train train_data/seg_train/a.png: cat @");
    addCase("class names that resemble splits", {{"train_station/a.png", ""}, {"test_tube/a.png", ""}},
            "test_tube/a.png: unlabelled | train_station/a.png: unlabelled");
}

void addPairingCases() {
    const std::pair<std::string, QByteArray> classes{"classes.txt", "cat\ndog"};
    addCase("double extension", {{"x.JPG.jpg", ""}, {"x.JPG.txt", kRow0}, {"x.JPG", ""}, {"x.txt", kRow1}, classes},
            "x.JPG: dog @ | x.JPG.jpg: cat @");
    addCase("same stem", {{"a.jpg", ""}, {"a.png", ""}, {"a.txt", kRow0}, classes},
            "a.jpg: unlabelled | a.png: unlabelled", R"(it could be "a.jpg" or "a.png")");
    addCase("orphan in another split", {{"labels/train/1.txt", kRow0}, {"images/val/1.png", ""}, classes},
            "images/val/1.png: unlabelled | labels/train/1 (missing): unlabelled");
    addCase("orphan in another sequence", {{"labels/s1/1.txt", kRow0}, {"images/s2/1.png", ""}, classes},
            "images/s2/1.png: unlabelled | labels/s1/1 (missing): unlabelled");
    addCase("orphan beside other labels",
            {{"1.xml", createVocFile("cat")}, {"2.xml", createVocFile("dog")}, {"2.png", ""}, {"old/1.png", ""}},
            "1 (missing): cat @ | 2.png: dog @ | old/1.png: unlabelled");
    addCase(
        "copied file name",
        {{"1.xml", createVocFile("cat", "<filename>2.png</filename>")}, {"2.xml", createVocFile("dog")}, {"2.png", ""}},
        "1.png (missing): cat @ | 2.png: dog @");
    addCase("unrelated directory names", {{"photos/1.png", ""}, {"gt/1.xml", createVocFile("cat")}},
            "photos/1.png: cat @");
    addCase("row for a deleted namesake",
            {{"s1/2.png", ""}, {"s2/1.png", ""}, {"all.csv", createCsv({"s1/1.png,cat"})}},
            "s1/1.png (missing): cat @ | s1/2.png: unlabelled | s2/1.png: unlabelled");
    addCase("ambiguous row", {{"s1/1.png", ""}, {"s2/1.png", ""}, {"all.csv", createCsv({"1.png,cat"})}},
            "s1/1.png: unlabelled | s2/1.png: unlabelled", R"("s1/1.png" or "s2/1.png")");
    addCase("two rows for one image", {{"1.png", ""}, {"all.csv", createCsv({"/x/1.png,cat", "/y/1.png,dog"})}},
            "1.png: unlabelled", "both the entries");
    addCase("two spellings of one image", {{"a.png", ""}, {"all.csv", createCsv({"./a.png,cat", "A.PNG,dog"})}},
            "a.png: cat @; dog @");
    addCase("caption", {{"1.png", ""}, {"1.txt", "2 cats on a sofa"}, {"all.csv", createCsv({"1.png,cat"})}},
            "1.png: cat @", "1.txt: text, such as a caption");
    addCase("runs",
            {{"valid/images/a.png", ""},
             {"valid/labels/a.txt", kRow0},
             {"runs/detect/val/labels/a.txt", kRow1},
             {"runs/detect/val/a.png", ""},
             classes},
            "valid/images/a.png: cat @", "runs/detect: the output");
    addCase(
        "stale journal",
        {{"a.png", ""}, {".partscope/journal.jsonl", R"({"image":"a.png","review":"reviewed","time":1,"version":1})"}},
        "a.png: unlabelled");
    addCase("journal of a replaced image",
            {{"a.png", ""},
             {".partscope/journal.jsonl",
              R"({"image":"a.png","bytes":1,"review":"reviewed","unsaved":[{"class":"cat","box":[1,1,9,9]}]})"}},
            "a.png: unlabelled");
    addCase("conflicting journal",
            {{"a.png", ""},
             {"a.xml", createVocFile("dog")},
             {".partscope/journal.jsonl", R"({"image":"a.png","file":"1","review":"in progress","unsaved":[]})"}},
            "a.png: dog @", "a.xml: changed after an unsaved edit");
}

void addReaderCases() {
    const auto addFileCase = [](const char* name, const char* file, const QByteArray& content, const QString& boxes,
                                const QString& diagnostic = {}) {
        addCase(name, {{"a.png", ""}, {"data.yaml", "names: [cat]\nkpt_shape: [2, 2]"}, {file, content}},
                "a.png: " + boxes, diagnostic);
    };
    addFileCase("RetinaNet", "x.csv", "a.png,20,10,60,50,cat\n", "cat @");
    addFileCase("title, CR and trailing separators", "x.csv", "Boxes,,\ra.png,20,10,60,50,cat,\r", "cat @");
    addFileCase("malformed first row", "x.csv", "a.png,20,,60,50,\na.png,20,10,60,50,cat", "unlabelled",
                "row 1 is neither");
    addFileCase("sizes without a header", "x.csv", "a.png,20,10,4,4,cat\n", "unlabelled", "add a header");
    addFileCase("no class column", "x.csv", "image,xmin,ymin,xmax,ymax\na.png,20,10,60,50\n", "object @");
    addFileCase("Kaggle wheat", "x.csv", "image_id,width,height,bbox,source\na,200,100,\"[20.0, 10, 40, 40]\",shed\n",
                "object @", "x, y, width, height");
    addFileCase("makesense", "x.csv",
                "label_name,bbox_x,bbox_y,bbox_width,bbox_height,image_name,image_width,image_height\ncat,20,10,40,40,"
                "a.png,200,100",
                "cat @");
    addFileCase("makesense without a header", "x.csv", "cat,20,10,40,40,a.png,200,100", "cat @");
    addFileCase("Open Images", "x.csv",
                "ImageID,LabelName,Confidence,XMin,XMax,YMin,YMax,IsGroupOf\na,cat,1,0.1,0.3,0.1,0.5,-1", "cat @");
    addFileCase("image and box sizes", "x.csv",
                "filename,width,height,class,xmin,ymin,w,h\na.png,200,100,cat,20,10,40,40", "cat @");
    addFileCase("centres", "x.csv", "image,label,x_center,y_center,width,height\na.png,cat,40,30,40,40", "cat @");
    addFileCase("normalised corners", "x.csv", "image,label,x,y,w,h\na.png,cat,0.1,0.1,0.2,0.4", "cat @",
                "read as the top-left corner");
    addFileCase("normalised centres", "x.csv", "image,label,x,y,w,h\na.png,cat,0.7,0.3,0.4,0.4", "cat 100 10 180 50",
                "read as the centre");
    addFileCase("three decimals", "x.csv", QByteArray(kCsvHeader) + "a.png,cat,1.125,10,60,50", "cat 1.125 10 60 50");
    addFileCase("detections", "x.csv", "image,class,score,x0,y0,x1,y1\na.png,cat,0.9,20,10,60,50", "unlabelled",
                "detections, not labels");
    addFileCase("keypoints by kpt_shape", "a.txt", "0 0.2 0.3 0.2 0.4 0.9 0.9 0.1 0.1", "cat @");
    addFileCase("keypoints by flags", "a.txt", "0 0.2 0.3 0.2 0.4 0.9 0.9 2 0 0 0", "cat @");
    addFileCase("confidence", "a.txt", "0 0.2 0.3 0.2 0.4 0.93", "unlabelled ? cat @");
    addFileCase("YOLO polygon", "a.txt", "0 0.1 0.1 0.3 0.1 0.2 0.5", "cat @");
    addFileCase("KITTI", "a.txt", "Car 0.00 0 -1.58 587.01 173.33 614.12 200.12", "unlabelled", "error ");
    addFileCase("keras-yolo list", "x.txt", "a.png 20,10,60,50,0", "unlabelled", "x.txt: it looks like labels");
    addFileCase("labels.txt with boxes", "labels.txt", "a.png 20,10,60,50,0", "unlabelled",
                "labels.txt: it looks like labels");
    addFileCase("wrapped VOC objects", "a.xml",
                createVocFile("cat", "<objects>").replace("</object>", "</object></objects>"), "cat @");
    addFileCase(
        "Label Studio choices", "x.json",
        R"([{"data":{"image":"a.png"},"annotations":[{"result":[{"id":"r","original_width":200,"original_height":100,"value":{"x":10,"y":10,"width":20,"height":40}},{"id":"r","value":{"choices":["cat"]}}]}]}])",
        "cat @");
    addFileCase("unknown JSON", "x.json", R"({"a.png":{"box2d":[1,2,3,4]}})", "unlabelled",
                "x.json: it looks like labels");
    addFileCase("unsupported container", "x.tfrecord", "?", "unlabelled", "x.tfrecord: it may hold labels");
    addFileCase(
        "Apple's CreateML keys", "x.json",
        R"([{"imagefilename":"a.png","annotation":[{"label":"cat","coordinates":{"x":40,"y":30,"width":40,"height":40}}]}])",
        "cat @");
    addFileCase("rotation in COCO", "x.json",
                createCocoFile({"a.png"}, R"({"id":1,"name":"cat"})",
                               R"({"image_id":101,"category_id":1,"bbox":[70,40,60,20],"attributes":{"rotation":90}})"),
                "cat 90 20 110 80");
    addFileCase(
        "CVAT shapes", "x.xml",
        R"(<annotations><image name="a.png"><tag label="sky"/><ellipse label="cat" cx="40" cy="30" rx="20" ry="20"/><mask label="cat" left="20" top="10" width="40" height="40"/></image></annotations>)",
        "cat @; cat @");
    addFileCase("VOC polygon", "a.xml",
                createVocFile("cat", "<object><name>nut</name><polygon><x1>5</x1><y1>5</y1><x2>30</x2><y2>5</"
                                     "y2><x3>20</x3><y3>30</y3></polygon></object>"),
                "cat @; nut 5 5 30 30");
    addFileCase(
        "VIA", "x.json",
        R"({"_via_img_metadata":{"a.png9":{"filename":"a.png","regions":[{"shape_attributes":{"name":"rect","x":20,"y":10,"width":40,"height":40},"region_attributes":{"age":"3","Class":"cat"}}]}}})",
        "cat @");
    addFileCase(
        "Label Studio", "x.json",
        R"([{"data":{"image":"/data/upload/1/0a1b2c3d-a.png"},"annotations":[{"result":[{"original_width":200,"original_height":100,"value":{"x":30,"y":10,"width":20,"height":40,"rotation":90,"rectanglelabels":["cat"]}}]}]}])",
        "cat @");
    addFileCase(
        "Label Studio prediction", "x.json",
        R"([{"data":{"img":"s3://b/a.png"},"annotations":[],"predictions":[{"result":[{"value":{"x":10,"y":10,"width":20,"height":40,"rectanglelabels":["cat"]}}]}]}])",
        "unlabelled ? cat @");
    const auto createSize = [](const char* width, const char* height) {
        return QByteArray("<size><width>") + width + "</width><height>" + height + "</height></size>";
    };
    addFileCase("resized copy", "a.xml", createVocFile("cat", createSize("400", "200")), "cat 10 5 30 25",
                "were scaled");
    addFileCase("wrong declared size", "a.xml", createVocFile("cat", createSize("20", "10")), "cat @",
                "were not scaled");
    addFileCase("undeterminable size", "a.xml", createVocFile("cat", createSize("416", "416")), "unlabelled",
                "could refer to either");
    addFileCase("another code page", "x.csv", createCsv({"a.png,caf\xE9"}), "unlabelled", "--encoding NAME");
}

std::string formatClassIds(const Dataset& dataset) {
    return joinStrings(mapToVector(dataset.classes,
                                   [&](const std::string& name) {
                                       return name + "=" + std::to_string(dataset.classIds.byName.at(name));
                                   }),
                       " ");
}

} // namespace

class DatasetLayoutTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void openResolvesTree_data() {
        QTest::addColumn<FileTree>("files");
        QTest::addColumn<QString>("expectedRecords");
        QTest::addColumn<QString>("expectedDiagnostic");
        QTest::addColumn<QString>("openedPath");
        addSplitCases();
        addPairingCases();
        addReaderCases();
    }
    void openResolvesTree() {
        QFETCH(const FileTree, files);
        QFETCH(const QString, expectedRecords);
        QFETCH(const QString, expectedDiagnostic);
        QFETCH(const QString, openedPath);
        const TemporaryDirectory directory;
        writeTree(directory / "x/y/z", files);
        const Dataset dataset = openDataset(directory / "x/y/z" / toPath(openedPath));
        QCOMPARE(formatRecords(dataset), expectedRecords.toStdString());
        VERIFY_CONTAINS(formatDiagnostics(dataset), expectedDiagnostic);
        QVERIFY2(!expectedDiagnostic.isEmpty() || dataset.errors.empty(), formatDiagnostics(dataset).c_str());
    }

    void openPreservesClassIds() {
        const TemporaryDirectory directory;
        writeTree(directory / "blank", {{"a.png", ""}, {"a.txt", "2 .2 .3 .2 .4"}, {"classes.txt", "cat\n\ndog\n\n"}});
        QCOMPARE(formatClassIds(openDataset(directory / "blank")), "cat=0 dog=2");
        writeTree(directory / "unnamed", {{"a.png", ""}, {"a.txt", "10 .2 .3 .2 .4\n2 .2 .3 .2 .4"}});
        QCOMPARE(formatClassIds(openDataset(directory / "unnamed")), "class 2=2 class 10=10");
        writeTree(directory / "named", {{"a.png", ""}, {"a.txt", kRow0}, {"classes.txt", "cat"}, {"my.names", "dog"}});
        QCOMPARE(formatClassIds(openDataset(directory / "named/my.names")), "dog=0");
        writeTree(
            directory / "root",
            {{"a.png", ""},
             {"x.json",
              createCocoFile(
                  {"a.png"},
                  R"({"id":0,"name":"pets","supercategory":"none"},{"id":7,"name":"dog","supercategory":"pets"},{"id":3,"name":"cat","supercategory":"pets"})",
                  "")}});
        QCOMPARE(formatClassIds(openDataset(directory / "root")), "cat=3 dog=7");
    }

    void openDecodesNamedEncoding() {
        const TemporaryDirectory directory;
        writeTree(directory.path(), {{"a.png", ""}, {"x.csv", createCsv({"a.png,\xC3\xA8\xB9\xB7"})}});
        QVERIFY(openDataset(directory / "x.csv").hasEncodingErrors);
        QCOMPARE(formatRecords(openLabels({.path = directory.path(), .encoding = "GBK"}, Workers())),
                 "a.png: 猫狗 20 10 60 50");
        VERIFY_FAILS(openLabels({.path = directory.path(), .encoding = "klingon"}, Workers()), "unknown encoding");
    }

    void openReadsNameThatIsNotUtf8() {
        const TemporaryDirectory directory;
        writeTree(directory.path(), {{"a.png", ""}, {"a.txt", kRow0}, {"classes.txt", "cat"}});
        fs::rename(directory / "a.png", directory / "caf\xE9.png");
        fs::rename(directory / "a.txt", directory / "caf\xE9.txt");
        QCOMPARE(formatRecords(openDataset(directory.path())), "caf\xE9.png: cat 20 10 60 50");
    }

    void summaryCountsSplitsAndClasses() {
        const TemporaryDirectory directory;
        writeTree(directory.path(), {{"train/a.png", ""},
                                     {"train/a.txt", QByteArray(kRow1) + kRow1},
                                     {"val/a.png", ""},
                                     {"classes.txt", "cat\ndog"},
                                     {"notes.txt", "Hello"}});
        const DatasetSummary summary = summariseDataset(openDataset(directory.path()));
        QCOMPARE(summary.formatHeadline(), "YOLO · 1 train, 1 val · 2 classes · 1 ignored");
        const QJsonValue json = summary.toJson();
        QCOMPARE(json["splits"]["val"], QJsonValue(QJsonObject{{"images", 1}, {"finished", 0}, {"boxes", 0}}));
        QCOMPARE(json["classes"][1], QJsonValue(QJsonObject{{"name", "dog"}, {"id", 1}, {"boxes", 2}}));
        QCOMPARE(json["ignored_files"][0]["path"].toString(), "notes.txt");
    }
};

QTEST_GUILESS_MAIN(DatasetLayoutTest)
#include "dataset_layout_test.moc"
