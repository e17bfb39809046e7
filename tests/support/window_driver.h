#pragma once

#include "app/gui/main_window.h"
#include "tests/support/checks.h"

namespace partscope {

/// Drives a MainWindow with synthetic mouse and key events.
class WindowDriver {
public:
    WindowDriver();

    /// Returns the first visible Widget with object name `name` (any, if empty). Throws Error if there is none.
    template <class Widget = QWidget>
    Widget& findWidget(const QString& name = {}) const {
        for (Widget* widget : window_->findChildren<Widget*>()) {
            if (widget->isVisible() && (name.isEmpty() || widget->objectName() == name)) {
                return *widget;
            }
        }
        throw Error("no widget \"" + name.toStdString() + "\" is visible");
    }

    MainWindow& window() const { return *window_; }
    void clickWidget(const QString& name) const;
    void clickTab(const QString& label) const;
    void clickHotspot(const QString& figureName, const QString& hotspot) const;
    /// `from` and `to` are fractions of the hotspot's width and height.
    void dragHotspot(const QString& figureName, const QString& hotspot, QPointF from, QPointF to) const;
    void triggerButtonMenuItem(const QString& button, int itemIndex) const;
    /// `path` starts at the menu bar, e.g. {"View", "Present"}.
    void triggerMenuItem(const QStringList& path) const;
    /// Closes the window and opens a new one with the saved settings, as an application restart does.
    void restartWindow();
    void pressKey(Qt::Key key, Qt::KeyboardModifiers modifiers = {}) const;
    /// Gives keyboard focus to the widget with object name `name`.
    QWidget* focusWidget(const QString& name) const;
    void dropPath(const std::filesystem::path& path) const;
    /// Enters `path` in the open QFileDialog and accepts it.
    void submitFileDialog(const std::filesystem::path& path) const;

    /// The status text of the RunBar.
    QString statusText() const;
    QString noticeText() const;
    QString viewTitle() const;

private:
    TemporaryDirectory homeDirectory_;
    std::unique_ptr<MainWindow> window_;
};

/// Sized for a slow machine under load; no assertion depends on elapsed time.
inline constexpr int kTimeoutMs = 120'000;
#define WAIT_UNTIL(condition)                                                                                          \
    QVERIFY(QTest::qWaitFor([&] { return tryInvoke([&] { return static_cast<bool>(condition); }).value_or(false); },   \
                            kTimeoutMs))

} // namespace partscope
