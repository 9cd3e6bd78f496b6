#include "transcoders.hpp"

extern "C" {
#include <libavutil/audio_fifo.h>
#include <libswresample/swresample.h>
}

namespace klens::av {
namespace {

class AudioTranscoder {
public:
    AudioTranscoder(const AVStream& from, Muxer& muxer, Codec encoder)
        : muxer_(muxer),
          tick_(from.time_base),
          decoder_(open_decoder(from)),
          encoder_(std::move(encoder)),
          stream_(muxer.add_stream()) {
        muxer.check(avcodec_parameters_from_context(stream_.codecpar, encoder_.get()));
        stream_.time_base = encoder_->time_base;
    }

    void take(Packet packet) {
        // A damaged packet is a gap in the sound.
        avcodec_send_packet(decoder_.get(), packet.get());
        const Frame frame(allocated(av_frame_alloc()));
        while (avcodec_receive_frame(decoder_.get(), frame.get()) >= 0) {
            follow_clock(*frame);
            if (frame->ch_layout.order == AV_CHANNEL_ORDER_UNSPEC)
                av_channel_layout_default(&frame->ch_layout, frame->ch_layout.nb_channels);
            convert(frame.get());
        }
        if (!packet && swr_is_initialized(resampler_.get()) != 0) convert(nullptr);
        const int whole = encoder_->frame_size > 0 ? encoder_->frame_size : 1024;
        while (av_audio_fifo_size(queue_.get()) >= (packet ? whole : 1)) {
            const Frame out = empty_frame();
            out->nb_samples = std::min(whole, av_audio_fifo_size(queue_.get()));
            muxer_.check(av_frame_get_buffer(out.get(), 0));
            av_audio_fifo_read(queue_.get(), reinterpret_cast<void**>(out->extended_data), out->nb_samples);
            out->pts = next_.value_or(0);
            next_ = out->pts + out->nb_samples;
            muxer_.encode(*encoder_, out.get(), stream_);
        }
        if (!packet) muxer_.encode(*encoder_, nullptr, stream_);
    }

private:
    [[nodiscard]] Frame empty_frame() const {
        Frame frame(allocated(av_frame_alloc()));
        frame->format = encoder_->sample_fmt;
        frame->sample_rate = encoder_->sample_rate;
        av_channel_layout_copy(&frame->ch_layout, &encoder_->ch_layout);
        return frame;
    }

    /// Samples are counted, but for the start and after a gap.
    void follow_clock(const AVFrame& frame) {
        if (frame.best_effort_timestamp == AV_NOPTS_VALUE) return;
        const std::int64_t stated = av_rescale_q(frame.best_effort_timestamp, tick_, encoder_->time_base) -
                                    av_audio_fifo_size(queue_.get());
        if (!next_ || stated - *next_ > encoder_->sample_rate / 20) next_ = stated;
    }

    void convert(const AVFrame* frame) {
        const Frame out = empty_frame();
        int code = swr_convert_frame(resampler_.get(), out.get(), frame);
        if (code == AVERROR_INPUT_CHANGED) {
            swr_close(resampler_.get());
            code = swr_convert_frame(resampler_.get(), out.get(), frame);
        }
        muxer_.check(code);
        if (out->nb_samples > 0)
            muxer_.check(av_audio_fifo_write(queue_.get(), reinterpret_cast<void**>(out->extended_data),
                                             out->nb_samples));
    }

    Muxer& muxer_;
    AVRational tick_;
    Codec decoder_;
    Codec encoder_;
    AVStream& stream_;
    Owner<SwrContext, swr_free> resampler_{allocated(swr_alloc())};
    std::unique_ptr<AVAudioFifo, decltype(&av_audio_fifo_free)> queue_{
        allocated(av_audio_fifo_alloc(encoder_->sample_fmt, encoder_->ch_layout.nb_channels, 1)),
        av_audio_fifo_free};
    std::optional<std::int64_t> next_;  ///< The time of the queue's first sample.
};

/// Null if it does not open, or the container does not take it so.
Codec audio_encoder(const AVCodec& codec, int rate, int channels, const Muxer& muxer) {
    if (const std::vector<int> rates = sample_rates(codec);
        !rates.empty() && std::ranges::count(rates, rate) == 0)
        return nullptr;
    Codec encoder(allocated(avcodec_alloc_context3(&codec)));
    encoder->sample_rate = rate;
    encoder->sample_fmt = sample_formats(codec).at(0);
    encoder->time_base = {1, rate};
    // MP2 takes only the rates of its table.
    encoder->bit_rate = std::int64_t{rate >= 32000 ? 96'000 : 32'000} * channels;
    av_channel_layout_default(&encoder->ch_layout, channels);
    const Owner<AVCodecParameters, avcodec_parameters_free> stream(allocated(avcodec_parameters_alloc()));
    if (muxer.open_encoder(*encoder) < 0 ||
        avcodec_parameters_from_context(stream.get(), encoder.get()) < 0 || !muxer.can_hold(*stream))
        return nullptr;
    return encoder;
}

void transcode_subtitle(AVCodecContext& decoder, AVCodecContext& encoder, Packet packet, Muxer& muxer,
                        const AVStream& stream) {
    AVSubtitle subtitle{};
    int has_one = 0;
    if (avcodec_decode_subtitle2(&decoder, &subtitle, &has_one, packet.get()) < 0 || has_one == 0) return;
    const std::unique_ptr<AVSubtitle, decltype(&avsubtitle_free)> owner(&subtitle, avsubtitle_free);
    Packet out(allocated(av_packet_alloc()));
    muxer.check(av_new_packet(out.get(), 1024 + 8 * packet->size));
    const int size =
        subtitle.num_rects == 0 ? 0 : avcodec_encode_subtitle(&encoder, out->data, out->size, &subtitle);
    if (size <= 0) return;
    av_shrink_packet(out.get(), size);
    out->pts = out->dts = packet->pts;
    out->duration = packet->duration;
    muxer.write(std::move(out), stream, decoder.pkt_timebase);
}

}  // namespace

Carrier transcode_audio(const AVStream& from, Muxer& muxer) {
    const AVCodec* codec = avcodec_find_encoder(muxer.file().oformat->audio_codec);
    if (codec == nullptr || avcodec_find_decoder(from.codecpar->codec_id) == nullptr) return {};
    for (const int channels : {from.codecpar->ch_layout.nb_channels, 2}) {
        for (const int rate : {from.codecpar->sample_rate, 48000, 44100}) {
            if (Codec encoder = audio_encoder(*codec, rate, channels, muxer))
                return [transcoder = std::make_shared<AudioTranscoder>(from, muxer, std::move(encoder))](
                           Packet packet) { transcoder->take(std::move(packet)); };
        }
    }
    return {};
}

Carrier transcode_subtitles(const AVStream& from, Muxer& muxer) {
    const AVCodecDescriptor* kind = avcodec_descriptor_get(from.codecpar->codec_id);
    if (kind == nullptr || (kind->props & AV_CODEC_PROP_TEXT_SUB) == 0 ||
        avcodec_find_decoder(kind->id) == nullptr)
        return {};
    const std::shared_ptr<AVCodecContext> decoder = open_decoder(from);
    for (const AVCodecID id : {AV_CODEC_ID_SUBRIP, AV_CODEC_ID_MOV_TEXT, AV_CODEC_ID_WEBVTT}) {
        const AVCodec* codec = avcodec_find_encoder(id);
        if (codec == nullptr || avformat_query_codec(muxer.file().oformat, id, FF_COMPLIANCE_NORMAL) != 1)
            continue;
        const std::shared_ptr<AVCodecContext> encoder = Codec(allocated(avcodec_alloc_context3(codec)));
        encoder->time_base = microsecond;
        encoder->subtitle_header =
            static_cast<std::uint8_t*>(allocated(av_mallocz(decoder->subtitle_header_size + 1)));
        encoder->subtitle_header_size = decoder->subtitle_header_size;
        std::copy_n(decoder->subtitle_header, decoder->subtitle_header_size, encoder->subtitle_header);
        if (muxer.open_encoder(*encoder) < 0) continue;
        AVStream& stream = muxer.add_stream();
        muxer.check(avcodec_parameters_from_context(stream.codecpar, encoder.get()));
        stream.time_base = {1, 1000};
        return [=, &muxer, &stream](Packet packet) {
            if (packet) transcode_subtitle(*decoder, *encoder, std::move(packet), muxer, stream);
        };
    }
    return {};
}

}  // namespace klens::av
