#pragma once

#include "filter/outline.hpp"

// What the names and code of a kernel with no comments say about how to run it. docs/filter-files.md lists
// these.
namespace klens {

enum class Measure : std::uint8_t { None, Width, Height, Area, Size, Channels };

/// What an integer argument of this name and number of components would hold.
Measure measure_named(std::string_view name, int components);

/// Whether the kernel assigns to this pointer's elements, or its name says that it is the result.
bool writes_through(const KernelOutline& kernel, std::string_view pointer);

/// Whether an array of single numbers with this name, and no comment, is more likely a picture than a table.
bool names_picture(std::string_view name, bool of_bytes);

/// 1, 3 or 4, by how the kernel indexes that picture.
int channels_of(const KernelOutline& kernel, std::string_view pointer);

/// Whether it seems to keep a whole pixel in an integer.
bool unpacks_bytes(const KernelOutline& kernel);

/// Whether it or a helper in `file` uses local memory, or its place in a work-group.
bool knows_groups(const KernelOutline& kernel, std::span<const Token> file);

/// Whether the file calls it, or has a prototype of it.
bool is_named_again(const KernelOutline& kernel, std::span<const Token> file);

/// `file` is all of the code, for a kernel whose helpers find the work-item's place.
Coverage coverage_of(const KernelOutline& kernel, std::span<const Token> file);

/// Whether it compares anything with the picture's height.
bool checks_bounds(const KernelOutline& kernel);

/// The shape in its reqd_work_group_size. A side that is not a plain number counts as 1.
std::optional<Size> required_group(const KernelOutline& kernel);

}  // namespace klens
