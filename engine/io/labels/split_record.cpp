#include "engine/io/labels/split_record.h"

#include "engine/core/result.h"
#include "engine/io/formats/json.h"
#include "engine/io/labels/journal.h"
#include "engine/io/text_file.h"

#include <QJsonObject>

#include <format>

namespace partscope {

std::string assignRecordedSplit(std::vector<SplitItem>& items, const std::filesystem::path& root,
                                const SplitRatios& ratios, std::uint64_t seed) {
    const std::filesystem::path file = root / kMetadataDirectory / "splits.json";
    QJsonObject document = std::filesystem::exists(file) ? parseTextFile(file, {}, parseJson).object() : QJsonObject();
    if (document.value("version").toInt() > 1) {
        throw Error(file.string() + ": written by a newer version of Partscope; please upgrade");
    }
    const QString key = toJsonString(std::format("{} seed {}", ratios.toString(), seed));
    QVariantMap splitByImage = document.value(key).toObject().toVariantMap();
    const qsizetype recordedCount = splitByImage.size();
    for (SplitItem& item : items) {
        item.split = parseSplitName(splitByImage.value(toJsonString(item.name)).toString().toStdString());
    }
    assignStratifiedSplit(items, ratios, seed);
    for (const SplitItem& item : items) {
        splitByImage[toJsonString(item.name)] = toJsonString(getSplitName(item.split.value_or(Split::Train)));
    }
    document["version"] = 1;
    document[key] = QJsonObject::fromVariantMap(splitByImage);
    const auto store = [&] { writeFile(file, QJsonDocument(document).toJson()); };
    return splitByImage.size() == recordedCount ? "" : tryInvoke(store).error_or("");
}

} // namespace partscope
