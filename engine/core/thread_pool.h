#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

namespace partscope {

/// Persistent threads that join the parallel loops of their callers. They are started on first use.
class ThreadPool {
public:
    explicit ThreadPool(int threadCount) : threadCount_(threadCount) {}

    /// Calls `task` on the calling thread, and on up to `extraThreadCount` pool threads that become idle before that
    /// call returns. Blocks until all calls have returned. May be nested or called concurrently. `task` must not throw.
    void runInParallel(int extraThreadCount, const std::function<void()>& task);

private:
    struct Job {
        const std::function<void()>& task;
        int freeSlotCount;
        int runningCount = 0;
    };
    void processJobs(const std::stop_token& stopToken);

    int threadCount_;
    std::mutex mutex_;
    std::condition_variable_any changed_;
    /// The jobs with free slots.
    std::list<Job*> jobs_;
    std::vector<std::jthread> threads_;
};

} // namespace partscope
