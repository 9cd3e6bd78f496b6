#pragma once

#include "replay/arguments.hpp"

namespace klens::capture {

/// How one argument's contents differ from the recording's.
struct Mismatch {
    std::string argument;
    std::size_t numbers = 0;   ///< That differ by more than was tolerated.
    double largest = 0;        ///< Infinite if one side is not a number.
    std::uint64_t offset = 0;  ///< Of the first, in bytes.
    /// For example "'dst' differs first at pixel (3, 7): 12 instead of 13. In all, 4 numbers differ, by up to
    /// 2".
    std::string text;
};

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
