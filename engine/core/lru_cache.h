#pragma once

#include "engine/core/fingerprint.h"

#include <limits>
#include <list>
#include <map>
#include <memory>
#include <mutex>

namespace partscope {

/// A least-recently-used cache of immutable values, keyed by the fingerprint of their inputs. A value's size is its
/// byteCount(), or 0 if it has no such method. Thread-safe.
template <class T>
class LruCache {
public:
    explicit LruCache(std::size_t maxBytes = std::numeric_limits<std::size_t>::max()) : maxBytes_(maxBytes) {}

    /// Returns null on a cache miss.
    std::shared_ptr<const T> find(Fingerprint key) {
        const std::scoped_lock lock(mutex_);
        const auto it = index_.find(key);
        if (it == index_.end()) {
            return nullptr;
        }
        entries_.splice(entries_.begin(), entries_, it->second);
        it->second->epoch = epoch_;
        return it->second->value;
    }

    /// `compute` runs without the lock, so concurrent misses on one key may each call it.
    std::shared_ptr<const T> getOrCompute(Fingerprint key, const auto& compute) {
        if (auto value = find(key)) {
            return value;
        }
        Entry entry{key, std::make_shared<const T>(compute())};
        if constexpr (requires { entry.value->byteCount(); }) {
            entry.byteCount = entry.value->byteCount();
        }
        const std::scoped_lock lock(mutex_);
        while (byteCount_ + entry.byteCount > maxBytes_ && evictOldest()) {
        }
        if (byteCount_ + entry.byteCount <= maxBytes_ && !index_.contains(key)) {
            entry.epoch = epoch_;
            byteCount_ += entry.byteCount;
            index_[key] = entries_.insert(entries_.begin(), entry);
        }
        return entry.value;
    }

    /// Unpins every entry, and pins each one that is accessed from now on; a value that would displace a pinned entry
    /// is not stored. Without pinning, repeated passes over more than maxBytes would never hit.
    void beginPinning() {
        const std::scoped_lock lock(mutex_);
        ++epoch_;
    }

    void evictUnpinned() {
        const std::scoped_lock lock(mutex_);
        while (evictOldest()) {
        }
    }

private:
    struct Entry {
        Fingerprint key;
        std::shared_ptr<const T> value;
        std::size_t byteCount = 0;
        int epoch = 0;
    };

    bool evictOldest() {
        if (entries_.empty() || (epoch_ > 0 && entries_.back().epoch == epoch_)) {
            return false;
        }
        byteCount_ -= entries_.back().byteCount;
        index_.erase(entries_.back().key);
        entries_.pop_back();
        return true;
    }

    std::mutex mutex_;
    std::size_t maxBytes_;
    std::size_t byteCount_ = 0;
    /// The number of calls of beginPinning().
    int epoch_ = 0;
    /// Most recently used first.
    std::list<Entry> entries_;
    std::map<Fingerprint, typename std::list<Entry>::iterator> index_;
};

} // namespace partscope
