#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

// PoCL's own cache of compiled kernels. PoCL offers no device without it, and trusts whatever it finds there.
namespace klens {

/// Where PoCL puts it, by the environment.
std::filesystem::path pocl_cache_directory();

/// A phrase that says why PoCL could not use that folder; unset if it can.
std::optional<std::string> pocl_cache_obstacle();

/// Removes the compiled files under `directory` that are cut short, and returns their names.
std::vector<std::filesystem::path> remove_truncated_builds(const std::filesystem::path& directory);

}  // namespace klens
