#pragma once

#include "plan/plan.hpp"

namespace klens {

/// Makes `plan` that of `tasks`, if they differ from its own only in their sources' content and in settings
/// that change no pass, size or picture. Otherwise returns false and changes nothing. Throws Error as
/// planning does, and the plan is then of no use.
bool patch_plan(Plan& plan, const std::vector<Task>& tasks);

}  // namespace klens
