#include "app/cli/commands.h"
#include "engine/core/result.h"
#include "engine/core/sequences.h"
#include "engine/core/text.h"
#include "engine/data/image_files.h"
#include "engine/io/formats/json.h"
#include "engine/io/labels/dataset_summary.h"
#include "engine/io/labels/label_check.h"
#include "engine/io/labels/label_set.h"

#include <QJsonArray>

#include <format>

namespace partscope {
namespace {

std::string formatCheckJson(const DatasetSummary& summary, const LabelCheckReport& report) {
    QJsonArray diagnostics;
    for (const auto& [severity, messages] : {std::pair("error", &report.errors), {"warning", &report.warnings}}) {
        for (const std::string& message : *messages) {
            diagnostics.append(QJsonObject{{"severity", severity}, {"message", toJsonString(message)}});
        }
    }
    QJsonObject json = summary.toJson();
    json["diagnostics"] = diagnostics;
    return QJsonDocument(json).toJson().toStdString();
}

std::string formatCheckText(const DatasetSummary& summary, const LabelCheckReport& report, int imageCount) {
    std::string text = summary.formatText() + "\n";
    for (const std::string& error : report.errors) {
        text += "error: " + error + "\n";
    }
    for (const std::string& warning : report.warnings) {
        text += "warning: " + warning + "\n";
    }
    return replaceControlCharacters(
        text +
        std::format("{}, {}, {}{}: {}, {}\n", formatCount(imageCount, "image"),
                    formatCount(sumOf(summary.splits, 0L, &DatasetSummary::SplitCounts::boxCount), "box", "boxes"),
                    formatCount(sizeOf(summary.classes), "class", "classes"),
                    summary.formats.empty() ? "" : " in " + joinStrings(summary.formats, " and "),
                    formatCount(sizeOf(report.errors), "error"), formatCount(sizeOf(report.warnings), "warning")));
}

} // namespace

void runCheck(const ConvertArguments& arguments, const CommandContext& context) {
    const Dataset dataset =
        openLabels({arguments.dataPath, arguments.labelDirectory, {}, context.flags.encoding}, context.workers);
    LabelCheckReport report = checkLabels(dataset, context.workers, context.terminal);
    DatasetSummary summary = summariseDataset(dataset);
    if (!dataset.hasLabels() && dataset.errors.empty() && dataset.manifest.empty()) {
        if (const auto classData = tryInvoke([&] { return openClassFolders(dataset.root); });
            classData && classData->classes.size() > 1) {
            summary = summariseDataset(*classData);
            summary.ignoredFiles =
                filterToVector(dataset.ignoredFiles, [](const IgnoredFile& file) { return !isImageFile(file.path); });
            report.warnings.append_range(classData->warnings);
        }
    }
    if (!report.errors.empty()) {
        context.terminal.recordFailure();
    }
    context.terminal.printOutput(arguments.shouldPrintJson ? formatCheckJson(summary, report)
                                                           : formatCheckText(summary, report, sizeOf(dataset.records)));
}

} // namespace partscope
