#pragma once

#include "av.hpp"

namespace klens::av {

/// A file's packets. Failures throw Error with a bare cause.
class PacketReader {
public:
    /// `options` must outlive it.
    explicit PacketReader(const InputOptions& options);
    PacketReader(const PacketReader&) = delete;
    PacketReader& operator=(const PacketReader&) = delete;

    [[nodiscard]] AVFormatContext& file() const { return *file_; }
    [[nodiscard]] AVStream& video() const { return *video_; }
    /// Of a frame, for a file of this length.
    [[nodiscard]] std::size_t most_pixels() const;
    [[nodiscard]] bool states_length() const {
        constexpr std::int64_t frames_of_streamed_avi = 1 << 30;
        return file_->duration_estimation_method == AVFMT_DURATION_FROM_STREAM && file_->duration > 0 &&
               video_->nb_frames != frames_of_streamed_avi;
    }
    [[nodiscard]] bool has_given_up() const { return options_.gives_up && options_.gives_up(); }

    /// Null at the end.
    Packet read();
    /// To a key frame at or before that time of the video stream, if the container knows where.
    bool seek(std::int64_t ticks);
    /// After the end: why the file seems to be cut short, if it does.
    [[nodiscard]] const std::optional<std::string>& truncation() const { return truncation_; }

private:
    void find_streams();
    void close_jump(AVPacket& packet);
    void judge_end(int code);

    const InputOptions& options_;
    Io io_;
    Demuxer file_;
    AVStream* video_ = nullptr;
    // In microseconds.
    std::int64_t latest_end_ = 0;
    std::optional<std::int64_t> last_time_;
    std::int64_t jumps_ = 0;

    std::int64_t last_position_ = -1;
    std::string last_complaint_;  ///< Of the last packet.
    std::optional<std::string> truncation_;
};

}  // namespace klens::av
