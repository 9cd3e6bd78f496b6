#include "planes.hpp"

extern "C" {
#include <libavutil/imgutils.h>
#include <libswscale/swscale.h>
}
#include <fmt/format.h>

namespace klens::av {
namespace {

AVPixelFormat without_jpeg(int pixels) {
    std::string name = av_get_pix_fmt_name(static_cast<AVPixelFormat>(pixels));
    return av_get_pix_fmt((name.starts_with("yuvj") ? name.erase(3, 1) : name).c_str());
}

Frame frame_over(const char* planes, const VideoFormat& format, Size size) {
    Frame frame(allocated(av_frame_alloc()));
    frame->format = pixels_for(format);
    frame->width = format.plane_size(0, size).width;
    frame->height = format.plane_size(0, size).height;
    for (std::size_t i = 0; i < format.planes(); ++i) {
        frame->data[i] =
            reinterpret_cast<std::uint8_t*>(const_cast<char*>(planes + format.plane_offset(i, size)));
        frame->linesize[i] = format.plane_size(i, size).width * format.sample_bytes();
    }
    return frame;
}

bool are_alike(const AVFrame& a, const AVFrame& b) {
    return without_jpeg(a.format) == without_jpeg(b.format) && a.width == b.width && a.height == b.height;
}

/// libswscale reads and writes beyond the ends of rows.
AVFrame& padded_like(const AVFrame& model, Frame& kept) {
    if (!kept) kept = new_frame(static_cast<AVPixelFormat>(model.format), {model.width, model.height});
    return *kept;
}

}  // namespace

Frame new_frame(AVPixelFormat pixels, Size size) {
    Frame frame(allocated(av_frame_alloc()));
    frame->format = pixels;
    frame->width = size.width;
    frame->height = size.height;
    check(av_frame_get_buffer(frame.get(), 0), "");
    return frame;
}

VideoFormat planes_for(AVPixelFormat pixels) {
    const AVPixFmtDescriptor& about = *av_pix_fmt_desc_get(pixels);
    const bool is_rgb = (about.flags & (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL)) != 0 ||
                        std::string_view(about.name).starts_with("xyz");
    const bool has_alpha = (about.flags & AV_PIX_FMT_FLAG_ALPHA) != 0;
    VideoFormat format{.bits = std::clamp(about.comp[0].depth, 8, 16),
                       .gray = !is_rgb && about.nb_components == 1,
                       .alpha = has_alpha,
                       .half_width = about.log2_chroma_w > 0,
                       .half_height = about.log2_chroma_w > 0 && about.log2_chroma_h > 0};
    if (is_rgb) format.matrix = VideoFormat::rgb;
    if (is_rgb || is_jpeg(pixels) || about.nb_components < 3) format.range = ColourRange::Full;
    while (format.bits < 16 && av_get_pix_fmt_name(pixels_for(format)) == nullptr) ++format.bits;
    return format;
}

AVPixelFormat pixels_for(const VideoFormat& format) {
    const char* sampling =
        std::array{"444", "422", "420"}.at((format.half_width ? 1 : 0) + (format.half_height ? 1 : 0));
    const char* alpha = format.alpha ? "a" : "";
    std::string name = format.matrix == VideoFormat::rgb ? fmt::format("gbr{}p", alpha)
                                                         : fmt::format("yuv{}{}p", alpha, sampling);
    if (format.gray) name = "gray";
    return av_get_pix_fmt((format.bits == 8 ? name : name + std::to_string(format.bits)).c_str());
}

bool is_jpeg(AVPixelFormat pixels) {
    return without_jpeg(pixels) != pixels;
}

PlaneCopier::~PlaneCopier() {
    sws_freeContext(scaler_);
}

void PlaneCopier::copy(const AVFrame& from, AVFrame& to, ColourRange range) {
    if (are_alike(from, to)) {
        std::array<const std::uint8_t*, 4> planes{from.data[0], from.data[1], from.data[2], from.data[3]};
        av_image_copy(to.data, to.linesize, planes.data(), from.linesize,
                      static_cast<AVPixelFormat>(to.format), to.width, to.height);
        return;
    }
    scaler_ = sws_getCachedContext(scaler_, from.width, from.height, without_jpeg(from.format), to.width,
                                   to.height, without_jpeg(to.format),
                                   SWS_BICUBIC | SWS_ACCURATE_RND | SWS_FULL_CHR_H_INT | SWS_FULL_CHR_H_INP,
                                   nullptr, nullptr, nullptr);
    if (scaler_ == nullptr)
        throw Error(
            fmt::format("FFmpeg cannot convert {} pixels", av_get_pix_fmt_name(without_jpeg(from.format))));
    const int* table = sws_getCoefficients(SWS_CS_DEFAULT);
    const int full = static_cast<int>(range == ColourRange::Full);
    sws_setColorspaceDetails(scaler_, table, full, table, full, 0, 1 << 16, 1 << 16);
    check(sws_scale(scaler_, from.data, from.linesize, 0, from.height, to.data, to.linesize), "");
}

void PlaneCopier::read(const AVFrame& from, std::span<char> planes, const VideoFormat& format, Size size) {
    const Frame to = frame_over(planes.data(), format, size);
    if (!are_alike(from, *to)) copy(from, padded_like(*to, padded_), format.range);
    copy(are_alike(from, *to) ? from : *padded_, *to, format.range);
}

void PlaneCopier::write(std::string_view planes, const VideoFormat& format, Size size, AVFrame& to) {
    const Frame from = frame_over(planes.data(), format, size);
    if (!are_alike(*from, to)) copy(*from, padded_like(*from, padded_), format.range);
    copy(are_alike(*from, to) ? *from : *padded_, to, format.range);
}

}  // namespace klens::av
