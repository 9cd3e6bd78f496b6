#pragma once

#include "replay/outcome.hpp"
#include "replay/pixel_layout.hpp"

namespace klens::capture {

/// Which launch is debugged, and how its memory is seen.
struct DebuggedLaunch {
    std::size_t launch = 0;
    Edits edits;
    std::optional<std::size_t> argument;  ///< Whose pixels are meant. Unset: the last picture that it writes.
    std::optional<PixelLayout> layout;    ///< Of that argument, in place of the guess.

    bool operator==(const DebuggedLaunch&) const = default;
};

}  // namespace klens::capture
