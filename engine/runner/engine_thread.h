#pragma once

#include "engine/core/progress.h"
#include "engine/core/workers.h"

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace partscope {

/// Runs one blocking job at a time on a dedicated thread, which another thread can pause, step, stop and poll. There
/// are no callbacks, and only the destructor blocks on the job.
class EngineThread : private Observer {
public:
    /// Returns the final snapshot, or null.
    using Job = std::function<std::shared_ptr<const Snapshot>(const Workers&, Observer&)>;

    enum class State { Idle, Running, Paused, Stopping };

    struct Event {
        enum class Kind { Skipped, Finished, Stopped, Failed };

        Kind kind = Kind::Finished;
        std::string message;
        /// Set if kind is Finished.
        std::shared_ptr<const Snapshot> result;
    };

    /// The status and events since the previous poll().
    struct News {
        State state = State::Idle;
        /// Only the latest progress and snapshot are retained.
        std::optional<Progress> progress;
        std::shared_ptr<const Snapshot> snapshot;
        /// In order, and never dropped.
        std::vector<Event> events;
        /// Excludes the time spent paused.
        double elapsedSeconds = 0;
    };

    /// Stops the job and joins the thread.
    ~EngineThread() override { stop(); }

    /// No effect unless the state is Idle. With `startPaused`, pauses after the first step.
    void start(Job job, const Workers& workers, bool startPaused = false);
    void start(Job job, int threadCount) { start(std::move(job), Workers(threadCount)); }
    /// Takes effect at the end of the current step.
    void pause() {
        updateState([this] { pauseRequested_ = true; });
    }
    void resume() { unpause(false); }
    /// Runs one step, then pauses.
    void step() { unpause(true); }
    void stop();
    /// Sleeps for `delay` after each step that provides a snapshot (slow motion).
    void setStepDelay(std::chrono::milliseconds delay);

    News poll();

private:
    using Clock = std::chrono::steady_clock;

    void run(const Job& job, const Workers& workers, const std::stop_token& stopToken);
    void onStepFinished(const Progress& progress, const SnapshotFactory& createSnapshot) override;
    void onInputSkipped(const std::string& message) override;
    void unpause(bool shouldPauseAgain);
    void updateState(const std::function<void()>& function);

    std::mutex mutex_;
    std::condition_variable_any stateChanged_;
    News status_;
    bool pauseRequested_ = false;
    std::chrono::milliseconds stepDelay_{0};
    Clock::time_point resumeTime_;
    Clock::time_point lastSnapshotTime_;
    /// Accessed only by the job's thread.
    std::stop_token stopToken_;
    std::jthread thread_;
};

} // namespace partscope
