#pragma once

#include <algorithm>
#include <functional>
#include <numeric>
#include <ranges>
#include <vector>

namespace partscope {

/// Sizes and indices are ints throughout.
int sizeOf(const auto& container) {
    return static_cast<int>(container.size());
}

/// `function(element)` for each element of `range`.
auto mapToVector(auto&& range, auto function) {
    return range | std::views::transform(function) | std::ranges::to<std::vector>();
}

/// The elements of `range` that satisfy `predicate`, which is called once per element.
auto filterToVector(auto&& range, auto predicate) {
    std::vector<std::ranges::range_value_t<decltype(range)>> result;
    std::ranges::copy_if(range, std::back_inserter(result), predicate);
    return result;
}

/// `function(i)` for each i in [0, count).
auto mapIndices(int count, auto function) {
    return mapToVector(std::views::iota(0, count), function);
}

/// Each i in [0, count) that satisfies `predicate`.
std::vector<int> filterIndices(int count, auto predicate) {
    return filterToVector(std::views::iota(0, count), predicate);
}

/// `initialValue` plus `function(element)` for each element of `range`, added from left to right.
auto sumOf(auto&& range, auto initialValue, auto function) {
    return std::ranges::fold_left(range | std::views::transform(function), initialValue, std::plus());
}

/// 0, 1, ..., count - 1.
inline std::vector<int> makeIndices(int count) {
    return {std::from_range, std::views::iota(0, count)};
}

/// The index of the first maximum.
int argmax(const auto& values) {
    return static_cast<int>(std::ranges::max_element(values) - values.begin());
}

/// Indices in descending order of value; the sort is stable.
std::vector<int> argsortDescending(const auto& values) {
    std::vector<int> order = makeIndices(sizeOf(values));
    std::ranges::stable_sort(order, [&](int a, int b) { return values[a] > values[b]; });
    return order;
}

/// values[i] for each i in `indices`.
template <class T>
std::vector<T> gatherByIndex(const std::vector<T>& values, const std::vector<int>& indices) {
    return mapToVector(indices, [&](int index) { return values[index]; });
}

template <class T>
void truncate(std::vector<T>& values, int maxSize) {
    if (sizeOf(values) > maxSize) {
        values.erase(values.begin() + maxSize, values.end());
    }
}

} // namespace partscope
