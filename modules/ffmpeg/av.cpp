#include "av.hpp"

#include <fmt/format.h>

#include <cstring>
#include <utility>

#include "image/allocation.hpp"
#include "support/text.hpp"

#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(61, 13, 100)
#define KLENS_SUPPORTED(encoder, field, config) supported(encoder, config)
#else
#define KLENS_SUPPORTED(encoder, field, config) (encoder).field
#endif

namespace klens::av {
namespace {

thread_local std::array<char, 256> complaint;

void keep_complaint(void* /*context*/, int level, const char* format, va_list arguments) {
    if (level <= AV_LOG_ERROR && complaint[0] == 0)
        std::vsnprintf(complaint.data(), complaint.size(), format, arguments);
}

#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(61, 13, 100)
const void* supported(const AVCodec& encoder, AVCodecConfig config) {
    const void* list = nullptr;
    avcodec_get_supported_config(nullptr, &encoder, config, 0, &list, nullptr);
    return list;
}
#endif

template <typename T>
std::vector<T> list_until(const void* list, T end) {
    std::vector<T> entries;
    for (const T* entry = static_cast<const T*>(list); entry != nullptr && *entry != end; ++entry)
        entries.push_back(*entry);
    return entries;
}

}  // namespace

void free_io(AVIOContext** io) {
    av_freep(&(*io)->buffer);
    avio_context_free(io);
}

void free_muxer(AVFormatContext** muxer) {
    avformat_free_context(*muxer);
}

void capture_log() {
    av_log_set_callback(keep_complaint);
}

std::string take_complaint() {
    std::string text(trim(complaint.data()));
    complaint[0] = 0;
    if (text.ends_with('.') || text.ends_with('!')) text.pop_back();
    return text;
}

std::string cause_of(int code) {
    std::array<char, AV_ERROR_MAX_STRING_SIZE> text{};
    av_strerror(code, text.data(), text.size());
    const std::string said = take_complaint();
    return said.empty() ? text.data() : said;
}

int check(int code, std::string_view what) {
    if (code < 0) throw Error(fmt::format("{}{}{}", what, what.empty() ? "" : ": ", cause_of(code)));
    complaint[0] = 0;
    return code;
}

Codec open_decoder(const AVStream& stream, std::size_t most_pixels) {
    const AVCodec* codec = nullptr;
    // FFmpeg's own decoders pass over the alpha that WebM keeps beside the frames.
    if (av_dict_get(stream.metadata, "alpha_mode", nullptr, 0) != nullptr) {
        if (stream.codecpar->codec_id == AV_CODEC_ID_VP8) codec = avcodec_find_decoder_by_name("libvpx");
        if (stream.codecpar->codec_id == AV_CODEC_ID_VP9) codec = avcodec_find_decoder_by_name("libvpx-vp9");
    }
    if (codec == nullptr) codec = avcodec_find_decoder(stream.codecpar->codec_id);
    if (codec == nullptr)
        throw Error(fmt::format("this FFmpeg cannot decode {}", avcodec_get_name(stream.codecpar->codec_id)));
    Codec decoder(allocated(avcodec_alloc_context3(codec)));
    check(avcodec_parameters_to_context(decoder.get(), stream.codecpar), "");
    decoder->pkt_timebase = stream.time_base;
    decoder->thread_count = 0;
    decoder->max_pixels = static_cast<std::int64_t>(most_pixels != 0 ? most_pixels : max_pixels);
    check(avcodec_open2(decoder.get(), codec, nullptr), "");
    return decoder;
}

#if LIBAVUTIL_VERSION_INT >= AV_VERSION_INT(58, 7, 100)
std::int64_t duration_of(const AVFrame& frame) {
    return frame.duration;
}

Scan scan_of(const AVFrame& frame) {
    if ((frame.flags & AV_FRAME_FLAG_INTERLACED) == 0) return Scan::Progressive;
    return (frame.flags & AV_FRAME_FLAG_TOP_FIELD_FIRST) != 0 ? Scan::TopFirst : Scan::BottomFirst;
}

void set_scan(AVFrame& frame, Scan scan) {
    if (scan != Scan::Progressive) frame.flags |= AV_FRAME_FLAG_INTERLACED;
    if (scan == Scan::TopFirst) frame.flags |= AV_FRAME_FLAG_TOP_FIELD_FIRST;
}
#else
std::int64_t duration_of(const AVFrame& frame) {
    return frame.pkt_duration;
}

Scan scan_of(const AVFrame& frame) {
    if (frame.interlaced_frame == 0) return Scan::Progressive;
    return frame.top_field_first != 0 ? Scan::TopFirst : Scan::BottomFirst;
}

void set_scan(AVFrame& frame, Scan scan) {
    frame.interlaced_frame = static_cast<int>(scan != Scan::Progressive);
    frame.top_field_first = static_cast<int>(scan == Scan::TopFirst);
}
#endif

#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100)
std::string side_data(const AVStream& stream, AVPacketSideDataType type) {
    const AVPacketSideData* found =
        av_packet_side_data_get(stream.codecpar->coded_side_data, stream.codecpar->nb_coded_side_data, type);
    return found == nullptr ? "" : std::string(reinterpret_cast<const char*>(found->data), found->size);
}

void add_side_data(AVStream& stream, AVPacketSideDataType type, std::string_view data) {
    AVCodecParameters& parameters = *stream.codecpar;
    const AVPacketSideData* added = allocated(av_packet_side_data_new(
        &parameters.coded_side_data, &parameters.nb_coded_side_data, type, data.size(), 0));
    std::memcpy(added->data, data.data(), data.size());
}
#else
std::string side_data(const AVStream& stream, AVPacketSideDataType type) {
    std::size_t size = 0;
    const std::uint8_t* found = av_stream_get_side_data(&stream, type, &size);
    return found == nullptr ? "" : std::string(reinterpret_cast<const char*>(found), size);
}

void add_side_data(AVStream& stream, AVPacketSideDataType type, std::string_view data) {
    std::memcpy(allocated(av_stream_new_side_data(&stream, type, data.size())), data.data(), data.size());
}
#endif

std::vector<AVPixelFormat> pixel_formats(const AVCodec& encoder) {
    return list_until(KLENS_SUPPORTED(encoder, pix_fmts, AV_CODEC_CONFIG_PIX_FORMAT), AV_PIX_FMT_NONE);
}

std::vector<AVSampleFormat> sample_formats(const AVCodec& encoder) {
    return list_until(KLENS_SUPPORTED(encoder, sample_fmts, AV_CODEC_CONFIG_SAMPLE_FORMAT),
                      AV_SAMPLE_FMT_NONE);
}

std::vector<int> sample_rates(const AVCodec& encoder) {
    return list_until(KLENS_SUPPORTED(encoder, supported_samplerates, AV_CODEC_CONFIG_SAMPLE_RATE), 0);
}

AVRational nearest_frame_rate(const AVCodec& encoder, AVRational wanted) {
    const auto* rates = static_cast<const AVRational*>(
        KLENS_SUPPORTED(encoder, supported_framerates, AV_CODEC_CONFIG_FRAME_RATE));
    return rates == nullptr ? wanted : rates[av_find_nearest_q_idx(wanted, rates)];
}

}  // namespace klens::av
