#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <stop_token>
#include <vector>

namespace partscope {

class ThreadPool;

/// Runs parallel loops. Each item writes its own output and callers reduce in index order, so results are independent
/// of the thread count. Copies share one thread pool.
class Workers {
public:
    /// `threadCount` = 0 uses every core available to the process.
    explicit Workers(int threadCount = 0);
    /// A copy whose loops are cancelled by `stopToken`.
    Workers withStopToken(std::stop_token stopToken) const;

    int threadCount() const { return threadCount_; }
    /// Throws Cancelled once a stop was requested.
    void throwIfCancelled() const;
    /// Calls `function(i)` for each i in [0, count). Rethrows its exception; throws Cancelled after a stop request.
    void forEach(int count, const std::function<void(int)>& function) const;

    auto map(int count, const auto& function) const {
        std::vector<decltype(function(0))> results(count);
        forEach(count, [&](int i) { results[i] = function(i); });
        return results;
    }

    /// Like map(), but in batches, calling `consume(index, result)` in index order on the calling thread.
    void mapInBatches(int count, const auto& function, const auto& consume) const {
        const int batchSize = 8 * threadCount_;
        for (int first = 0; first < count; first += batchSize) {
            auto results = map(std::min(batchSize, count - first), [&](int i) { return function(first + i); });
            for (int i = 0; i < static_cast<int>(results.size()); ++i) {
                consume(first + i, std::move(results[i]));
            }
        }
    }

private:
    int threadCount_;
    std::shared_ptr<ThreadPool> pool_;
    std::stop_token stopToken_;
};

} // namespace partscope
