#pragma once

#include "plan/plan.hpp"

namespace klens {

/// Fused filters by their parts, since making one means parsing it. Null where the parts cannot be joined.
using FusedFilters = std::map<std::string, std::shared_ptr<const Filter>>;

/// Replaces neighbouring segments that only map pixels, and the filter before them, by one that does the work
/// of all, and notes in each other segment why it stays apart. It must be the first rewrite.
Plan fuse_stages(Plan plan, FusedFilters& known);

/// The stage that a fused segment launches, with the values of those that it stands for.
Stage fused_stage(const Plan& plan, const Segment& segment);

/// Appends the launches of the segment's stages, fused or alone, over an `input` of that size. Returns the
/// picture that they write, which is stored as the segment's result is.
ResourceId lower_segment(Plan& plan, Segment& segment, ResourceId input, Size size);

/// Equal for stages that fuse into the same filter.
std::string fusion_key(std::span<const Stage> stages, std::span<const Evaluation> evaluations);

}  // namespace klens
