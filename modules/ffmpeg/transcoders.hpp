#pragma once

#include "muxer.hpp"

// For sound and subtitles whose codec the container cannot hold.
namespace klens::av {

/// Takes a stream's packets, and null at the end.
using Carrier = std::function<void(Packet)>;

/// Each adds a stream in the container's usual codec. Empty, with nothing added, if there is none that
/// serves.
Carrier transcode_audio(const AVStream& from, Muxer& muxer);
Carrier transcode_subtitles(const AVStream& from, Muxer& muxer);

}  // namespace klens::av
