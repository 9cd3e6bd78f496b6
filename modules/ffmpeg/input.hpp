#pragma once

#include "demuxer.hpp"
#include "planes.hpp"

namespace klens::av {

class Input final : public VideoInput {
public:
    explicit Input(InputOptions options);

    [[nodiscard]] const ClipInfo& info() const override { return info_; }
    std::optional<SourceFrame> next(const Room& room) override;
    std::optional<std::int64_t> count_frames(std::chrono::steady_clock::time_point deadline) override;
    void seek(std::int64_t frame) override;

    [[nodiscard]] const PacketReader& packets() const { return *reader_; }
    /// In microseconds of the file's clock: what becomes time 0, and where the span ends.
    [[nodiscard]] std::int64_t origin() const { return origin_; }
    [[nodiscard]] std::optional<std::int64_t> end() const;
    [[nodiscard]] bool is_cut_at_start() const { return options_.span.from > 0; }
    /// The stream's side data, or else the first frame's. Empty if there is none.
    [[nodiscard]] std::string video_side_data(AVPacketSideDataType type) const;
    /// `receive` gets the other streams' packets from the start, on whichever thread reads.
    void pass_packets_to(std::function<void(Packet)> receive);

private:
    void restart();
    bool decode();
    void feed();
    void note_damage();
    void pass_on(Packet packet);
    void go_to(std::int64_t ticks, std::int64_t lead);
    void finish_other_streams();
    void describe();
    bool apply_colour_tags(VideoFormat& format) const;
    [[nodiscard]] std::int64_t in_ticks(std::int64_t microseconds) const;
    [[nodiscard]] Error failure(std::string_view cause) const;

    InputOptions options_;
    std::optional<PacketReader> reader_;
    Codec decoder_;
    ClipInfo info_;
    PlaneCopier copier_;
    std::int64_t origin_ = 0;
    std::int64_t first_timestamp_ = 0;

    Frame frame_{allocated(av_frame_alloc())};
    Frame first_frame_{allocated(av_frame_alloc())};  ///< Only its properties.
    bool has_frame_ = false;                          ///< One is decoded, and has not been given out.
    std::optional<std::int64_t> timestamp_;           ///< Of the last that was decoded.
    std::int64_t duration_ = 0;
    std::size_t damaged_ = 0;
    std::size_t whole_since_ = 0;  ///< The frames since the last damaged one.

    std::function<void(Packet)> receive_;
    std::vector<Packet> waiting_;

    std::optional<std::int64_t> count_;
    std::vector<std::int64_t> index_;  ///< Each frame's timestamp, if the packets tell.
};

}  // namespace klens::av
