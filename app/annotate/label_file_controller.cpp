#include "app/annotate/label_file_controller.h"

#include "app/annotate/label_dialogs.h"
#include "app/session/preferences.h"
#include "engine/io/files.h"
#include "engine/io/formats/label_format.h"
#include "engine/io/labels/label_placement.h"
#include "widgets/base/ui_text.h"

namespace partscope {
LabelFileController::LabelFileController(DatasetSession& dataset, NoticeBar& notices, QWidget& page)
    : dataset_(dataset), document_(dataset.document()), saver_(dataset.saver()), notices_(notices), page_(page) {
    connect(&document_, &AnnotationDocument::datasetOpened, this,
            [this] { format_ = selectNewLabelFormat(document_.dataset(), document_.settings()); });
    connect(&document_, &AnnotationDocument::messagePosted, &notices, &NoticeBar::showTransientMessage);
    connect(&document_, &AnnotationDocument::editRejected, &notices, &NoticeBar::addError);
    connect(&saver_, &LabelSaver::saveFailed, this, &LabelFileController::reportSaveErrors);
    connect(&dataset, &DatasetSession::formChanged, this, [this](DatasetForm form) {
        if (form == DatasetForm::Labels && dataset_.hasForm(form)) {
            onLabelsLoaded();
        }
    });
}

void LabelFileController::onLabelsLoaded() {
    if (document_.isLoaded()) {
        // Saves the settings immediately, which also detects a read-only directory early.
        Q_EMIT document_.settingsChanged();
    }
    if (document_.needsLabelDirectory() || document_.dataset().hasEncodingErrors ||
        (!format_ && document_.listDirectoryClasses(0).empty())) {
        editSettings();
    }
}

void LabelFileController::editSettings() {
    const auto applySettings = std::bind_front(&DatasetSession::applySettings, &dataset_);
    if (document_.isLoaded()) {
        showLabelSettingsDialog(&page_, document_.dataset(), document_.settings(),
                                selectNewLabelFormat(document_.dataset(), {}), applySettings);
    } else if (document_.needsLabelDirectory()) {
        DatasetSettings localSettings = document_.settings();
        localSettings.labelDirectory = document_.dataset().root;
        notices_.showPrompt(
            Ui::tr("The label directory %1 is outside the dataset. Editing is disabled until you select where to save.")
                .arg(toQString(toCanonicalPath(document_.settings().labelDirectory))),
            {{Ui::tr("Use that directory"), std::bind_front(applySettings, document_.settings())},
             {Ui::tr("Save with the images"), std::bind_front(applySettings, localSettings)}});
    }
}

void LabelFileController::promptForExport() {
    showExportDialog(&page_, document_.dataset().root, [this](const ExportRequest& request) {
        const auto showReport = [this, outputPath = toQString(request.outputPath)](const ExportReport& report) {
            notices_.clear();
            const QString message = Ui::tr("Exported %1 in %2 to %3").arg(formatBoxCount(report.boxCount));
            notices_.addWarning(message.arg(formatImageCount(report.imageCount), outputPath));
            notices_.addWarnings(report.errors);
            notices_.addWarnings(report.warnings);
        };
        saver_.flushEdits(LabelWriter::Mode::WriteAllFiles, exportQueue_.wrapCallback([=, this] {
            // Exporting from the files gives the result of `convert`. Edits that could not be saved exist only in
            // memory.
            const bool isSaved = saver_.report().errors.empty() && saver_.report().conflicts.empty();
            const LabelSearch search{
                dataset_.path(), document_.settings().labelDirectory, {}, document_.dataset().encoding};
            const auto exportDataset = [=,
                                        inMemory = isSaved ? Dataset() : document_.dataset()](const Workers& workers) {
                return exportLabels(isSaved ? openLabels(search, workers) : inMemory, request);
            };
            exportQueue_.enqueue(exportDataset, showReport);
        }));
    });
}

void LabelFileController::reportSaveErrors() {
    using enum LabelWriter::Mode;
    const LabelWriter::Report& report = saver_.report();
    if (!report.conflicts.empty()) {
        const long otherCount = std::ssize(report.conflictingImages) - 1;
        const QString otherImages = formatCountText(otherCount, Ui::tr("other image"), Ui::tr("other images"));
        const auto reloadLabels = [this] {
            saver_.flushEdits(DiscardConflicts, [this] { dataset_.reloadForm(DatasetForm::Labels); });
        };
        notices_.showPrompt(Ui::tr("%1 changed on disk, so your edit of %2%3 was not saved. Overwrite keeps a backup "
                                   "in .partscope/replaced; Reload discards your edit.")
                                .arg(toQString(report.conflicts.front()), toQString(report.conflictingImages.front()),
                                     otherCount > 0 ? Ui::tr(" and %1").arg(otherImages) : ""),
                            {{Ui::tr("Overwrite"), [this] { saver_.flushEdits(OverwriteConflicts); }},
                             {Ui::tr("Reload from disk"), reloadLabels}});
    }
    if (!report.errors.empty()) {
        notices_.addError(
            toQString(report.errors.front()) +
            (report.isMemoryOnly
                 ? Ui::tr(". Your edits are only in memory: free disk space or export them before closing the window.")
                 : Ui::tr(". Your edits are stored in a journal, and saving is retried automatically.")));
    }
}

QString LabelFileController::formatStatus() const {
    if (document_.needsLabelDirectory()) {
        return Ui::tr("Select a label directory…");
    }
    if (!document_.isLoaded()) {
        return document_.dataset().records.empty() ? "" : Ui::tr("Loading labels…");
    }
    if (!saver_.report().conflicts.empty() || !saver_.report().errors.empty()) {
        return Ui::tr("Label files not saved");
    }
    return Ui::tr("Label settings (%1)").arg(getTraits(format_.value_or(LabelFormat::Voc)).name);
}

} // namespace partscope
