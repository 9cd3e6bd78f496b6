#pragma once

#include <string>
#include <string_view>

namespace klens {

/// A compiler's messages about `source`, each with the user's file and line, and that line's text.
std::string readable_log(std::string_view log, std::string_view source);

/// What `source` has from that line of a file with that name, in any folder; trimmed, and empty if nothing.
std::string_view source_line(std::string_view source, std::string_view file_name, long number);

}  // namespace klens
