#include "graph/preset.hpp"

#include <fmt/format.h>

#include "filter/library.hpp"
#include "klens/error.hpp"
#include "support/os.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

constexpr std::string_view preset_format = "klens-preset";
/// Version 2 adds a stage's "setup". A chain with none is written as version 1.
constexpr int preset_version = 2;

std::string stored_filter_name(const Filter& filter, const std::filesystem::path& base) {
    return filter.file ? portable_path(*filter.file, base) : filter.name;
}

bool is_stored_path(const Json& json) {
    return json.is_string() ||
           (json.is_array() &&
            std::all_of(json.begin(), json.end(), [](const Json& byte) { return byte.is_number(); }));
}

Stage stage_from_json(const Json& json, const std::filesystem::path& base, BrokenFiles broken,
                      const HostSetup& more) {
    const Json named = json.is_object() ? json.value("filter", Json()) : Json();
    if (!is_stored_path(named)) throw Error("it needs a \"filter\" name");
    const std::string name = path_from_json(named);
    const Json kernel = json.value("kernel", Json(""));
    if (!kernel.is_string()) throw Error("\"kernel\" must be a name");

    const std::string file = is_filter_path(name) ? (base / name).string() : name;
    HostSetup given = setup_from_json(json.value("setup", Json::object()), base);
    given.add(more);
    Stage stage(broken == BrokenFiles::Keep
                    ? load_filter_or_placeholder(file, kernel.get<std::string>(), given)
                    : load_filter(file, kernel.get<std::string>(), given));
    for (const auto& [key, value] : json.items()) {
        if (key == "bypassed" && value.is_boolean()) {
            stage.bypassed = value.get<bool>();
        } else if (key == "values" && value.is_object()) {
            for (const auto& setting : value.items())
                set_from_json(stage, setting.key(), setting.value(), base);
        } else if (key != "filter" && key != "kernel" && key != "setup") {
            throw Error(
                fmt::format("\"{}\" is not understood; a stage has \"filter\", an object \"values\" and a "
                            "boolean \"bypassed\"",
                            key));
        }
    }
    return stage;
}

Chain chain_from_json(const Json& json, const std::filesystem::path& base, BrokenFiles broken,
                      const HostSetup& more) {
    if (!json.is_array()) throw Error("\"chain\" must be an array of stages");
    check_chain_length(json.size());
    Chain chain;
    for (const Json& stage : json) {
        try {
            chain.push_back(stage_from_json(stage, base, broken, more));
        } catch (const Error& error) {
            throw Error(fmt::format("stage {}: {}", chain.size() + 1, error.what()));
        }
    }
    return chain;
}

}  // namespace

Json setup_to_json(const HostSetup& setup, const std::filesystem::path& base) {
    Json json = Json::object();
    for (const Define& define : setup.defines) json["define"].push_back(path_to_json(define.text()));
    for (const std::string& folder : setup.include_folders)
        json["include"].push_back(path_to_json(portable_path(folder, base)));
    if (!setup.options.empty()) json["options"] = setup.options;
    for (const Bind& bind : setup.binds)
        json["bind"].push_back(path_to_json(
            Bind{bind.launch, bind.argument, with_portable_paths(bind.declaration, base)}.text()));
    return json;
}

HostSetup setup_from_json(const Json& json, const std::filesystem::path& base) {
    constexpr const char* shape =
        R"("setup" must be an object with the lists of text "define", "include", "options" and "bind")";
    if (!json.is_object()) throw Error(shape);
    HostSetup setup;
    for (const auto& [key, list] : json.items()) {
        if (!list.is_array() || !std::all_of(list.begin(), list.end(), is_stored_path)) throw Error(shape);
        for (const Json& entry : list) {
            const std::string text = path_from_json(entry);
            if (key == "define") {
                setup.add_define(text);
            } else if (key == "include") {
                setup.add_include_folder(text, base);
            } else if (key == "options") {
                setup.add_build_options(text, base);
            } else if (key == "bind") {
                setup.add_bind(text, base);
            } else {
                throw Error(shape);
            }
        }
    }
    return setup;
}

void set_from_json(Stage& stage, std::string_view name, const Json& value,
                   const std::filesystem::path& base) {
    if (stage.filter->fault) {
        // `base` will be unknown by the time that the value is used.
        std::error_code ignored;
        const bool names_file =
            value.is_string() && std::filesystem::is_regular_file(base / value.get<std::string>(), ignored);
        stage.stored_values[std::string(name)] =
            (names_file && !base.empty()
                 ? path_to_json(std::filesystem::absolute(base / value.get<std::string>()))
                 : value)
                .dump();
        return;
    }
    const std::optional<std::size_t> index = stage.filter->find_parameter(name);
    if (value.is_string() ||
        (index && stage.filter->parameters[*index].names_file() && is_stored_path(value))) {
        stage.set(name, path_from_json(value), base);
        return;
    }
    // As a SPEC would hold it, so that one parser checks both.
    std::vector<std::string> components;
    for (const Json& component : value.is_array() ? value : Json::array({value}))
        components.push_back(component.dump());
    stage.set(name,
              join(components, ",") + (value.is_array() && !value.empty() && value[0].is_array() ? ";" : ""));
}

Json value_to_json(const Parameter& parameter, const Value& value, const std::filesystem::path& base) {
    if (parameter.names_file()) return path_to_json(parameter.format(value, base));
    if (parameter.kind == ParameterKind::Switch) return value[0] != 0;
    if (parameter.kind != ParameterKind::Number) return parameter.format(value);
    Json numbers = Json::array();
    for (int i = 0; i < parameter.type.components; ++i) {
        const double number = value[i];
        numbers.push_back(parameter.type.scalar == Scalar::Float ? Json(number)
                                                                 : Json(static_cast<std::int64_t>(number)));
    }
    return numbers.size() == 1 ? numbers[0] : numbers;
}

Json chain_to_json(const Chain& chain, const std::filesystem::path& base) {
    Json stages = Json::array();
    for (const Stage& stage : chain) {
        Json values = Json::object();
        for (const auto& [name, text] : stage.stored_values) values[name] = Json::parse(text);
        for (std::size_t i = 0; i < stage.values.size(); ++i) {
            const Parameter& parameter = stage.filter->parameters[i];
            values[parameter.name] = value_to_json(parameter, stage.values[i], base);
        }
        for (const auto& [name, value] : stage.overrides)
            values[name] = value_to_json(overridable_number(*stage.filter, name).value(), value);
        stages.push_back({{"filter", path_to_json(stored_filter_name(*stage.filter, base))},
                          {"values", values},
                          {"bypassed", stage.bypassed}});
        if (!stage.filter->kernel.empty()) stages.back()["kernel"] = stage.filter->kernel;
        if (stage.filter->given != HostSetup{})
            stages.back()["setup"] = setup_to_json(stage.filter->given, base);
    }
    return stages;
}

Chain load_preset(const std::filesystem::path& path, BrokenFiles broken, const HostSetup& more) {
    const Json json = read_versioned_json(path, preset_format, preset_version);
    try {
        return chain_from_json(json.value("chain", Json()), path.parent_path(), broken, more);
    } catch (const Error& error) {
        throw Error(fmt::format("cannot use {}: {}", path.string(), error.what()));
    }
}

void save_preset(const Chain& chain, const std::filesystem::path& path) {
    const Json stages = chain_to_json(chain, std::filesystem::absolute(path).parent_path());
    const bool has_setup =
        std::any_of(stages.begin(), stages.end(), [](const Json& stage) { return stage.contains("setup"); });
    write_file(path, json_text({{"format", preset_format},
                                {"version", has_setup ? preset_version : 1},
                                {"chain", stages}}));
}

}  // namespace klens
