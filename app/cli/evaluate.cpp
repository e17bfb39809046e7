#include "app/cli/commands.h"
#include "engine/core/error.h"
#include "engine/core/text.h"
#include "engine/io/classifier_file.h"
#include "engine/io/detections_file.h"
#include "engine/io/detector_file.h"
#include "engine/io/image_file.h"
#include "engine/io/labels/label_set.h"
#include "engine/io/model_container.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

#include <algorithm>
#include <format>

namespace partscope {
namespace {

std::string formatJson(const ClassificationResults& results) {
    QJsonArray classes;
    QJsonArray confusion;
    const auto counts = results.computeConfusionMatrix();
    for (int c = 0; c < sizeOf(counts); ++c) {
        const int imageCount = std::ranges::fold_left(counts[c], 0, std::plus());
        classes.append(QJsonObject{
            {"name", QString::fromStdString(results.classes[c])},
            {"images", imageCount},
            {"right", counts[c][c]},
            {"ap", imageCount > 0 ? 100 * computeAveragePrecision(results.computePrCurve(c)) : QJsonValue()}});
        confusion.append(QJsonArray::fromVariantList({counts[c].begin(), counts[c].end()}));
    }
    const QJsonObject json{{"accuracy", results.computeAccuracy()},
                           {"images", results.imageCount()},
                           {"right", results.countCorrect()},
                           {"classes", classes},
                           {"confusion", confusion}};
    return QJsonDocument(json).toJson().toStdString();
}

std::string formatJson(const DetectionResults& results) {
    QJsonArray classes;
    for (const auto& [name, objectCount, ap, curve] : results.classes) {
        classes.append(QJsonObject{
            {"name", QString::fromStdString(name)}, {"objects", objectCount}, {"ap", ap ? *ap : QJsonValue()}});
    }
    QJsonObject json{{"map", results.meanAveragePrecision},
                     {"protocol", QString::fromStdString(listProtocolKeys()[static_cast<int>(results.protocol)])},
                     {"images", results.imageCount},
                     {"classes", classes}};
    for (const auto& metric : results.metrics) {
        json[QString::fromStdString(metric.key)] = metric.value;
    }
    return QJsonDocument(json).toJson().toStdString();
}

std::string formatTable(const ClassificationResults& results) {
    std::string table = std::format("Accuracy: {:.1f}% ({} of {})\n\nConfusion matrix: rows are true classes, numbered "
                                    "columns are predicted classes.\n   ",
                                    results.computeAccuracy(), results.countCorrect(), results.imageCount());
    const auto counts = results.computeConfusionMatrix();
    for (int c = 0; c < sizeOf(counts); ++c) {
        table += std::format("{:>5}", c + 1);
    }
    table += "    AP %  class\n";
    for (int c = 0; c < sizeOf(counts); ++c) {
        table += std::format("{:>3}", c + 1);
        for (const int count : counts[c]) {
            table += std::format("{:>5}", count > 0 ? std::to_string(count) : ".");
        }
        const PrCurve curve = results.computePrCurve(c);
        table += std::format("{:>8}  {}\n", curve.empty() ? "-" : formatFixed(100 * computeAveragePrecision(curve), 1),
                             replaceControlCharacters(results.classes[c]));
    }
    return table;
}

std::string formatTable(const DetectionResults& results) {
    std::string table = results.formatSummary() + "\n\n   AP %  objects  class\n";
    for (const auto& [name, objectCount, ap, curve] : results.classes) {
        table += std::format("{:>7}{:>9}  {}\n", ap ? formatFixed(*ap, 1) : "-", objectCount,
                             replaceControlCharacters(name));
    }
    for (const auto& metric : results.protocol != Protocol::Uiuc ? results.metrics : decltype(results.metrics)()) {
        table +=
            std::format("{}{:>7.1f}  {}\n", metric.key == results.metrics[0].key ? "\n" : "", metric.value, metric.key);
    }
    return table;
}

/// Returns `evaluate(model)`. If there are no held-out images, warns and evaluates on the training images.
auto evaluateHeldOutImages(auto model, const CommandContext& context, const auto& evaluate) {
    if (!context.flags.shouldIncludeTraining) {
        try {
            return evaluate(model);
        } catch (const NoHeldOutImages& error) {
            context.terminal.printWarnings({std::string(error.what()) +
                                            ". These results are for the training images, and overstate the accuracy; "
                                            "use other images, or train with --holdout"});
        }
    }
    model.trainingImages = {};
    return evaluate(model);
}

} // namespace

BoxData openDetectionDataset(const std::filesystem::path& path, const CommandContext& context) {
    const Dataset labels = openLabels({.path = path, .encoding = context.flags.encoding}, context.workers);
    requireLabels(labels, path);
    BoxData dataset = labels.toBoxData(parseSplitName(context.flags.evaluatedSplit));
    if (!context.flags.evaluatedSplit.empty() && dataset.heldOut.empty()) {
        throw Error(path.string() + ": the dataset has no " + context.flags.evaluatedSplit + " split");
    }
    context.terminal.printWarnings(dataset.warnings, dataset.errors);
    if (!context.flags.classes.empty()) {
        filterClasses(dataset, context.flags.classes);
    }
    return dataset;
}

std::pair<ClassData, ClassificationResults> evaluateOnDataset(ClassifierModel model, const std::filesystem::path& path,
                                                              const CommandContext& context) {
    if (!context.flags.evaluatedSplit.empty()) {
        throw OptionError("--split requires a detector; for a classifier, pass the split's directory as DATA");
    }
    const ClassData dataset = openForEvaluation(path, model.classes());
    context.terminal.printWarnings(dataset.warnings);

    const ClassificationResults results =
        evaluateHeldOutImages(std::move(model), context, [&](const ClassifierModel& evaluatedModel) {
            return Classifier(evaluatedModel).evaluate(dataset, readImage, context.workers, context.terminal);
        });
    context.terminal.printWarnings(results.warnings);
    return {dataset, results};
}

DetectorEvaluation evaluateOnDataset(DetectorModel model, const std::filesystem::path& path,
                                     const CommandContext& context, std::optional<Protocol> protocol) {

    const BoxData dataset = openDetectionDataset(path, context);
    DetectorEvaluation evaluation =
        evaluateHeldOutImages(std::move(model), context, [&](const DetectorModel& evaluatedModel) {
            return Detector(evaluatedModel).evaluate(dataset, readImage, context.workers, context.terminal, protocol);
        });
    if (evaluation.images.empty()) {
        throw Error(path.string() + ": none of the images could be read");
    }
    context.terminal.printWarnings(evaluation.warnings);
    return evaluation;
}

void runEvaluate(const EvaluateArguments& arguments, const CommandContext& context) {
    if (arguments.modelPath.empty() || arguments.dataPath.empty() != !arguments.detectionsPath.empty()) {
        throw OptionError("evaluate requires MODEL DATA, or --detections FILE DATA");
    }
    const int protocolIndex = findNameIndex(listProtocolKeys(), arguments.protocol);
    const auto protocol = protocolIndex < 0 ? std::nullopt : std::optional(static_cast<Protocol>(protocolIndex));
    const auto printResults = [&](const auto& results) {
        context.terminal.printOutput(arguments.shouldPrintJson ? formatJson(results) : formatTable(results));
    };
    if (!arguments.detectionsPath.empty()) {
        // With --detections, the only positional argument is the dataset, which the parser stored as modelPath.
        const DetectorEvaluation evaluation =
            evaluateDetectionsFile(arguments.detectionsPath, openDetectionDataset(arguments.modelPath, context),
                                   protocol, context.flags.encoding.value_or(""));
        context.terminal.printWarnings(evaluation.warnings);
        printResults(evaluation.results);
    } else if (readModelKind(arguments.modelPath) == ModelKind::Detector) {
        printResults(
            evaluateOnDataset(loadDetector(arguments.modelPath)->model, arguments.dataPath, context, protocol).results);
    } else if (!protocol) {
        printResults(evaluateOnDataset(loadClassifierModel(arguments.modelPath), arguments.dataPath, context).second);
    } else {
        throw OptionError("--protocol requires a detector, but " + arguments.modelPath.string() + " is a classifier");
    }
}

} // namespace partscope
