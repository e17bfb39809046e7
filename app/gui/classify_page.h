#pragma once

#include "app/gui/training_page.h"
#include "app/session/classifier_session.h"
#include "widgets/views/classifier/view_model.h"

namespace partscope {

class ClassifyPage : public TrainingPage {
public:
    ClassifyPage(ClassifierSession& classifierSession, NoticeBar& noticeBar)
        : ClassifyPage(classifierSession, noticeBar, *new ClassifierViewModel) {}

    ReportTask createReportTask() const override;
    const ClassifierViewModel& viewModel() const { return viewModel_; }

private:
    ClassifyPage(ClassifierSession& classifierSession, NoticeBar& noticeBar, ClassifierViewModel& viewModel);

    std::shared_ptr<const ClassifierSnapshot> model() const {
        return std::static_pointer_cast<const ClassifierSnapshot>(session().model());
    }
    const ClassData& dataset() const { return session().dataset().classData(); }
    void showSnapshot(const std::shared_ptr<const Snapshot>& snapshot, bool isFinal);
    void followActivity();
    /// By image name; empty if the displayed results are not for that part of the open dataset.
    std::map<std::string, std::string> listPredictedClasses(bool isHeldOut) const;
    void updateImageList();
    void analyseSelection(bool isNewImage);
    void recordRun();

    ClassifierSession& session_;
    ClassifierViewModel& viewModel_;
    /// Whether the views should switch to the class that is predicted for the selected image.
    bool shouldSelectPrediction_ = false;
};

} // namespace partscope
