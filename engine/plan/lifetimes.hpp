#pragma once

#include <functional>

#include "plan/plan.hpp"

namespace klens {

/// Drops the resources that no command uses, and sets the others' lifetimes. It is the last rewrite.
Plan assign_lifetimes(Plan plan);

/// The most memory that is in use at once, the caller's included.
std::size_t peak_bytes(const Plan& plan);

/// For each segment, whether it must run to give the `wanted` resources. One whose result `is_cached` need
/// not, nor need those that only it depends on.
std::vector<bool> segments_to_run(const Plan& plan, std::span<const ResourceId> wanted,
                                  const std::function<bool(const Segment&)>& is_cached);

}  // namespace klens
