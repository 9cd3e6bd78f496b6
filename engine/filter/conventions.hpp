#pragma once

#include "filter/outline.hpp"

// What the names and code of a kernel with no comments say about how to run it. docs/filter-files.md lists
// these.
namespace klens {

enum class Measure : std::uint8_t { None, Width, Height, Area, Size };

/// What an integer argument of this name and number of components would hold.
Measure measure_named(std::string_view name, int components);

/// Whether the kernel assigns to this pointer's elements, or its name says that it is the result.
bool writes_through(const KernelOutline& kernel, std::string_view pointer);

/// `file` is all of the code, for a kernel whose helpers find the work-item's place.
Coverage coverage_of(const KernelOutline& kernel, std::span<const Token> file);

/// The shape in its reqd_work_group_size, if it has one and does not compare anything with the picture's
/// height.
std::optional<Size> unguarded_group(const KernelOutline& kernel);

}  // namespace klens
