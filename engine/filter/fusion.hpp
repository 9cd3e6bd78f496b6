#pragma once

#include <span>

#include "filter/code_patterns.hpp"

// Joins kernels whose body is MAP_PIXELS into one, or onto the end of another kernel, so that a picture is
// read and written once for all of them.
namespace klens {

/// Whether each pixel of the pass's result follows from that pixel of its input alone, through MAP_PIXELS.
bool maps_pixels(const Pass& pass, const KernelCode& code);

/// Whether the pass's one output is written only by store() in the kernel's own body, where per-pixel stages
/// can be put in between.
bool takes_tail(const Filter& filter, std::size_t index, const KernelCode& code);

struct FusedPart {
    const Filter& filter;
    const Pass& pass;  ///< One that maps_pixels; the first may be one that takes_tail.
    std::map<std::string, std::size_t> lengths;  ///< Of its buffers.
    bool keeps_passes = false;  ///< It does more than map pixels. `pass` is the last that runs.
};

/// A filter that applies the parts in order. Its parameters stand for their arguments, in order, less the
/// main input, the output and buffers. If the first part keeps its passes, its own parameters come first
/// instead. Throws Error; it may also fail to build, if names clash.
Filter fuse(std::span<const FusedPart> parts);

/// The fused kernel's name for an argument of its part number `part`.
std::string fused_argument_name(std::size_t part, const Argument& argument);

/// Whether it is the picture that a part maps, or its result.
inline bool is_mapped(const Argument& argument) {
    return argument.is_picture() && !argument.parameter();
}

}  // namespace klens
