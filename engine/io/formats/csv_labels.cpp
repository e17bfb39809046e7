#include "engine/core/text.h"
#include "engine/io/formats/box_table.h"
#include "engine/io/formats/codecs.h"

#include <map>

namespace partscope {
namespace {

LabelFile readCsv(const QByteArray& utf8) {
    const BoxTable table(utf8);
    LabelFile file{.warnings = table.warnings()};
    // The split is part of the key, because the splits may number their images independently.
    std::map<std::pair<std::string, std::optional<Split>>, int> entryIndexByImage;
    double maxCoordinate = 0;
    bool hasFractions = false;
    for (int rowIndex = 0; rowIndex < table.rowCount(); ++rowIndex) {
        const auto [it, isNew] = entryIndexByImage.try_emplace({table.getImageName(rowIndex), table.getSplit(rowIndex)},
                                                               sizeOf(file.entries));
        if (isNew) {
            file.entries.push_back(
                {.image = it->first.first, .size = table.getImageSize(rowIndex), .split = it->first.second});
        }
        if (!table.isBlank(rowIndex)) {
            const Box& box = file.entries[it->second].objects.emplace_back(table.getAnnotation(rowIndex)).box;
            maxCoordinate = std::max({maxCoordinate, box.x1, box.y1});
            hasFractions = hasFractions || box != box.rounded();
        }
    }
    for (LabelEntry& entry : file.entries) {
        // The margin allows for boxes that extend past the image.
        entry.isNormalised = hasFractions && maxCoordinate < 1.5;
    }
    return file;
}

QByteArray writeCsv(const LabelFile& labels, const QByteArray& /*originalBytes*/) {
    std::string text = formatCsvRow({"filename", "width", "height", "class", "xmin", "ymin", "xmax", "ymax"});
    for (const LabelEntry& entry : labels.entries) {
        for (const Annotation& object : entry.objects) {
            const Box box = roundBox(object.box);
            text += formatCsvRow({entry.image, std::to_string(entry.size.width), std::to_string(entry.size.height),
                                  object.label, formatShortest(box.x0), formatShortest(box.y0), formatShortest(box.x1),
                                  formatShortest(box.y1)});
        }
    }
    return QByteArray::fromStdString(text);
}

bool isCsvFile(const QString& prefix, const QByteArray& /*bytes*/) {
    return BoxTable::matchesPrefix(prefix);
}

} // namespace

const FormatTraits kCsvFormat{
    .key = "csv", .name = "CSV", .extension = ".csv", .matchesContent = isCsvFile, .read = readCsv, .write = writeCsv};

} // namespace partscope
