#pragma once

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/opt.h>
#include <libavutil/pixdesc.h>
}

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "video/ffmpeg.hpp"

// Ownership, errors, and what differs between FFmpeg 5.1 and 9.
namespace klens::av {

template <typename T, void (*release)(T**)>
struct Release {
    void operator()(T* object) const { release(&object); }
};
template <typename T, void (*release)(T**)>
using Owner = std::unique_ptr<T, Release<T, release>>;

void free_io(AVIOContext** io);
void free_muxer(AVFormatContext** muxer);

using Packet = Owner<AVPacket, av_packet_free>;
using Frame = Owner<AVFrame, av_frame_free>;
using Codec = Owner<AVCodecContext, avcodec_free_context>;
using Demuxer = Owner<AVFormatContext, avformat_close_input>;
using MuxerContext = Owner<AVFormatContext, free_muxer>;
using Io = Owner<AVIOContext, free_io>;

/// Throws std::bad_alloc for null.
template <typename T>
T* allocated(T* object) {
    if (object == nullptr) throw std::bad_alloc();
    return object;
}

/// From now on the libraries print nothing, and their errors are kept for cause_of().
void capture_log();
/// What they have first complained of on this thread, since the last call.
std::string take_complaint();
/// That, or else the code's own text.
std::string cause_of(int code);
/// Throws Error, with "WHAT: CAUSE", if `code` is negative.
int check(int code, std::string_view what);

inline AVRational rational(Ratio ratio) {
    return {ratio.top, ratio.bottom};
}

inline constexpr AVRational microsecond{1, AV_TIME_BASE};

inline std::span<AVStream*> streams_of(const AVFormatContext& file) {
    return {file.streams, file.nb_streams};
}

/// Throws Error with a bare cause.
Codec open_decoder(const AVStream& stream, std::size_t most_pixels = 0);

std::int64_t duration_of(const AVFrame& frame);
Scan scan_of(const AVFrame& frame);
void set_scan(AVFrame& frame, Scan scan);

/// Empty if it has none.
std::string side_data(const AVStream& stream, AVPacketSideDataType type);
void add_side_data(AVStream& stream, AVPacketSideDataType type, std::string_view data);

// What an encoder takes. Empty if it does not say.
std::vector<AVPixelFormat> pixel_formats(const AVCodec& encoder);
std::vector<AVSampleFormat> sample_formats(const AVCodec& encoder);
std::vector<int> sample_rates(const AVCodec& encoder);
/// The nearest that it takes.
AVRational nearest_frame_rate(const AVCodec& encoder, AVRational wanted);

}  // namespace klens::av
