#pragma once

#include <optional>

#include "support/time.hpp"
#include "video/video_reader.hpp"

namespace klens {

/// What is asked of the video on show, or of a still whose filters change with time. The application moves
/// the picture along to match.
struct Playback {
    bool playing = false;
    std::optional<std::int64_t> sought;  ///< A frame to go to.
    int steps = 0;                       ///< Single frames to go on by, none of which may be skipped.
    double frames_a_second = 0;          ///< As lately achieved.
};

/// A video that is being written.
struct ExportProgress {
    std::filesystem::path file;
    std::int64_t done = 0;
    std::int64_t total = 0;  ///< 0 until it is known.
    Clock::time_point since = Clock::now();

    /// As in "Exporting a.mp4: 40%, 0:12 left".
    [[nodiscard]] std::string text() const;
};

struct Model;

bool can_export_clip(const Model& model);
/// Asks where to, or stops the export that is under way.
void toggle_clip_export(Model& model);

/// Whether a video is on show, or a filter changes with time.
bool has_frames(const Model& model);
/// Whether it can go to an earlier frame, and not only start again.
bool can_step_back(const Model& model);

/// These do nothing without frames. At a video's end, playing starts it again.
void toggle_playing(Model& model);
/// Pauses, and moves by that many frames.
void step_video(Model& model, std::int64_t frames);
void seek_video(Model& model, std::int64_t frame);
/// Filters forget the frames so far, and a still goes back to its first.
void reset_history(Model& model);

/// Whether the picture may move on: filters that remember must have seen this frame.
bool may_advance(const Model& model);
/// After a jump, filters start afresh.
void go_to_frame(Model& model, std::int64_t frame);
/// Turns a waiting step into the frame that is sought, and takes a still there.
void take_step(Model& model);

}  // namespace klens
