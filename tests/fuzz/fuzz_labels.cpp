// Input format: a file name on the first line, then the file's content. The file is written next to an image, then
// opened, validated, converted and edited.

#include "engine/core/result.h"
#include "engine/io/detections_file.h"
#include "engine/io/files.h"
#include "engine/io/formats/label_format.h"
#include "engine/io/labels/label_check.h"
#include "engine/io/labels/label_export.h"
#include "engine/io/labels/label_placement.h"
#include "engine/io/labels/label_set.h"
#include "engine/io/labels/label_writer.h"

#include <QTemporaryDir>

using namespace partscope;
namespace fs = std::filesystem;

namespace {

constexpr std::array<std::string_view, 11> kFileNames{
    "obj.data",    "ImageSets/Main/val.txt",  "a.xml", "a.json", "a.txt", "all.xml", "all.json", "all.csv", "data.yaml",
    "classes.txt", ".partscope/journal.jsonl"};

void exportAllFormats(const Dataset& dataset, const fs::path& outputDirectory) {
    for (const AnnotationRecord& record : dataset.records) {
        for (const LabelFormat format : {LabelFormat::Voc, LabelFormat::Yolo}) {
            const fs::path exportedPath =
                fs::path(getLabelOutputPath(record.name, {format, outputDirectory}).c_str()).lexically_normal();
            if (!exportedPath.string().starts_with((outputDirectory / "").string())) {
                std::abort();
            }
        }
        for (const LabelFormat format : listWritableFormats()) {
            std::ignore = tryInvoke(
                [&] { getTraits(format).write({{{record.name, record.size, record.objects}}, dataset.classes}, {}); });
        }
    }
}

void editAndSave(const Dataset& dataset) {
    AnnotationRecord record = dataset.records.front();
    record.source = resolveEditableSource(dataset, {}, record);
    if (record.source->errorMessage.empty()) {
        record.objects.push_back({"new", {1, 1, 5, 5}});
        record.objects.front().box.x1 += 1;
        LabelWriter(dataset).saveRecords({record}, LabelWriter::Mode::WriteAllFiles);
    }
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): name required by libFuzzer.
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    const QByteArray input(data, static_cast<qsizetype>(size));
    const QByteArray name = input.left(input.indexOf('\n'));
    if (!std::ranges::contains(kFileNames, name.toStdString())) {
        return -1;
    }
    static const QTemporaryDir directory;
    const fs::path root = toPath(directory.path()) / "one/two/data";
    fs::remove_all(root);
    appendToFile(root / "a.pgm", "P5 20 10 255\n" + QByteArray(200, 'x'));
    if (name == "data.yaml" || name == "classes.txt") {
        appendToFile(root / "a.txt", "1 0.5 0.5 0.5 0.5\n");
    }
    appendToFile(root / name.toStdString(), input.mid(name.size() + 1));
    std::ignore = tryInvoke([&] {
        const Workers workers(1);
        Observer nullObserver;
        const Dataset dataset = openLabels({root}, workers);
        checkLabels(dataset, workers, nullObserver);
        exportAllFormats(dataset, root / "out");
        editAndSave(dataset);
        evaluateDetectionsFile(root / name.toStdString(), dataset.toBoxData());
    });
    return 0;
}
