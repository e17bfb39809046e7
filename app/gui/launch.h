#pragma once

#include <filesystem>
#include <memory>

class QApplication;

namespace partscope {

/// Qt receives no command-line arguments: runCommandLine() parses them all.
std::unique_ptr<QApplication> createApplication();

/// For drawing views without a display.
std::unique_ptr<QApplication> createOffscreenApplication(bool isDarkTheme);

/// Shows the window until it is closed. Throws Error if there is no display.
int runWindow(const std::filesystem::path& path, int threadCount);

} // namespace partscope
