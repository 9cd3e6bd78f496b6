#pragma once

#include <functional>

#include "plan/plan.hpp"

namespace klens {

/// Drops the resources that no command uses, and sets the others' lifetimes. It is the last rewrite.
Plan assign_lifetimes(Plan plan);

/// The most memory that is in use at once, the caller's included.
std::size_t peak_bytes(const Plan& plan);

/// What is left of a segment's last run.
enum class Cached : std::uint8_t { Nothing, Times, Pictures };

/// For each segment, whether it must run to give the task's target, and its thumbnails. One whose pictures
/// are cached need not, nor need those that only it depends on.
std::vector<bool> segments_to_run(const Plan& plan, std::size_t task,
                                  const std::function<Cached(const Segment&)>& cached);

}  // namespace klens
