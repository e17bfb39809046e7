#include "app/session/label_saver.h"

#include "engine/core/result.h"
#include "engine/core/sequences.h"
#include "engine/io/labels/label_placement.h"

namespace partscope {

LabelSaver::LabelSaver(AnnotationDocument& document, TaskQueue::ErrorHandler onError)
    : document_(document), taskQueue_(std::move(onError)) {
    retryTimer_.setSingleShot(true);
    retryTimer_.setInterval(std::chrono::seconds(4));
    connect(&retryTimer_, &QTimer::timeout, this, [this] { flushEdits(); });
    connect(&document, &AnnotationDocument::datasetOpened, this, &LabelSaver::onDocumentOpened);
    connect(&document, &AnnotationDocument::classRenamed, this, [this](const auto& oldName, const auto& newName) {
        taskQueue_.enqueue([=, writer = writer_](const Workers&) { writer->renameClass(oldName, newName); }, [] {});
    });
    connect(&document, &AnnotationDocument::settingsChanged, this, [this] {
        areSettingsDirty_ = true;
        saveRecords({}, Mode::DeferLargeFiles);
    });
    connect(&document, &AnnotationDocument::imagesChanged, this, [this](const std::vector<int>& imageIndices) {
        auto records = gatherByIndex(document_.dataset().records, imageIndices);
        std::erase_if(records, [](const AnnotationRecord& record) { return !record.source; });
        saveRecords(std::move(records), Mode::DeferLargeFiles);
    });
}

void LabelSaver::onDocumentOpened() {
    areSettingsDirty_ = false;
    flushEdits();
    writer_ = document_.isLoaded() ? std::make_shared<LabelWriter>(document_.dataset()) : nullptr;
    report_ = {};
    std::vector<AnnotationRecord> unsavedRecords;
    for (const AnnotationRecord& record : document_.dataset().records) {
        if (record.hasUnsavedEdits && (!record.source || record.source->errorMessage.empty())) {
            unsavedRecords.emplace_back(record).source =
                resolveEditableSource(document_.dataset(), document_.settings(), record);
        }
    }
    saveRecords(std::move(unsavedRecords), Mode::WriteAllFiles);
}

void LabelSaver::saveRecords(std::vector<AnnotationRecord> records, Mode mode, const Callback& onFinished) {
    const auto settings = std::exchange(areSettingsDirty_, false) ? std::optional(document_.settings()) : std::nullopt;
    auto writeRecords = [writer = writer_, records = std::move(records), mode, settings,
                         root = document_.dataset().root](const Workers&) {
        // Convert any exception to a report, so that the completion callback always runs.
        try {
            LabelWriter::Report report = writer ? writer->saveRecords(records, mode) : LabelWriter::Report();
            if (settings) {
                if (const auto result = tryInvoke([&] { writeSettings(root, *settings); }); !result) {
                    report.errors.push_back(result.error());
                }
            }
            return report;
        } catch (const std::exception& error) {
            return LabelWriter::Report{.errors = {error.what()}, .isMemoryOnly = true};
        }
    };

    taskQueue_.enqueue(std::move(writeRecords), [this, writer = writer_, mode, onFinished,
                                                 hasSettings = settings.has_value()](LabelWriter::Report report) {
        if (writer == writer_) {
            const bool hasNewErrors =
                (!report.errors.empty() && report_.errors.empty()) || (report.isMemoryOnly && !report_.isMemoryOnly) ||
                (!report.conflicts.empty() && report.conflictingImages != report_.conflictingImages);
            report_ = std::move(report);
            areSettingsDirty_ = areSettingsDirty_ || (hasSettings && !report_.errors.empty());
            if (mode == Mode::DeferLargeFiles || !report_.errors.empty()) {
                retryTimer_.start();
            }
            if (hasNewErrors) {
                Q_EMIT saveFailed();
            }
        }
        Q_EMIT stateChanged();
        if (onFinished) {
            onFinished();
        }
    });
}

} // namespace partscope
