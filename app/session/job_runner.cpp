#include "app/session/job_runner.h"

#include "widgets/base/ui_text.h"

namespace partscope {

JobRunner::JobRunner(Workers workers) : workers_(std::move(workers)) {
    pollTimer_.setInterval(std::chrono::milliseconds(40));
    connect(&pollTimer_, &QTimer::timeout, this, &JobRunner::pollEngine);
}

void JobRunner::startJob(EngineThread::Job job, FinishCallback onFinished, bool startPaused) {
    if (isBusy()) {
        cancelJob();
        startPendingJob_ = [=, this] { startJob(job, onFinished, startPaused); };
        return;
    }
    onFinished_ = std::move(onFinished);
    engine_.start(std::move(job), workers_, startPaused);
    pollTimer_.start();
    state_ = EngineThread::State::Running;
    Q_EMIT progressChanged({.step = Ui::tr("Starting…").toStdString()}, 0);
    Q_EMIT stateChanged();
}

void JobRunner::cancelJob() {
    onFinished_ = {};
    startPendingJob_ = {};
    engine_.stop();
}

void JobRunner::pollEngine() {
    using Kind = EngineThread::Event::Kind;
    const EngineThread::News status = engine_.poll();
    if (status.state == EngineThread::State::Idle) {
        pollTimer_.stop();
    }
    if (std::exchange(state_, status.state) != status.state) {
        Q_EMIT stateChanged();
    }
    if (!onFinished_) {
        if (!isBusy() && startPendingJob_) {
            std::exchange(startPendingJob_, {})();
        }
        return;
    }
    if (status.progress) {
        step_ = status.progress->step;
        Q_EMIT progressChanged(*status.progress, status.elapsedSeconds);
    }
    if (status.snapshot) {
        Q_EMIT snapshotReceived(status.snapshot);
    }
    for (const EngineThread::Event& event : status.events) {
        if (event.kind == Kind::Skipped) {
            Q_EMIT inputSkipped(toQString(event.message));
        } else if (event.kind == Kind::Finished) {
            std::exchange(onFinished_, {})(event.result, status.elapsedSeconds);
        } else {
            Q_EMIT jobInterrupted(toQString(event.message));
        }
    }
}

} // namespace partscope
