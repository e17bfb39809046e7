#include "engine/runner/engine_thread.h"

#include "engine/core/error.h"

#include <utility>

namespace partscope {
namespace {
constexpr std::chrono::milliseconds kSnapshotInterval{40};
}

void EngineThread::updateState(const std::function<void()>& function) {
    const std::scoped_lock lock(mutex_);
    function();
    stateChanged_.notify_all();
}

void EngineThread::start(Job job, const Workers& workers, bool startPaused) {
    {
        const std::scoped_lock lock(mutex_);
        if (status_.state != State::Idle) {
            return;
        }
        status_.state = State::Running;
        status_.elapsedSeconds = 0;
        pauseRequested_ = startPaused;
        resumeTime_ = Clock::now();
        lastSnapshotTime_ = {};
    }
    thread_ = std::jthread(
        [this, job = std::move(job), workers](const std::stop_token& stopToken) { run(job, workers, stopToken); });
}

void EngineThread::run(const Job& job, const Workers& workers, const std::stop_token& stopToken) {
    Event finalEvent;
    try {
        stopToken_ = stopToken;
        finalEvent.result = job(workers.withStopToken(stopToken), *this);
    } catch (const Cancelled&) {
        finalEvent.kind = Event::Kind::Stopped;
    } catch (const std::exception& error) {
        finalEvent = {Event::Kind::Failed, error.what()};
    }
    updateState([&] {
        status_.events.push_back(std::move(finalEvent));
        status_.state = State::Idle;
    });
}

void EngineThread::onInputSkipped(const std::string& message) {
    updateState([&] { status_.events.push_back({Event::Kind::Skipped, message}); });
}

void EngineThread::onStepFinished(const Progress& progress, const SnapshotFactory& createSnapshot) {
    std::unique_lock lock(mutex_);
    // Read before the snapshot is built, so that a pause always publishes the snapshot of the step at which it stops.
    const bool hasSnapshot = static_cast<bool>(createSnapshot);
    const bool shouldPause = pauseRequested_ && hasSnapshot;
    const bool shouldDelay = stepDelay_.count() > 0 && hasSnapshot;
    if (hasSnapshot && (shouldPause || shouldDelay || Clock::now() - lastSnapshotTime_ >= kSnapshotInterval)) {
        lock.unlock();
        auto snapshot = createSnapshot();
        lock.lock();
        status_.snapshot = std::move(snapshot);
        lastSnapshotTime_ = Clock::now();
    }
    status_.progress = progress;
    status_.elapsedSeconds +=
        std::chrono::duration<double>(Clock::now() - std::exchange(resumeTime_, Clock::now())).count();

    if (shouldPause && pauseRequested_ && status_.state == State::Running) {
        status_.state = State::Paused;
        stateChanged_.wait(lock, stopToken_, [&] { return status_.state != State::Paused; });
        resumeTime_ = Clock::now();
    } else if (shouldDelay) {
        stateChanged_.wait_for(lock, stopToken_, stepDelay_, [&] { return stepDelay_.count() == 0; });
    }
    if (stopToken_.stop_requested()) {
        throw Cancelled();
    }
}

void EngineThread::unpause(bool shouldPauseAgain) {
    updateState([&] {
        pauseRequested_ = shouldPauseAgain;
        status_.state = status_.state == State::Paused ? State::Running : status_.state;
    });
}

void EngineThread::stop() {
    thread_.request_stop();
    updateState([&] { status_.state = status_.state == State::Idle ? State::Idle : State::Stopping; });
}

void EngineThread::setStepDelay(std::chrono::milliseconds delay) {
    updateState([&] { stepDelay_ = delay; });
}

EngineThread::News EngineThread::poll() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(status_, {.state = status_.state, .elapsedSeconds = status_.elapsedSeconds});
}

} // namespace partscope
