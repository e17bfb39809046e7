#pragma once

#include "app/gui/training_page.h"
#include "app/session/detector_session.h"
#include "widgets/views/detector/view_model.h"

namespace partscope {

class DetectPage : public TrainingPage {
public:
    DetectPage(DetectorSession& detectorSession, NoticeBar& noticeBar)
        : DetectPage(detectorSession, noticeBar, *new DetectorViewModel(readImage)) {}

    ReportTask createReportTask() const override;
    const DetectorViewModel& viewModel() const { return viewModel_; }

private:
    DetectPage(DetectorSession& detectorSession, NoticeBar& noticeBar, DetectorViewModel& viewModel);

    const BoxData& dataset() const { return session_.dataset().boxData(); }
    void showSnapshot(const std::shared_ptr<const Snapshot>& snapshot, bool isFinal);
    void showEvaluation(bool isNewRun);
    void updateImageList();
    void analyseSelection(bool isNewImage);
    void toggleExternalDetections();

    DetectorSession& session_;
    DetectorViewModel& viewModel_;
    /// Whether the page followed a run to its end, after which the next analysis selects the best detection.
    bool isNewRun_ = false;
};

} // namespace partscope
