#pragma once

#include <cstdint>
#include <new>
#include <vector>

namespace partscope {

/// Aligns allocations to 64 bytes, so that no vector load crosses a cache line.
template <class T>
struct CacheAlignedAllocator {
    using value_type = T;
    static constexpr std::align_val_t kAlignment{64};

    T* allocate(std::size_t count) { return static_cast<T*>(::operator new(count * sizeof(T), kAlignment)); }
    void deallocate(T* pointer, std::size_t /*count*/) { ::operator delete(pointer, kAlignment); }
    friend bool operator==(CacheAlignedAllocator, CacheAlignedAllocator) = default;
};

template <class T>
using AlignedVector = std::vector<T, CacheAlignedAllocator<T>>;

} // namespace partscope
