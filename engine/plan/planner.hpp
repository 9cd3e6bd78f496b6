#pragma once

#include "plan/fusion.hpp"

namespace klens {

/// The tasks' stages, one segment each, before any rewrite. Throws Error, naming the filter.
Plan plan_stages(std::vector<Task> tasks, DeviceDescription device, PlanOptions options);

/// That, and then each rewrite that the options ask for: a plan that is ready to run.
Plan make_plan(std::vector<Task> tasks, DeviceDescription device, PlanOptions options, FusedFilters& fused);

/// One of the engine's own kernels over `size`. `arguments` names its pictures and buffers, which become the
/// external slots in that order.
Plan plan_kernel(const Stage& stage, Size size,
                 const std::vector<std::pair<std::string, ResourceShape>>& arguments,
                 DeviceDescription device);

/// Sets each segment's `key`.
void assign_keys(Plan& plan);

}  // namespace klens
