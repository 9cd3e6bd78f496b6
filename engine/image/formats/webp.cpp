#include <webp/decode.h>
#include <webp/demux.h>
#include <webp/encode.h>
#include <webp/mux.h>

#include <memory>

#include "image/formats/formats.hpp"
#include "image/pixels.hpp"

namespace klens::formats {

/// Of an animation, the first frame.
Stored decode_webp(std::string_view content) {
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
        return bytes_at(found.chunk.bytes, found.chunk.size);
    };
    return {.pixels = std::move(image),
            .icc = chunk("ICCP"),
            .metadata = {.exif = chunk("EXIF"), .xmp = chunk("XMP ")}};
}

std::string encode_webp(const Image& image, const Writing& writing) {
    const auto [width, height] = image.size();
    if (std::max(width, height) > WEBP_MAX_DIMENSION) throw Error("a WebP's sides end at 16383 pixels");
    const auto check = [](bool succeeded) {
        if (!succeeded) throw Error("libwebp could not encode it");
    };
    WebPConfig config;
    WebPPicture picture;
    WebPMemoryWriter coded;
    check(WebPConfigInit(&config) != 0 && WebPPictureInit(&picture) != 0);
    WebPMemoryWriterInit(&coded);
    const std::unique_ptr<WebPPicture, decltype(&WebPPictureFree)> picture_owner(&picture, WebPPictureFree);
    const std::unique_ptr<WebPMemoryWriter, decltype(&WebPMemoryWriterClear)> owner(&coded,
                                                                                    WebPMemoryWriterClear);
    config.lossless = config.exact = static_cast<int>(writing.quality == 100);
    if (config.lossless == 0) config.quality = static_cast<float>(writing.quality);
    config.thread_level = 1;
    picture.use_argb = 1;
    picture.width = width;
    picture.height = height;
    picture.writer = WebPMemoryWrite;
    picture.custom_ptr = &coded;
    check(WebPPictureImportRGBA(&picture, channels<std::uint8_t>(image).data(), 4 * width) != 0 &&
          WebPEncode(&config, &picture) != 0);

    const WebPData pixels{coded.mem, coded.size};
    const std::unique_ptr<WebPMux, decltype(&WebPMuxDelete)> file(WebPMuxCreate(&pixels, 0), WebPMuxDelete);
    for (const auto& [name, text] :
         {std::pair("ICCP", &writing.icc), std::pair("EXIF", &writing.metadata.exif),
          std::pair("XMP ", &writing.metadata.xmp)}) {
        const WebPData chunk{reinterpret_cast<const std::uint8_t*>(text->data()), text->size()};
        check(text->empty() || WebPMuxSetChunk(file.get(), name, &chunk, 0) == WEBP_MUX_OK);
    }
    WebPData whole{};
    const std::unique_ptr<WebPData, decltype(&WebPDataClear)> whole_owner(&whole, WebPDataClear);
    check(WebPMuxAssemble(file.get(), &whole) == WEBP_MUX_OK);
    return bytes_at(whole.bytes, whole.size);
}

}  // namespace klens::formats
