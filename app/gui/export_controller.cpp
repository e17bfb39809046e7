#include "app/gui/export_controller.h"

#include "app/gui/training_page.h"
#include "app/report/figure_file.h"
#include "app/report/report.h"
#include "app/session/preferences.h"
#include "engine/core/result.h"
#include "engine/io/files.h"
#include "engine/io/model_container.h"
#include "widgets/base/ui_text.h"
#include "widgets/common/file_dialogs.h"
#include "widgets/common/notice_bar.h"

#include <QClipboard>
#include <QFileInfo>
#include <QGuiApplication>
#include <QMenu>

namespace partscope {

ExportController::ExportController(QWidget& window, NoticeBar& notices, std::function<Page*()> getPage,
                                   const DatasetSession& dataset)
    : QObject(&window), window_(window), notices_(notices), getPage_(std::move(getPage)), dataset_(dataset),
      menu_(new QMenu(&window)), taskQueue_(notices.createErrorHandler(), dataset.workers()) {
    const auto addMenuAction = [this](const QString& text, const QKeySequence& keys, auto callback) {
        QAction* action = menu_->addAction(text, keys, this, [this, callback] {
            if (getPage_()) {
                callback();
            }
        });
        window_.addAction(action);
        return action;
    };

    addMenuAction(Ui::tr("Current view or its data…"), Qt::CTRL | Qt::SHIFT | Qt::Key_E, [this] { saveView(); });
    addMenuAction(Ui::tr("Copy current view"), Qt::CTRL | Qt::SHIFT | Qt::Key_C, [this] {
        QGuiApplication::clipboard()->setImage(QImage::fromData(encodeFigure(getPage_()->activeView(), "png")));
        notices_.showTransientMessage(Ui::tr("Copied the view to the clipboard."));
    });
    QAction* framesAction = addMenuAction(Ui::tr("Training run as frames…"), {}, [this] {
        promptForDirectory(&window_, Ui::tr("Select a directory for the frames"),
                           [this](const QString& directory) { saveFrames(directory, 0); });
    });
    QAction* copyCommandAction = addMenuAction(Ui::tr("Copy as command line"), {}, [this] {
        const QString commandLine = getTrainingPage()->session().formatCommandLine();
        QGuiApplication::clipboard()->setText(commandLine);
        notices_.showTransientMessage(Ui::tr("Copied: %1").arg(commandLine));
    });
    QAction* reportAction = addMenuAction(Ui::tr("HTML report…"), {}, [this] { saveReport(); });
    menu_->setTitle(Ui::tr("&Export"));
    connect(menu_, &QMenu::aboutToShow, this, [=, this] {
        const TrainingPage* page = getTrainingPage();
        reportAction->setEnabled(page != nullptr && page->createReportTask());
        framesAction->setEnabled(page != nullptr && !page->session().frames().empty());
        copyCommandAction->setEnabled(page != nullptr && dataset_.hasForm(page->session().type().datasetForm));
    });
}

TrainingPage* ExportController::getTrainingPage() const {
    return qobject_cast<TrainingPage*>(getPage_());
}

void ExportController::saveModel() {
    const auto saveTo = [this, writeModel = getPage_()->modelWriter()](const QString& path) {
        const auto saveFile = [writeModel, file = toPath(path)](const Workers&) {
            validateModelOutputPath(file);
            writeModel(file);
        };
        taskQueue_.enqueue(saveFile, [this, path] {
            addRecentPath(path);
            notices_.showTransientMessage(Ui::tr("Saved %1").arg(path));
        });
    };
    const QString name = dataset_.path().empty() ? "model" : toQString(dataset_.path().filename());
    promptForSavePath(&window_, Ui::tr("Save model"), name, {Ui::tr("Partscope models (*.psm)")}, saveTo);
}

void ExportController::saveView() {
    QWidget* view = &getPage_()->activeView();
    const QStringList filters{Ui::tr("PNG image (*.png)"), Ui::tr("SVG image (*.svg)"), Ui::tr("PDF document (*.pdf)"),
                              Ui::tr("Plot data (*.csv)")};
    promptForSavePath(&window_, Ui::tr("Export view"), view->objectName(), filters, [this, view](const QString& path) {
        if (const auto bytes = tryInvoke([&] { return encodeFigure(*view, QFileInfo(path).suffix()); }); bytes) {
            writeFileAsync(path, *bytes, Ui::tr("Saved %1").arg(path));
        } else {
            notices_.addError(path + ": " + toQString(bytes.error()));
        }
    });
}

void ExportController::saveReport() {
    const QString name = toQString(dataset_.path().filename());
    const auto saveTo = [this, name, task = getTrainingPage()->createReportTask()](const QString& path) {
        notices_.showTransientMessage(Ui::tr("Evaluating the held-out images for the report…"));
        taskQueue_.enqueue(task, [this, name, path](const Report& report) {
            writeFileAsync(path, renderHtml(report, name), Ui::tr("Saved %1").arg(path));
        });
    };
    promptForSavePath(&window_, Ui::tr("Export report"), name, {Ui::tr("HTML file (*.html)")}, saveTo);
}

/// Each frame is saved once its views are up to date, and the window stays responsive in between.
void ExportController::saveFrames(const QString& directory, int frameIndex) {
    TrainingPage* page = getTrainingPage();
    const QString path = directory + QString("/frame-%1.png").arg(frameIndex + 1, 3, 10, QChar('0'));
    if (page == nullptr || frameIndex >= sizeOf(page->session().frames())) {
        return;
    }
    if (QFileInfo::exists(path)) {
        notices_.addError(Ui::tr("%1: the file already exists; select an empty directory").arg(path));
        return;
    }
    page->showFrame(frameIndex, [=, this] {
        const bool isLastFrame = frameIndex + 1 == sizeOf(page->session().frames());
        const QString count = formatCountText(frameIndex + 1, Ui::tr("frame"), Ui::tr("frames"));
        const QString message = isLastFrame ? Ui::tr("Saved %1 in %2").arg(count, directory) : QString();
        writeFileAsync(path, encodeFigure(page->activeView(), "png"), message);
        saveFrames(directory, frameIndex + 1);
    });
}

void ExportController::writeFileAsync(const QString& path, const QByteArray& bytes, const QString& successMessage) {
    const auto writeBytes = [bytes, file = toPath(path)](const Workers&) { writeFile(file, bytes); };
    taskQueue_.enqueue(writeBytes, [this, successMessage] {
        if (!successMessage.isEmpty()) {
            notices_.showTransientMessage(successMessage);
        }
    });
}

} // namespace partscope
