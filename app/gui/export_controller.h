#pragma once

#include "widgets/base/task_queue.h"

class QMenu;

namespace partscope {

class NoticeBar;
class DatasetSession;
class Page;
class TrainingPage;

/// Exports from the current page: its model, a view, timeline frames, a command line or a report.
class ExportController : public QObject {
public:
    /// `getPage` returns null on the welcome page.
    ExportController(QWidget& window, NoticeBar& notices, std::function<Page*()> getPage,
                     const DatasetSession& dataset);

    QMenu* menu() const { return menu_; }
    void saveModel();

private:
    /// Null on the other pages.
    TrainingPage* getTrainingPage() const;
    void saveView();
    void saveReport();
    void saveFrames(const QString& directory, int frameIndex);
    /// Writes `bytes` to `path` in the background, then shows `successMessage` unless it is empty.
    void writeFileAsync(const QString& path, const QByteArray& bytes, const QString& successMessage);

    QWidget& window_;
    NoticeBar& notices_;
    std::function<Page*()> getPage_;
    const DatasetSession& dataset_;
    QMenu* menu_;

    TaskQueue taskQueue_;
};

} // namespace partscope
