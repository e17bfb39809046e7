#pragma once

#include "engine/core/workers.h"

#include <QObject>
#include <QThreadPool>

#include <deque>
#include <mutex>

namespace partscope {

/// Runs tasks one at a time on a background thread. Each task ends in exactly one way, on the owner's thread: its
/// callback receives the result, the error handler receives the message of any exception, or it is cancelled or
/// superseded and nothing is called.
class TaskQueue : public QObject {
    Q_OBJECT

public:
    using ErrorHandler = std::function<void(const QString& message)>;
    enum class Position { Back, Front };

    /// Tasks receive a copy of `workers` whose loops cancel() stops.
    explicit TaskQueue(ErrorHandler onError, Workers workers = Workers(1));
    /// Requests a stop, and waits for the remaining tasks, so that queued writes complete.
    ~TaskQueue() override;

    /// Calls `task(workers)` in the background, then `onFinished(result)`, or `onFinished()` for a void task.
    template <class Task, class Callback>
    void enqueue(Task task, Callback onFinished, Position position = Position::Back) {
        auto run = [task = std::move(task), onFinished = std::move(onFinished)](const Workers& workers) -> Completion {
            if constexpr (std::is_void_v<decltype(task(workers))>) {
                task(workers);
                return onFinished;
            } else {
                return [onFinished, result = task(workers)] mutable { onFinished(std::move(result)); };
            }
        };
        submitTask(std::move(run), position);
    }

    /// Wraps `callback` so that a task can call it: it then runs on the owner's thread, unless cancel() was called.
    template <class Callback>
    auto wrapCallback(const Callback& callback) {
        return [this, callback, stopToken = stopSource_.get_token()](auto... values) {
            QMetaObject::invokeMethod(this, [callback, stopToken, ... arguments = std::move(values)] mutable {
                stopToken.stop_requested() ? void() : callback(std::move(arguments)...);
            });
        };
    }

    /// Drops the tasks that have not started. For a stream of requests in which every result is worth showing.
    void discardPendingTasks();
    /// Also stops the running task, and drops every result that has not been delivered.
    void cancel();
    /// Whether a callback or the error handler is still to be called.
    bool isBusy() const { return pendingCount_ > 0; }
    /// Blocks until every task has run. Callbacks still require the event loop.
    void waitForDone() { pool_.waitForDone(); }

Q_SIGNALS:
    /// Emitted after the last pending task has ended.
    void drained();

private:
    using Completion = std::function<void()>;
    using Function = std::function<Completion(const Workers&)>;

    void submitTask(Function task, Position position);
    void runNextTask();

    ErrorHandler onError_;
    Workers workers_;
    std::stop_source stopSource_;
    int pendingCount_ = 0;
    std::mutex mutex_;
    std::deque<std::pair<Function, std::stop_token>> tasks_;
    QThreadPool pool_;
};

} // namespace partscope
