#pragma once

#include <functional>

#include "unit.hpp"

namespace klens {

/// The names under which the reader declares klens.h's Input and Output, so as to tell them from other
/// images.
inline constexpr std::string_view input_type = "klens_input";
inline constexpr std::string_view output_type = "klens_output";

/// Unset unless it is a number or a vector. `type` must be canonical.
std::optional<NumberType> plain_type(CXType type);

/// It has no members if they are too many, or not all numbers.
Record record_of(CXType type);

/// Unset if the type does not compile. `comment_of` gives a struct's field's `//:` comment.
std::optional<ArgumentType> argument_type(CXType type,
                                          const std::function<std::string(CXCursor)>& comment_of);

}  // namespace klens
