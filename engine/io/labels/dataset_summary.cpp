#include "engine/io/labels/dataset_summary.h"

#include "engine/core/sequences.h"
#include "engine/core/text.h"
#include "engine/io/files.h"
#include "engine/io/formats/json.h"
#include "engine/io/formats/label_format.h"

#include <QJsonArray>

#include <format>

namespace partscope {

namespace fs = std::filesystem;
namespace {

std::string formatLabelFormat(const LabelSource& source) {
    const char* dialect = source.dialect == VocDialect::Devkit ? " (pixels from 1)" : " (pixel edges)";
    return std::string(getTraits(source.format).name) + (source.format == LabelFormat::Voc ? dialect : "");
}

std::string describeLayout(const Dataset& dataset) {
    std::set<fs::path> locations;
    for (const AnnotationRecord& record : dataset.records) {
        if (const auto& source = record.source) {
            const FormatTraits& traits = getTraits(source->format);
            locations.insert(traits.hasFilePerImage ? (source->file.parent_path() / "*") += traits.extension
                                                    : source->file);
        }
    }
    auto names = mapToVector(locations | std::views::take(4),
                             [&](const fs::path& path) { return path.lexically_relative(dataset.root).string(); });
    if (locations.size() > names.size()) {
        names.push_back(std::format("and {} more", locations.size() - names.size()));
    }
    std::string layout = names.empty() ? "no label files" : "labels in " + joinStrings(names, ", ");
    layout +=
        dataset.manifest.empty() ? "" : "; manifest " + dataset.manifest.lexically_relative(dataset.root).string();
    layout += dataset.classListPath.empty()
                  ? ""
                  : "; class names from " + dataset.classListPath.lexically_relative(dataset.root).string();
    return dataset.isUiuc ? "the UIUC car dataset"
                          : layout + (dataset.encoding.empty() ? "" : "; encoding " + dataset.encoding);
}

} // namespace

DatasetSummary summariseDataset(const Dataset& dataset) {
    DatasetSummary summary{.root = dataset.root,
                           .layout = describeLayout(dataset),
                           .splitSource = dataset.splitSource,
                           .ignoredFiles = dataset.ignoredFiles};
    std::set<std::string> formats;
    std::map<Split, DatasetSummary::SplitCounts> countsBySplit;
    std::map<std::string, int> boxCounts;
    for (const AnnotationRecord& record : dataset.records) {
        DatasetSummary::SplitCounts& counts = countsBySplit[record.split];
        counts.name = dataset.splitSource.empty() && record.split == Split::Train ? "all" : getSplitName(record.split);
        ++counts.imageCount;
        counts.labelledCount += record.isFinished() ? 1 : 0;
        for (const Annotation& object : record.listObjectsAndPolygons()) {
            ++counts.boxCount;
            ++boxCounts[object.label];
        }
        if (const auto& source = record.source) {
            formats.insert(formatLabelFormat(*source));
        }
    }
    summary.formats = {std::from_range, formats};
    summary.splits = {std::from_range, countsBySplit | std::views::values};
    summary.heldOutSplit =
        countsBySplit.contains(dataset.selectHeldOutSplit()) ? getSplitName(dataset.selectHeldOutSplit()) : "";
    for (const std::string& name : dataset.classes) {
        const auto id = dataset.classIds.byName.find(name);
        summary.classes.push_back(
            {name, id == dataset.classIds.byName.end() ? std::nullopt : std::optional(id->second), boxCounts[name]});
    }
    return summary;
}

DatasetSummary summariseDataset(const ClassData& data) {
    DatasetSummary summary{
        .root = data.root, .formats = {"class directories"}, .layout = "one directory per class", .hasBoxes = false};
    summary.classes =
        mapToVector(data.classes, [](const std::string& name) { return DatasetSummary::ClassCount{name}; });
    for (const auto* images : {&data.train, &data.heldOut}) {
        for (const LabelledImage& image : *images) {
            ++summary.classes[image.label].count;
        }
    }
    const int trainCount = sizeOf(data.train);
    const int heldOutCount = sizeOf(data.heldOut);
    if (data.splitSources.size() < 2) {
        summary.splits = {{"all", trainCount + heldOutCount, trainCount + heldOutCount}};
    } else {
        summary.splitSource = joinStrings(data.splitSources, " and ");
        summary.heldOutSplit = getSplitName(parseSplitName(data.splitSources[1]).value_or(Split::Test));
        summary.splits = {{"train", trainCount, trainCount}, {summary.heldOutSplit, heldOutCount, heldOutCount}};
    }
    return summary;
}

std::string DatasetSummary::formatHeadline() const {
    const auto formatSplit = [](const SplitCounts& split) {
        return split.name == "all" ? formatCount(split.imageCount, "image")
                                   : std::format("{} {}", split.imageCount, split.name);
    };
    const auto removeDialect = [](const std::string& name) { return name.substr(0, name.find(" (")); };
    std::vector<std::string> parts{
        formats.empty()
            ? "no labels"
            : joinStrings({std::from_range, std::ranges::to<std::set>(mapToVector(formats, removeDialect))}, " and "),
        joinStrings(mapToVector(splits, formatSplit), ", "), formatCount(sizeOf(classes), "class", "classes")};
    if (!ignoredFiles.empty()) {
        parts.push_back(std::format("{} ignored", ignoredFiles.size()));
    }
    return joinStrings(parts, " · ");
}

std::string DatasetSummary::formatText() const {
    std::string text = std::format("Root: {}\nLayout: {}{}\nSplit: {}\n", root.string(),
                                   hasBoxes && !formats.empty() ? joinStrings(formats, " and ") + "; " : "", layout,
                                   splitSource.empty() ? "none" : "from " + splitSource);
    for (const SplitCounts& split : splits) {
        text += std::format("  {:<7}{}{}{}\n", split.name, formatCount(split.imageCount, "image"),
                            hasBoxes ? std::format(", {} finished, {}", split.labelledCount,
                                                   formatCount(split.boxCount, "box", "boxes"))
                                     : "",
                            split.name == heldOutSplit ? " (used for evaluation)" : "");
    }
    text += classes.empty() ? "Classes: none\n" : "Classes:\n";
    for (const auto& [name, id, count] : classes) {
        text += std::format("  {}{}: {}\n", id ? std::format("{:<4} ", *id) : "", name,
                            hasBoxes ? formatCount(count, "box", "boxes") : formatCount(count, "image"));
    }
    text += ignoredFiles.empty() ? "" : "Ignored:\n";
    for (const auto& [path, reason] : ignoredFiles) {
        text += std::format("  {}: {}\n", path.lexically_relative(root).string(), reason);
    }
    return text;
}

QJsonObject DatasetSummary::toJson() const {
    QJsonObject splitObjects;
    for (const SplitCounts& split : splits) {
        splitObjects[toJsonString(split.name)] =
            QJsonObject{{"images", split.imageCount}, {"finished", split.labelledCount}, {"boxes", split.boxCount}};
    }
    QJsonArray classObjects;
    for (const auto& [name, id, count] : classes) {
        classObjects.append(QJsonObject{{"name", toJsonString(name)},
                                        {"id", id ? QJsonValue(qint64{*id}) : QJsonValue()},
                                        {hasBoxes ? "boxes" : "images", count}});
    }
    QJsonArray ignoredObjects;
    for (const auto& [path, reason] : ignoredFiles) {
        ignoredObjects.append(
            QJsonObject{{"path", toQString(path.lexically_relative(root))}, {"reason", toJsonString(reason)}});
    }
    QJsonArray formatNames;
    std::ranges::transform(formats, std::back_inserter(formatNames), toJsonString);
    const auto toValue = [](const std::string& text) {
        return text.empty() ? QJsonValue() : QJsonValue(toJsonString(text));
    };
    return {{"root", toQString(root)},        {"formats", formatNames},
            {"layout", toJsonString(layout)}, {"split_source", toValue(splitSource)},
            {"splits", splitObjects},         {"held_out", toValue(heldOutSplit)},
            {"classes", classObjects},        {"ignored_files", ignoredObjects}};
}

} // namespace partscope
