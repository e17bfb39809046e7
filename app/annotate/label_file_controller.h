#pragma once

#include "app/session/dataset_session.h"
#include "widgets/common/notice_bar.h"

namespace partscope {

/// The dialogs and notifications for the open dataset's label files: settings, save errors, conflicts and exports.
class LabelFileController : public QObject {
public:
    /// `page` is the parent of the dialogs.
    LabelFileController(DatasetSession& dataset, NoticeBar& notices, QWidget& page);

    /// Asks again if the label directory is unconfirmed.
    void editSettings();
    void promptForExport();
    /// A short status text: loading, a save failure, or the label format.
    QString formatStatus() const;

private:
    void onLabelsLoaded();
    void reportSaveErrors();

    DatasetSession& dataset_;
    AnnotationDocument& document_;
    LabelSaver& saver_;
    NoticeBar& notices_;
    QWidget& page_;
    std::optional<LabelFormat> format_;
    TaskQueue exportQueue_{notices_.createErrorHandler()};
};

} // namespace partscope
