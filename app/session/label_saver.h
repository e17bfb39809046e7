#pragma once

#include "app/session/annotation_document.h"
#include "engine/io/labels/label_writer.h"
#include "widgets/base/task_queue.h"

#include <QTimer>

namespace partscope {

/// Saves each edit of a document on a background thread, and retries failed writes.
class LabelSaver : public QObject {
    Q_OBJECT

public:
    using Mode = LabelWriter::Mode;
    using Callback = std::function<void()>;

    /// `onError` receives the failures that no report contains.
    LabelSaver(AnnotationDocument& document, TaskQueue::ErrorHandler onError);
    /// Blocks until all pending writes have finished.
    ~LabelSaver() override { flushEdits(); }

    /// Calls `onFinished` after every pending write has been attempted.
    void flushEdits(Mode mode = Mode::WriteAllFiles, const Callback& onFinished = {}) {
        saveRecords({}, mode, onFinished);
    }
    bool isBusy() const { return taskQueue_.isBusy(); }
    /// The report of the last save.
    const LabelWriter::Report& report() const { return report_; }

Q_SIGNALS:
    void stateChanged();
    /// report() has errors or conflicts that the previous report did not have.
    void saveFailed();

private:
    void onDocumentOpened();
    void saveRecords(std::vector<AnnotationRecord> records, Mode mode, const Callback& onFinished = {});

    AnnotationDocument& document_;
    std::shared_ptr<LabelWriter> writer_;
    LabelWriter::Report report_;
    bool areSettingsDirty_ = false;

    QTimer retryTimer_;
    TaskQueue taskQueue_;
};

} // namespace partscope
