#include "app/cli/command_line.h"

#include "app/cli/commands.h"
#include "engine/core/error.h"
#include "engine/crf/options.h"
#include "engine/eval/detection_results.h"
#include "engine/hierarchy/options.h"
#include "engine/io/formats/label_format.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <csignal>
#include <format>
#include <iostream>

namespace partscope {
namespace {

constexpr int kExitFailure = 1;
constexpr int kExitUsageError = 2;

/// Lists the presets, and every option with its value in the `default` and `paper` presets.
template <class Options>
std::string formatOptionsHelp() {
    const OptionTable defaults = OptionTable::createOwning<Options>();
    const OptionTable paper = OptionTable::createOwning<Options>();
    paper.applyPreset("paper");
    std::string help = "Presets:\n";
    for (const Preset& preset : defaults.presets) {
        help += std::format("  {}\n      {}\n", preset.name, preset.help);
    }
    help += "\nKeys for --set, with their default values:\n";
    for (const auto& [option, paperOption] : std::views::zip(defaults.options(), paper.options())) {
        const std::string paperNote =
            paperOption.getValue() == option.getValue() ? "" : "; paper: " + paperOption.formatValue();
        help += std::format("  {}={}  ({}{})\n      {}\n", option.key, option.formatValue(), option.formatRange(),
                            paperNote, option.help);
    }
    return help;
}

CLI::Validator createChoiceValidator(const std::vector<std::string>& keys) {
    return CLI::IsMember(keys, CLI::ignore_case);
}

class CommandLineParser {
public:
    CommandLineParser() {
        app_.set_version_flag("--version", "partscope " PARTSCOPE_VERSION);
        app_.require_subcommand(0, 1);
        app_.add_option("PATH", windowPath_, "Directory, label file or model to open in the window");
        addThreadsOption(app_);
        app_.footer("Without a subcommand, opens the window. Example:\n  partscope demo moths moths\n  partscope train "
                    "classifier moths --out moths.psm\n  partscope classify moths.psm moths/test\nExit status: 0 "
                    "success, 1 failure (including skipped inputs), 2 usage error.");
        addTrainCommand();
        addInferenceCommands();
        addEvaluateCommand();
        addDatasetCommands();
        addReportCommand();
        addRenderCommand();
        addWeightsCommand();
        addDemoCommand();
    }

    int parseAndRun(int argc, char** argv, const WindowLauncher& openWindow) {
        try {
            app_.parse(argc, argv);
        } catch (const CLI::ParseError& error) {
            return app_.exit(error) == 0 ? 0 : kExitUsageError;
        }
        Terminal terminal;
        try {
            if (!windowPath_.empty() && (command_ || !std::filesystem::exists(windowPath_))) {
                throw OptionError("\"" + windowPath_.string() +
                                  "\" is neither a subcommand nor a path to open in the window");
            }
            if (!command_) {
                return openWindow(windowPath_, threadCount_);
            }
            if (app_.got_subcommand("train")) {
                Terminal::installInterruptHandler();
            }
            command_({Workers(threadCount_), terminal, datasetFlags_});
            if (!std::cout.flush()) {
                throw Error("cannot write to standard output");
            }
            return terminal.failureCount() > 0 ? kExitFailure : 0;
        } catch (const OptionError& error) {
            terminal.printMessage(std::string("error: ") + error.what() + "\nRun with --help for more information.");
            return kExitUsageError;
        } catch (const Cancelled&) {
            terminal.printMessage("Interrupted: no model was written, and " + trainArgs_.outputPath.string() +
                                  " is unchanged.");
            // Re-raise the signal: a shell aborts its loop or script only if the process was terminated by SIGINT.
            std::raise(SIGINT);
            return kExitFailure;
        } catch (const std::bad_alloc&) {
            terminal.printMessage("error: out of memory; use fewer or smaller images, or reduce --threads");
            return kExitFailure;
        } catch (const std::exception& error) {
            terminal.printMessage(std::string("error: ") + error.what());
            return kExitFailure;
        }
    }

private:
    void addThreadsOption(CLI::App& command) {
        const std::string help = "Number of threads; does not affect the results (default: all cores)";
        command.add_option("--threads", threadCount_, help)->check(CLI::Range(0, 1024));
    }

    template <class Arguments>
    CLI::App& addCommand(const std::string& name, const std::string& description, const Arguments& arguments,
                         void (*handler)(const Arguments&, const CommandContext&), CLI::App* parent = nullptr) {
        CLI::App& command = *(parent ? parent : &app_)->add_subcommand(name, description);
        command.footer("");
        command.callback([this, &arguments, handler] {
            command_ = [&arguments, handler](const CommandContext& context) { handler(arguments, context); };
        });
        addThreadsOption(command);
        return command;
    }

    /// Adds an option whose value is shown as `typeName` in the help text.
    static CLI::Option* addOption(CLI::App& command, const char* name, const char* typeName, auto& value,
                                  const char* help) {
        return command.add_option(name, value, help)->type_name(typeName);
    }

    void addEncodingOption(CLI::App& command) {
        addOption(command, "--encoding", "NAME", datasetFlags_.encoding,
                  "Encoding of label files without a byte-order mark, such as windows-1252 or GBK (default: UTF-8)");
    }

    void addEvaluationFlags(CLI::App& command) {
        addEncodingOption(command);
        command
            .add_option("--split", datasetFlags_.evaluatedSplit,
                        "Split to evaluate a detector on (default: test if it has labels, otherwise val)")
            ->transform(createChoiceValidator({"val", "test"}));
        command.add_flag("--include-training", datasetFlags_.shouldIncludeTraining,
                         "Also evaluate images that the model was trained on");
    }

    void addTrainingFlags(CLI::App& command, const std::string& dataHelp) {
        command.add_option("DATA", trainArgs_.dataPath, dataHelp)->required();
        addOption(command, "--out", "MODEL", trainArgs_.outputPath, "Output model file")->required();
        addOption(command, "--preset", "NAME", trainArgs_.preset, "Option preset, listed below (default: default)");
        addOption(command, "--set", "KEY=VALUE", trainArgs_.assignments, "Set one option; may be repeated")
            ->allow_extra_args(false);
        command.add_option("--seed", trainArgs_.seed,
                           "Random seed; the same data, options and seed give the same model (default: 0)");
        const char* help = "Fraction of the images held out for evaluation, unless DATA has a split (default: 0)";
        command.add_option("--holdout", trainArgs_.holdoutFraction, help)->check(CLI::Range(0.0, 0.9));
    }

    void addTrainCommand() {
        CLI::App& train = *app_.add_subcommand("train", "Train a model")->require_subcommand(1)->footer("");
        addThreadsOption(train);
        CLI::App& classifier = addCommand("classifier", "Train an image classifier with one part hierarchy per class",
                                          trainArgs_, trainClassifier, &train);
        addTrainingFlags(
            classifier, "Directory with one subdirectory of images per class, or with train/ and test/ in that layout");
        classifier.footer(formatOptionsHelp<ClassifierOptions>);
        CLI::App& detector =
            addCommand("detector", "Train an object detector on bounding boxes", trainArgs_, trainDetector, &train);
        addTrainingFlags(detector, "Directory of images with box labels, or a label file");
        addEncodingOption(detector);
        addOption(detector, "--class", "NAME", datasetFlags_.classes, "Train on this class only; may be repeated")
            ->allow_extra_args(false);
        detector.footer(formatOptionsHelp<DetectorOptions>);
    }

    void addInferenceOptions(CLI::App& command, const std::string& modelHelp) {
        command.add_option("MODEL", inferenceArgs_.modelPath, modelHelp)->required();
        const char* help = "Image files, directories to search recursively, or - to read paths from standard input";
        command.add_option("PATH", inferenceArgs_.paths, help)->required();
    }

    void addInferenceCommands() {
        const char* description = "Print each image's predicted class as CSV: image,class,score";
        addInferenceOptions(addCommand("classify", description, inferenceArgs_, runClassify), "Classifier model file");

        auto& command =
            addCommand("detect", "Print detections as CSV: image,class,score,x0,y0,x1,y1", inferenceArgs_, runDetect);
        addInferenceOptions(command, "Detector model file");
        CLI::Option* allOption =
            command.add_flag("--all", inferenceArgs_.shouldPrintAll,
                             "Also print detections below the model's threshold, and lower-ranked classes");
        const char* help = "Write unreviewed labels in this format for a directory's unlabelled images, instead of CSV";
        CLI::Option* formatOption = addFormatOption(command, inferenceArgs_.format, help)->excludes(allOption);
        CLI::Option* outOption =
            addOption(command, "--out", "PATH", inferenceArgs_.outputPath, "Output path for --to, as for convert");
        formatOption->needs(outOption->needs(formatOption));
        addEncodingOption(command);
    }

    void addEvaluateCommand() {
        auto& command = addCommand("evaluate", "Evaluate a model on labelled images", evaluateArgs_, runEvaluate);
        command.add_option("MODEL", evaluateArgs_.modelPath, "Model file; omit with --detections");
        command.add_option("DATA", evaluateArgs_.dataPath,
                           "Labelled dataset; if it has a split, only the held-out images are used");
        addOption(
            command, "--detections", "FILE", evaluateArgs_.detectionsPath,
            "Evaluate external detections: CSV as detect prints it, COCO results, or a directory of YOLO predictions");
        addOption(command, "--class", "NAME", datasetFlags_.classes,
                  "Evaluate a detector on this class only; may be repeated")
            ->allow_extra_args(false);
        addEvaluationFlags(command);
        const char* help = "Detection evaluation protocol (default: voc07, or uiuc for the UIUC car dataset)";
        command.add_option("--protocol", evaluateArgs_.protocol, help)
            ->transform(createChoiceValidator(listProtocolKeys()));
        command.add_flag("--json", evaluateArgs_.shouldPrintJson, "Print JSON instead of a table");
    }

    static CLI::Option* addFormatOption(CLI::App& command, std::string& key, const std::string& help) {
        const auto keys =
            mapToVector(listWritableFormats(), [](LabelFormat format) -> std::string { return getTraits(format).key; });
        return command.add_option("--to", key, help)->transform(createChoiceValidator(keys))->type_name("FORMAT");
    }

    void addDatasetOptions(CLI::App& command) {
        command
            .add_option("DATA", convertArgs_.dataPath, "Directory of images and labels, a label file, or a data.yaml")
            ->required();
        command.add_option("--labels", convertArgs_.labelDirectory, "Label directory, if separate from the images")
            ->check(CLI::ExistingDirectory);
        addEncodingOption(command);
    }

    void addDatasetCommands() {
        auto& command = addCommand("convert", "Convert a dataset's labels to another format", convertArgs_, runConvert);
        addDatasetOptions(command);
        const char* help = "Output directory for voc, yolo and labelme; otherwise an output file";
        command.add_option("OUT", convertArgs_.outputPath, help)->required();
        addFormatOption(command, convertArgs_.format, "Output format")->required();
        command.add_flag("--force", convertArgs_.shouldOverwrite, "Overwrite existing label files");
        command.add_flag("--with-images", convertArgs_.shouldCopyImages, "Also copy the images");

        addOption(command, "--split", "RATIOS", convertArgs_.splitRatios,
                  "Split a dataset that has no split, such as 80/20 or 70/20/10 (default for yolo: 80/20)");
        command.add_option("--seed", convertArgs_.seed, "Random seed of the split (default: 0)");

        auto& check = addCommand("check", "Print how a dataset is understood, and its errors and warnings",
                                 convertArgs_, runCheck);
        addDatasetOptions(check);
        check.add_flag("--json", convertArgs_.shouldPrintJson, "Print JSON instead of text");
    }

    void addReportCommand() {
        auto& command =
            addCommand("report", "Write an evaluation report as a self-contained HTML page", reportArgs_, runReport);
        command.add_option("MODEL", reportArgs_.modelPath, "Model file")->required();
        command.add_option("DATA", reportArgs_.dataPath, "Labelled dataset, as for evaluate")->required();
        addOption(command, "--out", "FILE", reportArgs_.outputPath, "Output .html file")->required();
        addEvaluationFlags(command);
    }

    void addRenderCommand() {
        auto& command = addCommand("render", "Render one of the window's views to a file", renderArgs_, runRender);
        command.add_option("MODEL", renderArgs_.modelPath, "Model file")->required();
        command.add_option("--view", renderArgs_.viewKey, "View to render")
            ->required()
            ->transform(createChoiceValidator(listAllViewKeys()));
        addOption(command, "--out", "FILE", renderArgs_.outputPath,
                  "Output .png, .svg or .pdf file, or .csv for the plot data")
            ->required();
        addOption(command, "--image", "FILE", renderArgs_.imagePath, "Input image, for views that need one");
        addOption(command, "--data", "DATA", renderArgs_.dataPath,
                  "Labelled dataset to evaluate on, or to select an image from");
        addOption(command, "--class", "NAME", renderArgs_.className,
                  "Class to show (default: the most discriminative, or for a detector the most frequent)");
        command.add_option("--node", renderArgs_.nodeIndex, "Index of the node to show, within the class")
            ->check(CLI::NonNegativeNumber)
            ->needs("--class");
        addOption(command, "--size", "WxH", renderArgs_.size, "Width and height in pixels (default: 1100x700)")
            ->delimiter('x')
            ->check(CLI::Range(400, 8000));
        command.add_flag("--dark", renderArgs_.isDarkTheme, "Use the dark theme");
        addEvaluationFlags(command);
    }

    void addWeightsCommand() {
        CLI::App& weights =
            *app_.add_subcommand("weights", "Manage the weights of the pretrained descriptors")->require_subcommand(1);
        weights.footer(
            "PARTSCOPE_WEIGHTS=DIR uses the config.json and model.safetensors in DIR instead of the downloaded ones.");
        addCommand("download", "Download DINOv2-small from huggingface.co; nothing else uses the network", weightsArgs_,
                   runWeightsDownload, &weights)
            .footer("Honours HF_ENDPOINT, HF_HUB_OFFLINE, https_proxy and no_proxy.");
        addCommand("list", "Print the weights that training uses", weightsArgs_, runWeightsList, &weights);
        addCommand("remove", "Delete the downloaded weights", weightsArgs_, runWeightsRemove, &weights);
    }

    void addDemoCommand() {
        auto& command = addCommand("demo", "Generate a synthetic dataset with train/ and test/", demoArgs_, runDemo);
        command.add_option("NAME", demoArgs_.name, "Dataset to generate")
            ->required()
            ->transform(createChoiceValidator({"moths", "hardware"}));
        command.add_option("OUT", demoArgs_.outputPath, "Output directory; must be new or empty")->required();
        command.add_option("--seed", demoArgs_.seed, "Random seed (default: 0)");
    }

    CLI::App app_{"Partscope: train, inspect and apply part-based vision models.", "partscope"};
    std::function<void(const CommandContext&)> command_;
    std::filesystem::path windowPath_;
    int threadCount_ = 0;
    DatasetFlags datasetFlags_;
    TrainArguments trainArgs_;
    InferenceArguments inferenceArgs_;
    EvaluateArguments evaluateArgs_;
    ConvertArguments convertArgs_;
    ReportArguments reportArgs_;
    RenderArguments renderArgs_;
    WeightsArguments weightsArgs_;
    DemoArguments demoArgs_;
};

} // namespace

int runCommandLine(int argc, char** argv, const WindowLauncher& openWindow) {
    return CommandLineParser().parseAndRun(argc, argv, openWindow);
}

} // namespace partscope
