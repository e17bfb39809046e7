#include "app/gui/classify_page.h"

#include "engine/hierarchy/classifier.h"

namespace partscope {

ClassifyPage::ClassifyPage(ClassifierSession& classifierSession, NoticeBar& noticeBar, ClassifierViewModel& viewModel)
    : TrainingPage(classifierSession, &viewModel, listViews(ViewUsage::Classifier), noticeBar,
                   {Ui::tr("Misclassified")}),
      session_(classifierSession), viewModel_(viewModel) {
    detailsArea->setWidget(createClassifierDetails(viewModel));
    connect(this, &TrainingPage::analysisRequested, this, &ClassifyPage::analyseSelection);
    connect(this, &TrainingPage::imageListInvalidated, this, &ClassifyPage::updateImageList);
    connect(&session(), &TrainingSession::snapshotChanged, this, &ClassifyPage::showSnapshot);
    connect(&session(), &TrainingSession::modelOpened, this, [this] { views->showView(kHierarchyView.id); });
    connect(&session(), &TrainingSession::modelChanged, this, [this](bool isNew) { isNew ? recordRun() : void(); });
    connect(&session_, &ClassifierSession::evaluationFinished, this, [this] {
        if (const auto& results = session_.evaluation()) {
            notices.addWarnings(results->warnings);
            viewModel_.setPredictions(*results);
            updateImageList();
        }
    });
    connect(classCombo, &QComboBox::activated, this, [this](int graphIndex) {
        viewModel_.selectNodeByUser(viewModel_.snapshot().findMostDiscriminativeNode(graphIndex));
    });
    connect(&viewModel, &ViewModel::changed, this,
            [this] { updateClassCombo(viewModel_.snapshot().model.classes(), viewModel_.selectedNode().graph); });
}

TrainingPage::ReportTask ClassifyPage::createReportTask() const {
    const auto evaluate = [snapshot = model(), data = dataset()](const Workers& workers) {
        Observer nullObserver;
        return createReport(snapshot, Classifier(snapshot->model).evaluate(data, readImage, workers, nullObserver),
                            data);
    };
    return model() && !dataset().heldOut.empty() ? evaluate : ReportTask();
}

void ClassifyPage::showSnapshot(const std::shared_ptr<const Snapshot>& snapshot, bool isFinal) {
    const auto previousResults = viewModel_.results();
    viewModel_.setSnapshot(snapshot ? std::static_pointer_cast<const ClassifierSnapshot>(snapshot)
                                    : std::make_shared<ClassifierSnapshot>());
    if (viewModel_.results() != previousResults) {
        updateImageList();
    }
    if (!isFinal) {
        followActivity();
    } else if (!viewModel_.hasGraphs()) {
        followWithView(kRegionsView.id, true);
    } else if (viewModel_.isFollowingTraining() || viewModel_.selectedNode() == NodeId{}) {
        viewModel_.selectNode(viewModel_.snapshot().findMostDiscriminativeNode());
        followWithView(kResultsView.id);
    }
}

void ClassifyPage::followActivity() {
    using enum Activity::Kind;
    const ClassifierSnapshot& snapshot = viewModel_.snapshot();
    const Activity::Kind kind = snapshot.activity.kind;
    if (!viewModel_.isFollowingTraining() || kind == None) {
        return;
    }
    if (kind == Codebook || kind == Relations || kind == Patches) {
        const int graphIndex = snapshot.activity.graphIndex;
        viewModel_.selectNode({graphIndex, kind == Codebook ? 0 : snapshot.model.graphs[graphIndex]->nodeCount() - 1});
    }
    const std::map<Activity::Kind, const ViewDefinition*> viewsByActivity{{Regions, &kRegionsView},
                                                                          {Codebook, &kCodebookView},
                                                                          {Relations, &kRelationsView},
                                                                          {Patches, &kVarianceView},
                                                                          {Results, &kResultsView}};
    // At full speed, the steps of a level alternate too quickly to switch views for each.
    if (isSteppingOrSlowed() || kind == Regions || kind == Codebook) {
        followWithView(viewsByActivity.at(kind)->id);
    } else if (kind != Results) {
        followWithView(kHierarchyView.id);
    }
}

std::map<std::string, std::string> ClassifyPage::listPredictedClasses(bool isHeldOut) const {
    std::map<std::string, std::string> predictions;
    // The stored results of a loaded model may be for other images with the same names.
    const bool hasCurrentResults =
        !viewModel_.results().empty() &&
        (!session_.isLoadedFromFile() || session_.evaluation() || session_.runner().isBusy());
    if (hasCurrentResults && viewModel_.results().back()->isHeldOut == isHeldOut) {
        const ClassificationResults& results = viewModel_.results().back()->predictions;
        for (int i = 0; i < results.imageCount(); ++i) {
            predictions[results.imageNames[i]] = results.classes[results.getPrediction(i)];
        }
    }
    return predictions;
}

void ClassifyPage::updateImageList() {
    std::vector<ImageEntry> entries;
    std::map<std::string, std::filesystem::path> paths;
    for (const bool isHeldOut : {true, false}) {
        const std::map<std::string, std::string> predictions = listPredictedClasses(isHeldOut);

        for (const LabelledImage& image : isHeldOut ? dataset().heldOut : dataset().train) {
            const std::string& trueClass = dataset().classes[image.label];
            paths.emplace(image.name, image.path);
            const QString subtitle = toQString(trueClass) + (isHeldOut ? Ui::tr(" · held out") : "");
            ImageEntry& entry = entries.emplace_back(image.path, subtitle, isHeldOut ? HeldOut : Training);
            if (const auto prediction = predictions.find(image.name); prediction != predictions.end()) {
                const bool isCorrect = prediction->second == trueClass;
                entry.status = isCorrect ? ImageEntry::Status::Correct : ImageEntry::Status::Incorrect;
                entry.subtitle = isCorrect ? entry.subtitle : toQString(trueClass + " → " + prediction->second);
            }
        }
    }
    setImageEntries(std::move(entries), std::move(paths));
    setDatasetSummary(formatDatasetSummary(dataset()));
}

void ClassifyPage::analyseSelection(bool isNewImage) {
    shouldSelectPrediction_ = (isNewImage || shouldSelectPrediction_) && viewModel_.snapshot().model.canClassify() &&
                              !session().runner().isBusy() && !lessonPlayer().isActive();
    const int graphIndex = shouldSelectPrediction_ ? -1 : viewModel_.selectedNode().graph;
    ClassifierAnalysisRequest request{
        viewModel_.sharedSnapshot(), graphIndex, {}, viewModel_.perturbation(), viewModel_.disabledNodes()};
    ClassifierViewModel::SelectedImage selection;
    for (const auto* images : {&dataset().heldOut, &dataset().train}) {
        if (const auto it = std::ranges::find(*images, viewModel_.selectedPath(), &LabelledImage::path);
            it != images->end()) {
            request.trueClass = dataset().classes[it->label];
            selection.trueClass = toQString(request.trueClass);
            selection.isTrainingImage = images == &dataset().train;
        }
    }
    analyseSelectedImage(selection, request, [this](const ClassifierViewModel::SelectedImage& image) {
        viewModel_.setSelectedImage(image, std::exchange(shouldSelectPrediction_, false));
    });
}

void ClassifyPage::recordRun() {
    const ClassificationResults& results = model()->record.results.back()->predictions;
    const QString accuracy = formatNumber(results.computeAccuracy(), 1);
    RunSummary run{.summary = Ui::tr("%1% accuracy on %2").arg(accuracy, formatImageCount(results.imageCount()))};
    for (int c = 0; c < sizeOf(results.classes); ++c) {
        run.curves[results.classes[c]] = results.computePrCurve(c);
    }
    for (const auto& [i, name] : std::views::enumerate(results.imageNames)) {
        const int label = results.getPrediction(i);
        run.predictions[name] = (label == results.labels[i] ? "✓ " : "✗ ") + toQString(results.classes[label]);
    }
    viewModel_.addRun(std::move(run), ClassifierOptions(model()->model.options).createTable());
}

} // namespace partscope
