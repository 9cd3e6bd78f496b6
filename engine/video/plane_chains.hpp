#pragma once

#include "graph/chain.hpp"
#include "image/video_format.hpp"

namespace klens {

/// Some filters, such as blurs, give the same whether they work on R, G and B or on a frame's planes as they
/// are, which are half as much work and need no conversion. If all stages say so with @on_planes, and the
/// format allows it, this is the chain for its second and third planes.
std::optional<Chain> chain_for_chroma(Chain chain, const VideoFormat& format, Size size);

/// One plane of that format, as a gray frame whose samples are left as they are.
inline VideoFormat single_plane(const VideoFormat& format) {
    return {.bits = format.bits,
            .gray = true,
            .half_width = false,
            .half_height = false,
            .range = ColourRange::Full};
}

}  // namespace klens
