#pragma once

#include "replay/arguments.hpp"
#include "replay/outcome.hpp"

namespace klens::capture {

/// With no tolerance, any bit counts. Otherwise whole numbers may be that far apart, and floats that far or
/// by that share of their size. Below 1 it is a share of white for pictures of 8 and 16 bits.
std::optional<Mismatch> compare_contents(std::string_view recorded, std::string_view replayed,
                                         const ArgumentInfo& argument, std::optional<double> tolerance);

/// For example "pixel (3, 7), channel g" or "entry 12".
std::string place_text(const ArgumentInfo& argument, std::uint64_t offset);

/// With the digits that tell it from its neighbours of that type.
std::string number_text(double number, NumberType type);

/// The numbers of its layout if it has one, and otherwise its entries.
Record numbers_of(const ArgumentInfo& argument);

}  // namespace klens::capture
