#include "app/gui/menu_bar.h"

#include "app/session/preferences.h"
#include "widgets/base/ui_text.h"

#include <QDir>
#include <QMessageBox>

namespace partscope {
namespace {

/// The enabled action with shortcut `key` in a visible widget, or null.
QAction* findActiveAction(const QWidget& window, const QKeySequence& key) {
    const auto actions = window.findChildren<QAction*>();
    const auto it = std::ranges::find_if(actions, [&](const QAction* action) {
        const auto* owner = qobject_cast<const QWidget*>(action->parent());
        return owner && owner->isVisible() && action->isEnabled() && action->shortcuts().contains(key);
    });
    return it == actions.end() ? nullptr : *it;
}

} // namespace

MenuBar::MenuBar(QMenu* exportMenu) {
    QMenu* fileMenu = addMenu(Ui::tr("&File"));
    openDirectoryAction = fileMenu->addAction(Ui::tr("&Open directory…"));
    // Ctrl+U matches labelImg.
    openDirectoryAction->setShortcuts({QKeySequence::Open, Qt::CTRL | Qt::Key_U});
    openModelAction = fileMenu->addAction(Ui::tr("Open &model…"), Qt::CTRL | Qt::SHIFT | Qt::Key_O);
    connectRecentMenu(*fileMenu->addMenu(Ui::tr("Open &recent")));
    fileMenu->addSeparator();
    saveModelAction = fileMenu->addAction(Ui::tr("&Save model…"), QKeySequence::Save);
    fileMenu->addMenu(exportMenu);
    fileMenu->addSeparator();
    quitAction = fileMenu->addAction(Ui::tr("&Quit"), Qt::CTRL | Qt::Key_Q);

    // Alt+E opens the Export menu.
    QMenu* editMenu = addMenu(Ui::tr("E&dit"));
    addProxyAction(*editMenu, Ui::tr("&Undo"), Qt::CTRL | Qt::Key_Z);
    addProxyAction(*editMenu, Ui::tr("&Redo"), Qt::CTRL | Qt::SHIFT | Qt::Key_Z);
    editMenu->addSeparator();
    addProxyAction(*editMenu, Ui::tr("&Copy"), Qt::CTRL | Qt::Key_C);
    addProxyAction(*editMenu, Ui::tr("&Paste"), Qt::CTRL | Qt::Key_V);
    addProxyAction(*editMenu, Ui::tr("&Delete"), Qt::Key_Delete);
    addProxyAction(*editMenu, Ui::tr("Select &all"), Qt::CTRL | Qt::Key_A);

    QMenu* viewMenu = addMenu(Ui::tr("&View"));
    homeAction = viewMenu->addAction(Ui::tr("&Welcome page"), Qt::ALT | Qt::Key_Home);
    pageActions = {viewMenu->addAction(Ui::tr("&Annotate"), Qt::ALT | Qt::Key_1),
                   viewMenu->addAction(Ui::tr("&Classify"), Qt::ALT | Qt::Key_2),
                   viewMenu->addAction(Ui::tr("&Detect"), Qt::ALT | Qt::Key_3)};
    viewMenu->addSeparator();
    presentAction = viewMenu->addAction(Ui::tr("&Present"), Qt::Key_F11);
    viewMenu->addSeparator();
    darkThemeAction = viewMenu->addAction(Ui::tr("Dark &theme"), Qt::CTRL | Qt::Key_T);
    systemThemeAction = viewMenu->addAction(Ui::tr("Use &system theme"));
    resetLayoutAction = viewMenu->addAction(Ui::tr("&Reset layout"));
    for (QAction* action : {pageActions[0], pageActions[1], pageActions[2], darkThemeAction, systemThemeAction}) {
        action->setCheckable(true);
    }

    QMenu* helpMenu = addMenu(Ui::tr("&Help"));
    addProxyAction(*helpMenu, Ui::tr("Annotation &shortcuts"), Qt::Key_F1);
    helpMenu->addAction(Ui::tr("&About Partscope"), this, &MenuBar::showAboutDialog);
}

void MenuBar::connectRecentMenu(QMenu& menu) {
    connect(&menu, &QMenu::aboutToShow, this, [this, &menu] {
        menu.clear();
        for (const QString& path : loadRecentPaths()) {
            menu.addAction(QDir::toNativeSeparators(path).replace('&', "&&"), this,
                           [this, path] { Q_EMIT recentPathSelected(path); });
        }
        menu.addSeparator();
        menu.addAction(Ui::tr("Clear list"), clearRecentPaths)->setEnabled(!loadRecentPaths().isEmpty());
    });
}

void MenuBar::addProxyAction(QMenu& menu, const QString& text, const QKeySequence& key) {
    // The shortcut is only displayed: Qt triggers neither action if two share a shortcut.
    QAction* proxyAction = menu.addAction(text + '\t' + key.toString(QKeySequence::NativeText), this, [this, key] {
        if (QAction* action = findActiveAction(*window(), key)) {
            action->trigger();
        }
    });
    connect(&menu, &QMenu::aboutToShow, this,
            [this, proxyAction, key] { proxyAction->setEnabled(findActiveAction(*window(), key) != nullptr); });
}

void MenuBar::showAboutDialog() {
    auto* messageBox = new QMessageBox(QMessageBox::NoIcon, Ui::tr("About Partscope"), "Partscope " PARTSCOPE_VERSION,
                                       QMessageBox::Close, window());
    messageBox->setInformativeText(Ui::tr(
        "Train, inspect and apply part-based vision models, on your own computer.\n\nFree software under the GNU "
        "General Public License, version 3 or later, with no warranty."));
    messageBox->setIconPixmap(QIcon(":/partscope.svg").pixmap(64));
    messageBox->setAttribute(Qt::WA_DeleteOnClose);
    messageBox->open();
}

} // namespace partscope
