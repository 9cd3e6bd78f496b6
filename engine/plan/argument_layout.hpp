#pragma once

#include "plan/variant.hpp"

namespace klens {

/// What an output is stored at for a later pass.
Depth depth_between_passes(const gets::Picture& output, const Variant& variant);

/// What the argument needs a picture of that shape to be. Throws Error.
Layout layout_for(const Argument& argument, const Variant& variant, Shape shape, Channels channels,
                  const Formula::Variables& variables);

}  // namespace klens
