#pragma once

#include "av.hpp"

namespace klens::av {

/// For the containers whose demuxers take any end for a good one. `last_packet` is that packet's place in
/// the file, or negative. It moves the file's position.
bool lacks_its_end(AVFormatContext& file, std::int64_t last_packet);

}  // namespace klens::av
