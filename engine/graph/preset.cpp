#include "graph/preset.hpp"

#include <fmt/format.h>

#include "filter/library.hpp"
#include "graph/wiring.hpp"
#include "klens/error.hpp"
#include "support/embedded.hpp"
#include "support/os.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

constexpr std::string_view preset_format = "klens-preset";
/// Version 2 adds a stage's "setup", version 3 its wiring, and version 4 "linear". A chain is written as the
/// first that can hold it.
constexpr int preset_version = 4;
constexpr std::array wiring_keys{"labels", "input", "side_inputs", "result"};
constexpr std::string_view preset_folder = "presets/";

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
        } else if (key != "filter" && key != "kernel" && key != "setup" &&
                   std::ranges::count(wiring_keys, key) == 0) {
            throw Error(
                fmt::format("\"{}\" is not understood; a stage has \"filter\", an object \"values\" and a "
                            "boolean \"bypassed\"",
                            key));
        }
    }
    set_wiring_from_json(stage, json);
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
    std::set<std::string> labels{std::string(input_label)};
    for (std::size_t i = 0; i < chain.size(); ++i) {
        for (const std::string& label : chain[i].labels) {
            if (!labels.insert(label).second)
                throw Error(fmt::format("stage {}: the label \"{}\" is taken", i + 1, label));
        }
    }
    if (std::ranges::count_if(chain, [](const Stage& stage) { return stage.shown.has_value(); }) > 1)
        throw Error("only one stage can have a \"result\"");
    return is_graph(chain) ? with_fewest_wires(in_running_order(with_all_wires(std::move(chain)))) : chain;
}

void add_wiring(const Stage& stage, Json& json) {
    if (!stage.labels.empty()) json["labels"] = stage.labels;
    for (const auto& [port, wire] : stage.wires)
        (port.empty() ? json["input"] : json["side_inputs"][port]) = wire;
    if (stage.shown) json["result"] = stage.shown->empty() ? Json(true) : Json(*stage.shown);
}

}  // namespace

void set_wiring_from_json(Stage& stage, const Json& json) {
    const auto text_of = [](const Json& value, std::string_view key) {
        if (!value.is_string())
            throw Error(fmt::format("\"{}\" takes labels as text, not {}", key, value.dump()));
        return value.get<std::string>();
    };
    for (const Json& label : json.value("labels", Json::array())) {
        if (!is_label(stage.labels.emplace_back(text_of(label, "labels"))))
            throw Error(fmt::format("{} is no label: use letters, digits, '_', '-' and ':'", label.dump()));
    }
    if (json.contains("input")) stage.wires[""] = text_of(json["input"], "input");
    const Json sides = json.value("side_inputs", Json::object());
    if (!sides.is_object()) throw Error("\"side_inputs\" must be an object");
    const std::vector<std::string> names = stage.filter->side_inputs();
    for (const auto& [port, wire] : sides.items()) {
        if (!stage.filter->fault && std::ranges::count(names, port) == 0)
            throw Error(fmt::format("{} has no side input '{}'; it has {}", stage.filter->name, port,
                                    names.empty() ? "none" : join(names)));
        stage.wires[port] = text_of(wire, "side_inputs");
    }
    const Json result = json.value("result", Json(false));
    if (!result.is_string() && !result.is_boolean())
        throw Error("\"result\" must be true, or the text PASS.OUTPUT");
    if (result != false) stage.shown = result.is_string() ? result.get<std::string>() : "";
}

std::vector<std::string> built_in_preset_names() {
    std::vector<std::string> names;
    for (const EmbeddedFile& file : embedded_assets()) {
        if (file.name.starts_with(preset_folder))
            names.push_back(std::filesystem::path(file.name).stem().string());
    }
    return names;
}

bool is_preset_name(std::string_view name) {
    return lowercase(name).ends_with(".json") || std::ranges::count(built_in_preset_names(), name) != 0;
}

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
        add_wiring(stage, stages.back());
        if (stage.filter->given != HostSetup{})
            stages.back()["setup"] = setup_to_json(stage.filter->given, base);
    }
    return stages;
}

Chain load_preset(const std::filesystem::path& path, BrokenFiles broken, const HostSetup& more) {
    // A file of that name comes first.
    std::error_code ignored;
    const auto built_in =
        find_embedded(embedded_assets(), fmt::format("{}{}.json", preset_folder, path.string()));
    const Json json = built_in && !std::filesystem::is_regular_file(path, ignored)
                          ? Json::parse(*built_in, nullptr, true, true)
                          : read_versioned_json(path, preset_format, preset_version);
    try {
        Chain chain = chain_from_json(json.value("chain", Json()), path.parent_path(), broken, more);
        const Json linear = json.value("linear", Json(false));
        if (!linear.is_boolean()) throw Error("\"linear\" must be true or false");
        set_linear(chain, linear == true);
        return chain;
    } catch (const Error& error) {
        throw Error(fmt::format("cannot use {}: {}", path.string(), error.what()));
    }
}

std::string preset_text(const Chain& chain, const std::filesystem::path& base) {
    const Json stages = chain_to_json(chain, base);
    const auto has = [&](const char* key) {
        return std::any_of(stages.begin(), stages.end(),
                           [&](const Json& stage) { return stage.contains(key); });
    };
    const int version = std::ranges::any_of(wiring_keys, has) ? 3 : 1 + static_cast<int>(has("setup"));
    Json json{{"format", preset_format}, {"version", version}};
    if (is_linear(chain)) json.update({{"version", 4}, {"linear", true}});
    json["chain"] = stages;
    return json_text(json);
}

void save_preset(const Chain& chain, const std::filesystem::path& path) {
    write_file(path, preset_text(chain, std::filesystem::absolute(path).parent_path()));
}

}  // namespace klens
