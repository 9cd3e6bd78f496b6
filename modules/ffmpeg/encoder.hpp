#pragma once

#include <map>

#include "muxer.hpp"
#include "planes.hpp"

namespace klens::av {

/// The video stream of an output. Wrong options throw UsageError.
class VideoEncoder {
public:
    /// Adds the stream. `options` must outlive it.
    VideoEncoder(const OutputOptions& options, Muxer& muxer);

    [[nodiscard]] const VideoFormat& format() const { return format_; }
    [[nodiscard]] AVStream& stream() const { return stream_; }
    void write(const SourceFrame& frame, std::string_view planes);
    void finish();

private:
    /// Returns FFmpeg's code.
    int open(const AVCodec& codec, AVPixelFormat pixels);
    void choose_format(AVPixelFormat pixels);
    [[nodiscard]] bool can_state_matrix() const;
    void warn_of_losses() const;
    void send(std::int64_t timestamp, std::int64_t duration);
    void encode(const AVFrame* frame);

    const OutputOptions& options_;
    Muxer& muxer_;
    AVStream& stream_;
    Codec encoder_;
    VideoFormat format_;
    PlaneCopier copier_;
    Frame frame_;
    bool has_fixed_rate_ = false;  ///< Each tick of the encoder's clock is then a frame.
    std::optional<std::int64_t> last_timestamp_;
    std::map<std::int64_t, std::int64_t> durations_;  ///< Of the frames that are under way, by timestamp.
};

}  // namespace klens::av
