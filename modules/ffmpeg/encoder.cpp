#include "encoder.hpp"

extern "C" {
#include <libswscale/swscale.h>
}
#include <fmt/format.h>

#include "support/text.hpp"

namespace klens::av {
namespace {

const AVCodec& encoder_named(const std::string& name, const AVOutputFormat& container) {
    if (name == "copy")
        throw UsageError("--codec copy would leave the frames unfiltered; name a lossless one, such as ffv1");
    const AVCodecDescriptor* kind =
        name.empty() ? avcodec_descriptor_get(container.video_codec)
                     : avcodec_descriptor_get_by_name(name == "h265" ? "hevc" : name.c_str());
    const AVCodec* codec = avcodec_find_encoder_by_name(name.c_str());
    if (codec == nullptr && kind != nullptr) codec = avcodec_find_encoder(kind->id);
    if (codec == nullptr || codec->type != AVMEDIA_TYPE_VIDEO)
        throw UsageError(
            fmt::format("--codec: this FFmpeg has no video encoder for '{}'. `ffmpeg -encoders` lists them",
                        kind != nullptr ? kind->name : name));
    if (avformat_query_codec(&container, codec->id, FF_COMPLIANCE_EXPERIMENTAL) == 0)
        throw UsageError(fmt::format("--codec: {} cannot hold {}; .mkv holds most", container.name,
                                     avcodec_get_name(codec->id)));
    return *codec;
}

bool is_for_delivery(const AVCodec& codec) {
    const int kind = avcodec_descriptor_get(codec.id)->props;
    return (kind & AV_CODEC_PROP_LOSSY) != 0 && (kind & AV_CODEC_PROP_INTRA_ONLY) == 0;
}

bool is_hdr(ColourTags colours) {
    return colours.transfer == AVCOL_TRC_SMPTE2084 || colours.transfer == AVCOL_TRC_ARIB_STD_B67;
}

/// What players take it for if it has no tags.
VideoFormat as_inferred(VideoFormat format, Size size) {
    format.matrix = inferred_matrix(format.plane_size(0, size));
    format.range = ColourRange::Limited;
    return format;
}

AVPixelFormat choose_pixels(const AVCodec& codec, const OutputOptions& options, VideoFormat wanted) {
    std::vector<AVPixelFormat> known = pixel_formats(codec);
    const bool takes_any = known.empty();
    std::erase_if(known, [](AVPixelFormat pixels) { return sws_isSupportedOutput(pixels) == 0; });
    if (const std::string& name = options.encoder.pixel_format; !name.empty()) {
        const AVPixelFormat named = av_get_pix_fmt(name.c_str());
        if (takes_any ? sws_isSupportedOutput(named) != 0 : std::ranges::count(known, named) != 0)
            return named;
        std::vector<std::string> names;
        std::ranges::transform(known, std::back_inserter(names), av_get_pix_fmt_name);
        throw UsageError(fmt::format("--pix-fmt: {} does not take '{}'{}{}", codec.name, name,
                                     takes_any ? "" : "; it takes ", join(names)));
    }
    if (options.prefers_420 && is_for_delivery(codec) && options.encoder.crf != 0.0)
        wanted = {.bits = is_hdr(options.clip.colours) ? 10 : 8, .alpha = wanted.alpha};
    // JPEG's own names serve only where the range must be full.
    std::erase_if(known,
                  [&](AVPixelFormat pixels) { return is_jpeg(pixels) != (codec.id == AV_CODEC_ID_MJPEG); });
    const AVPixelFormat same = pixels_for(wanted);
    if (known.empty() || std::ranges::count(known, same) != 0) return same;
    known.push_back(AV_PIX_FMT_NONE);
    return avcodec_find_best_pix_fmt_of_list(known.data(), same, static_cast<int>(wanted.alpha), nullptr);
}

void apply_options(AVCodecContext& encoder, const EncoderOptions& options) {
    const auto set = [&](const std::string& key, const std::string& value) {
        return av_opt_set(&encoder, key.c_str(), value.c_str(), AV_OPT_SEARCH_CHILDREN);
    };
    const auto has = [&](const char* key) {
        return av_opt_find(&encoder, key, nullptr, 0, AV_OPT_SEARCH_CHILDREN) != nullptr;
    };
    const auto is_given = [&](std::string_view start) {
        return std::ranges::any_of(options.others,
                                   [&](const std::string& text) { return text.starts_with(start); });
    };
    if (options.crf && set("crf", fmt::format("{}", *options.crf)) < 0)
        throw UsageError(
            has("crf")
                ? fmt::format("--crf {} is beyond the range of {}", *options.crf, encoder.codec->name)
                : fmt::format("--crf: {} has no such setting; see --codec-option", encoder.codec->name));
    if (options.crf) encoder.bit_rate = 0;
    // The older codecs would aim at 200 kbit/s, whatever the size.
    if (has("mpv_flags") && !is_given("b=")) {
        encoder.flags |= AV_CODEC_FLAG_QSCALE;
        encoder.global_quality = 2 * FF_QP2LAMBDA;
    }
    std::string x265 = "log-level=error";
    for (const std::string& text : options.others) {
        const std::size_t equals = text.find('=');
        if (equals == std::string::npos)
            throw UsageError(fmt::format("--codec-option takes KEY=VALUE, not '{}'", text));
        take_complaint();
        if (const int code = set(text.substr(0, equals), text.substr(equals + 1)); code < 0)
            throw UsageError(fmt::format("--codec-option {}: {}. `ffmpeg -h encoder={}` lists them", text,
                                         cause_of(code), encoder.codec->name));
        if (text.starts_with("x265-params=")) x265 += ':' + text.substr(equals + 1);
    }
    set("x265-params", x265);
}

}  // namespace

VideoEncoder::VideoEncoder(const OutputOptions& options, Muxer& muxer)
    : options_(options), muxer_(muxer), stream_(muxer.add_stream()) {
    const AVCodec& codec = encoder_named(options.encoder.codec, *muxer.file().oformat);
    VideoFormat wanted = std::get<VideoFormat>(options.clip.encoding.value());
    int code = open(codec, choose_pixels(codec, options, wanted));
    const Size size = options.clip.size;
    if (code < 0 && format_.half_width && (size.width % 2 != 0 || size.height % 2 != 0) &&
        options.encoder.pixel_format.empty()) {
        wanted = format_;
        wanted.half_width = wanted.half_height = false;
        code = open(codec, choose_pixels(codec, {}, wanted));
        if (code >= 0)
            options.warn(fmt::format(
                "{} cannot halve the chroma of {}x{}, so the video is 4:4:4, which not all players take",
                codec.name, size.width, size.height));
    }
    muxer.check(code);
    warn_of_losses();
    muxer.check(avcodec_parameters_from_context(stream_.codecpar, encoder_.get()));
    stream_.time_base = encoder_->time_base;
    stream_.avg_frame_rate = encoder_->framerate;
    stream_.sample_aspect_ratio = encoder_->sample_aspect_ratio;
    // Apple's players take only this of HEVC's two names.
    if (codec.id == AV_CODEC_ID_HEVC && muxer.is_among("mp4 mov"))
        stream_.codecpar->codec_tag = MKTAG('h', 'v', 'c', '1');
}

bool VideoEncoder::can_state_matrix() const {
    constexpr std::array codecs{AV_CODEC_ID_H264, AV_CODEC_ID_HEVC,       AV_CODEC_ID_VP9,
                                AV_CODEC_ID_AV1,  AV_CODEC_ID_MPEG2VIDEO, AV_CODEC_ID_PRORES};
    return std::ranges::count(codecs, encoder_->codec_id) != 0 ||
           muxer_.is_among("matroska webm mp4 mov mxf");
}

void VideoEncoder::warn_of_losses() const {
    const ClipInfo& clip = options_.clip;
    const char* codec = avcodec_get_name(encoder_->codec_id);
    if (std::get<VideoFormat>(clip.encoding.value()).alpha && !format_.alpha && !options_.prefers_420)
        options_.warn(fmt::format("{} is written without the alpha", codec));
    VideoFormat actual = format_;
    if (actual.matrix == AVCOL_SPC_BT470BG) actual.matrix = VideoFormat::bt601;
    const bool is_misread = actual.matrix != VideoFormat::rgb && !actual.gray &&
                            !is_jpeg(encoder_->pix_fmt) && actual != as_inferred(actual, clip.size);
    if (!can_state_matrix() &&
        (is_misread || is_hdr(clip.colours) || clip.colours.primaries == AVCOL_PRI_BT2020))
        options_.warn(
            fmt::format("{} in {} cannot hold the colour tags, so players will show other colours; .mkv can",
                        codec, muxer_.file().oformat->name));
}

void VideoEncoder::choose_format(AVPixelFormat pixels) {
    const auto& source = std::get<VideoFormat>(options_.clip.encoding.value());
    format_ = planes_for(pixels);
    if (muxer_.is_among("mp4 mov ipod 3gp")) format_.orientation = source.orientation;
    if (format_.matrix == VideoFormat::rgb) return;
    const VideoFormat& yuv = source.matrix == VideoFormat::rgb ? options_.yuv : source;
    format_.matrix = yuv.matrix;
    if (!is_jpeg(pixels) && (!format_.gray || source.gray)) format_.range = yuv.range;
    if (format_.half_width && source.half_width) format_.siting = source.siting;
    // A lossless codec keeps its values, with a warning.
    const bool is_lossy = (avcodec_descriptor_get(encoder_->codec_id)->props & AV_CODEC_PROP_LOSSY) != 0;
    if (is_lossy && !can_state_matrix() && !is_jpeg(pixels) && !format_.gray)
        format_ = as_inferred(format_, options_.clip.size);
    if (encoder_->codec_id == AV_CODEC_ID_MPEG2VIDEO) format_.range = ColourRange::Limited;
    // JPEG has no tags, and always means these.
    if (is_jpeg(pixels) && encoder_->codec_id == AV_CODEC_ID_MJPEG) {
        format_.matrix = AVCOL_SPC_BT470BG;
        format_.siting = format_.half_width ? VideoFormat::Siting::Centre : format_.siting;
    }
}

int VideoEncoder::open(const AVCodec& codec, AVPixelFormat pixels) {
    const ClipInfo& clip = options_.clip;
    encoder_.reset(allocated(avcodec_alloc_context3(&codec)));
    choose_format(pixels);
    AVCodecContext& encoder = *encoder_;
    const Size stored = format_.plane_size(0, clip.size);
    encoder.width = stored.width;
    encoder.height = stored.height;
    encoder.pix_fmt = pixels;
    encoder.thread_count = 0;
    has_fixed_rate_ = muxer_.is_among("avi mxf ogv ogg dv") || codec.id == AV_CODEC_ID_MPEG1VIDEO ||
                      codec.id == AV_CODEC_ID_MPEG2VIDEO;
    encoder.framerate = nearest_frame_rate(
        codec, rational(has_fixed_rate_ && clip.base_rate.top != 0 ? clip.base_rate : clip.rate));
    encoder.time_base = has_fixed_rate_ ? av_inv_q(encoder.framerate) : rational(clip.tick);
    if (codec.id == AV_CODEC_ID_MPEG4 && encoder.time_base.den > 0xffff) encoder.time_base = {1, 60000};
    if (clip.pixel_aspect.top != 0)
        encoder.sample_aspect_ratio =
            rational(format_.is_turned() ? clip.pixel_aspect.inverse() : clip.pixel_aspect);

    // What the source left to inference stays so, unless the result would be inferred otherwise.
    const auto& source = std::get<VideoFormat>(clip.encoding.value());
    if (clip.states_matrix || format_.matrix != source.matrix || format_.matrix != inferred_matrix(stored))
        encoder.colorspace = static_cast<AVColorSpace>(format_.matrix);
    if (clip.states_range || format_.range == ColourRange::Full)
        encoder.color_range = format_.range == ColourRange::Full ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
    encoder.color_primaries = static_cast<AVColorPrimaries>(clip.colours.primaries);
    encoder.color_trc = static_cast<AVColorTransferCharacteristic>(clip.colours.transfer);
    if (format_.half_width)
        encoder.chroma_sample_location =
            static_cast<AVChromaLocation>(AVCHROMA_LOC_LEFT + static_cast<int>(format_.siting));
    encoder.field_order =
        std::array{AV_FIELD_PROGRESSIVE, AV_FIELD_TT, AV_FIELD_BB}.at(static_cast<std::size_t>(clip.scan));
    if (clip.scan != Scan::Progressive &&
        (codec.id == AV_CODEC_ID_H264 || codec.id == AV_CODEC_ID_MPEG2VIDEO))
        encoder.flags |= AV_CODEC_FLAG_INTERLACED_DCT | AV_CODEC_FLAG_INTERLACED_ME;
    // VP8 refuses alpha otherwise.
    if (codec.id == AV_CODEC_ID_VP8 && format_.alpha)
        av_opt_set_int(&encoder, "auto-alt-ref", 0, AV_OPT_SEARCH_CHILDREN);
    apply_options(encoder, options_.encoder);
    return muxer_.open_encoder(encoder);
}

void VideoEncoder::write(const SourceFrame& frame, std::string_view planes) {
    const AVCodecContext& encoder = *encoder_;
    const AVRational tick = rational(options_.clip.tick);
    const std::int64_t timestamp = av_rescale_q(frame.timestamp, tick, encoder.time_base);
    if (has_fixed_rate_ && last_timestamp_) {
        // To stay with the sound, frames are dropped where they crowd, and repeated where they pause.
        if (timestamp < *last_timestamp_) return;
        const std::int64_t longest_pause = av_rescale_q(600, {1, 1}, encoder.time_base);
        while (timestamp - *last_timestamp_ > 1 && timestamp - *last_timestamp_ < longest_pause)
            send(*last_timestamp_ + 1, 1);
    }
    if (!frame_ || av_frame_is_writable(frame_.get()) == 0)
        frame_ = new_frame(encoder.pix_fmt, {encoder.width, encoder.height});
    copier_.write(planes, format_, options_.clip.size, *frame_);
    send(last_timestamp_ ? std::max(timestamp, *last_timestamp_ + 1) : timestamp,
         has_fixed_rate_ ? 1 : av_rescale_q(frame.duration, tick, encoder.time_base));
}

void VideoEncoder::send(std::int64_t timestamp, std::int64_t duration) {
    const AVCodecContext& encoder = *encoder_;
    last_timestamp_ = frame_->pts = timestamp;
    durations_[timestamp] = std::max<std::int64_t>(duration, 1);
    constexpr std::size_t most_under_way = 1000;
    if (durations_.size() > most_under_way) durations_.erase(durations_.begin());
    frame_->quality = encoder.global_quality;
    frame_->colorspace = encoder.colorspace;
    frame_->color_range = encoder.color_range;
    frame_->color_primaries = encoder.color_primaries;
    frame_->color_trc = encoder.color_trc;
    frame_->chroma_location = encoder.chroma_sample_location;
    frame_->sample_aspect_ratio = encoder.sample_aspect_ratio;
    set_scan(*frame_, options_.clip.scan);
    encode(frame_.get());
}

void VideoEncoder::finish() {
    encode(nullptr);
}

void VideoEncoder::encode(const AVFrame* frame) {
    muxer_.encode(*encoder_, frame, stream_, [&](AVPacket& packet) {
        if (const auto known = durations_.extract(packet.pts)) packet.duration = known.mapped();
    });
}

}  // namespace klens::av
