#pragma once

#include "engine/core/random.h"
#include "tests/support/window_driver.h"

namespace partscope {

/// Monkey testing: sends random mouse, wheel and key events to enabled widgets, and occasionally drops one of `files`.
/// File dialogs are always cancelled, so writes are confined to `files` and their parent directories.
class MonkeyTester {
public:
    MonkeyTester(const WindowDriver& driver, std::vector<std::filesystem::path> files, int seed);

    void sendRandomInput();

private:
    QWidget& sampleControl(QWidget& window);
    QPoint samplePoint(const QWidget& widget);
    void sendMouseInput(QWidget& widget);
    void sendKeyInput(QWidget& window);

    const WindowDriver& driver_;
    std::vector<std::filesystem::path> files_;
    Random random_;
};

} // namespace partscope
