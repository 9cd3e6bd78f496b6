#include "support/json.hpp"

#include <fmt/format.h>

#include "klens/error.hpp"
#include "support/os.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

Json parse_json_text(const std::string& text) {
    constexpr int deepest = 32;  // Copying or printing JSON recurses.
    const auto limit_depth = [](int depth, Json::parse_event_t, Json&) {
        if (depth > deepest) throw Error("it is nested too deeply");
        return true;
    };
    try {
        return Json::parse(plain_text(text), limit_depth, true, true);
    } catch (const Json::exception& error) {
        const std::string_view message = error.what();
        throw Error(fmt::format("it is not valid JSON: {}", message.substr(message.find(' ') + 1)));
    }
}

}  // namespace

Json read_versioned_json(const std::filesystem::path& path, std::string_view format, int newest_version,
                         const char* unnamed_key) {
    const std::string text = read_file(path, max_text_bytes);
    try {
        Json json = parse_json_text(text);
        if (unnamed_key != nullptr && json.contains(unnamed_key) && !json.contains("format")) return json;
        if (!json.is_object() || json.value("format", Json()) != std::string(format)) {
            throw Error(fmt::format(R"(it lacks "format": "{}")", format));
        }
        const Json version = json.value("version", Json());
        if (!version.is_number() || version < 1) throw Error("it lacks a \"version\" number");
        if (version > newest_version) {
            throw Error(fmt::format("it has version {}, and this klens reads up to {}; update klens",
                                    version.dump(), newest_version));
        }
        return json;
    } catch (const Error& error) {
        throw Error(fmt::format("cannot use {}: {}", path.string(), error.what()));
    }
}

}  // namespace klens
