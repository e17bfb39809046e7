#include "app/gui/main_window.h"
#include "app/annotate/annotate_page.h"
#include "app/annotate/label_dialogs.h"
#include "app/gui/classify_page.h"
#include "app/gui/detect_page.h"
#include "app/gui/export_controller.h"
#include "app/gui/header_bar.h"
#include "app/gui/menu_bar.h"
#include "app/gui/welcome_page.h"
#include "app/session/preferences.h"
#include "engine/core/result.h"
#include "widgets/base/ui_text.h"
#include "widgets/common/controls.h"
#include "widgets/common/file_dialogs.h"
#include "widgets/common/theme.h"

#include <QBuffer>
#include <QClipboard>
#include <QDropEvent>
#include <QGuiApplication>
#include <QMenu>
#include <QMimeData>
#include <QScreen>
#include <QShortcut>
#include <QStackedWidget>
#include <QStandardPaths>

namespace partscope {
namespace fs = std::filesystem;

namespace {

constexpr QSize kDefaultSize(1366, 768);

DatasetForm getDatasetForm(PageKind kind) {
    return std::array{DatasetForm::Labels, DatasetForm::Classes, DatasetForm::Boxes}.at(std::to_underlying(kind));
}

std::vector<fs::path> getLocalPaths(const QMimeData& mimeData) {
    const std::vector<QUrl> urls = filterToVector(mimeData.urls(), &QUrl::isLocalFile);
    return mapToVector(urls, [](const QUrl& url) { return toPath(url.toLocalFile()); });
}

} // namespace

MainWindow::MainWindow(int threadCount)
    : dataset_(Workers(threadCount)), isSystemDark_(Theme::fromPalette(palette()).isDark) {
    (loadDarkThemeSetting().value_or(isSystemDark_) ? Theme::createDark() : Theme::createLight()).applyToApplication();
    notices_ = new NoticeBar;
    exportController_ = new ExportController(*this, *notices_, [this] { return currentPage(); }, dataset_);
    menus_ = new MenuBar(exportController_->menu());
    header_ = new HeaderBar(*menus_);
    pageStack_ = new QStackedWidget;
    welcomePage_ = new WelcomePage;
    pageStack_->addWidget(welcomePage_);

    setLayout(createColumn({header_, notices_, {pageStack_, 1}}, {{10, 2, 10, 10}, 6}));
    layout()->setMenuBar(menus_);

    connectMenus();
    connectPopupMenu(header_->exportButton, exportController_->menu());
    exitPresentationShortcut_ = new QShortcut({}, this, this, [this] { setPresenting(false); });
    exitPresentationShortcut_->setKeys({Qt::Key_Escape, Qt::Key_F11});
    exitPresentationShortcut_->setEnabled(false);
    pasteAction_ = addAction(QString(), QKeySequence::Paste, this, &MainWindow::pasteImage);
    connect(welcomePage_, &WelcomePage::lessonSelected, this, &MainWindow::startLesson);
    connect(welcomePage_, &WelcomePage::openDirectoryRequested, this, &MainWindow::showOpenDatasetDialog);
    connect(welcomePage_, &WelcomePage::openModelRequested, this, &MainWindow::showOpenModelDialog);
    connect(welcomePage_, &WelcomePage::recentPathSelected, this, &MainWindow::openPath);
    connect(welcomePage_, &WelcomePage::mothsDemoRequested, this, [this] {
        showPage(PageKind::Classify);
        classifierSession_.openDemo({});
    });
    connect(welcomePage_, &WelcomePage::hardwareDemoRequested, this, [this] {
        showPage(PageKind::Detect);
        detectorSession_.openDemo({});
    });
    connect(&dataset_, &DatasetSession::failed, notices_, &NoticeBar::addError);
    connect(&dataset_.weights(), &WeightsSession::failed, notices_, &NoticeBar::addError);
    connect(&dataset_.weights(), &WeightsSession::installed, this, [this] {
        notices_->showTransientMessage(
            Ui::tr("The weights are installed. From now on, training uses them where they help."));
    });
    connect(&dataset_, &DatasetSession::warningsFound, notices_, &NoticeBar::addWarnings);
    connect(&dataset_, &DatasetSession::pathChanged, this, &MainWindow::refreshHeader);
    connect(&dataset_, &DatasetSession::formChanged, this, &MainWindow::refreshHeader);
    connect(header_->summaryButton, &QPushButton::clicked, this,
            [this] { showDatasetSummary(this, dataset_.getSummary(getDatasetForm(currentKind_))); });

    setWindowIcon(QIcon(":/partscope.svg"));
    setAcceptDrops(true);
    resize(kDefaultSize);
    showWelcomePage();
}

void MainWindow::connectMenus() {
    connect(menus_->openDirectoryAction, &QAction::triggered, this, &MainWindow::showOpenDatasetDialog);
    connect(menus_->openModelAction, &QAction::triggered, this, &MainWindow::showOpenModelDialog);
    connect(menus_, &MenuBar::recentPathSelected, this, &MainWindow::openPath);
    connect(menus_->saveModelAction, &QAction::triggered, exportController_, &ExportController::saveModel);
    connect(menus_->quitAction, &QAction::triggered, this, &MainWindow::close);
    // Presentation mode hides the menu bar, which disables its shortcuts.
    addActions({menus_->quitAction});

    connect(menus_->homeAction, &QAction::triggered, this,
            [this] { currentPage() ? showWelcomePage() : showPage(currentKind_); });
    for (int pageIndex = 0; pageIndex < sizeOf(pages_); ++pageIndex) {
        connect(menus_->pageActions[pageIndex], &QAction::triggered, this,
                [this, pageIndex] { switchPage(static_cast<PageKind>(pageIndex)); });
    }
    connect(menus_->presentAction, &QAction::triggered, this, [this] { setPresenting(true); });
    menus_->darkThemeAction->setChecked(loadDarkThemeSetting().value_or(isSystemDark_));
    menus_->systemThemeAction->setChecked(!loadDarkThemeSetting().has_value());
    connect(menus_->darkThemeAction, &QAction::triggered, this, [this](bool isDark) { setTheme(isDark); });
    connect(menus_->systemThemeAction, &QAction::triggered, this,
            [this](bool followsSystem) { setTheme(followsSystem ? std::nullopt : std::optional(isSystemDark_)); });
    connect(menus_->resetLayoutAction, &QAction::triggered, this, &MainWindow::resetLayout);
}

void MainWindow::setTheme(std::optional<bool> isDark) {
    saveDarkThemeSetting(isDark);
    menus_->darkThemeAction->setChecked(isDark.value_or(isSystemDark_));
    menus_->systemThemeAction->setChecked(!isDark.has_value());
    (menus_->darkThemeAction->isChecked() ? Theme::createDark() : Theme::createLight()).applyToApplication();
}

void MainWindow::showWithSavedGeometry() {
    if (restoreGeometry(loadLayout("window"))) {
        show();
        return;
    }
    // On a small screen, the window frame would extend past the screen edge.
    const QSize margin = screen()->availableSize() - kDefaultSize;
    if (margin.width() < 16 || margin.height() < 48) {
        showMaximized();
    } else {
        showNormal();
        resize(kDefaultSize);
    }
}

void MainWindow::resetLayout() {
    clearLayouts();
    showWithSavedGeometry();
    for (QSplitter* splitter : findChildren<QSplitter*>("panes")) {
        resetPanes(*splitter);
    }
}

MainWindow::~MainWindow() {
    // The pages reference the notice bar and the sessions, so they are deleted first.
    for (Page*& page : pages_) {
        delete std::exchange(page, nullptr);
    }
}

Page& MainWindow::getPage(PageKind kind) {
    Page*& page = pages_.at(static_cast<int>(kind));
    if (page) {
        return *page;
    }
    if (kind == PageKind::Annotate) {
        page = new AnnotatePage(dataset_, *notices_);
    } else if (kind == PageKind::Classify) {
        page = new ClassifyPage(classifierSession_, *notices_);
    } else {
        page = new DetectPage(detectorSession_, *notices_);
    }
    pageStack_->addWidget(page);
    auto* splitter = page->findChild<QSplitter*>("panes");
    const QString layoutKey = QString("panes%1").arg(static_cast<int>(kind));
    splitter->restoreState(loadLayout(layoutKey));
    connect(splitter, &QSplitter::splitterMoved, this, [=] { saveLayout(layoutKey, splitter->saveState()); });
    connect(page, &Page::modelChanged, this, &MainWindow::refreshHeader);

    connect(page, &Page::labelEditRequested, this, [this](const fs::path& image, const Box& box) {
        switchPage(PageKind::Annotate);
        dynamic_cast<AnnotatePage&>(getPage(currentKind_)).showBox(image, box);
    });
    return *page;
}

TrainingPage& MainWindow::currentTrainingPage() {
    return dynamic_cast<TrainingPage&>(getPage(currentKind_));
}

Page* MainWindow::currentPage() const {
    return qobject_cast<Page*>(pageStack_->currentWidget());
}

void MainWindow::showPage(PageKind kind) {
    // Presentation mode ends when the page changes.
    if (exitPresentationShortcut_->isEnabled() && kind != currentKind_) {
        setPresenting(false);
    }
    currentKind_ = kind;
    pageStack_->setCurrentWidget(&getPage(kind));
    getPage(kind).setFocus();
    refreshHeader();
}

void MainWindow::showWelcomePage() {
    pageStack_->setCurrentWidget(welcomePage_);
    welcomePage_->setFocus();
    welcomePage_->setRecentPaths(loadRecentPaths());
    refreshHeader();
}

void MainWindow::switchPage(PageKind kind) {
    if (currentPage() != &getPage(kind)) {
        notices_->clear();
    }
    showPage(kind);
    dataset_.requireForm(getDatasetForm(kind));
}

void MainWindow::refreshHeader() {
    const Page* page = currentPage();
    const QString name = page ? toQString(dataset_.path().filename()) : QString();
    for (int pageIndex = 0; pageIndex < sizeOf(pages_); ++pageIndex) {
        menus_->pageActions[pageIndex]->setChecked(page != nullptr && page == pages_[pageIndex]);
    }
    const bool hasSummary = page != nullptr && dataset_.hasForm(getDatasetForm(currentKind_));
    header_->titleLabel->setText(
        hasSummary ? name + " · " + toQString(dataset_.getSummary(getDatasetForm(currentKind_)).formatHeadline())
                   : name);
    header_->summaryButton->setEnabled(hasSummary);
    menus_->saveModelAction->setEnabled(page != nullptr && page->modelWriter());
    // On the Annotate page, Ctrl+S saves the labels, as in other annotation tools.
    menus_->saveModelAction->setShortcut(currentKind_ == PageKind::Annotate ? QKeySequence() : QKeySequence::Save);
    header_->exportButton->setEnabled(page != nullptr);
    exportController_->menu()->menuAction()->setEnabled(page != nullptr);
    menus_->presentAction->setEnabled(page != nullptr && currentKind_ != PageKind::Annotate);
    pasteAction_->setEnabled(menus_->presentAction->isEnabled());
    setWindowTitle(name.isEmpty() ? "Partscope" : name + " – Partscope");
}

void MainWindow::openPaths(const std::vector<fs::path>& paths) {
    notices_->clear();
    const Page* page = currentPage();
    const bool hasContent = page != nullptr && (dataset_.hasForm(getDatasetForm(currentKind_)) || page->modelWriter());
    const auto resolveRoutes = [=, currentKind = page ? currentKind_ : PageKind::Annotate](const Workers&) {
        return mapToVector(paths, [&](const fs::path& path) { return resolveRoute(path, currentKind, hasContent); });
    };
    fileQueue_.enqueue(resolveRoutes, [this, paths](const std::vector<Route>& routes) {
        for (int p = 0; p < sizeOf(paths); ++p) {
            if (const auto result = tryInvoke([&] { openRoute(routes[p], paths[p]); }); !result) {
                notices_->addError(toQString(paths[p]) + ": " + toQString(result.error()));
            }
        }
    });
}

void MainWindow::showOpenDatasetDialog() {
    promptForDirectory(this, Ui::tr("Open a dataset"), std::bind_front(&MainWindow::openPath, this));
}

void MainWindow::showOpenModelDialog() {
    promptForFile(this, Ui::tr("Open a model"), {Ui::tr("Partscope models (*.psm)"), Ui::tr("All files (*)")},
                  std::bind_front(&MainWindow::openPath, this));
}

void MainWindow::openRoute(const Route& route, const fs::path& path) {
    showPage(route.page);
    switch (route.contentType) {
    case Route::ContentType::Dataset:
        dataset_.openDataset(path, getDatasetForm(route.page), [this] { addRecentPath(toQString(dataset_.path())); });
        break;
    case Route::ContentType::Model:
        getPage(currentKind_).openModel(path);
        break;
    case Route::ContentType::Image:
        currentTrainingPage().addExternalImages({path});
        break;
    case Route::ContentType::Lesson:
        startLesson(readLesson(path));
        break;
    case Route::ContentType::Detections:
        detectorSession_.openDetections(path);
        break;
    }
}

void MainWindow::startLesson(const Lesson& lesson) {
    showPage(lesson.modelType == Lesson::ModelType::Detector ? PageKind::Detect : PageKind::Classify);
    currentTrainingPage().lessonPlayer().startLesson(lesson);
}

void MainWindow::setPresenting(bool presenting) {
    setProperty("presenting", presenting);
    menus_->setVisible(!presenting);
    header_->setVisible(!presenting);
    exitPresentationShortcut_->setEnabled(presenting);
    setWindowState(windowState().setFlag(Qt::WindowFullScreen, presenting));
    currentTrainingPage().setPresenting(presenting);
}

void MainWindow::pasteImage() {
    const QImage image = QGuiApplication::clipboard()->image();
    const fs::path file = toPath(QStandardPaths::writableLocation(QStandardPaths::CacheLocation)) / "pasted.png";
    const auto saveImage = [image, file](const Workers&) {
        QBuffer buffer;
        image.save(&buffer, "png");
        writeFile(file, buffer.data());
    };
    if (!image.isNull()) {
        fileQueue_.enqueue(saveImage, [=, &page = currentTrainingPage()] { page.addExternalImages({file}); });
    } else if (const QMimeData* mimeData = QGuiApplication::clipboard()->mimeData()) {
        openPaths(getLocalPaths(*mimeData));
    }
}

void MainWindow::closeEvent(QCloseEvent* event) {
    if (!isFullScreen()) {
        saveLayout("window", saveGeometry());
    }
    if (dataset_.saver().report().isMemoryOnly && !isCloseConfirmed_) {
        event->ignore();
        notices_->showPrompt(Ui::tr("Some edits could not be saved and will be lost. Free disk space, or export the "
                                    "labels to another disk."),
                             {{Ui::tr("Close anyway"), [this] {
                                   isCloseConfirmed_ = true;
                                   close();
                               }}});
    }
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    event->setAccepted(!getLocalPaths(*event->mimeData()).empty());
}

void MainWindow::dropEvent(QDropEvent* event) {
    openPaths(getLocalPaths(*event->mimeData()));
}

} // namespace partscope
