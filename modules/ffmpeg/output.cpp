// A whole output: the filtered video, and all that its source holds besides.
#include <fmt/format.h>

#include <cstring>

#include "encoder.hpp"
#include "input.hpp"
#include "support/libexec.hpp"
#include "transcoders.hpp"

namespace klens::av {
namespace {

void copy_tags(const AVDictionary* from, AVDictionary*& to) {
    // These describe the old encoding.
    constexpr std::array<std::string_view, 12> stale{
        "encoder",    "ENCODER", "major_brand", "minor_version", "compatible_brands", "DURATION",
        "NUMBER_OF_", "BPS",     "_STATISTICS", "rotate",        "alpha_mode",        "ALPHA_MODE"};
    for (const AVDictionaryEntry* tag = nullptr;
         (tag = av_dict_get(from, "", tag, AV_DICT_IGNORE_SUFFIX)) != nullptr;) {
        if (std::ranges::none_of(
                stale, [&](std::string_view start) { return std::string_view(tag->key).starts_with(start); }))
            av_dict_set(&to, tag->key, tag->value, 0);
    }
}

class Output final : public VideoOutput {
public:
    Output(OutputOptions options, OutputFile& file, Input* source)
        : options_(std::move(options)), source_(source), muxer_(options_.name, file) {
        if (source == nullptr) {
            video_.emplace(options_, muxer_);
            muxer_.start();
            return;
        }
        const AVFormatContext& input = source->packets().file();
        const AVStream& video = source->packets().video();
        add_stream(video);
        for (const AVStream* stream : streams_of(input)) {
            if (stream != &video) add_stream(*stream);
        }
        if (!options_.strips_tags) copy_tags(input.metadata, muxer_.file().metadata);
        for (const AVChapter* chapter : std::span(input.chapters, input.nb_chapters)) add_chapter(*chapter);
        muxer_.start();
        source->pass_packets_to([this](Packet packet) { carry(std::move(packet)); });
    }

    [[nodiscard]] const VideoFormat& format() const override { return video_->format(); }
    void write(const SourceFrame& frame, std::string_view planes) override { video_->write(frame, planes); }

    void finish() override {
        video_->finish();
        for (const auto& entry : carriers_) entry.second(nullptr);
        muxer_.finish();
    }

private:
    void add_stream(const AVStream& from) {
        const unsigned before = muxer_.file().nb_streams;
        if (&from == &source_->packets().video()) {
            add_video();
        } else if (Carrier carrier = carrier_for(from)) {
            carriers_[from.index] = std::move(carrier);
        }
        if (muxer_.file().nb_streams == before) return;
        AVStream& added = *muxer_.file().streams[before];
        added.disposition = from.disposition;
        if (!options_.strips_tags || from.codecpar->codec_type != AVMEDIA_TYPE_VIDEO)
            copy_tags(from.metadata, added.metadata);
    }

    void add_video() {
        AVStream& stream = video_.emplace(options_, muxer_).stream();
        for (const AVPacketSideDataType type :
             {AV_PKT_DATA_MASTERING_DISPLAY_METADATA, AV_PKT_DATA_CONTENT_LIGHT_LEVEL, AV_PKT_DATA_SPHERICAL,
              AV_PKT_DATA_STEREO3D}) {
            if (const std::string data = source_->video_side_data(type); !data.empty())
                add_side_data(stream, type, data);
        }
        if (format().orientation == 1) return;
        // Its shift is of the old size, and players do without.
        std::string matrix = source_->video_side_data(AV_PKT_DATA_DISPLAYMATRIX);
        std::memset(&matrix[6 * sizeof(std::int32_t)], 0, 2 * sizeof(std::int32_t));
        add_side_data(stream, AV_PKT_DATA_DISPLAYMATRIX, matrix);
    }

    Carrier carrier_for(const AVStream& from) {
        const AVCodecParameters& kind = *from.codecpar;
        const bool is_audio = kind.codec_type == AVMEDIA_TYPE_AUDIO;
        const bool is_subtitle = kind.codec_type == AVMEDIA_TYPE_SUBTITLE;
        const bool is_cover = (from.disposition & AV_DISPOSITION_ATTACHED_PIC) != 0;
        if (((is_audio || is_subtitle) && muxer_.can_hold(kind)) ||
            (kind.codec_type == AVMEDIA_TYPE_ATTACHMENT && muxer_.is_among("matroska")) ||
            (is_cover && muxer_.is_among("mp4 ipod") && !source_->is_cut_at_start()))
            return copier(from);
        Carrier carrier;
        if (is_audio) carrier = transcode_audio(from, muxer_);
        if (is_subtitle) carrier = transcode_subtitles(from, muxer_);
        const char* type = av_get_media_type_string(kind.codec_type);
        const std::string what = fmt::format("{} stream {} ({})", type != nullptr ? type : "unknown",
                                             from.index, avcodec_get_name(kind.codec_id));
        if (carrier) {
            options_.warn(fmt::format("{} becomes {}, since {} cannot hold it", what,
                                      avcodec_get_name(streams_of(muxer_.file()).back()->codecpar->codec_id),
                                      muxer_.file().oformat->name));
        } else if (kind.codec_type != AVMEDIA_TYPE_DATA) {
            // Those are chapters' titles, timecodes and a camera's own notes.
            options_.warn(what + " is left out");
        }
        return carrier;
    }

    Carrier copier(const AVStream& from) {
        AVStream& stream = muxer_.add_stream();
        muxer_.check(avcodec_parameters_copy(stream.codecpar, from.codecpar));
        stream.codecpar->codec_tag = 0;
        stream.time_base = from.time_base;
        return [this, &stream, tick = from.time_base](Packet packet) {
            if (packet) muxer_.write(std::move(packet), stream, tick);
        };
    }

    /// In `tick` from the output's start: where the span ends.
    [[nodiscard]] std::int64_t span_end(AVRational tick) const {
        const std::optional<std::int64_t> end = source_->end();
        return end ? av_rescale_q(*end - source_->origin(), microsecond, tick) : INT64_MAX;
    }

    void add_chapter(const AVChapter& from) {
        const std::int64_t origin = av_rescale_q(source_->origin(), microsecond, from.time_base);
        const std::int64_t start = std::max<std::int64_t>(from.start - origin, 0);
        const std::int64_t end = std::min(from.end - origin, span_end(from.time_base));
        if (end <= start) return;
        auto* chapter = static_cast<AVChapter*>(allocated(av_mallocz(sizeof(AVChapter))));
        *chapter = {from.id, from.time_base, start, end, nullptr};
        av_dict_copy(&chapter->metadata, from.metadata, 0);
        av_dynarray_add(&muxer_.file().chapters, reinterpret_cast<int*>(&muxer_.file().nb_chapters), chapter);
    }

    void carry(Packet packet) {
        const auto carrier = carriers_.find(packet->stream_index);
        if (carrier == carriers_.end()) return;
        const AVStream& from = *source_->packets().file().streams[packet->stream_index];
        if (packet->pts == AV_NOPTS_VALUE) packet->pts = packet->dts;
        if (packet->pts != AV_NOPTS_VALUE) {
            packet->dts = packet->pts -= av_rescale_q(source_->origin(), microsecond, from.time_base);
            const std::int64_t end = span_end(from.time_base);
            if (packet->pts >= end) return;
            if (from.codecpar->codec_type == AVMEDIA_TYPE_SUBTITLE) {
                const std::int64_t last = std::min(av_sat_add64(packet->pts, packet->duration), end);
                if (packet->pts < 0 && last > 0) packet->dts = packet->pts = 0;
                packet->duration = last - packet->pts;
            }
            if (packet->pts < 0 && source_->is_cut_at_start()) return;
        }
        carrier->second(std::move(packet));
    }

    OutputOptions options_;
    Input* source_;
    Muxer muxer_;
    std::optional<VideoEncoder> video_;
    std::map<int, Carrier> carriers_;  ///< By the source's stream.
};

std::unique_ptr<VideoInput> open_input(InputOptions options) {
    return std::make_unique<Input>(std::move(options));
}

bool writes(const std::filesystem::path& name) {
    return container_for(name) != nullptr;
}

std::unique_ptr<VideoOutput> open_output(OutputOptions options, OutputFile& file, VideoInput* source) {
    capture_log();
    return std::make_unique<Output>(std::move(options), file, static_cast<Input*>(source));
}

}  // namespace
}  // namespace klens::av

KLENS_MODULE_EXPORT klens::Ffmpeg klens_ffmpeg{klens::av::open_input, klens::av::writes,
                                               klens::av::open_output};
