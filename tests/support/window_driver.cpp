#include "tests/support/window_driver.h"

#include "engine/io/files.h"
#include "widgets/common/figure_widget.h"
#include "widgets/common/notice_bar.h"
#include "widgets/common/page.h"
#include "widgets/common/run_bar.h"
#include "widgets/common/view.h"

#include <QAbstractButton>
#include <QFileDialog>
#include <QLineEdit>
#include <QMenu>
#include <QMenuBar>
#include <QMimeData>
#include <QSettings>
#include <QTabBar>

namespace partscope {

WindowDriver::WindowDriver() {
    QApplication::setOrganizationName("partscope-tests");
    QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, toQString(homeDirectory_.path()));
    qputenv("XDG_CACHE_HOME", homeDirectory_.path().c_str());
    qputenv("XDG_DATA_HOME", homeDirectory_.path().c_str());
    window_ = std::make_unique<MainWindow>();
    window_->show();
    QVERIFY(QTest::qWaitForWindowActive(window_.get()));
}

void WindowDriver::restartWindow() {
    window_->close();
    window_.reset();
    window_ = std::make_unique<MainWindow>();
    window_->showWithSavedGeometry();
    QVERIFY(QTest::qWaitForWindowActive(window_.get()));
}

void WindowDriver::clickWidget(const QString& name) const {
    QWidget& widget = findWidget(name);
    QTest::mouseClick(&widget, Qt::LeftButton, {}, {10, widget.height() / 2});
}

void WindowDriver::clickTab(const QString& label) const {
    auto& tabBar = findWidget<QTabBar>();
    for (int tabIndex = 0; tabIndex < tabBar.count(); ++tabIndex) {
        if (tabBar.tabText(tabIndex) == label) {
            QTest::mouseClick(&tabBar, Qt::LeftButton, {}, tabBar.tabRect(tabIndex).center());
            return;
        }
    }
    throw Error("no tab \"" + label.toStdString() + "\" is visible");
}

void WindowDriver::clickHotspot(const QString& figureName, const QString& hotspot) const {
    dragHotspot(figureName, hotspot, {0.5, 0.5}, {0.5, 0.5});
}

void WindowDriver::dragHotspot(const QString& figureName, const QString& hotspot, QPointF from, QPointF to) const {
    QApplication::processEvents();
    auto& widget = dynamic_cast<FigureWidget&>(findWidget(figureName));
    widget.repaint();
    const QRectF area = widget.getHotspotArea(hotspot);
    if (area.isEmpty()) {
        throw Error("no hotspot \"" + hotspot.toStdString() + "\" is drawn");
    }
    const auto toWidgetPoint = [&](QPointF fraction) {
        return (area.topLeft() + QPointF(fraction.x() * area.width(), fraction.y() * area.height())).toPoint();
    };
    QTest::mousePress(&widget, Qt::LeftButton, {}, toWidgetPoint(from));
    QTest::mouseMove(&widget, toWidgetPoint(to));
    QTest::mouseRelease(&widget, Qt::LeftButton, {}, toWidgetPoint(to));
}

void WindowDriver::triggerButtonMenuItem(const QString& button, int itemIndex) const {
    clickWidget(button);
    auto& menu = findWidget<QMenu>();
    QTest::mouseClick(&menu, Qt::LeftButton, {}, menu.actionGeometry(menu.actions()[itemIndex]).center());
}

void WindowDriver::triggerMenuItem(const QStringList& path) const {
    const auto clickMenuItem = [](auto& menu, const QString& text) {
        for (QAction* action : menu.actions()) {
            if (action->text().remove('&').startsWith(text) && action->isEnabled()) {
                QTest::mouseClick(&menu, Qt::LeftButton, {}, menu.actionGeometry(action).center());
                return action->menu();
            }
        }
        throw Error("no enabled menu item \"" + text.toStdString() + "\"");
    };
    QMenu* menu = clickMenuItem(findWidget<QMenuBar>(), path.front());
    for (const QString& text : path.mid(1)) {
        WAIT_UNTIL(menu->isVisible());
        menu = clickMenuItem(*menu, text);
    }
}

void WindowDriver::pressKey(Qt::Key key, Qt::KeyboardModifiers modifiers) const {
    QApplication::processEvents();
    window_->activateWindow();
    QVERIFY(QTest::qWaitForWindowActive(window_.get()));
    QTest::keyClick(window_->windowHandle(), key, modifiers);
}

QWidget* WindowDriver::focusWidget(const QString& name) const {
    QWidget& widget = findWidget(name);
    widget.activateWindow();
    widget.setFocus();
    return QTest::qWaitFor([&] { return widget.hasFocus(); })
               ? &widget
               : throw Error("cannot focus widget " + name.toStdString());
}

void WindowDriver::dropPath(const std::filesystem::path& path) const {
    QMimeData mimeData;
    mimeData.setUrls({QUrl::fromLocalFile(toQString(path))});
    QDragEnterEvent enterEvent({9, 9}, Qt::CopyAction, &mimeData, Qt::LeftButton, {});
    QApplication::sendEvent(window_.get(), &enterEvent);
    QDropEvent dropEvent({9, 9}, Qt::CopyAction, &mimeData, Qt::LeftButton, {});
    QApplication::sendEvent(window_.get(), &dropEvent);
}

void WindowDriver::submitFileDialog(const std::filesystem::path& path) const {
    WAIT_UNTIL(findWidget<QFileDialog>().isVisible());
    auto* field = findWidget<QFileDialog>().findChild<QLineEdit*>("fileNameEdit");
    // setText(), because key events would open the completer popup.
    field->setText(toQString(path));
    QTest::keyClick(field, Qt::Key_Return);
}

QString WindowDriver::statusText() const {
    return findWidget<RunBar>().status();
}

QString WindowDriver::noticeText() const {
    return window_->findChild<NoticeBar*>()->text();
}

QString WindowDriver::viewTitle() const {
    return findWidget<Page>().activeView().accessibleName();
}

} // namespace partscope
