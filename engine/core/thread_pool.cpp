#include "engine/core/thread_pool.h"

#include <algorithm>

namespace partscope {

void ThreadPool::runInParallel(int extraThreadCount, const std::function<void()>& task) {
    Job job{task, extraThreadCount};
    std::unique_lock lock(mutex_);
    while (std::ssize(threads_) < std::min(extraThreadCount, threadCount_)) {
        threads_.emplace_back([this](const std::stop_token& stopToken) { processJobs(stopToken); });
    }
    if (extraThreadCount > 0) {
        jobs_.push_back(&job);
        changed_.notify_all();
    }
    lock.unlock();
    task();
    lock.lock();
    jobs_.remove(&job);
    changed_.wait(lock, [&] { return job.runningCount == 0; });
}

void ThreadPool::processJobs(const std::stop_token& stopToken) {
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stopToken, [this] { return !jobs_.empty(); })) {
        Job& job = *jobs_.front();
        ++job.runningCount;
        if (--job.freeSlotCount == 0) {
            jobs_.pop_front();
        }
        lock.unlock();
        job.task();
        lock.lock();
        --job.runningCount;
        changed_.notify_all();
    }
}

} // namespace partscope
