#pragma once

#include <QMenuBar>

#include <array>

namespace partscope {

/// The window's actions and their shortcuts. MainWindow connects them, and HeaderBar has buttons for the main ones.
class MenuBar : public QMenuBar {
    Q_OBJECT

public:
    explicit MenuBar(QMenu* exportMenu);

    QAction* openDirectoryAction;
    QAction* openModelAction;
    QAction* saveModelAction;
    QAction* quitAction;
    QAction* homeAction;
    /// In the order of PageKind.
    std::array<QAction*, 3> pageActions;
    QAction* presentAction;
    QAction* darkThemeAction;
    QAction* systemThemeAction;
    QAction* resetLayoutAction;

Q_SIGNALS:
    void recentPathSelected(const QString& path);

private:
    void connectRecentMenu(QMenu& menu);
    /// Adds a menu item that triggers the enabled action with shortcut `key` in a visible widget.
    void addProxyAction(QMenu& menu, const QString& text, const QKeySequence& key);
    void showAboutDialog();
};

} // namespace partscope
