#include "widgets/views/detector/view_model.h"

#include "engine/core/text.h"

namespace partscope {
namespace {

/// The index of the first element that satisfies `predicate`, or -1.
int findIndex(const auto& elements, auto predicate) {
    const auto it = std::ranges::find_if(elements, predicate);
    return it == elements.end() ? -1 : static_cast<int>(it - elements.begin());
}

} // namespace

void DetectorViewModel::setSnapshot(const std::shared_ptr<const DetectorSnapshot>& snapshot) {
    if (std::exchange(snapshot_, snapshot) != snapshot) {
        thresholdOverride_.reset();
        Q_EMIT analysisInvalidated();
    }
    results_ = snapshot_->record.results;
    selectedClass_ = selectedClass_ < sizeOf(snapshot_->model.classes) ? selectedClass_ : 0;
    Q_EMIT changed();
}

void DetectorViewModel::setResults(const DetectionResults& results) {
    results_ = {std::make_shared<StageResult>("", results)};
    Q_EMIT changed();
}

void DetectorViewModel::selectClass(int classIndex) {
    selectedClass_ = classIndex < sizeOf(snapshot_->model.classes) ? classIndex : 0;
    detectionIndex_ = missIndex_ = -1;
    if (selectedImage_.analysis) {
        detectionIndex_ = findIndex(selectedImage_.analysis->detections,
                                    [&](const auto& candidate) { return candidate.detection.label == selectedClass_; });
    }
    Q_EMIT changed();
}

void DetectorViewModel::setSelectedImage(SelectedImage image, bool shouldSelectClass) {
    selectedImage_ = std::move(image);
    baselineAnalysis_ = selectedImage_.isPerturbed ? baselineAnalysis_ : selectedImage_.analysis;
    const auto& analysis = selectedImage_.analysis;
    shouldSelectClass = shouldSelectClass && !selectedImage_.isPerturbed && analysis && !analysis->detections.empty();
    selectClass(shouldSelectClass ? analysis->detections.front().detection.label : selectedClass_);
    if (!pendingSelection_.first.empty() && pendingSelection_.first == selectedImage_.path &&
        !selectedImage_.isPerturbed) {
        selectEntry(std::exchange(pendingSelection_, {}).second);
    }
}

const ExplainedDetection* DetectorViewModel::selectedDetection() const {
    return detectionIndex_ < 0 ? nullptr : &selectedImage_.analysis->detections[detectionIndex_];
}

void DetectorViewModel::selectDetection(int detectionIndex) {
    if (const int classIndex = selectedImage_.analysis->detections[detectionIndex].detection.label;
        classIndex < sizeOf(snapshot_->model.classes)) {
        selectedClass_ = classIndex;
        detectionIndex_ = detectionIndex;
        missIndex_ = -1;
        Q_EMIT changed();
    }
}

const ObjectTrace* DetectorViewModel::selectedMiss() const {
    const ObjectTrace* trace = missIndex_ < 0 ? nullptr : &selectedImage_.analysis->traces[missIndex_];
    return trace && isMissed(*trace) ? trace : nullptr;
}

void DetectorViewModel::selectMiss(int traceIndex) {
    const int classIndex =
        findNameIndex(snapshot_->model.classes, selectedImage_.analysis->traces[traceIndex].object.label);
    selectedClass_ = classIndex < 0 ? selectedClass_ : classIndex;
    detectionIndex_ = -1;
    missIndex_ = traceIndex;
    Q_EMIT changed();
}

void DetectorViewModel::navigateToEntry(const ScoredImage& image, const EvaluatedDetection& entry) {
    if (image.path == selectedImage_.path && !selectedImage_.isPerturbed) {
        selectEntry(entry);
        return;
    }
    pendingSelection_ = {image.path, entry};
    if (isExperimentActive()) {
        resetExperiment();
    }
    Q_EMIT imagesRequested({image.name});
}

void DetectorViewModel::selectEntry(const EvaluatedDetection& entry) {
    if (!selectedImage_.analysis || !externalSource_.isEmpty()) {
        return;
    }
    const DetectorAnalysis& analysis = *selectedImage_.analysis;
    const int traceIndex = findIndex(analysis.traces, [&](const ObjectTrace& trace) {
        return trace.object.box == entry.detection.box && isMissed(trace);
    });
    const int detectionIndex = findIndex(analysis.detections, [&](const ExplainedDetection& candidate) {
        return candidate.detection.label == entry.detection.label &&
               computeIou(candidate.detection.box, entry.detection.box) > 0.9;
    });
    if (entry.outcome == DetectionOutcome::FalseNegative && traceIndex >= 0) {
        selectMiss(traceIndex);
    } else if (detectionIndex >= 0) {
        selectDetection(detectionIndex);
    }
}

void DetectorViewModel::setThreshold(float threshold) {
    thresholdOverride_ = threshold;
    Q_EMIT changed();
}

void DetectorViewModel::setErrorAnalysis(std::shared_ptr<const ErrorAnalysis> analysis, const QString& externalSource) {
    errorAnalysis_ = std::move(analysis);
    thresholdOverride_ =
        std::exchange(externalSource_, externalSource) == externalSource ? thresholdOverride_ : std::nullopt;
    Q_EMIT changed();
}

void DetectorViewModel::setAblation(Ablation ablation) {
    ablation_ = std::move(ablation);
    notifyExperimentChanged();
}

void DetectorViewModel::resetExperiment() {
    ablation_ = {};
    ViewModel::resetExperiment();
}

View::Caption DetectorViewModel::createNoImageCaption() const {
    if (selectedImage_.error.isEmpty()) {
        return {Ui::tr("No image selected"), Ui::tr("Select an image on the left, or drop one on the window."), false};
    }
    return {Ui::tr("Cannot load this image"), selectedImage_.error, false};
}

} // namespace partscope
