#pragma once

#include "engine/core/error.h"

#include <expected>
#include <string>

namespace partscope {

/// A value, or the message of the Error that was thrown instead.
template <class T>
using Result = std::expected<T, std::string>;

/// Calls `function` and returns an Error as the unexpected value, so that one invalid input does not abort a batch.
auto tryInvoke(const auto& function) -> Result<decltype(function())> {
    try {
        return Result<void>().transform(function);
    } catch (const Error& error) {
        return std::unexpected(error.what());
    }
}

} // namespace partscope
