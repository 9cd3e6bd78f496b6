#pragma once

#include <stdexcept>

namespace klens {

/// A failure whose message is fit to show a user: it names the file or value, the cause and what to do.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// The request itself is wrong (an unknown filter, a value out of range), whatever the machine.
class UsageError : public Error {
public:
    using Error::Error;
};

}  // namespace klens
