#pragma once

#include <initializer_list>

#include "filter/filter.hpp"

// What the names and the expanded code of a kernel suggest. binding_heuristics.hpp makes proposals of it.
namespace klens {

using TokenSpan = std::span<const std::string_view>;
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
int channels_of(const KernelOutline& kernel, TokenSpan code, std::string_view pointer);

/// Whether it seems to keep a whole pixel in an integer.
bool unpacks_bytes(TokenSpan code);

Coverage coverage_of(const KernelCode& kernel);

bool uses_third_axis(TokenSpan code);

/// Whether it compares anything with the picture's size, in any of the usual ways.
bool may_check_bounds(const KernelCode& code);

/// Whether a loop goes over half of it, as one over a window does.
bool loops_over_half(TokenSpan code, std::string_view name);

/// Whether it takes the height as the length of a row.
bool strides_by_height(TokenSpan code);

/// Whether it compares anything with the picture's height.
bool checks_bounds(TokenSpan code);

/// The work-group that it assumes, if it multiplies get_group_id() by constants.
std::optional<Size> assumed_group(TokenSpan code);

}  // namespace klens
