#pragma once

#include "format/recording.hpp"

namespace klens::capture {

/// The launch that last changed what an argument holds.
struct Producer {
    std::size_t launch = 0;
    std::size_t argument = 0;
    bool through_copy = false;

    bool operator==(const Producer&) const = default;
};

/// By launch and argument. Unset for what comes from the host, or from a launch that was not recorded.
std::vector<std::vector<std::optional<Producer>>> find_producers(const Recording& recording);

}  // namespace klens::capture
