#include "app/cli/commands.h"
#include "engine/io/weights/installation.h"

#include "engine/core/text.h"
#include "engine/crf/trainer.h"
#include "engine/hierarchy/trainer.h"
#include "engine/io/classifier_file.h"
#include "engine/io/detector_file.h"
#include "engine/io/image_file.h"
#include "engine/io/model_container.h"

#include <format>

namespace partscope {
namespace {

std::string formatSummary(const ClassifierSnapshot& snapshot) {
    int nodeCount = 0;
    int levelCount = 0;
    for (const auto& graph : snapshot.model.graphs) {
        nodeCount += graph->nodeCount();
        levelCount = std::max(levelCount, graph->levelCount());
    }
    const LevelResult& result = *snapshot.record.results.back();
    const ClassificationResults& predictions = result.predictions;
    return std::format("{} from {}: {} on {}\n", formatCount(sizeOf(snapshot.model.graphs), "class", "classes"),
                       formatCount(snapshot.record.trainingImageCount, "image"), formatCount(nodeCount, "node"),
                       formatCount(levelCount, "level")) +
           (result.isHeldOut
                ? std::format("Accuracy on held-out images: {:.1f}% ({} of {})\n", predictions.computeAccuracy(),
                              predictions.countCorrect(), predictions.imageCount())
                : "");
}

std::string formatSummary(const DetectorSnapshot& snapshot) {
    const int boxCount =
        std::ranges::fold_left(mapToVector(snapshot.record.classes, &DetectorClassRecord::boxCount), 0, std::plus());
    return std::format(
        "{} from {} in {}: {}, threshold {:.2f}\n{}", formatCount(sizeOf(snapshot.model.classes), "class", "classes"),
        formatCount(boxCount, "box", "boxes"), formatCount(snapshot.record.trainingImageCount, "image"),
        snapshot.model.tokenProposer ? "token proposals" : formatCount(sizeOf(snapshot.model.filters), "filter"),
        snapshot.model.calibration.threshold,
        snapshot.evaluation ? "Held out: " + snapshot.evaluation->results.formatSummary() + "\n" : "");
}

/// Throws Error if `options` require weights that are not installed.
std::shared_ptr<const TokenEncoder> openTrainingEncoder(const auto& options, Terminal& terminal) {
    auto encoder = options.mayUsePretrained() ? openEncoder() : nullptr;
    if (options.usesPretrained()) {
        requireEncoder(encoder);
    } else if (options.mayUsePretrained() && !encoder) {
        terminal.printMessage("note: the pretrained weights are not installed, so this is the fast preset. To add "
                              "them, run \"partscope weights download\".");
    }
    return encoder;
}

/// Prints the flags that reproduce the selection of descriptors on any computer.
template <class Options>
void printDescriptors(const Options& options, const TrainArguments& arguments, Terminal& terminal) {
    const Assignments requested = listAssignments(parseOptions<Options>(arguments.preset, arguments.assignments));
    const Assignments changes = filterToVector(
        listAssignments(options), [&](const auto& entry) { return !std::ranges::contains(requested, entry); });
    terminal.printMessage(std::format("Descriptors: {}{}", options.usesPretrained() ? "pretrained" : "handcrafted",
                                      changes.empty() ? "" : " (--set " + joinStrings(changes, " --set ") + ")"));
}

void printSummary(const std::string& summary, const TrainArguments& arguments, const CommandContext& context) {
    context.terminal.printOutput(summary);
    context.terminal.printMessage(
        std::format("Wrote {} after {:.1f} s", arguments.outputPath.string(), context.terminal.elapsedSeconds()));
}

} // namespace

void trainClassifier(const TrainArguments& arguments, const CommandContext& context) {
    ClassifierRequest request{.options = parseOptions<ClassifierOptions>(arguments.preset, arguments.assignments),
                              .seed = arguments.seed};
    request.dataset = openClassFolders(arguments.dataPath);
    createHoldoutSplit(request.dataset, arguments.holdoutFraction, arguments.seed);
    context.terminal.printWarnings(request.dataset.warnings);
    validateModelOutputPath(arguments.outputPath);
    request.encoder = openTrainingEncoder(request.options, context.terminal);

    const auto snapshot = ClassifierTrainer(readImage).train(request, context.workers, context.terminal);
    saveClassifier(arguments.outputPath, *snapshot);
    printDescriptors(snapshot->model.options, arguments, context.terminal);
    printSummary(formatSummary(*snapshot), arguments, context);
}

void trainDetector(const TrainArguments& arguments, const CommandContext& context) {
    DetectorRequest request{.options = parseOptions<DetectorOptions>(arguments.preset, arguments.assignments),
                            .seed = arguments.seed};
    request.dataset = openDetectionDataset(arguments.dataPath, context);

    createHoldoutSplit(request.dataset, arguments.holdoutFraction, arguments.seed);
    validateModelOutputPath(arguments.outputPath);
    request.encoder = openTrainingEncoder(request.options, context.terminal);

    const auto snapshot = DetectorTrainer(readImage).train(request, context.workers, context.terminal);
    context.terminal.printWarnings(snapshot->record.invalidBoxWarnings);
    if (snapshot->evaluation) {
        context.terminal.printWarnings(snapshot->evaluation->warnings);
    }
    saveDetector(arguments.outputPath, *snapshot);
    printDescriptors(snapshot->model.options, arguments, context.terminal);
    printSummary(formatSummary(*snapshot), arguments, context);
}

} // namespace partscope
