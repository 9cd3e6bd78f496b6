#pragma once

#include <optional>

#include "video/ffmpeg_source.hpp"

namespace klens {

/// What is asked of the video on show. The application moves the picture along to match.
struct Playback {
    bool playing = false;
    std::optional<std::int64_t> sought;  ///< A frame to go to.
    double frames_a_second = 0;          ///< As lately achieved.
};

struct Model;

/// These do nothing unless a video is on show. At its end, playing starts it again.
void toggle_playing(Model& model);
/// Pauses, and moves by that many frames.
void step_video(Model& model, std::int64_t frames);
void seek_video(Model& model, std::int64_t frame);

}  // namespace klens
