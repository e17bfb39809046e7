#pragma once

#include "app/lessons/lesson_player.h"
#include "app/report/report.h"
#include "engine/core/result.h"
#include "engine/io/files.h"
#include "engine/io/image_file.h"
#include "widgets/base/ui_text.h"
#include "widgets/common/image_list.h"
#include "widgets/common/notice_bar.h"
#include "widgets/common/page.h"
#include "widgets/common/run_bar.h"
#include "widgets/common/timeline.h"

#include <QComboBox>
#include <QScrollArea>
#include <QSplitter>

namespace partscope {

/// Lays out a training session: the image list on the left, the views in the centre, the details or a lesson on the
/// right, and the run bar below. A subclass connects the session's snapshots to its view model.
class TrainingPage : public Page {
    Q_OBJECT

public:
    using ReportTask = std::function<Report(const Workers&)>;

    void openModel(const std::filesystem::path& file) override { session_.openModel(file); }
    ModelWriter modelWriter() const override;
    QWidget& activeView() const override { return views->activeView(); }
    /// Empty without a model or labelled images.
    virtual ReportTask createReportTask() const = 0;

    TrainingSession& session() const { return session_; }
    LessonPlayer& lessonPlayer() { return lessonPlayer_; }
    /// Presentation mode: one view with large text, and shortcuts to step and to change the view and the image.
    void setPresenting(bool presenting);
    /// Adds images from outside the dataset to the image list.
    void addExternalImages(const std::vector<std::filesystem::path>& files);
    /// Seeks to a frame of the timeline, shows the view of its activity, and calls `onShown` once that is up to date.
    void showFrame(int frameIndex, const std::function<void()>& onShown);

Q_SIGNALS:
    /// The subclass should call analyseSelectedImage(), unless the view model is up to date.
    void analysisRequested(bool isNewImage);
    /// The subclass should call setImageEntries().
    void imageListInvalidated();

protected:
    /// The image list's filter indices. The constructor's `extraFilters` follow them.
    enum ImageGroup { Training = 1, HeldOut };

    /// Takes ownership of `viewModel`.
    TrainingPage(TrainingSession& session, ViewModel* viewModel, const ViewDefinitions& definitions,
                 NoticeBar& noticeBar, const QStringList& extraFilters = {});

    /// Lists the external images first. `paths` maps the names by which views request images to their files.
    void setImageEntries(std::vector<ImageEntry> entries, std::map<std::string, std::filesystem::path> paths);
    /// Sets the status text for a dataset that has no model yet.
    void setDatasetSummary(const QString& summary);
    void updateClassCombo(const std::vector<std::string>& names, int currentIndex);
    /// Shows the view `id` while the page follows the training run or, with `force`, unless a lesson is active.
    void followWithView(const QString& id, bool force = false);
    /// Whether steps are slow enough to switch views for each.
    bool isSteppingOrSlowed() const { return runBar_->isSlowMotion() || runBar_->mode() != RunBar::Mode::Running; }

    static QString formatDatasetSummary(const auto& dataset) {
        return Ui::tr("%1, %2, %3 held out. Press Train.")
            .arg(formatCountText(sizeOf(dataset.classes), Ui::tr("class"), Ui::tr("classes")),
                 formatCountText(sizeOf(dataset.train), Ui::tr("training image"), Ui::tr("training images")),
                 QString::number(dataset.heldOut.size()));
    }

    /// In the background, completes `selection` with the analysis of the selected image, or with the error that
    /// prevents it.
    template <class SelectedImage, class Request, class Callback>
    void analyseSelectedImage(SelectedImage selection, Request request, Callback onFinished) {
        using Analysed = decltype(analyseImage(request, Image()));
        selection.isPerturbed = viewModel_.isExperimentActive();
        selection.name =
            toQString(viewModel_.selectedPath().filename()) + (selection.isPerturbed ? Ui::tr(" (perturbed)") : "");
        analysisQueue_.discardPendingTasks();
        const auto analyse = [request, path = viewModel_.selectedPath()](const Workers&) {
            return tryInvoke([&] { return analyseImage(request, readImage(path)); });
        };
        analysisQueue_.enqueue(analyse, [selection, onFinished](const Result<Analysed>& result) {
            SelectedImage completed = selection;
            static_cast<Analysed&>(completed) = result.value_or(Analysed());
            completed.error = toQString(result.error_or(""));
            onFinished(std::move(completed));
        });
    }

    NoticeBar& notices;
    ViewContainer* views;
    QComboBox* classCombo = new QComboBox;
    QScrollArea* detailsArea = new QScrollArea;

private:
    void createLayout();
    void connectRunBar();
    void connectSession();
    void connectViewModel();
    void requestAnalysis();
    void refreshStatus();
    void updatePanes();

    TrainingSession& session_;
    ViewModel& viewModel_;
    RunBar* runBar_ = new RunBar;
    Timeline* timeline_ = new Timeline;
    ImageList* imageList_;
    QWidget* offerContainer_ = new QWidget;
    QSplitter* splitter_ = nullptr;
    LessonPlayer lessonPlayer_;
    QList<int> sizesBeforeLesson_;
    QList<QAction*> presentationActions_;
    QString datasetSummary_;
    std::vector<std::filesystem::path> externalPaths_;
    std::map<std::string, std::filesystem::path> pathsByName_;
    std::filesystem::path analysedPath_;
    bool isAnalysisStale_ = false;
    /// Merges the changes of one event into one request.
    QTimer analysisTimer_;
    TaskQueue analysisQueue_{notices.createErrorHandler()};
};

} // namespace partscope
