#pragma once

#include "app/annotate/crop_tab.h"
#include "app/session/weights_session.h"
#include "engine/annotation/label_issues.h"
#include "widgets/base/task_queue.h"

namespace partscope {

/// Lists the label issues found by cross-validation: wrong classes, missing labels and spurious labels.
class LabelIssuesTab : public CropTab {
public:
    LabelIssuesTab(AnnotationDocument& annotationDocument, EncoderLoader loadEncoder, const Workers& workers);

private:
    void populateGrid() override;
    void startSearch();

    void finishSearch(std::optional<std::vector<LabelIssue>> issues, const QString& errorMessage);

    QWidget* searchButton_;
    std::optional<std::vector<LabelIssue>> issues_;
    /// The unresolved issues, in grid row order.
    std::vector<LabelIssue> visibleIssues_;
    /// The error of the last search; empty if it succeeded.
    QString errorMessage_;

    EncoderLoader loadEncoder_;
    TaskQueue taskQueue_;
};

} // namespace partscope
