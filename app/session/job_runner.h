#pragma once

#include "engine/runner/engine_thread.h"

#include <QTimer>

namespace partscope {

/// Runs jobs on an EngineThread, which it polls every 40 ms to emit its status as signals.
class JobRunner : public QObject {
    Q_OBJECT

public:
    using FinishCallback = std::function<void(std::shared_ptr<const Snapshot> result, double elapsedSeconds)>;

    explicit JobRunner(Workers workers);

    /// Cancels the current job, discarding its remaining events, and starts `job`.
    void startJob(EngineThread::Job job, FinishCallback onFinished, bool startPaused = false);
    /// Stops the current job without a callback.
    void cancelJob();
    /// For pause(), resume(), step(), stop() and setStepDelay().
    EngineThread& engine() { return engine_; }
    EngineThread::State state() const { return state_; }
    bool isBusy() const { return state_ != EngineThread::State::Idle; }
    /// Whether a job is running or paused, and has not been cancelled.
    bool hasActiveJob() const { return isBusy() && onFinished_ && state_ != EngineThread::State::Stopping; }
    /// The description of the job's last step.
    const std::string& step() const { return step_; }

Q_SIGNALS:
    void stateChanged();
    void progressChanged(const partscope::Progress& progress, double elapsedSeconds);
    void snapshotReceived(const std::shared_ptr<const partscope::Snapshot>& snapshot);
    void inputSkipped(const QString& message);
    /// The job failed, or was stopped if `errorMessage` is empty.
    void jobInterrupted(const QString& errorMessage);

private:
    void pollEngine();

    Workers workers_;
    EngineThread engine_;
    EngineThread::State state_ = EngineThread::State::Idle;
    std::string step_;
    QTimer pollTimer_;
    /// Empty while a cancelled job is stopping.
    FinishCallback onFinished_;
    /// Starts the job that is waiting for the cancelled one to stop.
    std::function<void()> startPendingJob_;
};

} // namespace partscope
