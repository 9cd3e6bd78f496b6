#pragma once

#include "syntax/requests.hpp"

namespace klens {

/// Throws Error only if the compiler gives up. Its complaints are part of the outline.
Outline make_outline(const OutlineRequest& request);

}  // namespace klens
