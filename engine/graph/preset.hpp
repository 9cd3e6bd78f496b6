#pragma once

#include <filesystem>

#include "graph/chain.hpp"
#include "support/json.hpp"

// docs/presets.md has the format.
namespace klens {

/// A number, an array of them, true or false, or the text of a choice, colour, matrix or path.
Json value_to_json(const Parameter& parameter, const Value& value, const std::filesystem::path& base = {});

/// The other way. Throws as Stage::set() does. A stage whose filter has a `fault` keeps the value for later.
void set_from_json(Stage& stage, std::string_view name, const Json& value,
                   const std::filesystem::path& base = {});

/// Every value is written, so that a later change of a default cannot change the result.
/// Files inside `base` are named relative to it.
Json chain_to_json(const Chain& chain, const std::filesystem::path& base = {});

Json setup_to_json(const HostSetup& setup, const std::filesystem::path& base = {});
/// Throws Error.
HostSetup setup_from_json(const Json& json, const std::filesystem::path& base = {});

/// Reads a stage's "labels", "input", "side_inputs" and "result". Throws Error.
void set_wiring_from_json(Stage& stage, const Json& json);

/// The presets that ship with klens, which load_preset() takes by name.
std::vector<std::string> built_in_preset_names();
/// Whether it is one of those, or the path of a .json file.
bool is_preset_name(std::string_view name);

/// `more` is added to each file's own setup.
Chain load_preset(const std::filesystem::path& path, BrokenFiles broken = BrokenFiles::Refuse,
                  const HostSetup& more = {});
/// With files named as in chain_to_json().
std::string preset_text(const Chain& chain, const std::filesystem::path& base = {});
void save_preset(const Chain& chain, const std::filesystem::path& path);

}  // namespace klens
