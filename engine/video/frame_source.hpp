#pragma once

#include <functional>

#include "image/colour_tags.hpp"
#include "image/decode.hpp"
#include "image/video_format.hpp"

namespace klens {

struct Ratio {
    int top = 0;
    int bottom = 1;

    [[nodiscard]] double value() const { return static_cast<double>(top) / bottom; }
    [[nodiscard]] Ratio inverse() const { return {bottom, top}; }
    bool operator==(const Ratio&) const = default;
};

enum class Scan : std::uint8_t { Progressive, TopFirst, BottomFirst };

/// What holds for all frames of a clip.
struct ClipInfo {
    Size size;                              ///< Upright.
    std::optional<FrameEncoding> encoding;  ///< Unset if its frames are pictures.
    bool states_matrix = false;             ///< Otherwise it was inferred from the size.
    bool states_range = false;
    ColourTags colours;
    Ratio rate{25, 1};   ///< Frames a second; where that varies, the mean.
    Ratio base_rate;     ///< Where it varies, one that has a place for every frame. Otherwise 0.
    Ratio tick{1, 25};   ///< The seconds that timestamps count in.
    Ratio pixel_aspect;  ///< Upright. 0 if it is unknown.
    Scan scan = Scan::Progressive;
    bool has_sound = false;
    std::int64_t frames = 0;                           ///< An estimate, or 0.
    std::optional<std::vector<std::string>> y4m_tags;  ///< If it is Y4M: all but the size and range.
};

struct SourceFrame {
    std::int64_t timestamp = 0;  ///< These two are in ticks.
    std::int64_t duration = 1;
    std::optional<std::int64_t> file_number;  ///< Of a numbered picture.
    std::string y4m_tags;
    std::optional<VideoFormat> format;     ///< If its matrix or range is not the first frame's.
    std::function<PictureFile()> picture;  ///< If the clip has no encoding. Any thread may call it.
};

/// The part of a clip to take, in seconds from its start. Its first frame is the first at or after `from`.
struct TimeSpan {
    double from = 0;
    std::optional<double> to;

    [[nodiscard]] bool starts_after(std::int64_t ticks, Ratio tick) const {
        return from > 0 && is_before(ticks, tick, from);
    }
    [[nodiscard]] bool ends_by(std::int64_t ticks, Ratio tick) const {
        return to && !is_before(ticks, tick, *to);
    }

private:
    static bool is_before(std::int64_t ticks, Ratio tick, double seconds) {
        return static_cast<double>(ticks) * tick.value() < seconds - 1e-6;
    }
};

/// Frames, one after another. Failures throw Error, naming the file.
class FrameSource {
public:
    /// Gives the memory for a frame's bytes. It is asked only once there is a frame.
    using Room = std::function<std::span<char>()>;

    virtual ~FrameSource() = default;

    [[nodiscard]] virtual const ClipInfo& info() const = 0;
    /// Unset at the end.
    virtual std::optional<SourceFrame> next(const Room& room) = 0;
};

/// The input ends before it should. What came before is good.
class KLENS_API CutShort : public Error {
public:
    using Error::Error;
};

}  // namespace klens
