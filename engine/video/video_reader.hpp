#pragma once

#include "video/ffmpeg.hpp"

// Video files and cameras as pictures, for the viewer. Failures throw Error, naming the file.
namespace klens {

/// The likes of /dev/video0.
bool is_camera(const std::filesystem::path& path);

struct Video {
    std::filesystem::path path;
    double rate = 30;         ///< Frames a second; where that varies, the mean.
    std::int64_t frames = 0;  ///< In a long file, an estimate until the first seek. 0 if it is unknown.

    bool operator==(const Video&) const = default;
};

struct VideoFrame {
    std::shared_ptr<const Image> image;
    double seconds = 0;  ///< From the first frame.
};

class VideoReader {
public:
    /// While a call waits, it asks `gives_up` now and then.
    VideoReader(const std::filesystem::path& path, std::function<bool()> gives_up);

    /// It counts the frames if that takes no longer than `patience`.
    Video describe(std::chrono::milliseconds patience);
    /// Unset until they have been counted, as any seek does.
    [[nodiscard]] std::optional<std::int64_t> known_count() const { return input_->count_frames({}); }
    /// By its number in the order of showing; of a camera, the next. Unset beyond the end, or on giving up.
    std::optional<VideoFrame> read(std::int64_t number);

private:
    std::filesystem::path path_;
    std::unique_ptr<VideoInput> input_;
    std::string profile_;
    std::string planes_;
    std::int64_t position_ = 0;
    std::optional<std::int64_t> first_timestamp_;
};

}  // namespace klens
