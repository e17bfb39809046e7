#include "app/gui/training_page.h"

#include "app/common/weights_offer.h"
#include "app/session/preferences.h"
#include "widgets/common/controls.h"
#include "widgets/common/figure_widget.h"
#include "widgets/common/options_dialog.h"

#include <QStyle>
#include <QTabBar>

namespace partscope {

namespace fs = std::filesystem;

TrainingPage::TrainingPage(TrainingSession& session, ViewModel* viewModel, const ViewDefinitions& definitions,
                           NoticeBar& noticeBar, const QStringList& extraFilters)
    : notices(noticeBar), views(new ViewContainer(definitions, *viewModel)), session_(session), viewModel_(*viewModel),
      imageList_(new ImageList(readImage, QStringList{Ui::tr("Training"), Ui::tr("Held out")} + extraFilters)),
      lessonPlayer_(session, *viewModel, *views) {
    createLayout();
    viewModel->setParent(this);
    connectRunBar();
    connectSession();
    connectViewModel();
    connect(&lessonPlayer_, &LessonPlayer::activeChanged, this, [this] {
        sizesBeforeLesson_ = lessonPlayer_.isActive() ? splitter_->sizes() : sizesBeforeLesson_;
        updatePanes();
        splitter_->setSizes(lessonPlayer_.isActive() ? QList{215, 795, 320} : sizesBeforeLesson_);
    });
    updateClassCombo({}, -1);
    updatePanes();
}

void TrainingPage::createLayout() {
    nameWidget(classCombo, "class", Ui::tr("Class"), Ui::tr("The class shown in the views"));
    classCombo->setPlaceholderText(Ui::tr("No classes yet"));
    classCombo->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    classCombo->setMinimumContentsLength(11);
    detailsArea->setAccessibleName(Ui::tr("Details"));
    detailsArea->setWidgetResizable(true);
    detailsArea->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);

    QLayout* centre = createColumn({{views, 1}, timeline_}, {{4, 4, 4, 4}, 0});
    QLayout* classRow = createRow({createLabel(Ui::tr("Class"), "muted"), createSpacing(8), {classCombo, 1}},
                                  {.margins = {13, 7, 7, 0}});
    offerContainer_->setLayout(
        createColumn({createWeightsOffer(session_.dataset().weights())}, {.margins = {13, 0, 9, 0}}));
    QLayout* side =
        createColumn({classRow, {detailsArea, 1}, {lessonPlayer_.panel(), 1}, offerContainer_}, {{1, 1, 1, 1}, 0});
    splitter_ = createPanes(createCard(imageList_, 8), createCard(centre), createCard(side));
    setLayout(createColumn({{splitter_, 1}, runBar_}, {.margins = {}, .spacing = 8}));
}

void TrainingPage::connectRunBar() {
    JobRunner& runner = session_.runner();
    runBar_->setPresets(session_.type().createOptions().presets);
    connect(runBar_, &RunBar::trainPressed, this, [&] { session_.startTraining(false); });
    connect(runBar_, &RunBar::stepPressed, this,
            [&] { runner.hasActiveJob() ? runner.engine().step() : session_.startTraining(true); });
    connect(runBar_, &RunBar::pausePressed, this, [&] { runner.engine().pause(); });
    connect(runBar_, &RunBar::resumePressed, this, [&] { runner.engine().resume(); });
    connect(runBar_, &RunBar::stopPressed, this, [&] { runner.engine().stop(); });
    connect(runBar_, &RunBar::slowMotionChanged, this,
            [&](bool isSlow) { runner.engine().setStepDelay(std::chrono::milliseconds(isSlow ? 250 : 0)); });
    connect(runBar_, &RunBar::presetSelected, this, [&](const auto& name) { session_.setOptions(name.toStdString()); });
    connect(runBar_, &RunBar::optionsPressed, this, [&] {
        const OptionTable table = session_.type().createTable("default", session_.options());
        auto* dialog = new OptionsDialog(table, runBar_);
        dialog->setAttribute(Qt::WA_DeleteOnClose);
        connect(dialog, &QDialog::accepted, this,
                [this, table] { session_.setOptions("default", table.listAssignments()); });
        dialog->open();
    });

    connect(&runner, &JobRunner::progressChanged, runBar_, &RunBar::setProgress);
    connect(&runner, &JobRunner::stateChanged, this, [&] {
        using enum RunBar::Mode;
        runBar_->setMode(std::array{Ready, Running, Paused, Stopping}.at(std::to_underlying(runner.state())));
    });
    connect(&session_, &TrainingSession::changed, this, [&] { runBar_->selectPreset(session_.findPresetName()); });
}

void TrainingPage::connectSession() {
    connect(runBar_, &RunBar::trainPressed, &notices, &NoticeBar::clear);
    connect(timeline_, &Timeline::frameSelected, &session_, &TrainingSession::seekToFrame);
    connect(&session_, &TrainingSession::failed, &notices, &NoticeBar::addError);
    connect(&session_, &TrainingSession::changed, this, &TrainingPage::refreshStatus);
    connect(&session_, &TrainingSession::modelChanged, this, [this] {
        viewModel_.setFollowingTraining(false);
        Q_EMIT modelChanged();
    });
    connect(&session_, &TrainingSession::modelOpened, this, [](const auto& file) { addRecentPath(toQString(file)); });
    connect(&session_, &TrainingSession::datasetChanged, this, [this](bool isNewDataset) {
        if (isNewDataset) {
            externalPaths_.clear();
            viewModel_.clearRuns();
            imageList_->showSubset({});
        }
        Q_EMIT imageListInvalidated();
        Q_EMIT viewModel_.analysisInvalidated();
    });
    connect(&session_, &TrainingSession::trainingStarted, this, [this](bool startPaused) {
        viewModel_.setFollowingTraining(!lessonPlayer_.isActive() || startPaused || runBar_->isSlowMotion());
        imageList_->showSubset({});
        viewModel_.resetExperiment();
    });
    connect(&session_.runner(), &JobRunner::inputSkipped, this,
            [this](const QString& message) { notices.addWarning(Ui::tr("Skipped %1").arg(message)); });
    connect(&session_.runner(), &JobRunner::stateChanged, &analysisTimer_, qOverload<>(&QTimer::start));
}

void TrainingPage::connectViewModel() {
    const auto stopFollowing = [this] { viewModel_.setFollowingTraining(false); };
    connect(views, &QTabWidget::tabBarClicked, this, stopFollowing);
    connect(classCombo, &QComboBox::activated, this, stopFollowing);
    connect(&viewModel_, &ViewModel::viewRequested, this, stopFollowing);
    connect(&viewModel_, &ViewModel::imagesRequested, this, stopFollowing);

    connect(imageList_, &ImageList::currentChanged, &viewModel_, &ViewModel::selectPath);
    connect(&viewModel_, &ViewModel::viewRequested, views, &ViewContainer::showView);
    connect(&viewModel_, &ViewModel::labelEditRequested, this,
            [this](const Box& box) { Q_EMIT labelEditRequested(viewModel_.selectedPath(), box); });
    connect(&viewModel_, &ViewModel::imagesRequested, this, [this](std::vector<std::string> names) {
        std::erase_if(names, [this](const std::string& name) { return !pathsByName_.contains(name); });
        imageList_->showSubset(mapToVector(names, [this](const std::string& name) { return pathsByName_.at(name); }));
    });

    analysisTimer_.setSingleShot(true);
    connect(&analysisTimer_, &QTimer::timeout, this, &TrainingPage::requestAnalysis);
    connect(views, &QTabWidget::currentChanged, this, &TrainingPage::requestAnalysis);
    connect(&viewModel_, &ViewModel::analysisInvalidated, this, [this] {
        isAnalysisStale_ = true;
        analysisTimer_.start();
    });
}

void TrainingPage::requestAnalysis() {
    const bool isNewImage = viewModel_.selectedPath() != analysedPath_;
    // Analysing every snapshot would slow the run down.
    if (!isAnalysisStale_ || viewModel_.selectedPath().empty() ||
        (!isNewImage && session_.runner().isBusy() && !views->hasVisibleLiveView())) {
        return;
    }
    if (isNewImage) {
        analysisQueue_.cancel();
    }
    isAnalysisStale_ = false;
    Q_EMIT analysisRequested(isNewImage && !std::exchange(analysedPath_, viewModel_.selectedPath()).empty());
}

Page::ModelWriter TrainingPage::modelWriter() const {
    const auto writeModel = [save = session_.type().saveModel, model = session_.model()](const fs::path& file) {
        save(file, *model);
    };
    return session_.model() ? writeModel : ModelWriter();
}

void TrainingPage::showFrame(int frameIndex, const std::function<void()>& onShown) {
    viewModel_.setFollowingTraining(true);
    session_.seekToFrame(frameIndex);
    viewModel_.setFollowingTraining(false);
    requestAnalysis();
    connect(&analysisQueue_, &TaskQueue::drained, this, onShown, Qt::SingleShotConnection);
    // Makes the queue signal even if the frame needs no analysis.
    analysisQueue_.enqueue([](const Workers&) {}, [] {});
}

void TrainingPage::addExternalImages(const std::vector<fs::path>& files) {
    std::erase_if(externalPaths_, [&](const fs::path& file) { return std::ranges::contains(files, file); });
    externalPaths_.insert_range(externalPaths_.begin(), files);
    Q_EMIT imageListInvalidated();
    // The file's contents may have changed even if its path has not.
    viewModel_.resetExperiment();
    imageList_->showSubset({files.front()});
}

void TrainingPage::setImageEntries(std::vector<ImageEntry> entries, std::map<std::string, fs::path> paths) {
    const auto toEntry = [](const fs::path& path) { return ImageEntry{path, Ui::tr("Not in the dataset"), HeldOut}; };
    entries.insert_range(entries.begin(), mapToVector(externalPaths_, toEntry));
    pathsByName_ = std::move(paths);
    imageList_->setEntries(std::move(entries));
}

void TrainingPage::setDatasetSummary(const QString& summary) {
    datasetSummary_ = summary;
    refreshStatus();
}

void TrainingPage::refreshStatus() {
    const bool hasDataset = session_.dataset().hasForm(session_.type().datasetForm);
    QString summary =
        hasDataset ? datasetSummary_ : Ui::tr("Drop images on the window to run the model, or open a directory.");
    if (hasDataset && session_.model()) {
        summary = session_.haveOptionsChanged() ? Ui::tr("The options have changed: press Train to apply them.")
                                                : Ui::tr("Select an image to see the model's output.");
    }
    runBar_->setTrainable(hasDataset);
    const QString target = lessonPlayer_.isActive() ? Ui::tr("lesson") : Ui::tr("view");
    const QString keys = Ui::tr("Space: step · F5: run · ← → %1 · ↑ ↓ image · Esc").arg(target);
    runBar_->setSummary(presentationActions_.isEmpty() ? (session_.statusText() + " " + summary).trimmed() : keys);
    const auto steps = session_.frames() | std::views::transform(&TrainingSession::Frame::step);
    timeline_->setFrames(std::ranges::to<QStringList>(steps), session_.frameIndex());
}

void TrainingPage::followWithView(const QString& id, bool force) {
    if (viewModel_.isFollowingTraining() || (force && !lessonPlayer_.isActive())) {
        views->showView(id);
    }
}

void TrainingPage::updateClassCombo(const std::vector<std::string>& names, int currentIndex) {
    // Update the items in place, so that an open popup stays open while classes are added.
    while (classCombo->count() != sizeOf(names)) {
        classCombo->count() < sizeOf(names) ? classCombo->addItem({}) : classCombo->removeItem(classCombo->count() - 1);
    }
    for (int i = 0; i < sizeOf(names); ++i) {
        classCombo->setItemText(i, toQString(names[i]));
    }
    classCombo->setEnabled(!names.empty());
    if (classCombo->currentIndex() != currentIndex) {
        classCombo->setCurrentIndex(currentIndex);
    }
}

void TrainingPage::updatePanes() {
    const bool isPresenting = !presentationActions_.isEmpty();
    detailsArea->setHidden(lessonPlayer_.isActive());
    offerContainer_->setHidden(lessonPlayer_.isActive());
    lessonPlayer_.panel()->setVisible(lessonPlayer_.isActive());
    splitter_->widget(0)->setHidden(isPresenting);
    splitter_->widget(2)->setHidden(isPresenting && !lessonPlayer_.isActive());
    splitter_->widget(2)->setMinimumWidth(isPresenting ? 420 : 220);
    views->tabBar()->setHidden(isPresenting);
    refreshStatus();
}

void TrainingPage::setPresenting(bool presenting) {
    qDeleteAll(std::exchange(presentationActions_, {}));
    const auto addKeys = [this](const QList<QKeySequence>& keys, const std::function<void()>& callback) {
        presentationActions_ << addShortcut(*this, {}, keys, callback);
    };
    const auto advance = [this](int offset) {
        viewModel_.setFollowingTraining(false);
        lessonPlayer_.isActive() ? lessonPlayer_.panel()->advanceStep(offset) : views->showNextView(offset);
    };
    if (presenting) {
        addKeys({Qt::Key_Space}, [this] { Q_EMIT runBar_->stepPressed(); });
        addKeys({Qt::Key_Left, Qt::Key_PageUp}, [advance] { advance(-1); });
        addKeys({Qt::Key_Right, Qt::Key_PageDown}, [advance] { advance(1); });
        addKeys({Qt::Key_Up}, [this] { imageList_->moveSelection(-1); });
        addKeys({Qt::Key_Down}, [this] { imageList_->moveSelection(1); });
    }
    updatePanes();
    for (QWidget* widget : findChildren<QWidget*>()) {
        if (auto* figureWidget = dynamic_cast<FigureWidget*>(widget)) {
            figureWidget->applyMagnification();
        } else if (auto* view = dynamic_cast<View*>(widget)) {
            view->invalidate();
        }
        style()->polish(widget);
    }
}

} // namespace partscope
