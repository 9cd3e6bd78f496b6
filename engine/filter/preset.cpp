#include "filter/preset.hpp"

#include <fmt/format.h>

#include "filter/library.hpp"
#include "klens/error.hpp"
#include "support/os.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

constexpr std::string_view preset_format = "klens-preset";
constexpr int preset_version = 1;

std::string stored_filter_name(const Filter& filter, const std::filesystem::path& base) {
    if (filter.path.empty()) return filter.name;
    const std::filesystem::path relative =
        filter.path.lexically_normal().lexically_relative(base.lexically_normal());
    return (relative.empty() || *relative.begin() == ".." ? filter.path : relative).generic_string();
}

Stage stage_from_json(const Json& json, const std::filesystem::path& base) {
    const Json named = json.is_object() ? json.value("filter", Json()) : Json();
    const bool is_bytes = named.is_array() && std::all_of(named.begin(), named.end(),
                                                          [](const Json& byte) { return byte.is_number(); });
    if (!named.is_string() && !is_bytes) throw Error("it needs a \"filter\" name");
    const std::string name = path_from_json(named);
    Stage stage(load_filter(is_filter_path(name) ? (base / name).string() : name));
    for (const auto& [key, value] : json.items()) {
        if (key == "bypassed" && value.is_boolean()) {
            stage.bypassed = value.get<bool>();
        } else if (key == "values" && value.is_object()) {
            for (const auto& setting : value.items()) stage.set(setting.key(), value_text(setting.value()));
        } else if (key != "filter") {
            throw Error(
                fmt::format("\"{}\" is not understood; a stage has \"filter\", an object \"values\" and a "
                            "boolean \"bypassed\"",
                            key));
        }
    }
    return stage;
}

Chain chain_from_json(const Json& json, const std::filesystem::path& base) {
    if (!json.is_array()) throw Error("\"chain\" must be an array of stages");
    Chain chain;
    for (const Json& stage : json) {
        try {
            chain.push_back(stage_from_json(stage, base));
        } catch (const Error& error) {
            throw Error(fmt::format("stage {}: {}", chain.size() + 1, error.what()));
        }
    }
    return chain;
}

Json parse_json_text(const std::string& text) {
    if (text.find('\0') != std::string::npos)
        throw Error("it is not UTF-8 text; if it is UTF-16, save it as UTF-8");
    constexpr int deepest = 32;  // Copying or printing JSON recurses.
    const auto limit_depth = [](int depth, Json::parse_event_t, Json&) {
        if (depth > deepest) throw Error("it is nested too deeply");
        return true;
    };
    try {
        return Json::parse(text, limit_depth, true, true);
    } catch (const Json::exception& error) {
        const std::string_view message = error.what();
        throw Error(fmt::format("it is not valid JSON: {}", message.substr(message.find(' ') + 1)));
    }
}

}  // namespace

std::string value_text(const Json& value) {
    if (value.is_string()) return value.get<std::string>();
    if (!value.is_array()) return value.dump();
    std::vector<std::string> components;
    for (const Json& component : value) components.push_back(component.dump());
    return join(components, ",");
}

Json value_to_json(const Parameter& parameter, const Value& value) {
    if (parameter.kind == ParameterKind::Switch) return value[0] != 0;
    if (parameter.kind != ParameterKind::Number) return parameter.format(value);
    Json numbers = Json::array();
    for (int i = 0; i < parameter.type.components; ++i) {
        const double number = value.at(i);
        numbers.push_back(parameter.type.scalar == Scalar::Float ? Json(number)
                                                                 : Json(static_cast<std::int64_t>(number)));
    }
    return numbers.size() == 1 ? numbers[0] : numbers;
}

Json chain_to_json(const Chain& chain, const std::filesystem::path& base) {
    Json stages = Json::array();
    for (const Stage& stage : chain) {
        Json values = Json::object();
        for (std::size_t i = 0; i < stage.values.size(); ++i) {
            const Parameter& parameter = stage.filter->parameters[i];
            values[parameter.name] = value_to_json(parameter, stage.values[i]);
        }
        stages.push_back({{"filter", path_to_json(stored_filter_name(*stage.filter, base))},
                          {"values", values},
                          {"bypassed", stage.bypassed}});
    }
    return stages;
}

Json read_versioned_json(const std::filesystem::path& path, std::string_view format, int newest_version) {
    const std::string text = read_file(path);
    try {
        Json json = parse_json_text(text);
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

Chain load_preset(const std::filesystem::path& path) {
    const Json json = read_versioned_json(path, preset_format, preset_version);
    try {
        return chain_from_json(json.value("chain", Json()), path.parent_path());
    } catch (const Error& error) {
        throw Error(fmt::format("cannot use {}: {}", path.string(), error.what()));
    }
}

void save_preset(const Chain& chain, const std::filesystem::path& path) {
    const Json stages = chain_to_json(chain, std::filesystem::absolute(path).parent_path());
    write_file(path, json_text({{"format", preset_format}, {"version", preset_version}, {"chain", stages}}));
}

}  // namespace klens
