#include "engine/core/workers.h"

#include "engine/core/error.h"
#include "engine/core/thread_pool.h"

#include <atomic>

namespace partscope {

Workers::Workers(int threadCount)
    : threadCount_(threadCount > 0 ? threadCount : std::max(1, static_cast<int>(std::thread::hardware_concurrency()))),
      pool_(std::make_shared<ThreadPool>(threadCount_ - 1)) {}

Workers Workers::withStopToken(std::stop_token stopToken) const {
    Workers copy = *this;
    copy.stopToken_ = std::move(stopToken);
    return copy;
}

void Workers::throwIfCancelled() const {
    if (stopToken_.stop_requested()) {
        throw Cancelled();
    }
}

void Workers::forEach(int count, const std::function<void(int)>& function) const {
    std::atomic<int> nextIndex = 0;
    std::exception_ptr exception;
    std::atomic_flag hasFailed;
    pool_->runInParallel(std::min(threadCount_, count) - 1, [&] {
        try {
            for (int index = nextIndex++; index < count; index = nextIndex++) {
                throwIfCancelled();
                function(index);
            }
        } catch (...) {
            nextIndex = count;
            if (!hasFailed.test_and_set()) {
                exception = std::current_exception();
            }
        }
    });
    if (exception) {
        std::rethrow_exception(exception);
    }
}

} // namespace partscope
