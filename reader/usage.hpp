#pragma once

#include "syntax_tree.hpp"

namespace klens {

/// One for each parameter of the kernel, which is the first of `reached`.
std::vector<Usage> usage_of_arguments(const Functions& functions, std::span<const unsigned> reached);

}  // namespace klens
