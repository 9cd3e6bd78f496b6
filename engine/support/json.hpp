#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace klens {

/// Keeps keys in the order in which they were written.
using Json = nlohmann::ordered_json;

/// Indented, with a final newline. Paths and drivers' strings need not be UTF-8; stray bytes are replaced.
inline std::string json_text(const Json& json) {
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

/// The content of a JSON file of ours, whose "format" and "version" keys have been checked. Throws Error.
/// One that has `unnamed_key` and no "format" dates from before its format had a name.
Json read_versioned_json(const std::filesystem::path& path, std::string_view format, int newest_version,
                         const char* unnamed_key = nullptr);

/// A string, or for a name that is not UTF-8, which a JSON string cannot hold, an array of its bytes.
inline Json path_to_json(const std::string& path) {
    const Json text = path;
    return Json::parse(json_text(text)) == text ? text
                                                : Json(std::vector<unsigned char>(path.begin(), path.end()));
}

inline std::string path_from_json(const Json& json) {
    if (!json.is_array()) return json.get<std::string>();
    const auto bytes = json.get<std::vector<unsigned char>>();
    return {bytes.begin(), bytes.end()};
}

}  // namespace klens
