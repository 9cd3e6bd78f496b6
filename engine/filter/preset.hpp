#pragma once

#include <filesystem>

#include "filter/chain.hpp"
#include "support/json.hpp"

// docs/presets.md has the format.
namespace klens {

/// A number, an array of them, true or false, or the text of a choice, colour, matrix or path.
Json value_to_json(const Parameter& parameter, const Value& value, const std::filesystem::path& base = {});

/// The other way. Throws as Stage::set() does.
void set_from_json(Stage& stage, std::string_view name, const Json& value,
                   const std::filesystem::path& base = {});

/// Every value is written, so that a later change of a default cannot change the result.
/// Files inside `base` are named relative to it.
Json chain_to_json(const Chain& chain, const std::filesystem::path& base = {});

Chain load_preset(const std::filesystem::path& path);
void save_preset(const Chain& chain, const std::filesystem::path& path);

}  // namespace klens
