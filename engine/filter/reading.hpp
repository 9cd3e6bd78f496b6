#pragma once

#include "filter/filter.hpp"

// From text to a Filter, by way of the reader. These throw Error, starting with the file and line.
namespace klens {

/// The text is that of the .cl or .launch file that `path` names. `kernel` picks one of a .cl file's to run
/// alone. `sought`, if any, gains the files that it needs, even if this fails.
Filter parse_filter(std::string_view text, const std::filesystem::path& path, std::string_view kernel = "",
                    const HostSetup& given = {}, std::vector<std::string>* sought = nullptr);

/// Reads `filter.source` by its recipe, for a device with those macros, and binds it.
Filter read_filter(Filter filter, const Macros& device = {});

/// The filter as it would be with other values for these of its tunables.
Filter with_constants(const Filter& filter, const std::map<std::string, int>& constants);

}  // namespace klens
