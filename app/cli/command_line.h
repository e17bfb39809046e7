#pragma once

#include <filesystem>
#include <functional>

namespace partscope {

/// Shows the main window, opens `path` unless it is empty, and returns the exit status.
using WindowLauncher = std::function<int(const std::filesystem::path& path, int threadCount)>;

/// Returns the exit status: 0 success, 1 total or partial failure, 2 usage error.
int runCommandLine(int argc, char** argv, const WindowLauncher& openWindow);

} // namespace partscope
