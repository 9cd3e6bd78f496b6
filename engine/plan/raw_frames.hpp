#pragma once

#include "plan/plan.hpp"

namespace klens {

/// For each task whose source or target is a raw frame, adds a segment that unpacks or packs it.
Plan add_raw_frames(Plan plan);

/// What such a frame is unpacked into. What is computed, and not merely reordered, keeps its fractions.
inline Depth unpacked_depth(const RawLayout& layout) {
    return layout.is_yuv() || layout.premultiplied ? Depth::U16 : Depth::U8;
}

}  // namespace klens
