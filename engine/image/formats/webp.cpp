#include <webp/decode.h>
#include <webp/demux.h>

#include <memory>

#include "image/formats/formats.hpp"
#include "image/pixels.hpp"
#include "image/profile.hpp"

namespace klens::formats {

/// Of an animation, the first frame.
Image decode_webp(std::string_view content) {
    const WebPData data{reinterpret_cast<const std::uint8_t*>(content.data()), content.size()};
    const std::unique_ptr<WebPDemuxer, decltype(&WebPDemuxDelete)> file(WebPDemux(&data), WebPDemuxDelete);
    WebPIterator frame{};
    if (!file || WebPDemuxGetFrame(file.get(), 1, &frame) == 0) throw damaged("its chunks cannot be read");
    Image image(checked_size(WebPDemuxGetI(file.get(), WEBP_FF_CANVAS_WIDTH),
                             WebPDemuxGetI(file.get(), WEBP_FF_CANVAS_HEIGHT)),
                Depth::U8);
    const int pitch = 4 * image.size().width;
    const std::span<std::uint8_t> place = channels<std::uint8_t>(image).subspan(
        static_cast<std::size_t>(frame.y_offset) * pitch + std::size_t{4} * frame.x_offset);
    if (WebPDecodeRGBAInto(frame.fragment.bytes, frame.fragment.size, place.data(), place.size(), pitch) ==
        nullptr)
        throw damaged("its pixels cannot be read");

    const auto chunk = [&](const char* name) {
        WebPChunkIterator found{};
        WebPDemuxGetChunk(file.get(), name, 1, &found);
        return std::string_view(reinterpret_cast<const char*>(found.chunk.bytes), found.chunk.size);
    };
    adopt_profile(image, chunk("ICCP"));
    return upright(std::move(image), exif_orientation(chunk("EXIF")));
}

}  // namespace klens::formats
