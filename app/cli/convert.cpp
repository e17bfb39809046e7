#include "app/cli/commands.h"
#include "engine/core/text.h"
#include "engine/io/formats/label_format.h"
#include "engine/io/labels/label_export.h"
#include "engine/io/labels/label_set.h"

#include <format>

namespace partscope {

void runConvert(const ConvertArguments& arguments, const CommandContext& context) {
    const auto ratios =
        arguments.splitRatios.empty() ? std::nullopt : std::optional(SplitRatios::parse(arguments.splitRatios));
    const Dataset dataset =
        openLabels({arguments.dataPath, arguments.labelDirectory, {}, context.flags.encoding}, context.workers);
    context.terminal.printWarnings(dataset.warnings, dataset.errors);
    const ExportReport report =
        exportLabels(dataset, {findFormatByKey(arguments.format).value_or(LabelFormat::Voc), arguments.outputPath,
                               arguments.shouldOverwrite, arguments.shouldCopyImages, ratios, arguments.seed});
    context.terminal.printWarnings({}, report.errors);
    if (!dataset.ignoredFiles.empty()) {
        const auto& [path, reason] = dataset.ignoredFiles.front();
        const auto otherCount = dataset.ignoredFiles.size() - 1;
        context.terminal.printMessage(
            std::format("note: not read: {} ({}){}", path.string(), reason,
                        otherCount > 0 ? std::format("; `partscope check` lists {} more", otherCount) : ""));
    }
    for (const std::string& note : report.warnings) {
        context.terminal.printMessage("note: " + note);
    }
    context.terminal.printMessage("Wrote " + formatCount(report.boxCount, "box", "boxes") + " in " +
                                  formatCount(report.imageCount, "image") + " to " + arguments.outputPath.string());
}

} // namespace partscope
