#include "input.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <set>
#include <utility>

#include "image/allocation.hpp"
#include "support/text.hpp"

namespace klens::av {
namespace {

/// The nearest of EXIF's eight.
int orientation_in(std::string_view display_matrix) {
    std::array<std::int32_t, 9> m{};
    if (display_matrix.size() < sizeof m) return 1;
    std::memcpy(m.data(), display_matrix.data(), sizeof m);
    if (std::llabs(m[1]) > std::llabs(m[0]))
        return std::array{5, 6, 8, 7}.at((m[1] < 0 ? 2 : 0) + (m[3] < 0 ? 1 : 0));
    return std::array{1, 2, 4, 3}.at((m[4] < 0 ? 2 : 0) + (m[0] < 0 ? 1 : 0));
}

/// The container may know what the codec does not.
int either(int frames, int containers, int unspecified) {
    return frames != unspecified ? frames : containers;
}

std::int64_t microseconds_of(double seconds) {
    return std::llround(seconds * AV_TIME_BASE);
}

}  // namespace

Input::Input(InputOptions options) : options_(std::move(options)) {
    try {
        restart();
        const AVFormatContext& file = reader_->file();
        const bool has_own_clock = (file.iformat->flags & AVFMT_TS_DISCONT) != 0;
        const bool counts_from_start = has_own_clock || options_.span.from > 0;
        origin_ = (counts_from_start && file.start_time != AV_NOPTS_VALUE ? file.start_time : 0) +
                  microseconds_of(options_.span.from);
        if (!decode()) throw Error(reader_->truncation().value_or("no frame of it can be decoded"));
        first_timestamp_ = timestamp_.value();
        describe();
        // Sound may be stored a little ahead of its pictures.
        if (is_cut_at_start()) go_to(in_ticks(origin_), in_ticks(AV_TIME_BASE));
    } catch (const Error& error) {
        throw failure(error.what());
    }
}

Error Input::failure(std::string_view cause) const {
    return Error{fmt::format("cannot read {}: {}", options_.path.string(), cause)};
}

std::int64_t Input::in_ticks(std::int64_t microseconds) const {
    return av_rescale_q(microseconds, microsecond, reader_->video().time_base);
}

std::optional<std::int64_t> Input::end() const {
    if (!options_.span.to) return std::nullopt;
    const std::int64_t start = reader_->file().start_time;
    return (start == AV_NOPTS_VALUE ? 0 : start) + microseconds_of(*options_.span.to);
}

void Input::restart() {
    reader_.emplace(options_);
    decoder_ = open_decoder(reader_->video(), reader_->most_pixels());
    timestamp_.reset();
    has_frame_ = false;
    waiting_.clear();
}

/// Gives it the present frame's matrix and range. False if the matrix is only inferred.
bool Input::apply_colour_tags(VideoFormat& format) const {
    if (format.matrix == VideoFormat::rgb) return true;
    const AVCodecParameters& stated = *reader_->video().codecpar;
    const int matrix = either(frame_->colorspace, stated.color_space, AVCOL_SPC_UNSPECIFIED);
    const int range = either(frame_->color_range, stated.color_range, AVCOL_RANGE_UNSPECIFIED);
    const bool is_stated =
        matrix != AVCOL_SPC_UNSPECIFIED && matrix != AVCOL_SPC_RESERVED && matrix != AVCOL_SPC_RGB;
    format.matrix = is_stated ? matrix : inferred_matrix({frame_->width, frame_->height});
    if (range != AVCOL_RANGE_UNSPECIFIED)
        format.range = range == AVCOL_RANGE_JPEG ? ColourRange::Full : ColourRange::Limited;
    return is_stated;
}

void Input::describe() {
    check(av_frame_copy_props(first_frame_.get(), frame_.get()), "");
    AVStream& stream = reader_->video();
    VideoFormat format = planes_for(static_cast<AVPixelFormat>(frame_->format));
    format.orientation = orientation_in(video_side_data(AV_PKT_DATA_DISPLAYMATRIX));
    const Size stored = checked_size(frame_->width, frame_->height);
    info_.size = format.is_turned() ? Size{stored.height, stored.width} : stored;

    const AVCodecParameters& stated = *stream.codecpar;
    const int siting = either(frame_->chroma_location, stated.chroma_location, AVCHROMA_LOC_UNSPECIFIED);
    info_.colours = {either(frame_->color_primaries, stated.color_primaries, AVCOL_PRI_UNSPECIFIED),
                     either(frame_->color_trc, stated.color_trc, AVCOL_TRC_UNSPECIFIED)};
    info_.states_matrix = apply_colour_tags(format);
    info_.states_range =
        format.matrix == VideoFormat::rgb ||
        either(frame_->color_range, stated.color_range, AVCOL_RANGE_UNSPECIFIED) != AVCOL_RANGE_UNSPECIFIED;
    if (format.half_width && siting > AVCHROMA_LOC_UNSPECIFIED && siting < AVCHROMA_LOC_NB)
        format.siting = static_cast<VideoFormat::Siting>(siting - AVCHROMA_LOC_LEFT);
    info_.encoding = format;

    const auto is_usable = [](AVRational rate, double most) {
        return rate.num > 0 && rate.den > 0 && av_q2d(rate) < most;
    };
    const AVRational base = av_guess_frame_rate(&reader_->file(), &stream, frame_.get());
    const AVRational rate = is_usable(stream.avg_frame_rate, 1000) ? stream.avg_frame_rate : base;
    if (is_usable(rate, INFINITY)) info_.rate = {rate.num, rate.den};
    if (is_usable(base, 241) && av_cmp_q(base, rate) > 0) info_.base_rate = {base.num, base.den};
    info_.has_sound = av_find_best_stream(&reader_->file(), AVMEDIA_TYPE_AUDIO, -1, -1, nullptr, 0) >= 0;
    info_.tick = {stream.time_base.num, stream.time_base.den};
    const AVRational aspect = av_guess_sample_aspect_ratio(&reader_->file(), &stream, frame_.get());
    if (aspect.num > 0)
        info_.pixel_aspect =
            format.is_turned() ? Ratio{aspect.den, aspect.num} : Ratio{aspect.num, aspect.den};
    info_.scan = scan_of(*frame_);
    const double length =
        stream.duration > 0 ? av_q2d(stream.time_base) * stream.duration : 1e-6 * reader_->file().duration;
    const double seconds = std::min(length, options_.span.to.value_or(length)) - options_.span.from;
    info_.frames = std::llround(std::clamp(seconds * info_.rate.value(), 0.0, 1e12));
}

std::string Input::video_side_data(AVPacketSideDataType type) const {
    std::string data = side_data(reader_->video(), type);
    for (const auto& [in_stream, in_frame] :
         {std::pair(AV_PKT_DATA_DISPLAYMATRIX, AV_FRAME_DATA_DISPLAYMATRIX),
          std::pair(AV_PKT_DATA_MASTERING_DISPLAY_METADATA, AV_FRAME_DATA_MASTERING_DISPLAY_METADATA),
          std::pair(AV_PKT_DATA_CONTENT_LIGHT_LEVEL, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL)}) {
        const AVFrameSideData* found = av_frame_get_side_data(first_frame_.get(), in_frame);
        if (data.empty() && in_stream == type && found != nullptr)
            data.assign(reinterpret_cast<const char*>(found->data), found->size);
    }
    return data;
}

void Input::pass_packets_to(std::function<void(Packet)> receive) {
    receive_ = std::move(receive);
    for (Packet& packet : std::exchange(waiting_, {})) receive_(std::move(packet));
}

void Input::pass_on(Packet packet) {
    if (receive_) return receive_(std::move(packet));
    if (!options_.keeps_other_streams) return;
    const AVRational tick = reader_->file().streams[packet->stream_index]->time_base;
    const bool is_long_past =
        is_cut_at_start() && packet->pts != AV_NOPTS_VALUE &&
        av_rescale_q(av_sat_add64(packet->pts, packet->duration), tick, microsecond) < origin_ - AV_TIME_BASE;
    if (!is_long_past) waiting_.push_back(std::move(packet));
}

void Input::note_damage() {
    ++damaged_;
    whole_since_ = 0;
}

void Input::feed() {
    Packet packet = reader_->read();
    if (packet && packet->stream_index != reader_->video().index) return pass_on(std::move(packet));
    // What comes before the first key frame, after a seek or in a broadcast, is no damage.
    if (avcodec_send_packet(decoder_.get(), packet.get()) < 0 && packet && timestamp_) note_damage();
}

bool Input::decode() {
    constexpr int most_failures = 1000;  // A decoder that is being drained may repeat its error for ever.
    for (int failures = 0; failures < most_failures;) {
        const int code = avcodec_receive_frame(decoder_.get(), frame_.get());
        if (code == AVERROR_EOF || reader_->has_given_up()) break;
        if (code == AVERROR(EAGAIN)) {
            failures = 0;
            feed();
        } else if (code < 0) {
            ++failures;
            if (timestamp_) note_damage();
        } else {
            ++whole_since_;
            if (frame_->decode_error_flags != 0) note_damage();
            const std::int64_t stated = frame_->best_effort_timestamp;
            const bool is_usable = stated != AV_NOPTS_VALUE && (!timestamp_ || stated > *timestamp_);
            const std::int64_t following =
                timestamp_ ? *timestamp_ + (stated == AV_NOPTS_VALUE ? duration_ : 1) : 0;
            timestamp_ = is_usable ? stated : following;
            duration_ = duration_of(*frame_) > 0
                            ? duration_of(*frame_)
                            : std::max<std::int64_t>(in_ticks(microseconds_of(1 / info_.rate.value())), 1);
            return has_frame_ = true;
        }
    }
    return has_frame_ = false;
}

/// Leaves the first frame at or after that time decoded. Some containers' seeks end beyond their goal.
void Input::go_to(std::int64_t ticks, std::int64_t lead) {
    const std::int64_t second = std::max<std::int64_t>(in_ticks(AV_TIME_BASE), 1);
    const bool has_times =
        options_.pipe == nullptr && (reader_->file().iformat->flags & AVFMT_NOTIMESTAMPS) == 0;
    for (bool is_near = !has_times ||
                        (timestamp_ && *timestamp_ < ticks && ticks - *timestamp_ < second / 2 + lead);
         !is_near; lead = 4 * lead + second) {
        if (ticks - lead <= first_timestamp_ || !reader_->seek(ticks - lead)) {
            restart();
            is_near = true;
        } else {
            avcodec_flush_buffers(decoder_.get());
            timestamp_.reset();
            waiting_.clear();
        }
        // Only from a key frame on are the pictures right.
        while (decode() && !is_near && frame_->pict_type != AV_PICTURE_TYPE_I &&
               frame_->pict_type != AV_PICTURE_TYPE_NONE && *timestamp_ <= ticks) {
        }
        is_near = is_near || reader_->has_given_up() ||
                  (has_frame_ && frame_->best_effort_timestamp != AV_NOPTS_VALUE && *timestamp_ <= ticks);
    }
    while (timestamp_ && *timestamp_ < ticks && decode()) {
    }
    damaged_ = 0;
}

/// Reads on until the sound has reached the span's end too.
void Input::finish_other_streams() {
    std::set<int> behind;
    for (const AVStream* stream : streams_of(reader_->file())) {
        if (receive_ && stream->codecpar->codec_type == AVMEDIA_TYPE_AUDIO) behind.insert(stream->index);
    }
    while (Packet packet = behind.empty() ? nullptr : reader_->read()) {
        const AVRational tick = reader_->file().streams[packet->stream_index]->time_base;
        const std::int64_t beyond =
            packet->dts == AV_NOPTS_VALUE ? -1 : av_rescale_q(packet->dts, tick, microsecond) - end().value();
        if (beyond >= 0) behind.erase(packet->stream_index);
        if (beyond > std::int64_t{10} * AV_TIME_BASE) behind.clear();
        if (packet->stream_index != reader_->video().index) pass_on(std::move(packet));
    }
}

std::optional<SourceFrame> Input::next(const Room& room) {
    const bool has_ended = !has_frame_ && !decode();
    const bool is_beyond = !has_ended && end() && *timestamp_ >= in_ticks(*end());
    if (is_beyond) finish_other_streams();
    if (has_ended || is_beyond) {
        // The last packet's frame may be shown before a few others.
        const bool ends_badly = !reader_->states_length() && damaged_ != 0 && whole_since_ < 4;
        if (has_ended && (reader_->truncation() || ends_badly))
            throw CutShort(fmt::format("{} is cut short or damaged: {}", options_.path.string(),
                                       reader_->truncation().value_or("its last frame is incomplete")));
        if (damaged_ != 0 && options_.warn)
            options_.warn(fmt::format("{} is damaged: {} could not be decoded whole", options_.path.string(),
                                      counted(std::exchange(damaged_, 0), "frame", "frames")));
        return std::nullopt;
    }
    has_frame_ = false;
    const std::span<char> planes = room();
    const auto& first = std::get<VideoFormat>(info_.encoding.value());
    VideoFormat own = first;
    apply_colour_tags(own);
    try {
        copier_.read(*frame_, planes, own, info_.size);
    } catch (const Error& error) {
        throw failure(error.what());
    }
    return SourceFrame{.timestamp = *timestamp_ - in_ticks(origin_),
                       .duration = duration_,
                       .format = own == first ? std::nullopt : std::optional(own)};
}

std::optional<std::int64_t> Input::count_frames(std::chrono::steady_clock::time_point deadline) {
    if (count_ || std::chrono::steady_clock::now() >= deadline) return count_;
    PacketReader reader(options_);
    for (AVStream* stream : streams_of(reader.file()))
        stream->discard = stream == &reader.video() ? AVDISCARD_DEFAULT : AVDISCARD_ALL;
    std::vector<std::int64_t> shown;
    std::vector<std::int64_t> decoded;
    while (const Packet packet = reader.read()) {
        if (std::chrono::steady_clock::now() >= deadline) return std::nullopt;
        if (packet->stream_index != reader.video().index || (packet->flags & AV_PKT_FLAG_DISCARD) != 0)
            continue;
        if (packet->pts != AV_NOPTS_VALUE && packet->pts < first_timestamp_) continue;
        shown.push_back(packet->pts);
        decoded.push_back(packet->dts);
    }
    if (reader.has_given_up()) return std::nullopt;
    const auto is_whole = [](const std::vector<std::int64_t>& times) {
        return std::ranges::count(times, AV_NOPTS_VALUE) == 0;
    };
    count_ = static_cast<std::int64_t>(shown.size());
    if (is_whole(shown)) {
        std::ranges::sort(index_ = shown);
    } else if (is_whole(decoded)) {
        // As in AVI. A frame is then shown at the time of a later packet.
        for (const std::int64_t time : decoded) index_.push_back(time - decoded.front() + first_timestamp_);
    }
    std::erase(decoded, AV_NOPTS_VALUE);
    if (!std::ranges::is_sorted(decoded) || std::ranges::adjacent_find(index_) != index_.end())
        index_.clear();
    return count_;
}

void Input::seek(std::int64_t frame) try {
    if (frame != 0 && !count_frames(std::chrono::steady_clock::time_point::max())) return;
    if (frame == 0 || index_.empty()) {
        restart();
        for (std::int64_t i = 0; i <= frame && decode(); ++i) {
        }
        return;
    }
    go_to(frame < std::ssize(index_) ? index_[frame] : index_.back() + 1, 0);
} catch (const Error& error) {
    throw failure(error.what());
}

}  // namespace klens::av
