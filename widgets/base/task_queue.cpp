#include "widgets/base/task_queue.h"

#include "engine/core/error.h"

#include <utility>

namespace partscope {

TaskQueue::TaskQueue(ErrorHandler onError, Workers workers)
    : onError_(std::move(onError)), workers_(std::move(workers)) {
    pool_.setMaxThreadCount(1);
}

TaskQueue::~TaskQueue() {
    stopSource_.request_stop();
    waitForDone();
}

void TaskQueue::submitTask(Function task, Position position) {
    ++pendingCount_;
    const std::scoped_lock lock(mutex_);
    tasks_.emplace(position == Position::Back ? tasks_.end() : tasks_.begin(), std::move(task),
                   stopSource_.get_token());
    pool_.start([this] { runNextTask(); });
}

void TaskQueue::runNextTask() {
    std::unique_lock lock(mutex_);
    if (tasks_.empty()) {
        return;
    }
    const auto [task, stopToken] = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();

    Completion completion;
    try {
        completion = task(workers_.withStopToken(stopToken));
    } catch (const Cancelled&) {
        completion = [] {};
    } catch (const std::exception& exception) {
        completion = [this, message = QString(exception.what())] { onError_(message); };
    }
    QMetaObject::invokeMethod(this, [this, stopToken, completion = std::move(completion)] {
        if (!stopToken.stop_requested()) {
            --pendingCount_;
            completion();
            if (!isBusy()) {
                Q_EMIT drained();
            }
        }
    });
}

void TaskQueue::discardPendingTasks() {
    const std::scoped_lock lock(mutex_);
    pendingCount_ -= static_cast<int>(std::exchange(tasks_, {}).size());
}

void TaskQueue::cancel() {
    discardPendingTasks();
    std::exchange(stopSource_, {}).request_stop();
    pendingCount_ = 0;
}

} // namespace partscope
