#pragma once

#include <cstddef>
#include <span>

namespace klens {

/// Smaller blocks gain nothing by it.
inline constexpr std::size_t least_for_huge_pages = 16U << 20U;

/// For memory that has not been touched yet. Faulting a picture in by ordinary pages takes longer than most
/// filters.
void prefer_huge_pages(std::span<std::byte> memory);

}  // namespace klens
