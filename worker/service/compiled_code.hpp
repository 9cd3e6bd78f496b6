#pragma once

#include "pipeline/pipeline.hpp"

namespace klens {

/// What the driver made of each of a chain's own kernels, under a heading for each: NVIDIA's PTX, or PoCL's
/// machine code as objdump lists it. Where neither can be had, a sentence says why. Throws Error.
std::string compiled_code(const std::shared_ptr<KernelCache>& kernels, Task task);

/// As `diff -u` has it; empty if they are the same.
std::string code_difference(const std::string& earlier, const std::string& later);

}  // namespace klens
