#include "app/report/report.h"
#include "engine/io/files.h"
#include "engine/io/image_file.h"
#include "engine/io/labels/paths.h"
#include "widgets/base/conversions.h"
#include "widgets/base/ui_text.h"
#include "widgets/views/classifier/view_model.h"

#include <format>

namespace partscope {
namespace {

/// In descending order of confidence.
QList<Report::Figure> renderMisclassifications(const ClassificationResults& results,
                                               const std::vector<LabelledImage>& images) {
    const auto isError = [&](int i) { return results.getPrediction(i) != results.labels[i]; };
    std::vector<int> errorIndices = filterToVector(makeIndices(results.imageCount()), isError);
    const auto getConfidence = [&](int i) { return results.probabilities(i, results.getPrediction(i)); };
    std::ranges::stable_sort(errorIndices, std::greater(), getConfidence);

    QList<Report::Figure> figures;
    for (const int i : errorIndices | std::views::take(kMaxErrorExamples)) {
        const LabelledImage& image = *std::ranges::find(images, results.imageNames[i], &LabelledImage::name);
        const std::string caption =
            std::format("{} predicted as {} ({:.0f}%)\n{}", results.classes[results.labels[i]],
                        results.classes[results.getPrediction(i)], 100 * getConfidence(i), image.name);
        figures.append({toQString(caption), toQImage(downscaleToFit(readImage(image.path), 400)).copy()});
    }
    return figures;
}

} // namespace

Report createReport(const std::shared_ptr<const ClassifierSnapshot>& snapshot, const ClassificationResults& results,
                    const ClassData& dataset) {
    Report report{.summary = formatNumber(results.computeAccuracy(), 1) +
                             "% accuracy: " + QString::number(results.countCorrect()) + " of " +
                             formatCountText(results.imageCount(), "image"),
                  .properties = {{"Model", "Part-hierarchy classifier"},
                                 {"Trained on", formatCountText(snapshot->record.trainingImageCount, "image")},
                                 {"Seed", QString::number(snapshot->record.seed)},
                                 {"Evaluated on", toQString(normalisePath(dataset.root).filename())}},
                  .classTable = {{"Class", "Images", "Correct", "Average precision"}},
                  .errorsDescription = "The misclassified images with the highest confidence.",
                  .errorExamples = renderMisclassifications(results, dataset.heldOut),
                  .options = listAssignments(snapshot->model.options)};
    for (int c = 0; c < sizeOf(results.classes); ++c) {
        report.classTable.append({toQString(results.classes[c]), QString::number(std::ranges::count(results.labels, c)),
                                  QString::number(results.computeConfusionMatrix()[c][c]),
                                  formatPercent(computeAveragePrecision(results.computePrCurve(c)), 1)});
    }
    report.renderFigures = [snapshot, results] {
        ClassifierViewModel viewModel;
        viewModel.setSnapshot(snapshot);
        viewModel.selectNode(snapshot->findMostDiscriminativeNode());
        viewModel.setPredictions(results);
        return renderViewFigures({&kPrView, &kConfusionView, &kHierarchyView}, viewModel);
    };
    return report;
}

} // namespace partscope
