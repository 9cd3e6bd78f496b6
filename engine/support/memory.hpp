#pragma once

#include <cstddef>
#include <functional>
#include <span>

namespace klens {

/// Smaller blocks gain nothing by it.
inline constexpr std::size_t least_for_huge_pages = 4U << 20U;

/// For memory that has not been touched yet. Faulting a picture in by ordinary pages takes longer than most
/// filters.
void prefer_huge_pages(std::span<std::byte> memory);

/// Returns freed memory to the system, where the C library would keep it.
void trim_heap();

/// Calls `work` with each number below `count`, on as many threads as there are cores. Throws what it throws.
void on_all_cores(std::size_t count, const std::function<void(std::size_t)>& work);

/// One core cannot use all of the memory's bandwidth.
void copy_on_several_cores(std::byte* to, const std::byte* from, std::size_t bytes);

}  // namespace klens
