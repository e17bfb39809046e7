#include "app/cli/apply.h"
#include "app/cli/commands.h"
#include "engine/core/error.h"
#include "engine/io/formats/label_format.h"
#include "engine/io/labels/proposal_export.h"

#include "engine/core/text.h"
#include "engine/crf/detector.h"
#include "engine/io/csv.h"
#include "engine/io/detector_file.h"

#include <format>

namespace partscope {
namespace {

/// Implements `detect --to`.
void writeProposals(const InferenceArguments& arguments, const CommandContext& context) {
    if (arguments.paths.size() != 1 || !std::filesystem::is_directory(arguments.paths.front())) {
        throw OptionError("--to requires PATH to be a single directory of images");
    }
    const ExportRequest request{findFormatByKey(arguments.format).value_or(LabelFormat::Voc), arguments.outputPath};
    const ProposalReport report = exportProposals(Detector(loadDetector(arguments.modelPath)->model),
                                                  {.path = arguments.paths.front(), .encoding = context.flags.encoding},
                                                  request, context.workers, context.terminal);
    context.terminal.printWarnings({}, report.errors);
    if (report.alreadyLabelledCount > 0) {
        context.terminal.printMessage(
            std::format("note: {} already labelled: skipped", formatCount(report.alreadyLabelledCount, "image")));
    }
    if (report.imageCount > 0) {
        context.terminal.printMessage(
            std::format("Wrote {} for {} to {}.\nThey become labels after review: open the images in the window and, "
                        "if it prompts for the label directory, enter {}",
                        formatCount(report.boxCount, "proposal"), formatCount(report.imageCount, "image"),
                        arguments.outputPath.string(), report.labelDirectory.string()));
    }
}

} // namespace

void runDetect(const InferenceArguments& arguments, const CommandContext& context) {
    if (!arguments.format.empty()) {
        writeProposals(arguments, context);
        return;
    }
    const Detector detector(loadDetector(arguments.modelPath)->model);
    const auto mode = arguments.shouldPrintAll ? Detector::OutputMode::All : Detector::OutputMode::Confident;
    const auto formatRows = [&](const std::string& name, Image image) {
        std::string rows;
        for (const Detection& detection : detector.detect(std::move(image), mode)) {
            const Box& box = detection.box;
            rows += formatCsvRow({name, detector.model().classes[detection.label], formatFixed(detection.score, 6),
                                  formatFixed(box.x0, 1), formatFixed(box.y0, 1), formatFixed(box.x1, 1),
                                  formatFixed(box.y1, 1)});
        }
        return rows;
    };
    printRowsForImages(arguments.paths, {"image", "class", "score", "x0", "y0", "x1", "y1"}, formatRows, context);
}

} // namespace partscope
