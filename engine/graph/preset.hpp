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

/// `more` is added to each file's own setup.
Chain load_preset(const std::filesystem::path& path, BrokenFiles broken = BrokenFiles::Refuse,
                  const HostSetup& more = {});
void save_preset(const Chain& chain, const std::filesystem::path& path);

}  // namespace klens
