#pragma once

#include "filter/filter.hpp"

namespace klens {

/// Those that match by name, then by what they are for, then by their description.
std::vector<std::shared_ptr<const Filter>> search_filters(std::vector<std::shared_ptr<const Filter>> filters,
                                                          std::string_view search);

}  // namespace klens
