#pragma once

#include "av.hpp"

struct SwsContext;

// Between FFmpeg's frames and the planes of a VideoFormat.
namespace klens::av {

Frame new_frame(AVPixelFormat pixels, Size size);

/// The planes that hold such pixels with no loss. Its siting, range and any YUV matrix are the defaults.
VideoFormat planes_for(AVPixelFormat pixels);
AVPixelFormat pixels_for(const VideoFormat& format);
/// Whether it is one of the formats whose name says that it has the full range.
bool is_jpeg(AVPixelFormat pixels);

/// Copies planes. Pixels that are packed, or of another size, go through libswscale, with no change of range.
class PlaneCopier {
public:
    PlaneCopier() = default;
    PlaneCopier(const PlaneCopier&) = delete;
    PlaneCopier& operator=(const PlaneCopier&) = delete;
    ~PlaneCopier();

    void copy(const AVFrame& from, AVFrame& to, ColourRange range);
    void read(const AVFrame& from, std::span<char> planes, const VideoFormat& format, Size size);
    void write(std::string_view planes, const VideoFormat& format, Size size, AVFrame& to);

private:
    SwsContext* scaler_ = nullptr;
    Frame padded_;
};

}  // namespace klens::av
