#pragma once

#include "engine/core/progress.h"

#include <chrono>

namespace partscope {

/// Writes messages and progress to standard error: a progress bar on a TTY, otherwise one line per stage.
class Terminal : public Observer {
public:
    Terminal();
    ~Terminal() override { clearProgressBar(); }
    Terminal(const Terminal&) = delete;
    Terminal& operator=(const Terminal&) = delete;

    void onStepFinished(const Progress& progress, const SnapshotFactory& createSnapshot) override;
    void onInputSkipped(const std::string& message) override;

    /// After this call, SIGINT makes the next step throw Cancelled. A second SIGINT terminates the process.
    static void installInterruptHandler();

    void printMessage(const std::string& message);
    /// Also reports each of `errors` as a skipped input.
    void printWarnings(const std::vector<std::string>& warnings, const std::vector<std::string>& errors = {});
    /// Clears the progress bar and writes `text` to standard output.
    void printOutput(const std::string& text);

    /// Sets the exit status to 1 without printing a message.
    void recordFailure() { ++failureCount_; }
    int failureCount() const { return failureCount_; }
    double elapsedSeconds() const { return std::chrono::duration<double>(Clock::now() - startTime_).count(); }

private:
    using Clock = std::chrono::steady_clock;

    void clearProgressBar();

    bool isInteractive_;
    bool isBarVisible_ = false;
    int failureCount_ = 0;
    std::string stageName_;
    Clock::time_point startTime_ = Clock::now();
    Clock::time_point lastDrawTime_;
};

/// Replaces control characters with '?', so that a file name cannot inject terminal escape sequences.
std::string replaceControlCharacters(std::string text);

} // namespace partscope
