#include "app/cli/terminal.h"

#include "engine/core/error.h"

#include <algorithm>
#include <csignal>
#include <format>
#include <iostream>
#include <ranges>

#include <unistd.h>

namespace partscope {
namespace {

volatile std::sig_atomic_t isInterrupted = 0;

} // namespace

std::string replaceControlCharacters(std::string text) {
    std::ranges::replace_if(text, [](unsigned char character) { return character < ' ' && character != '\n'; }, '?');
    return text;
}

Terminal::Terminal() : isInteractive_(isatty(STDERR_FILENO) != 0) {}

void Terminal::installInterruptHandler() {
    std::signal(SIGINT, [](int) {
        isInterrupted = 1;
        std::signal(SIGINT, SIG_DFL);
    });
}

void Terminal::onStepFinished(const Progress& progress, const SnapshotFactory& /*snapshot*/) {
    if (isInterrupted != 0) {
        throw Cancelled();
    }
    const std::string& stageName = progress.stages[progress.stageIndex].name;
    if (!isInteractive_) {
        if (stageName != stageName_ && progress.stages.size() > 1) {
            printMessage(std::format("{} ({} of {})", stageName, progress.stageIndex + 1, progress.stages.size()));
        }
        stageName_ = stageName;
        return;
    }
    if (Clock::now() - lastDrawTime_ < std::chrono::milliseconds(80)) {
        return;
    }
    constexpr int kBarWidth = 24;
    std::string bar;
    for (int cell = 0; cell < kBarWidth; ++cell) {
        bar += cell < progress.computeFraction() * kBarWidth ? "█" : "░";
    }
    const auto remainingSeconds = progress.estimateRemainingSeconds(elapsedSeconds());
    std::string step = replaceControlCharacters(progress.step);
    std::ranges::replace(step, '\n', '?');
    // Disable line wrapping while writing, so that a long line is truncated instead of scrolling.
    std::print(std::cerr, "\r\033[K\033[?7l{} {:.0f}%  {}{}: {}\033[?7h", bar, 100 * progress.computeFraction(),
               remainingSeconds ? std::format("{:.0f} s left  ", *remainingSeconds) : "", stageName, step);
    isBarVisible_ = true;
    lastDrawTime_ = Clock::now();
}

void Terminal::onInputSkipped(const std::string& message) {
    ++failureCount_;
    printMessage("skipped " + message);
}

void Terminal::printMessage(const std::string& message) {
    clearProgressBar();
    std::println(std::cerr, "{}", replaceControlCharacters(message));
}

void Terminal::printWarnings(const std::vector<std::string>& warnings, const std::vector<std::string>& errors) {
    constexpr int kMaxWarnings = 50;
    for (const std::string& warning : warnings | std::views::take(kMaxWarnings)) {
        printMessage("warning: " + warning);
    }
    if (const auto omittedCount = std::ssize(warnings) - kMaxWarnings; omittedCount > 0) {
        printMessage(std::format("warning: and {} more; `partscope check` lists them all", omittedCount));
    }
    for (const std::string& error : errors) {
        onInputSkipped(error);
    }
}

void Terminal::printOutput(const std::string& text) {
    clearProgressBar();
    std::cout << text << std::flush;
}

void Terminal::clearProgressBar() {
    if (isBarVisible_) {
        std::cerr << "\r\033[K";
        isBarVisible_ = false;
    }
}

} // namespace partscope
