#pragma once

#include "executor/kernel.hpp"
#include "executor/run_control.hpp"

namespace klens {

struct SlicedLaunch {
    std::vector<Enqueued> slices;
    double share = 1;  ///< Of the picture.
};

/// OpenCL cannot interrupt a kernel, so this runs a sliced one a part at a time, and reports in between. It
/// starts with a small slice, and launches all the rest at once if that shows the kernel to be quick. The
/// queue must be empty. Throws Cancelled.
SlicedLaunch launch_in_slices(const Context& context, Kernel& kernel, const BoundLaunch& bound,
                              const RunControl& control);

}  // namespace klens
