#pragma once

#include "app/session/classifier_session.h"
#include "app/session/detector_session.h"
#include "engine/io/files.h"
#include "widgets/base/task_queue.h"
#include "widgets/common/notice_bar.h"

#include "app/gui/routing.h"

#include <QWidget>

#include <array>
#include <optional>

class QShortcut;
class QStackedWidget;

namespace partscope {

struct HeaderBar;
struct Lesson;
class ExportController;
class MenuBar;

class Page;
class WelcomePage;
class TrainingPage;

/// Contains the welcome page and the other pages, and routes each opened file to the matching page.
class MainWindow : public QWidget {
public:
    explicit MainWindow(int threadCount = 0);
    ~MainWindow() override;

    /// Restores the position and size saved at the last close.
    void showWithSavedGeometry();
    const DatasetSession& dataset() const { return dataset_; }
    /// Each path is a dataset, a model, or an image to run the model on.
    void openPaths(const std::vector<std::filesystem::path>& paths);

protected:
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;
    void closeEvent(QCloseEvent* event) override;

private:
    void connectMenus();
    /// Nullopt follows the system theme.
    void setTheme(std::optional<bool> isDark);
    void resetLayout();
    /// Pages are created lazily, which shortens the startup time.
    Page& getPage(PageKind kind);
    TrainingPage& currentTrainingPage();
    /// Null on the welcome page.
    Page* currentPage() const;
    void showPage(PageKind kind);
    void showWelcomePage();
    /// Like showPage(), and also reads the open dataset for that page.
    void switchPage(PageKind kind);
    void refreshHeader();
    void openPath(const QString& path) { openPaths({toPath(path)}); }
    void showOpenDatasetDialog();
    void showOpenModelDialog();
    void openRoute(const Route& route, const std::filesystem::path& path);
    void startLesson(const Lesson& lesson);
    void setPresenting(bool presenting);
    void pasteImage();

    DatasetSession dataset_;
    ClassifierSession classifierSession_{dataset_};
    DetectorSession detectorSession_{dataset_};

    MenuBar* menus_;
    HeaderBar* header_;
    NoticeBar* notices_ = nullptr;
    QStackedWidget* pageStack_;
    WelcomePage* welcomePage_;
    ExportController* exportController_;
    QShortcut* exitPresentationShortcut_;
    QAction* pasteAction_;

    /// Read from the system palette at startup, before the application's palette replaces it.
    bool isSystemDark_;
    std::array<Page*, 3> pages_{};
    /// The most recently shown page.
    PageKind currentKind_ = PageKind::Annotate;
    bool isCloseConfirmed_ = false;
    TaskQueue fileQueue_{[this](const QString& message) { notices_->addError(message); }};
};

} // namespace partscope
