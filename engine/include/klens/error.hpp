#pragma once

#include <stdexcept>

#include "klens/export.hpp"

namespace klens {

/// A failure whose message is fit to show a user: it names the file or value, the cause and what to do.
/// Apart from std::bad_alloc, klens throws nothing else, and it prints nothing. If memory runs out inside
/// PoCL's compiler, which cannot recover from that, the process ends.
class KLENS_API Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// The request itself is wrong (an unknown filter, a value out of range), whatever the machine.
class KLENS_API UsageError : public Error {
public:
    using Error::Error;
};

}  // namespace klens
