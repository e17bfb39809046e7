#pragma once

// Each subcommand is an argument struct and a function. Only command_line.cpp depends on the parser.

#include "app/cli/terminal.h"
#include "engine/core/workers.h"
#include "engine/crf/detector.h"
#include "engine/hierarchy/classifier.h"

#include <cstdint>
#include <filesystem>

namespace partscope {

/// Flags that several subcommands share.
struct DatasetFlags {
    std::optional<std::string> encoding;
    bool shouldIncludeTraining = false;
    /// "val" or "test"; empty selects the default.
    std::string evaluatedSplit;
    /// If not empty, the detection dataset is restricted to these classes.
    std::vector<std::string> classes;
};

struct CommandContext {
    Workers workers;
    Terminal& terminal;
    DatasetFlags flags;
};

struct TrainArguments {
    std::filesystem::path dataPath;
    std::filesystem::path outputPath;
    std::string preset = "default";
    std::vector<std::string> assignments;
    std::uint64_t seed = 0;
    float holdoutFraction = 0;
};
void trainClassifier(const TrainArguments& arguments, const CommandContext& context);
void trainDetector(const TrainArguments& arguments, const CommandContext& context);
/// Opens the dataset at `path` and prints its warnings and errors.
BoxData openDetectionDataset(const std::filesystem::path& path, const CommandContext& context);

struct InferenceArguments {
    std::filesystem::path modelPath;
    std::vector<std::string> paths;
    bool shouldPrintAll = false;
    /// The key of a label format. If set, proposals are written as labels instead of printed.
    std::string format;
    std::filesystem::path outputPath;
};
void runClassify(const InferenceArguments& arguments, const CommandContext& context);
void runDetect(const InferenceArguments& arguments, const CommandContext& context);

struct EvaluateArguments {
    std::filesystem::path modelPath;
    std::filesystem::path dataPath;
    std::filesystem::path detectionsPath;
    std::string protocol;
    bool shouldPrintJson = false;
};
void runEvaluate(const EvaluateArguments& arguments, const CommandContext& context);
/// These open the dataset at `path` and print the warnings. They throw Error if no image can be evaluated.
std::pair<ClassData, ClassificationResults> evaluateOnDataset(ClassifierModel model, const std::filesystem::path& path,
                                                              const CommandContext& context);
DetectorEvaluation evaluateOnDataset(DetectorModel model, const std::filesystem::path& path,
                                     const CommandContext& context, std::optional<Protocol> protocol = {});

struct RenderArguments {
    std::filesystem::path modelPath;
    std::string viewKey;
    std::filesystem::path outputPath;
    std::filesystem::path imagePath;
    std::filesystem::path dataPath;
    std::string className;
    int nodeIndex = -1;
    std::pair<int, int> size{1100, 700};
    bool isDarkTheme = false;
};
std::vector<std::string> listAllViewKeys();
void runRender(const RenderArguments& arguments, const CommandContext& context);

struct ReportArguments {
    std::filesystem::path modelPath;
    std::filesystem::path dataPath;
    std::filesystem::path outputPath;
};
void runReport(const ReportArguments& arguments, const CommandContext& context);

struct ConvertArguments {
    std::filesystem::path dataPath;
    std::filesystem::path outputPath;
    std::string format;
    std::filesystem::path labelDirectory;
    bool shouldOverwrite = false;
    bool shouldCopyImages = false;
    std::string splitRatios;
    std::uint64_t seed = 0;
    bool shouldPrintJson = false;
};
void runConvert(const ConvertArguments& arguments, const CommandContext& context);
void runCheck(const ConvertArguments& arguments, const CommandContext& context);

struct WeightsArguments {};

void runWeightsDownload(const WeightsArguments& arguments, const CommandContext& context);
void runWeightsList(const WeightsArguments& arguments, const CommandContext& context);
void runWeightsRemove(const WeightsArguments& arguments, const CommandContext& context);

struct DemoArguments {
    std::string name;
    std::filesystem::path outputPath;
    std::uint64_t seed = 0;
};
void runDemo(const DemoArguments& arguments, const CommandContext& context);

} // namespace partscope
