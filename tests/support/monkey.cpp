#include "tests/support/monkey.h"

#include <QFileDialog>
#include <QPointer>
#include <QWindow>

namespace partscope {

MonkeyTester::MonkeyTester(const WindowDriver& driver, std::vector<std::filesystem::path> files, int seed)
    : driver_(driver), files_(std::move(files)), random_("monkey", seed) {}

void MonkeyTester::sendRandomInput() {
    QApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
    QApplication::processEvents();
    // The previous action may have triggered Quit.
    driver_.window().show();
    QWidget* activeWidget =
        QApplication::activePopupWidget() ? QApplication::activePopupWidget() : QApplication::activeModalWidget();
    const float actionSample = random_.sampleUniform();
    if (activeWidget && (qobject_cast<QFileDialog*>(activeWidget) || actionSample < 0.15F)) {
        activeWidget->close();
    } else if (actionSample < 0.01F) {
        driver_.dropPath(files_[random_.sampleIndex(sizeOf(files_))]);
    } else if (actionSample < 0.6F) {
        sendMouseInput(sampleControl(activeWidget ? *activeWidget : driver_.window()));
    } else {
        sendKeyInput(activeWidget ? *activeWidget : driver_.window());
    }
}

QWidget& MonkeyTester::sampleControl(QWidget& window) {
    QWidgetList controls{&window};
    std::ranges::copy_if(window.findChildren<QWidget*>(), std::back_inserter(controls), [&](const QWidget* widget) {
        return widget->window() == &window && widget->isEnabled() && !widget->layout() && !widget->inherits("QLabel") &&
               !widget->visibleRegion().isEmpty();
    });
    // With probability 0.5, sample by position, which weights widgets by area.
    QWidget* widgetAtPoint = random_.sampleBernoulli(0.5F) ? window.childAt(samplePoint(window)) : nullptr;
    return widgetAtPoint ? *widgetAtPoint : *controls[random_.sampleIndex(sizeOf(controls))];
}

QPoint MonkeyTester::samplePoint(const QWidget& widget) {
    return {random_.sampleIndex(std::max(1, widget.width())), random_.sampleIndex(std::max(1, widget.height()))};
}

void MonkeyTester::sendMouseInput(QWidget& widget) {
    // Send events to the QWindow, which resolves the target per event, because any event may delete `widget`.
    const QPointer<QWindow> window = widget.window()->windowHandle();
    const auto sampleWindowPoint = [&] {
        const QPoint point = widget.mapTo(widget.window(), samplePoint(widget));
        return QPoint(qBound(0, point.x(), window->width() - 1), qBound(0, point.y(), window->height() - 1));
    };
    const QPoint from = sampleWindowPoint();
    const QPoint to = sampleWindowPoint();
    const float actionSample = random_.sampleUniform();
    if (actionSample < 0.1F) {
        QWheelEvent wheelEvent(from, window->mapToGlobal(from), {}, {0, random_.sampleBernoulli(0.5F) ? 120 : -120},
                               Qt::NoButton, {}, Qt::NoScrollPhase, false);
        QApplication::sendEvent(window, &wheelEvent);
        return;
    }
    const Qt::MouseButton button = random_.sampleBernoulli(0.95F) ? Qt::LeftButton : Qt::RightButton;
    const Qt::KeyboardModifiers modifiers = random_.sampleBernoulli(0.1F) ? Qt::ShiftModifier : Qt::NoModifier;
    const bool isDrag = actionSample < 0.4F;
    QTest::mousePress(window, button, modifiers, from);
    if (window && isDrag) {
        QTest::mouseMove(window, to);
    }
    if (window) {
        QTest::mouseRelease(window, button, modifiers, isDrag ? to : from);
    }
}

void MonkeyTester::sendKeyInput(QWidget& window) {
    static const QStringList keys =
        QString("F5 F5 F5 F5 Shift+F5 F10 F10 F11 Esc Esc Esc Alt+1 Alt+2 Alt+3 Alt+Home Tab Tab Return Return Space "
                "Space Left Right Up Down Down Shift+Left Ctrl+Down PgDown Del 1 2 3 A C D E N Q T W X F Shift+Space "
                "Ctrl+Z Ctrl+Z Ctrl+Y Ctrl+A Ctrl+C Ctrl+V Ctrl+D Ctrl+E Ctrl+P Ctrl+S Ctrl+= Ctrl+- Ctrl+Shift+C")
            .split(' ');
    if (!QApplication::activePopupWidget() && !window.isActiveWindow()) {
        window.activateWindow();
    }
    const QKeyCombination key = QKeySequence(keys[random_.sampleIndex(sizeOf(keys))])[0];
    // QTest::keyClick() processes events between its steps, any of which may delete the window.
    const QPointer<QWindow> handle = window.windowHandle();
    const QString text = key.key() < Qt::Key_Escape ? QString(QChar(key.key())).toLower() : QString();
    for (const bool isPress : {true, false}) {
        if (handle) {
            QTest::simulateEvent(handle.data(), isPress, key.key(), key.keyboardModifiers(), text, false);
        }
    }
}

} // namespace partscope
