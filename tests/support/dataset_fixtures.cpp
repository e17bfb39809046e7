#include "tests/support/dataset_fixtures.h"

#include "engine/core/sequences.h"
#include "engine/core/text.h"
#include "engine/data/image_files.h"
#include "engine/io/files.h"
#include "tests/support/hardware_fixtures.h"

namespace partscope {

void writeTree(const std::filesystem::path& root, const FileTree& files) {
    for (const auto& [path, content] : files) {
        isImageFile(path) && content.isEmpty() ? writeBlankImage(root / path) : writeFile(root / path, content);
    }
}

Dataset openDataset(const std::filesystem::path& path) {
    return openLabels({path}, Workers(1));
}

std::string formatRecords(const Dataset& dataset) {
    const auto formatRecord = [&](const AnnotationRecord& record) {
        const std::string boxes = formatBoxes(record.listObjectsAndPolygons());
        return (dataset.splitSource.empty() && record.split == Split::Train ? "" : getSplitName(record.split) + " ") +
               record.name + (record.isMissing ? " (missing)" : "") + ": " +
               (boxes.empty() && !record.isFinished() ? "unlabelled" : boxes) +
               (record.proposals.empty() ? "" : " ? " + formatBoxes(record.proposals));
    };
    return joinStrings(mapToVector(dataset.records, formatRecord), " | ");
}

std::string formatDiagnostics(const Dataset& dataset) {
    std::vector<std::string> lines =
        mapToVector(dataset.errors, [](const std::string& error) { return "error " + error; });
    lines.append_range(mapToVector(dataset.warnings, [](const std::string& warning) { return "warning " + warning; }));
    lines.append_range(mapToVector(dataset.ignoredFiles, [](const IgnoredFile& file) {
        return "ignored " + file.path.string() + ": " + file.reason;
    }));
    return joinStrings(lines, "\n");
}

QByteArray createVocFile(const QByteArray& label, const QByteArray& extraXml) {
    return "<annotation><path/>" + extraXml + "<object><name>" + label +
           "</name><bndbox><xmin>20</xmin><ymin>10</ymin><xmax>60</xmax><ymax>50</ymax></bndbox></object></annotation>";
}

QByteArray createCocoFile(const QByteArrayList& images, const QByteArray& categories, const QByteArray& annotations) {
    QByteArrayList entries;
    for (const QByteArray& name : images) {
        entries.append(R"({"id":)" + QByteArray::number(101 + entries.size()) + R"(,"file_name":")" + name +
                       R"(","width":200,"height":100})");
    }
    return R"({"images":[)" + entries.join(',') + R"(],"categories":[)" + categories + R"(],"annotations":[)" +
           annotations + "]}";
}

} // namespace partscope
