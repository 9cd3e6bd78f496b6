#pragma once

#include "debugger/subject.hpp"
#include "executor/kernel.hpp"

namespace klens::debug {

/// A planned launch that is about to be made, with copies of whatever memory might change. `kernel` is its
/// plain program.
Subject subject_from(const Context& context, const BoundLaunch& bound, const Kernel& kernel);

/// Once the plain kernel has run.
void keep_plain_results(const Context& context, const BoundLaunch& bound, Subject& subject);
/// In place of a plain kernel that must not run: hands on what the instrumented one has left.
void adopt_results(const Context& context, const BoundLaunch& bound, const Subject& subject);

}  // namespace klens::debug
