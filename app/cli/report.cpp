#include "app/report/report.h"
#include "app/cli/commands.h"
#include "app/gui/launch.h"
#include "engine/io/classifier_file.h"
#include "engine/io/detector_file.h"
#include "engine/io/files.h"
#include "engine/io/model_container.h"

#include <QApplication>

namespace partscope {
namespace {

Report evaluateModel(const ReportArguments& arguments, const CommandContext& context) {
    const std::filesystem::path& dataPath = arguments.dataPath;
    if (readModelKind(arguments.modelPath) == ModelKind::Detector) {
        const auto snapshot = loadDetector(arguments.modelPath);
        return createReport(snapshot, evaluateOnDataset(snapshot->model, dataPath, context), dataPath);
    }
    const auto snapshot = loadClassifier(arguments.modelPath);
    const auto [dataset, results] = evaluateOnDataset(snapshot->model, dataPath, context);
    return createReport(snapshot, results, dataset);
}

} // namespace

void runReport(const ReportArguments& arguments, const CommandContext& context) {
    if (!toLowerCase(arguments.outputPath.extension().string()).starts_with(".htm")) {
        throw OptionError("--out must end in .html");
    }
    requireWritable(arguments.outputPath);
    const auto application = createOffscreenApplication(false);
    const Report report = evaluateModel(arguments, context);
    writeFile(arguments.outputPath, renderHtml(report, toQString(arguments.modelPath.filename())));
    context.terminal.printMessage("Wrote " + arguments.outputPath.string());
}

} // namespace partscope
