// The kinds of BMP that stb_image refuses.
extern "C" {
#include <libavutil/imgutils.h>
}

#include "image/formats/formats.hpp"
#include "planes.hpp"
#include "support/libexec.hpp"

namespace klens::av {
namespace {

formats::Stored decode_bmp(std::string_view content) {
    capture_log();
    const AVCodec* codec = avcodec_find_decoder(AV_CODEC_ID_BMP);
    const Codec decoder(allocated(avcodec_alloc_context3(codec)));
    decoder->max_pixels = max_pixels;
    const Packet packet(allocated(av_packet_alloc()));
    const Frame frame(allocated(av_frame_alloc()));
    check(av_new_packet(packet.get(), static_cast<int>(std::min<std::size_t>(content.size(), INT_MAX))), "");
    content.copy(reinterpret_cast<char*>(packet->data), packet->size);
    int code = avcodec_open2(decoder.get(), codec, nullptr);
    if (code >= 0) code = avcodec_send_packet(decoder.get(), packet.get());
    if (code >= 0) code = avcodec_receive_frame(decoder.get(), frame.get());
    if (code < 0) throw damaged(cause_of(code));
    // Damage inside a run is only logged.
    if (const std::string said = take_complaint(); !said.empty()) throw damaged(said);

    const Frame rgba = new_frame(AV_PIX_FMT_RGBA, {frame->width, frame->height});
    PlaneCopier().copy(*frame, *rgba, ColourRange::Full);
    formats::Stored stored{Image(checked_size(frame->width, frame->height), Depth::U8)};
    av_image_copy_plane(reinterpret_cast<std::uint8_t*>(stored.pixels.bytes().data()), 4 * frame->width,
                        rgba->data[0], rgba->linesize[0], 4 * frame->width, frame->height);
    return stored;
}

}  // namespace
}  // namespace klens::av

KLENS_MODULE_EXPORT klens::formats::Decoder klens_bmp_decoder = klens::av::decode_bmp;
