#include "muxer.hpp"

#include <utility>

#include "support/text.hpp"

namespace klens::av {
namespace {

MuxerContext new_muxer(const AVOutputFormat* container) {
    AVFormatContext* context = nullptr;
    av::check(avformat_alloc_output_context2(&context, container, nullptr, nullptr), "");
    context->strict_std_compliance = FF_COMPLIANCE_EXPERIMENTAL;  // Such as FLAC in MP4.
    return MuxerContext(context);
}

}  // namespace

const AVOutputFormat* container_for(const std::filesystem::path& name) {
    // By its extension alone: a numbered name would be taken for pictures.
    const AVOutputFormat* container =
        av_guess_format(nullptr, ("a" + name.extension().string()).c_str(), nullptr);
    const bool suits = container != nullptr && (container->flags & AVFMT_NOFILE) == 0 &&
                       container->video_codec != AV_CODEC_ID_NONE &&
                       container->video_codec != AV_CODEC_ID_PNG &&
                       std::string_view(container->name) != "rawvideo";
    return suits ? container : nullptr;
}

bool Muxer::can_hold(const AVCodecParameters& stream) const {
    const AVOutputFormat& container = *context_->oformat;
    const int known = avformat_query_codec(&container, stream.codec_id, FF_COMPLIANCE_EXPERIMENTAL);
    if (known == 0) return false;
    // One with no list of its own would write anything, though nothing could read it.
    constexpr std::array usual{AV_CODEC_ID_AAC,  AV_CODEC_ID_AAC_LATM,    AV_CODEC_ID_MP2,
                               AV_CODEC_ID_MP3,  AV_CODEC_ID_AC3,         AV_CODEC_ID_EAC3,
                               AV_CODEC_ID_OPUS, AV_CODEC_ID_DVB_SUBTITLE};
    if (known < 0 && std::ranges::count(usual, stream.codec_id) == 0) return false;
    // Its list may be that of a whole family, as MOV shares MP4's.
    const MuxerContext trial = new_muxer(&container);
    const AVStream& video = *context_->streams[0];
    for (const AVCodecParameters* one : {static_cast<const AVCodecParameters*>(video.codecpar), &stream}) {
        AVStream& copy = *allocated(avformat_new_stream(trial.get(), nullptr));
        av::check(avcodec_parameters_copy(copy.codecpar, one), "");
        copy.codecpar->codec_tag = 0;
    }
    trial->streams[0]->time_base = video.time_base;
    trial->streams[0]->avg_frame_rate = video.avg_frame_rate;
    trial->streams[0]->sample_aspect_ratio = video.sample_aspect_ratio;
    av::check(avio_open_dyn_buf(&trial->pb), "");
    const bool accepted = avformat_write_header(trial.get(), nullptr) >= 0;
    std::uint8_t* written = nullptr;
    avio_close_dyn_buf(std::exchange(trial->pb, nullptr), &written);
    av_free(written);
    take_complaint();
    return accepted;
}

Muxer::Muxer(const std::filesystem::path& name, OutputFile& file)
    : failure_("cannot write " + name.string()), output_(file), context_(new_muxer(container_for(name))) {
    constexpr int buffer_bytes = 1 << 18;
    // The bytes are const from FFmpeg 7 on.
    const auto write = [](void* muxer, auto* bytes, int count) {
        auto& self = *static_cast<Muxer*>(muxer);
        try {
            self.output_.write({reinterpret_cast<const char*>(bytes), static_cast<std::size_t>(count)});
            return count;
        } catch (const Error& error) {
            self.system_error_ = error.what();
            return AVERROR(EIO);
        }
    };
    const auto seek = [](void* muxer, std::int64_t offset, int whence) -> std::int64_t {
        return whence == AVSEEK_SIZE ? -1 : static_cast<Muxer*>(muxer)->output_.seek(offset, whence);
    };
    const bool can_seek = file.seek(0, SEEK_CUR) >= 0;
    io_.reset(allocated(avio_alloc_context(static_cast<std::uint8_t*>(av_malloc(buffer_bytes)), buffer_bytes,
                                           1, this, nullptr, write, can_seek ? +seek : nullptr)));
    context_->pb = io_.get();
    if (!can_seek) av_opt_set(context_.get(), "movflags", "frag_keyframe+delay_moov", AV_OPT_SEARCH_CHILDREN);
    // Otherwise it writes the colour tags only if none is missing.
    av_opt_set(context_.get(), "movflags", "+write_colr", AV_OPT_SEARCH_CHILDREN);
    // Otherwise the sound that primes a decoder, which lies before 0, would move every timestamp.
    if (is_among("matroska webm")) context_->avoid_negative_ts = 0;
}

bool Muxer::is_among(std::string_view names) const {
    return std::ranges::count(words_of(names, " "), context_->oformat->name) != 0;
}

AVStream& Muxer::add_stream() {
    last_times_.push_back(AV_NOPTS_VALUE);
    return *allocated(avformat_new_stream(context_.get(), nullptr));
}

int Muxer::open_encoder(AVCodecContext& encoder, AVDictionary** options) const {
    if ((context_->oformat->flags & AVFMT_GLOBALHEADER) != 0) encoder.flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    take_complaint();
    return avcodec_open2(&encoder, nullptr, options);
}

void Muxer::check(int code) const {
    if (system_error_) throw Error(*system_error_);
    av::check(code, failure_);
}

void Muxer::start() {
    take_complaint();
    check(avformat_write_header(context_.get(), nullptr));
}

void Muxer::write(Packet packet, const AVStream& stream, AVRational tick) {
    const std::lock_guard lock(mutex_);
    av_packet_rescale_ts(packet.get(), tick, stream.time_base);
    packet->stream_index = stream.index;
    packet->pos = -1;
    // Rounding to the container's clock may bring two together.
    std::int64_t& last = last_times_.at(stream.index);
    const std::int64_t least = last + ((context_->oformat->flags & AVFMT_TS_NONSTRICT) != 0 ? 0 : 1);
    if (packet->dts != AV_NOPTS_VALUE) {
        packet->dts = std::max(packet->dts, least);
        if (packet->pts != AV_NOPTS_VALUE) packet->pts = std::max(packet->pts, packet->dts);
        last = packet->dts;
    }
    check(av_interleaved_write_frame(context_.get(), packet.get()));
}

void Muxer::encode(AVCodecContext& encoder, const AVFrame* frame, const AVStream& stream,
                   const std::function<void(AVPacket&)>& amend) {
    av::check(avcodec_send_frame(&encoder, frame), failure_);
    for (;;) {
        Packet packet(allocated(av_packet_alloc()));
        const int code = avcodec_receive_packet(&encoder, packet.get());
        if (code == AVERROR(EAGAIN) || code == AVERROR_EOF) return;
        av::check(code, failure_);
        if (amend) amend(*packet);
        write(std::move(packet), stream, encoder.time_base);
    }
}

void Muxer::finish() {
    check(av_write_trailer(context_.get()));
}

}  // namespace klens::av
