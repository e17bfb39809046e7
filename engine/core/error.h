#pragma once

#include <stdexcept>

namespace partscope {

/// An error with a user-facing message that names the file or value and the cause.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// An unknown option or a value outside its range.
class OptionError : public Error {
public:
    using Error::Error;
};

/// Thrown to unwind a task after a stop request.
class Cancelled : public std::exception {};

} // namespace partscope
