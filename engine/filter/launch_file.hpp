#pragma once

#include "filter/filter.hpp"

// A .launch file makes a filter of unedited sources. docs/other-kernels.md has the format.
namespace klens {

bool is_launch_path(std::string_view name);

/// `path` names the file. Throws Error, starting with the place.
Recipe parse_launch_file(std::string_view text, const std::filesystem::path& path);

/// A launch file that makes `filter`, to be saved in `folder`. A guess is written as a comment, so that it
/// stays one, and an argument that lacks a declaration gets comments that list its choices.
std::string launch_file_text(const Filter& filter, const std::filesystem::path& folder);

}  // namespace klens
