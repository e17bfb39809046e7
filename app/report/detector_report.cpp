#include "app/report/report.h"
#include "engine/io/files.h"
#include "engine/io/image_file.h"
#include "engine/io/labels/paths.h"
#include "widgets/base/conversions.h"
#include "widgets/base/ui_text.h"
#include "widgets/common/boxes.h"
#include "widgets/views/detector/view_model.h"

#include <format>

namespace partscope {
namespace {

Report::Figure renderErrorCrop(const EvaluatedDetection& entry, const ErrorAnalysis& analysis) {
    const ScoredImage& scoredImage = analysis.images()[entry.imageIndex];
    const Image image = readImage(scoredImage.path);
    const Box& box = entry.detection.box;
    const QRect cropRect = toRect(box.scaled(1.7).intersected(Size{image.width, image.height})).toAlignedRect();
    QImage crop = toQImage(image).copy(cropRect).scaled(320, 240, Qt::KeepAspectRatio, Qt::SmoothTransformation);
    const bool isMiss = entry.outcome == DetectionOutcome::FalseNegative;
    if (!crop.isNull()) {
        QPainter painter(&crop);
        painter.setWindow(cropRect);
        QPen pen(isMiss ? QColor(Qt::white) : getClassColour(1), 3, isMiss ? Qt::DashLine : Qt::SolidLine);
        pen.setCosmetic(true);
        painter.setPen(pen);
        painter.drawRect(toRect(box));
    }
    const std::string outcome = toLowerCase(kOutcomeNames.at(std::to_underlying(entry.outcome)));
    const std::string description =
        isMiss ? ": false negative" : std::format(" at {:.0f}%: {}", 100 * entry.detection.score, outcome);
    return {toQString(analysis.classes()[entry.detection.label] + description + "\n" + scoredImage.name), crop};
}

QStringList formatMetrics(const OutcomeCounts& counts) {
    return {formatPercent(counts.precision(), 1), formatPercent(counts.recall(), 1), formatPercent(counts.f1(), 1)};
}

} // namespace

Report createReport(const std::shared_ptr<const DetectorSnapshot>& snapshot, const DetectorEvaluation& evaluation,
                    const std::filesystem::path& dataPath) {
    const DetectionResults& results = evaluation.results;
    const ErrorAnalysis analysis = evaluation.analyseErrors();
    const float threshold = snapshot->model.calibration.threshold;
    const std::vector<EvaluatedDetection> entries = analysis.listOutcomes(threshold, -1);
    const bool isTuned = snapshot->record.tuningFingerprint == analysis.computeFingerprint().value();
    const QString note = isTuned ? ", tuned on these images, so the metrics at this threshold are optimistic" : "";
    const QString metrics = formatMetrics(countOutcomes(entries)).join(", ");
    Report report{.summary = toQString(results.formatSummary()),
                  .properties = {{"Model", "CRF detector"},
                                 {"Trained on", formatCountText(snapshot->record.trainingImageCount, "image")},
                                 {"Seed", QString::number(snapshot->record.seed)},
                                 {"Evaluated on", toQString(normalisePath(dataPath).filename())},
                                 {"Threshold", formatNumber(threshold, 2) + note},
                                 {"Precision, recall, F1", metrics + " at that threshold and an IoU of 0.5"}},
                  .classTable = {{"Class", "Objects", "Average precision", "Precision", "Recall", "F1"}},
                  .errorsDescription = "The highest-scoring false positives and the lowest-scoring false negatives.",
                  .options = listAssignments(snapshot->model.options)};
    for (int c = 0; c < sizeOf(results.classes); ++c) {
        const auto& [name, objectCount, ap, curve] = results.classes[c];
        report.classTable.append(
            QStringList{toQString(name), QString::number(objectCount), ap ? formatNumber(*ap, 1) + "%" : "–"} +
            formatMetrics(countOutcomes(analysis.listOutcomes(threshold, c))));
    }
    std::array<int, 2> exampleCounts{};
    for (const EvaluatedDetection& entry : entries) {
        if (entry.outcome != DetectionOutcome::TruePositive &&
            ++exampleCounts[entry.outcome == DetectionOutcome::FalseNegative ? 1 : 0] <= kMaxErrorExamples / 2) {
            report.errorExamples.append(renderErrorCrop(entry, analysis));
        }
    }
    report.renderFigures = [snapshot, results] {
        DetectorViewModel viewModel(readImage);
        viewModel.setSnapshot(snapshot);
        viewModel.setResults(results);
        return renderViewFigures({&kDetectorPrView, &kWeightsView}, viewModel);
    };
    return report;
}

} // namespace partscope
