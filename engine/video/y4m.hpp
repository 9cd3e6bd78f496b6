#pragma once

#include "video/frame_source.hpp"

// The first line of a YUV4MPEG2 stream.
namespace klens {

inline constexpr std::string_view y4m_signature = "YUV4MPEG2";

/// Throws Error with a bare cause.
ClipInfo parse_y4m_header(std::string_view line);

/// The nearest that Y4M can hold. The format must be of YUV or gray.
VideoFormat for_y4m(VideoFormat format);

/// Without its newline. The clip's own tags pass on, as far as they still hold.
std::string y4m_header(const ClipInfo& clip, const VideoFormat& format);

}  // namespace klens
