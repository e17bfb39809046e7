#include "app/gui/detect_page.h"

#include "widgets/common/file_dialogs.h"

namespace partscope {
namespace {

RunSummary createRunSummary(const DetectorSnapshot& snapshot, const ErrorAnalysis& analysis) {
    RunSummary run{.summary = snapshot.evaluation ? toQString(snapshot.evaluation->results.formatSummary())
                                                  : Ui::tr("No held-out images")};
    for (int c = 0; c < sizeOf(analysis.classes()); ++c) {
        run.curves[analysis.classes()[c]] = analysis.computePrCurve(c);
    }
    std::vector<std::vector<EvaluatedDetection>> detectionsByImage(analysis.images().size());
    for (const EvaluatedDetection& detection : analysis.listOutcomes(snapshot.model.calibration.threshold, -1)) {
        detectionsByImage[detection.imageIndex].push_back(detection);
    }
    for (const auto& [image, detections] : std::views::zip(analysis.images(), detectionsByImage)) {
        const OutcomeCounts counts = countOutcomes(detections);
        run.predictions[image.name] =
            Ui::tr("%1 FN, %2 FP").arg(counts.falseNegativeCount).arg(counts.falsePositiveCount);
    }
    return run;
}

} // namespace

DetectPage::DetectPage(DetectorSession& detectorSession, NoticeBar& noticeBar, DetectorViewModel& viewModel)
    : TrainingPage(detectorSession, &viewModel, listViews(ViewUsage::Detector), noticeBar), session_(detectorSession),
      viewModel_(viewModel) {
    detailsArea->setWidget(createDetectorDetails(viewModel));
    connect(this, &TrainingPage::analysisRequested, this, &DetectPage::analyseSelection);
    connect(this, &TrainingPage::imageListInvalidated, this, &DetectPage::updateImageList);
    connect(&session_, &TrainingSession::snapshotChanged, this, &DetectPage::showSnapshot);
    connect(&session_, &DetectorSession::evaluationChanged, this, &DetectPage::showEvaluation);
    connect(&session_, &TrainingSession::modelOpened, this,
            [this] { followWithView(viewModel_.selectedPath().empty() ? kWeightsView.id : kDetectionsView.id, true); });
    connect(classCombo, &QComboBox::activated, &viewModel, &DetectorViewModel::selectClass);
    connect(&viewModel, &ViewModel::changed, this,
            [this] { updateClassCombo(viewModel_.snapshot().model.classes, viewModel_.selectedClass()); });
    connect(&viewModel, &DetectorViewModel::applyThresholdRequested, this,
            [this] { session_.applyThreshold(viewModel_.threshold()); });
    connect(&viewModel, &DetectorViewModel::sourceChangeRequested, this, &DetectPage::toggleExternalDetections);
}

TrainingPage::ReportTask DetectPage::createReportTask() const {
    const auto create = [snapshot = session_.detector(), evaluation = session_.evaluation(),
                         root = dataset().root](const Workers&) { return createReport(snapshot, *evaluation, root); };
    return session_.evaluation() && session_.externalSource().isEmpty() ? create : ReportTask();
}

void DetectPage::showSnapshot(const std::shared_ptr<const Snapshot>& snapshot, bool isFinal) {
    using enum DetectorSnapshot::Activity;
    viewModel_.setSnapshot(snapshot ? std::static_pointer_cast<const DetectorSnapshot>(snapshot)
                                    : std::make_shared<DetectorSnapshot>());
    isNewRun_ = isFinal && viewModel_.isFollowingTraining();
    if (isNewRun_) {
        notices.addWarnings(viewModel_.snapshot().record.invalidBoxWarnings);
    }
    const std::map<DetectorSnapshot::Activity, const ViewDefinition*> viewsByActivity{{None, &kDetectionsView},
                                                                                      {Filters, &kWeightsView},
                                                                                      {Mining, &kNegativesView},
                                                                                      {Topology, &kCrfView},
                                                                                      {Results, &kDetectorPrView}};
    // At full speed, evaluation steps are too frequent to switch to the Results view for each.
    if (const auto activity = viewModel_.snapshot().activity; activity != Results || isSteppingOrSlowed()) {
        followWithView(viewsByActivity.at(activity)->id, !viewModel_.canDetect());
    }
}

void DetectPage::showEvaluation(bool isNewRun) {
    viewModel_.setErrorAnalysis(session_.errorAnalysis(), session_.externalSource());
    if (session_.evaluation()) {
        notices.addWarnings(session_.evaluation()->warnings);
    }
    if (isNewRun) {
        const DetectorSnapshot& snapshot = *session_.detector();
        viewModel_.addRun(createRunSummary(snapshot, *session_.errorAnalysis()),
                          DetectorOptions(snapshot.model.options).createTable());
    } else if (!session_.externalSource().isEmpty()) {
        followWithView(kErrorsView.id, true);
    }
}

void DetectPage::updateImageList() {
    std::vector<ImageEntry> entries;
    std::map<std::string, std::filesystem::path> paths;
    bool hasBoxes = false;
    for (const bool isHeldOut : {true, false}) {
        for (const AnnotatedImage& image : isHeldOut ? dataset().heldOut : dataset().train) {
            const bool isLabelled = image.isFullyLabelled || !image.objects.empty();
            const QString subtitle = isLabelled ? formatBoxCount(sizeOf(image.objects)) : Ui::tr("unlabelled");
            entries.push_back({image.path, isHeldOut ? Ui::tr("%1 · held out").arg(subtitle) : subtitle,
                               isHeldOut ? HeldOut : Training});
            paths.emplace(image.name, image.path);
            hasBoxes = hasBoxes || !image.objects.empty();
        }
    }
    setImageEntries(std::move(entries), std::move(paths));
    setDatasetSummary(hasBoxes ? formatDatasetSummary(dataset())
                               : Ui::tr("These images have no boxes yet. Label them on the Annotate page."));
}

void DetectPage::analyseSelection(bool isNewImage) {
    DetectorAnalysisRequest request{viewModel_.sharedSnapshot(), {}, viewModel_.perturbation(), viewModel_.ablation()};
    DetectorViewModel::SelectedImage selection;
    selection.path = viewModel_.selectedPath();
    for (const auto* images : {&dataset().heldOut, &dataset().train}) {
        if (const auto it = std::ranges::find(*images, selection.path, &AnnotatedImage::path); it != images->end()) {
            request.groundTruth = it->objects;
            selection.isLabelled = true;
        }
    }
    const bool shouldSelectClass = !session_.runner().isBusy() && (isNewImage || std::exchange(isNewRun_, false) ||
                                                                   viewModel_.selectedDetection() == nullptr);
    analyseSelectedImage(selection, request, [this, shouldSelectClass](DetectorViewModel::SelectedImage image) {
        viewModel_.setSelectedImage(std::move(image), shouldSelectClass);
    });
}

void DetectPage::toggleExternalDetections() {
    if (session_.externalSource().isEmpty()) {
        promptForFile(
            this, Ui::tr("Open external detections"),
            {Ui::tr("CSV, COCO results or YOLO predictions (*.csv *.tsv *.json *.txt)"), Ui::tr("All files (*)")},
            [this](const QString& path) { session_.openDetections(toPath(path)); });
    } else {
        session_.evaluateModel(false);
    }
}

} // namespace partscope
