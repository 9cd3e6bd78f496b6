#pragma once

#include <filesystem>

#include "filter/chain.hpp"
#include "support/json.hpp"

// docs/presets.md has the format.
namespace klens {

/// A number, an array of them, true or false, or the text of a choice or colour.
Json value_to_json(const Parameter& parameter, const Value& value);

/// The other way: the text that a SPEC would hold, so that one parser checks both.
std::string value_text(const Json& value);

/// Every value is written, so that a later change of a default cannot change the result.
/// Filter files inside `base` are named relative to it.
Json chain_to_json(const Chain& chain, const std::filesystem::path& base = {});

/// The content of a JSON file of ours, whose "format" and "version" keys have been checked. Throws Error.
Json read_versioned_json(const std::filesystem::path& path, std::string_view format, int newest_version);

Chain load_preset(const std::filesystem::path& path);
void save_preset(const Chain& chain, const std::filesystem::path& path);

}  // namespace klens
