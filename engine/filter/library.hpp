#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "filter/filter.hpp"

namespace klens {

/// The names of the files directly in kernels/, sorted.
std::vector<std::string> built_in_filter_names();

bool is_built_in(std::string_view name);

/// All of them, by category and then by name.
std::vector<std::shared_ptr<const Filter>> built_in_filters();

/// Whether `name` is the path of a filter file, rather than a built-in's name or a picture.
bool is_filter_path(std::string_view name);

/// A built-in by name, or a .cl or .launch file by path. Only files take `given`. Throws UsageError for an
/// unknown name, Error for a bad file. `sought` is as for parse_filter().
std::shared_ptr<const Filter> load_filter(std::string_view name, std::string_view kernel = "",
                                          const HostSetup& given = {},
                                          std::vector<std::string>* sought = nullptr);

/// The same, except that a file that is missing or cannot be read gives a filter with a `fault`.
std::shared_ptr<const Filter> load_filter_or_placeholder(std::string_view name, std::string_view kernel = "",
                                                         const HostSetup& given = {});

/// One of the engine's own kernels, from kernels/internal/.
std::shared_ptr<const Filter> load_internal_filter(std::string_view name, std::string_view kernel = "",
                                                   Dialect dialect = Dialect::Engine);

/// The text of a small commented filter, whose kernel is called after `name`.
std::string starter_filter(std::string_view name);

/// A built-in's text, with the helpers that it shares with others written out, so that all of it can be
/// edited.
std::string standalone_copy(std::string_view name);

}  // namespace klens
