#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace klens {

/// Keeps keys in the order in which they were written.
using Json = nlohmann::ordered_json;

/// Indented, with a final newline. Paths and drivers' strings need not be UTF-8; stray bytes are replaced.
inline std::string json_text(const Json& json) {
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace klens
