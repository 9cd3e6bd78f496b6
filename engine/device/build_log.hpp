#pragma once

#include <string>
#include <string_view>

namespace klens {

/// A compiler's messages about `source`, each with the user's file and line, and that line's text.
std::string readable_log(std::string_view log, std::string_view source);

}  // namespace klens
