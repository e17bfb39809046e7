#include "engine/core/random.h"
#include "engine/core/text.h"
#include "engine/io/files.h"
#include "engine/io/formats/label_format.h"
#include "engine/io/labels/label_export.h"
#include "engine/io/labels/label_placement.h"
#include "engine/io/labels/label_writer.h"
#include "tests/support/checks.h"
#include "tests/support/dataset_fixtures.h"
#include "tests/support/hardware_fixtures.h"

#include <QJsonArray>
#include <QJsonDocument>

#include <format>

using namespace partscope;
namespace fs = std::filesystem;

namespace {

ExportRequest createRequest(LabelFormat format, const fs::path& directory) {
    const FormatTraits& traits = getTraits(format);
    return {format, traits.hasFilePerImage ? directory : directory / "all" += traits.extension, false, true};
}

std::string exportAndListNotes(const fs::path& source, const ExportRequest& request) {
    return joinStrings(exportLabels(openDataset(source), request).warnings, "\n");
}

QJsonValue readJson(const fs::path& file) {
    return QJsonDocument::fromJson(readFile(file)).object();
}

/// The ground truth of a generated image. Its width identifies it in any layout.
struct GeneratedImage {
    std::string name;
    Split split = Split::Train;
    Size size;
    Annotations objects;
};

/// Writes a random dataset without the product's writers.
class DatasetGenerator {
public:
    DatasetGenerator(fs::path root, int seed) : root_(std::move(root)), random_("dataset", seed), layout_(seed % 7) {
        constexpr std::array kStems{"1", "x.JPG", "a b", "größe", "猫", "a&b", "v1.2", "it's", "A,B", "train", "100%"};
        constexpr std::array kExtensions{".png", ".jpg", ".JPG", ".jpeg"};
        // Where the splits have their own directories, they reuse the same names.
        const bool hasSplitDirectories = layout_ < 3;
        int stemIndex = random_.sampleIndex(sizeOf(kStems));
        for (const Split split : {Split::Train, Split::Validation, Split::Test}) {
            stemIndex = hasSplitDirectories ? seed : stemIndex;
            for (int count = (split == Split::Test ? 0 : 1) + random_.sampleIndex(3); count > 0; --count) {
                const std::string name =
                    std::string(kStems.at(stemIndex++ % kStems.size())) + kExtensions.at(random_.sampleIndex(4));
                images.push_back({name, split, {100 + sizeOf(images), 80}, {createBox()}});
                images.back().objects.resize(1 + random_.sampleIndex(2), createBox());
            }
        }
        for (const Split split : {Split::Train, Split::Validation, Split::Test}) {
            writeSplit(split,
                       filterToVector(images, [&](const GeneratedImage& image) { return image.split == split; }));
        }
    }

    Annotation createBox() {
        const double x = random_.sampleIndex(50);
        const double y = random_.sampleIndex(40);
        return {classes.at(random_.sampleIndex(sizeOf(classes))),
                {x, y, x + 5 + random_.sampleIndex(40), y + 5 + random_.sampleIndex(30)}};
    }

    std::vector<std::string> classes{"zebra", "no", "007", "a, b", "猫"};
    std::vector<GeneratedImage> images;

private:
    void appendText(const fs::path& file, const std::string& text) const {
        appendToFile(root_ / file, QByteArray::fromStdString(text));
    }

    void writeYolo(const fs::path& file, const GeneratedImage& image) const {
        for (const auto& object : image.objects) {
            const auto [width, height] = image.size;
            appendText(file, std::format("{} {:.6f} {:.6f} {:.6f} {:.6f}\n", findNameIndex(classes, object.label),
                                         object.box.centreX() / width, object.box.centreY() / height,
                                         object.box.width() / width, object.box.height() / height));
        }
    }

    void writeVoc(const fs::path& file, const GeneratedImage& image) const {
        appendText(file, "<annotation>");
        for (const auto& object : image.objects) {
            appendText(file,
                       std::format("<object><name>{}</name><bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</"
                                   "xmax><ymax>{}</ymax></bndbox></object>",
                                   object.label, object.box.x0 + 1, object.box.y0 + 1, object.box.x1, object.box.y1));
        }
        appendText(file, "</annotation>");
    }

    void writeCoco(const fs::path& file, const std::vector<GeneratedImage>& members) const {
        QJsonArray imageList;
        QJsonArray annotations;
        QJsonArray categories;
        for (const GeneratedImage& image : members) {
            for (const auto& object : image.objects) {
                annotations.append(QJsonObject{
                    {"id", annotations.size()},
                    {"image_id", imageList.size()},
                    {"category_id", 10 * findNameIndex(classes, object.label)},
                    {"bbox", QJsonArray{object.box.x0, object.box.y0, object.box.width(), object.box.height()}}});
            }
            imageList.append(QJsonObject{{"id", imageList.size()}, {"file_name", image.name.c_str()}});
        }
        for (const std::string& name : classes) {
            categories.append(QJsonObject{{"id", 10 * categories.size()}, {"name", name.c_str()}});
        }
        appendToFile(
            root_ / file,
            QJsonDocument(QJsonObject{{"images", imageList}, {"annotations", annotations}, {"categories", categories}})
                .toJson());
    }

    void writeImageFiles(const GeneratedImage& image, const std::string& split) const {
        const std::string stem = fs::path(image.name).stem().string();
        const std::array directories{"images/" + split,         split + "_set",        split + "2017",
                                     std::string("JPEGImages"), std::string("images"), std::string("photos"),
                                     std::string("photos")};
        writeBlankImage(root_ / directories.at(layout_) / image.name, image.size);
        if (layout_ == 0 || layout_ == 4) {
            writeYolo((layout_ == 0 ? "labels/" + split : "labels") + "/" + stem + ".txt", image);
        } else if (layout_ == 1 || layout_ == 3) {
            writeVoc((layout_ == 1 ? split + "_set/" : "Annotations/") + stem + ".xml", image);
        }
        if (layout_ == 3 || layout_ == 4) {
            appendText(layout_ == 3 ? "ImageSets/Main/" + split + ".txt" : split + ".list",
                       (layout_ == 3 ? stem : "./images/" + image.name) + "\n");
        }
        for (const auto& object : layout_ == 5 ? image.objects : Annotations()) {
            appendText(split + "_labels.csv", std::format("\"{}\",{},{},{},{},\"{}\"\n", image.name, object.box.x0,
                                                          object.box.y0, object.box.x1, object.box.y1, object.label));
        }
    }

    void writeSplit(Split split, const std::vector<GeneratedImage>& members) {
        const std::string name = getSplitName(split);
        if (layout_ == 5 && !members.empty()) {
            appendText(name + "_labels.csv", "image,xmin,ymin,xmax,ymax,class\n");
        }
        for (const GeneratedImage& image : members) {
            writeImageFiles(image, name);
        }
        if ((layout_ == 0 || layout_ == 4) && !members.empty()) {
            appendText("data.yaml", std::format("{}{}: {}\n",
                                                split == Split::Train ? R"(names: [zebra, 'no', "007", 'a, b', 猫])"
                                                                        "\n"
                                                                      : "",
                                                name, layout_ == 0 ? "images/" + name : name + ".list"));
        } else if ((layout_ == 2 || layout_ == 6) && !members.empty()) {
            writeCoco("annotations/instances_" + name + ".json", members);
        }
    }

    fs::path root_;
    Random random_;
    int layout_;
};

std::string formatGroundTruth(const std::vector<GeneratedImage>& images) {
    return joinStrings(mapToVector(images,
                                   [](const GeneratedImage& image) {
                                       return std::format("{} {}: {}", image.size.width, getSplitName(image.split),
                                                          formatBoxes(image.objects));
                                   }),
                       "\n");
}

std::string formatByWidth(const Dataset& dataset) {
    auto images = mapToVector(dataset.records, [](const AnnotationRecord& record) {
        return GeneratedImage{record.name, record.split, record.size, record.objects};
    });
    std::ranges::sort(images, {}, [](const GeneratedImage& image) { return image.size.width; });
    return formatGroundTruth(images) + joinStrings(dataset.errors, "\n");
}

} // namespace

class LabelExportTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void generatedDatasetsSurviveEditAndExport() {
        const std::vector<LabelFormat> formats = listWritableFormats();
        // 7 layouts and 8 formats are coprime, so every pair occurs.
        for (int seed = 0; seed < 7 * sizeOf(formats); ++seed) {
            const TemporaryDirectory directory;
            const fs::path root = directory / "x/y/in";
            DatasetGenerator generator(root, seed);
            const auto addSeed = [&](const std::string& text) { return std::format("seed {}\n{}", seed, text); };
            const Dataset dataset = openDataset(root);
            QCOMPARE(addSeed(formatByWidth(dataset)), addSeed(formatGroundTruth(generator.images)));

            AnnotationRecord record = dataset.records[seed % dataset.records.size()];
            record.source = resolveEditableSource(dataset, {}, record);
            record.objects.front().box = generator.createBox().box;
            record.objects.push_back({"new <class>", generator.createBox().box});
            generator.images[record.size.width - 100].objects = record.objects;
            QCOMPARE(
                joinStrings(LabelWriter(dataset).saveRecords({record}, LabelWriter::Mode::WriteAllFiles).errors, ""),
                "");
            const Dataset edited = openDataset(root);
            QCOMPARE(addSeed(formatByWidth(edited)), addSeed(formatGroundTruth(generator.images)));
            QVERIFY(std::ranges::includes(edited.classIds.byName, dataset.classIds.byName));

            const ExportRequest request = createRequest(formats[seed % formats.size()], directory / "x/y/out");
            exportLabels(edited, request);
            for (const fs::path& path : {directory / "x/y/out", request.outputPath}) {
                const Dataset exported = openDataset(path);
                QCOMPARE(addSeed(formatByWidth(exported)), addSeed(formatGroundTruth(generator.images)));
                QVERIFY(exported.classIds.scheme != edited.classIds.scheme ||
                        exported.classIds.byName == edited.classIds.byName);
            }
        }
    }

    void splitIsStratifiedAndSeeded() {
        const auto createItems = [](int count) {
            return mapIndices(
                count, [](int i) { return SplitItem{std::to_string(i), {"common", i % 20 == 0 ? "rare" : "common"}}; });
        };
        std::vector<SplitItem> items = createItems(200);
        assignStratifiedSplit(items, SplitRatios::parse("70/20/10"), 0);
        const auto rareItems = items | std::views::stride(20);
        for (const auto& [split, count] : {std::pair(Split::Train, 140), {Split::Validation, 40}, {Split::Test, 20}}) {
            QCOMPARE(std::ranges::count(items, split, &SplitItem::split), count);
            QCOMPARE(std::ranges::count(rareItems, split, &SplitItem::split), count / 20);
        }
        std::vector<SplitItem> otherItems = createItems(200);
        assignStratifiedSplit(otherItems, SplitRatios::parse("70/20/10"), 1);
        QVERIFY(!std::ranges::equal(items, otherItems, {}, &SplitItem::split, &SplitItem::split));

        std::vector<SplitItem> twoItems = createItems(2);
        assignStratifiedSplit(twoItems, {}, 0);
        QVERIFY(twoItems[0].split != twoItems[1].split);
        for (const char* text : {"80", "80/30", "0/100", "80/x", "110/-10"}) {
            VERIFY_FAILS(SplitRatios::parse(text), "sum to 100");
        }
    }

    void imagesKeepSplitWhenOthersAreAdded() {
        const TemporaryDirectory directory;
        std::map<fs::path, Split> splits;
        for (int round = 0; round < 4; ++round) {
            for (int i = 0; i < 10; ++i) {
                const std::string stem = std::format("{}-{}", i, round);
                writeTree(directory / "in", {{stem + ".png", ""}, {stem + ".xml", createVocFile("cat")}});
            }
            exportLabels(openDataset(directory / "in"),
                         createRequest(LabelFormat::Yolo, directory / std::to_string(round)));
            const Dataset exported = openDataset(directory / std::to_string(round));
            QCOMPARE(std::ranges::count(exported.records, Split::Validation, &AnnotationRecord::split),
                     2 * (round + 1));
            for (const AnnotationRecord& record : exported.records) {
                QCOMPARE(splits.try_emplace(record.name, record.split).first->second, record.split);
            }
        }
    }

    void exportStatesWhatItOmits() {
        const TemporaryDirectory directory;
        writeTree(directory / "in", {{"a.png", ""},
                                     {"a.txt", "0 0.1 0.1 0.3 0.1 0.2 0.5"},
                                     {"b.png", ""},
                                     {"b.txt", "0 0 0.3 0.2 0.4"},
                                     {"c.png", ""},
                                     {"c.txt", "0 0.2 0.3 0.2 0.4"},
                                     {"d.png", ""},
                                     {"d.txt", "0 0.2 0.3 0.2 0.4 0.9"},
                                     {"classes.txt", "cat"},
                                     {".partscope/journal.jsonl", R"({"image":"c.png","review":"in progress"})"}});
        const std::string notes =
            exportAndListNotes(directory / "in", createRequest(LabelFormat::Yolo, directory / "yolo"));
        for (const char* note : {"1 polygon: replaced", "1 box: partly outside", "1 image: left out, because",
                                 "1 image: left out (", "1 train, 1 val"}) {
            VERIFY_CONTAINS(notes, note);
        }
        QCOMPARE(readFile(directory / "yolo/labels/a.txt"), "0 0.2 0.3 0.2 0.4\n");
        QCOMPARE(readFile(directory / "yolo/labels/b.txt"), "0 0.05 0.3 0.1 0.4\n");
        QVERIFY(!fs::exists(directory / "yolo/labels/c.txt") && !fs::exists(directory / "yolo/labels/d.txt"));

        VERIFY_CONTAINS(exportAndListNotes(directory / "in", createRequest(LabelFormat::Coco, directory / "coco")),
                        R"("cat" 0 to 1)");
        const QJsonValue annotation = readJson(directory / "coco/all.json")["annotations"][0];
        QCOMPARE(annotation["segmentation"][0], QJsonValue(QJsonArray{20, 10, 60, 10, 40, 50}));
        QCOMPARE(annotation["area"].toInt(), 800);
    }

    void predictionsStayProposals() {
        const TemporaryDirectory directory;
        writeTree(directory / "in", {{"a.png", ""}, {"a.txt", "0 0.2 0.3 0.2 0.4 0.9"}, {"classes.txt", "cat"}});
        for (const LabelFormat format : listWritableFormats()) {
            const fs::path output = directory / getTraits(format).key;
            VERIFY_CONTAINS(exportAndListNotes(directory / "in", createRequest(format, output)),
                            "exported as proposals");
            VERIFY_CONTAINS(formatRecords(openDataset(output)), "a.png: unlabelled ? cat 20 10 60 50");
        }
    }

    void cocoExportKeepsIdsAndMasks() {
        const TemporaryDirectory directory;
        writeTree(
            directory / "in",
            {{"a.png", ""},
             {"x.json",
              createCocoFile(
                  {"a.png"}, R"({"id":18,"name":"dog","skeleton":[[1,2]]})",
                  R"({"id":5,"image_id":101,"category_id":18,"bbox":[20,10,40,40],"area":7,"iscrowd":1,"keypoints":[1,2,2],"segmentation":{"counts":"abc"}})")}});
        exportLabels(openDataset(directory / "in"), createRequest(LabelFormat::Coco, directory / "out"));
        for (const char* key : {"images", "categories", "annotations"}) {
            QCOMPARE(readJson(directory / "out/all.json")[key], readJson(directory / "in/x.json")[key]);
        }
        VERIFY_CONTAINS(exportAndListNotes(directory / "in", createRequest(LabelFormat::Voc, directory / "voc")),
                        "keypoints and masks in the label files are not exported");
    }

    void imagePathsResolveFromLabelFile() {
        const TemporaryDirectory directory;
        writeTree(directory / "in", {{"a&b.png", ""}, {"a&b.xml", createVocFile("cat")}});
        for (const LabelFormat format : {LabelFormat::Labelme, LabelFormat::Imglab}) {
            ExportRequest request = createRequest(format, directory / getTraits(format).key);
            request.shouldCopyImages = false;
            exportLabels(openDataset(directory / "in"), request);
            const Dataset exported = openDataset(request.outputPath);
            QCOMPARE(exported.records.at(0).path, directory / "in/a&b.png");
            VERIFY_CONTAINS(QString(readFile(exported.inputFiles.at(0))), "\"../in/a&b.png\"");
        }
    }

    void exportInsideDatasetIsNotReadAsPartOfIt() {
        const TemporaryDirectory directory;
        writeTree(directory.path(), {{"a.png", ""}, {"a.xml", createVocFile("cat")}});
        exportLabels(openDataset(directory.path()), createRequest(LabelFormat::Yolo, directory / "yolo"));
        QCOMPARE(formatRecords(openDataset(directory.path())), "a.png: cat 20 10 60 50");
        QCOMPARE(formatRecords(openDataset(directory / "yolo")), "images/a.png: cat 20 10 60 50");
    }

    void forceNeverReplacesInputsOrRenumbers() {
        const TemporaryDirectory directory;
        writeTree(
            directory.path(),
            {{"a/1.png", ""}, {"a/1.xml", createVocFile("cat")}, {"b/2.png", ""}, {"b/2.xml", createVocFile("dog")}});
        VERIFY_FAILS(exportLabels(openDataset(directory / "a"), {LabelFormat::Voc, directory / "a", true}),
                     "an input of this export");
        exportLabels(openDataset(directory / "a"), {LabelFormat::Yolo, directory / "yolo"});
        VERIFY_FAILS(exportLabels(openDataset(directory / "b"), {LabelFormat::Yolo, directory / "yolo", true}),
                     "would change the meaning of 1 label file");
        QCOMPARE(readFile(directory / "yolo/classes.txt"), "cat\n");
    }
};

QTEST_GUILESS_MAIN(LabelExportTest)
#include "label_export_test.moc"
