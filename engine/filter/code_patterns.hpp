#pragma once

#include <initializer_list>

#include "filter/filter.hpp"

// What the names and the expanded code of a kernel suggest. binding_heuristics.hpp makes proposals of it.
namespace klens {

using Code = std::span<const std::string_view>;
using Names = std::initializer_list<std::string_view>;

/// A kernel's tokens, and those of its helpers.
struct KernelCode {
    explicit KernelCode(const KernelOutline& kernel);

    std::vector<std::string_view> own;
    std::vector<std::string_view> all;

    [[nodiscard]] bool mentions(Names words) const;
};

bool is_among(std::string_view word, Names words);
/// Ignoring case.
bool has_part(std::string_view name, Names parts);

enum class Measure : std::uint8_t { None, Width, Height, Pitch, Area, Size, Channels };

/// What an integer argument of this name and number of components would hold.
Measure measure_named(std::string_view name, int components);

/// 1, 3 or 4, by how the kernel indexes that picture.
int channels_of(const KernelOutline& kernel, Code code, std::string_view pointer);

/// Whether it seems to keep a whole pixel in an integer.
bool unpacks_bytes(Code code);

Coverage coverage_of(const KernelCode& code);

bool uses_third_axis(Code code);

/// Whether it compares anything with the picture's height.
bool checks_bounds(Code code);

/// The work-group that it assumes, if it multiplies get_group_id() by constants.
std::optional<Size> assumed_group(Code code);

}  // namespace klens
