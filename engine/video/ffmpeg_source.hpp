#pragma once

#include <functional>

#include "klens/image.hpp"
#include "support/child.hpp"

// Video files and cameras, through ffprobe and ffmpeg as child processes. Failures throw Error, naming the
// file.
namespace klens {

/// The likes of /dev/video0.
bool is_camera(const std::filesystem::path& path);

struct Video {
    std::filesystem::path path;
    double rate = 30;         ///< Frames a second. One whose rate varies is resampled to this.
    std::int64_t frames = 0;  ///< By its stated duration; 0 for a camera, or if that is unknown.
    bool has_index = false;   ///< Its container lets FFmpeg find the key frame before a given time.

    bool operator==(const Video&) const = default;
};

Video probe_video(const std::filesystem::path& path);

class VideoReader {
public:
    /// While a read waits, it asks `gives_up` now and then.
    VideoReader(const Video& video, std::int64_t first_frame, std::function<bool()> gives_up);

    /// Unset at the end, or on giving up.
    std::optional<Image> read();
    /// The number of the frame that read() gives next.
    [[nodiscard]] std::int64_t position() const { return position_; }

private:
    bool fill(std::span<char> into);

    std::filesystem::path path_;
    std::int64_t position_;
    std::function<bool()> gives_up_;
    Child ffmpeg_;
};

}  // namespace klens
