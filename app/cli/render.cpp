#include "app/cli/commands.h"
#include "app/gui/launch.h"
#include "app/report/figure_file.h"
#include "engine/core/error.h"
#include "engine/data/image_files.h"
#include "engine/io/classifier_file.h"
#include "engine/io/detector_file.h"
#include "engine/io/files.h"
#include "engine/io/image_file.h"
#include "engine/io/labels/label_parsing.h"
#include "engine/io/labels/paths.h"
#include "engine/io/model_container.h"
#include "widgets/base/ui_text.h"
#include "widgets/common/figure_export.h"
#include "widgets/views/classifier/view_model.h"
#include "widgets/views/detector/view_model.h"

#include <QApplication>
#include <QFileInfo>
#include <QImageReader>

#include <format>

namespace partscope {
namespace {

std::vector<std::string> listRenderableIds(ViewUsage usage) {
    const auto isRenderable = [](const ViewDefinition* view) { return view->requiredInput != RequiredInput::Session; };
    return listViews(usage) | std::views::filter(isRenderable) | std::views::transform(&ViewDefinition::id) |
           std::ranges::to<std::vector<std::string>>();
}

/// Throws OptionError if --view belongs to the other model type, or lacks the image that it requires.
ViewDefinition findRequestedView(ViewUsage usage, const RenderArguments& arguments) {
    const ViewDefinitions views = listViews(usage);
    const auto it = std::ranges::find(views, arguments.viewKey, &ViewDefinition::id);
    if (it == views.end()) {
        throw OptionError(std::format(R"(this model type has no view "{}"; available views: {})", arguments.viewKey,
                                      joinStrings(listRenderableIds(usage), ", ")));
    }
    const ViewDefinition& view = **it;
    if (view.requiredInput == RequiredInput::Image && arguments.imagePath.empty() && arguments.dataPath.empty()) {
        throw OptionError(std::format(R"(the view "{}" requires an image: add --image FILE or --data DATA)", view.id));
    }
    return view;
}

/// The index of --class in `classes`, or -1 if the flag is absent.
int findRequestedClass(const RenderArguments& arguments, const std::vector<std::string>& classes) {
    const int classIndex = arguments.className.empty() ? -1 : findNameIndex(classes, arguments.className);
    if (classIndex < 0 && !arguments.className.empty()) {
        throw OptionError(std::format(R"(the model has no class "{}"; available classes: {})", arguments.className,
                                      joinStrings(classes, ", ")));
    }
    return classIndex;
}

/// The first of `images` that satisfies `predicate`, or else the first.
auto selectImage(const auto& images, const auto& predicate) {
    const auto it = std::ranges::find_if(images, predicate);
    return it == images.end() ? images.front() : *it;
}

void writeView(const ViewDefinition& definition, ViewModel& viewModel, const RenderArguments& arguments) {
    const std::unique_ptr<View> view(definition.create(viewModel));
    if (const auto caption = layOutOffscreen(*view, {arguments.size.first, arguments.size.second}); !caption.isReady) {
        throw Error(std::format("{}: the model has no data for this view: {}", arguments.modelPath.string(),
                                caption.title.toLower().toStdString()));
    }
    writeFile(arguments.outputPath, encodeFigure(*view, QFileInfo(toQString(arguments.outputPath)).suffix()));
}

void renderClassifier(const RenderArguments& arguments, const CommandContext& context) {
    const ViewDefinition view = findRequestedView(ViewUsage::Classifier, arguments);
    const auto snapshot = loadClassifier(arguments.modelPath);
    int graphIndex = findRequestedClass(arguments, snapshot->model.classes());
    ClassifierViewModel viewModel;
    viewModel.setSnapshot(snapshot);
    if (view.requiredInput == RequiredInput::Results && !arguments.dataPath.empty()) {
        viewModel.setPredictions(evaluateOnDataset(snapshot->model, arguments.dataPath, context).second);
    } else if (view.requiredInput == RequiredInput::Image) {
        std::filesystem::path path = arguments.imagePath;
        if (path.empty()) {
            const int label = snapshot->findMostDiscriminativeNode(graphIndex).graph;
            const auto hasLabel = [&](const LabelledImage& image) { return image.label == label; };
            path = selectImage(openForEvaluation(arguments.dataPath, snapshot->model.classes()).heldOut, hasLabel).path;
        }
        viewModel.setSelectedImage({analyseImage({snapshot, graphIndex}, readImage(path)), toQString(path.filename())});
        graphIndex = viewModel.selectedImage().analysis->graphIndex;
    }
    const NodeId node = arguments.nodeIndex < 0 ? snapshot->findMostDiscriminativeNode(graphIndex)
                                                : NodeId{graphIndex, arguments.nodeIndex};
    if (!snapshot->model.contains(node)) {
        throw OptionError(
            std::format("--node must be less than {} for this class", snapshot->model.getGraph(node).nodeCount()));
    }
    viewModel.selectNode(node);
    writeView(view, viewModel, arguments);
}

void renderDetector(const RenderArguments& arguments, const CommandContext& context) {
    using enum RequiredInput;
    const ViewDefinition view = findRequestedView(ViewUsage::Detector, arguments);
    const auto snapshot = loadDetector(arguments.modelPath);
    const int requestedClass = findRequestedClass(arguments, snapshot->model.classes);
    const auto boxCounts = mapToVector(snapshot->record.classes, &DetectorClassRecord::boxCount);
    const int classIndex = requestedClass < 0 ? argmax(boxCounts) : requestedClass;
    DetectorViewModel viewModel(readImage);
    viewModel.setSnapshot(snapshot);
    viewModel.selectClass(classIndex);
    if ((view.requiredInput == Results || view.requiredInput == Errors) && !arguments.dataPath.empty()) {
        const DetectorEvaluation evaluation = evaluateOnDataset(snapshot->model, arguments.dataPath, context);
        viewModel.setResults(evaluation.results);
        viewModel.setErrorAnalysis(std::make_shared<ErrorAnalysis>(evaluation.analyseErrors()));
    } else if (view.requiredInput == Results && snapshot->record.results.empty()) {
        throw OptionError("the model was trained without held-out images: add --data DATA to evaluate it");
    } else if (view.requiredInput == Errors) {
        throw OptionError("this view requires labelled images: add --data DATA");
    } else if ((view.requiredInput == RequiredInput::Image || view.requiredInput == OptionalImage) &&
               !(arguments.imagePath.empty() && arguments.dataPath.empty())) {
        const auto hasClass = [&](const AnnotatedImage& image) {
            return std::ranges::contains(image.objects, snapshot->model.classes[classIndex], &Annotation::label);
        };
        AnnotatedImage image{arguments.imagePath};
        if (image.path.empty()) {
            image = selectImage(openDetectionDataset(arguments.dataPath, context).selectEvaluationImages(), hasClass);
        }
        const AnalysedDetectorImage analysed = analyseImage({snapshot, image.objects}, readImage(image.path));
        viewModel.setSelectedImage({analysed, toQString(image.path.filename())}, requestedClass < 0);
    }
    writeView(view, viewModel, arguments);
}

/// An earlier figure may be replaced, but not an input, a dataset's image or a label file.
void requireFigureOutputPath(const RenderArguments& arguments) {
    namespace fs = std::filesystem;
    const fs::path& path = arguments.outputPath;
    if (!fs::is_regular_file(path)) {
        return;
    }
    const auto isOutput = [&](const fs::path& input) {
        std::error_code errorCode;
        return fs::equivalent(input, path, errorCode);
    };
    const auto hasLabelFile = [&](const char* extension) {
        return fs::exists(fs::path(path).replace_extension(extension));
    };
    const bool isInDataset =
        !arguments.dataPath.empty() && isInside(fs::canonical(path), fs::weakly_canonical(arguments.dataPath));
    const bool isPhoto = isImageFile(path) && QImageReader(toQString(path)).text("Software") != kFigureSoftware &&
                         (isInDataset || std::ranges::any_of(std::array{".xml", ".json", ".txt"}, hasLabelFile));
    const bool isLabelTable = isOneOf(path.extension(), {".csv"}) && parseLabelFile(path, {}).format;
    if (isPhoto || isLabelTable ||
        std::ranges::any_of(std::array{arguments.modelPath, arguments.imagePath, arguments.dataPath}, isOutput)) {
        throw Error(path.string() + ": the file is an input or belongs to a dataset, so it will not be replaced");
    }
}

} // namespace

std::vector<std::string> listAllViewKeys() {
    std::vector<std::string> ids = listRenderableIds(ViewUsage::Classifier);
    ids.append_range(filterToVector(listRenderableIds(ViewUsage::Detector),
                                    [&](const std::string& id) { return !std::ranges::contains(ids, id); }));
    return ids;
}

void runRender(const RenderArguments& arguments, const CommandContext& context) {
    requireFigureOutputPath(arguments);
    const auto application = createOffscreenApplication(arguments.isDarkTheme);
    (readModelKind(arguments.modelPath) == ModelKind::Detector ? renderDetector : renderClassifier)(arguments, context);
    context.terminal.printMessage("Wrote " + arguments.outputPath.string());
}

} // namespace partscope
