#pragma once

#include <mutex>

#include "av.hpp"

namespace klens::av {

/// Null unless the extension names a container that holds video in one file.
const AVOutputFormat* container_for(const std::filesystem::path& name);

/// Failures throw Error, naming the file.
class Muxer {
public:
    Muxer(const std::filesystem::path& name, OutputFile& file);
    Muxer(const Muxer&) = delete;
    Muxer& operator=(const Muxer&) = delete;

    [[nodiscard]] AVFormatContext& file() const { return *context_; }
    [[nodiscard]] bool is_among(std::string_view names) const;
    /// Whether it takes such a stream as it is, beside the first.
    [[nodiscard]] bool can_hold(const AVCodecParameters& stream) const;
    AVStream& add_stream();
    /// Opens the encoder as the container needs it.
    int open_encoder(AVCodecContext& encoder, AVDictionary** options = nullptr) const;
    /// Once all streams are there.
    void start();
    /// Any thread may call it. The packet's times are in `tick`.
    void write(Packet packet, const AVStream& stream, AVRational tick);
    /// Gives the encoder a frame, or null at the end, and writes what comes of it.
    void encode(AVCodecContext& encoder, const AVFrame* frame, const AVStream& stream,
                const std::function<void(AVPacket&)>& amend = {});
    void finish();
    /// As av::check().
    void check(int code) const;

private:
    std::string failure_;  ///< What messages start with.
    OutputFile& output_;
    std::optional<std::string> system_error_;
    Io io_;
    MuxerContext context_;
    std::mutex mutex_;
    std::vector<std::int64_t> last_times_;
};

}  // namespace klens::av
