#include "demuxer.hpp"

#include <fmt/format.h>

#include "endings.hpp"
#include "image/allocation.hpp"

namespace klens::av {
namespace {

int read_pipe(void* pipe, std::uint8_t* into, int wanted) try {
    const std::size_t count = static_cast<InputFile*>(pipe)->read(
        {reinterpret_cast<char*>(into), static_cast<std::size_t>(wanted)});
    return count == 0 ? AVERROR_EOF : static_cast<int>(count);
} catch (const Error&) {
    return AVERROR(EIO);
}

}  // namespace

PacketReader::PacketReader(const InputOptions& options) : options_(options) {
    capture_log();
    AVFormatContext* file = allocated(avformat_alloc_context());
    file->interrupt_callback = {
        [](void* self) { return static_cast<int>(static_cast<PacketReader*>(self)->has_given_up()); }, this};
    if (options.pipe != nullptr) {
        constexpr int buffer_bytes = 1 << 16;
        io_.reset(allocated(avio_alloc_context(static_cast<std::uint8_t*>(av_malloc(buffer_bytes)),
                                               buffer_bytes, 0, options.pipe, read_pipe, nullptr, nullptr)));
        file->pb = io_.get();
    }
    // A playlist may name other files, and nothing on a network. The prefix keeps a colon in the name from
    // meaning anything.
    av_opt_set(file, "protocol_whitelist", "file", 0);
    const std::string url = (options.camera != nullptr ? "" : "file:") + options.path.string();
    take_complaint();
    check(avformat_open_input(&file, url.c_str(), static_cast<const AVInputFormat*>(options.camera), nullptr),
          "");
    file_.reset(file);
    find_streams();
    const int best = av_find_best_stream(file, AVMEDIA_TYPE_VIDEO, -1, -1, nullptr, 0);
    // FFmpeg would draw a text file's letters.
    if (best < 0 || (file->streams[best]->disposition & AV_DISPOSITION_ATTACHED_PIC) != 0 ||
        file->streams[best]->codecpar->codec_id == AV_CODEC_ID_ANSI)
        throw Error("it holds no video");
    video_ = file->streams[best];
}

std::size_t PacketReader::most_pixels() const {
    // A playlist's own length says nothing, but it has no frames of its own either.
    const std::int64_t bytes = file_->pb == nullptr ? -1 : avio_size(file_->pb);
    return bytes <= 0 ? max_pixels : credible_pixels(bytes, std::size_t{8192} * 4352);
}

/// It decodes their first frames.
void PacketReader::find_streams() {
    std::vector<AVDictionary*> limits(file_->nb_streams);
    for (AVDictionary*& limit : limits)
        av_dict_set_int(&limit, "max_pixels", static_cast<std::int64_t>(most_pixels()), 0);
    const int code = avformat_find_stream_info(file_.get(), limits.empty() ? nullptr : limits.data());
    for (AVDictionary*& limit : limits) av_dict_free(&limit);
    check(code, "");
}

Packet PacketReader::read() {
    Packet packet(allocated(av_packet_alloc()));
    take_complaint();
    const int code = has_given_up() ? AVERROR_EXIT : av_read_frame(file_.get(), packet.get());
    if (code < 0) {
        judge_end(code);
        return nullptr;
    }
    last_complaint_ = (packet->flags & AV_PKT_FLAG_CORRUPT) != 0 ? "its last packet is incomplete" : "";
    last_position_ = std::max(last_position_, packet->pos);
    const std::int64_t time = packet->pts != AV_NOPTS_VALUE ? packet->pts : packet->dts;
    if (time != AV_NOPTS_VALUE)
        latest_end_ =
            std::max(latest_end_, av_rescale_q(av_sat_add64(time, packet->duration),
                                               file_->streams[packet->stream_index]->time_base, microsecond));
    if (options_.keeps_other_streams) close_jump(*packet);
    return packet;
}

bool PacketReader::seek(std::int64_t ticks) {
    last_time_.reset();
    jumps_ = 0;
    truncation_.reset();
    return av_seek_frame(file_.get(), video_->index, ticks, AVSEEK_FLAG_BACKWARD) >= 0;
}

/// The clock of a broadcast, or of joined transport streams, may start anew.
void PacketReader::close_jump(AVPacket& packet) {
    if ((file_->iformat->flags & AVFMT_TS_DISCONT) == 0 || packet.dts == AV_NOPTS_VALUE) return;
    const AVRational tick = file_->streams[packet.stream_index]->time_base;
    if (packet.stream_index == video_->index) {
        const std::int64_t time = av_rescale_q(packet.dts, tick, microsecond);
        const std::int64_t step = time - last_time_.value_or(time);
        if (step < -AV_TIME_BASE / 10 || step > std::int64_t{10} * AV_TIME_BASE)
            jumps_ += step - av_rescale_q(packet.duration, tick, microsecond);
        last_time_ = time;
    }
    packet.dts -= av_rescale_q(jumps_, microsecond, tick);
    if (packet.pts != AV_NOPTS_VALUE) packet.pts -= av_rescale_q(jumps_, microsecond, tick);
}

void PacketReader::judge_end(int code) {
    if (code == AVERROR_EXIT || truncation_) return;
    const std::string said = code == AVERROR_EOF ? take_complaint() : cause_of(code);
    if (states_length() && latest_end_ > 0 &&
        latest_end_ < file_->duration - (said.empty() ? AV_TIME_BASE : 0)) {
        truncation_ = fmt::format("it ends at {:.2f} of its {:.2f} seconds", 1e-6 * latest_end_,
                                  1e-6 * file_->duration);
    } else if (!said.empty() || !last_complaint_.empty()) {
        truncation_ = said.empty() ? last_complaint_ : said;
    } else if (lacks_its_end(*file_, last_position_)) {
        truncation_ = "the container's end is missing";
    }
}

}  // namespace klens::av
