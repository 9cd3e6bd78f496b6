// AVIF through libavif. Of an animation, the first frame.
#include <avif/avif.h>

#include <memory>
#include <thread>

#include "image/formats/formats.hpp"
#include "image/pixels.hpp"
#include "support/libexec.hpp"

namespace klens::formats {
namespace {

void check_avif(avifResult result) {
    if (result != AVIF_RESULT_OK) throw damaged(avifResultToString(result));
}

/// It is turned anticlockwise, and then mirrored.
int orientation_of(const avifImage& image) {
    constexpr std::array<std::array<int, 4>, 3> by_mirror_and_turns{
        {{1, 8, 3, 6}, {4, 5, 2, 7}, {2, 7, 4, 5}}};
#if AVIF_VERSION_MAJOR >= 1
    const int axis = image.imir.axis;
#else
    const int axis = image.imir.mode;
#endif
    return by_mirror_and_turns.at((image.transformFlags & AVIF_TRANSFORM_IMIR) != 0 ? 1 + axis : 0)
        .at((image.transformFlags & AVIF_TRANSFORM_IROT) != 0 ? image.irot.angle : 0);
}

Stored decode_by_libavif(std::string_view content) {
    const std::unique_ptr<avifDecoder, decltype(&avifDecoderDestroy)> decoder(avifDecoderCreate(),
                                                                              avifDecoderDestroy);
    decoder->maxThreads = static_cast<int>(std::max(std::thread::hardware_concurrency(), 1U));
    decoder->strictFlags = AVIF_STRICT_DISABLED;  // As in browsers.
    check_avif(avifDecoderSetIOMemory(decoder.get(), reinterpret_cast<const std::uint8_t*>(content.data()),
                                      content.size()));
    check_avif(avifDecoderParse(decoder.get()));
    check_avif(avifDecoderNextImage(decoder.get()));
    const avifImage& image = *decoder->image;

    Stored stored{
        .pixels = Image(checked_size(image.width, image.height), image.depth > 8 ? Depth::U16 : Depth::U8),
        .icc = bytes_at(image.icc.data, image.icc.size),
        .tags = ColourTags{image.colorPrimaries, image.transferCharacteristics},
        .orientation = orientation_of(image),
        .metadata = {.is_gray = image.yuvFormat == AVIF_PIXEL_FORMAT_YUV400,
                     .exif = bytes_at(image.exif.data, image.exif.size),
                     .xmp = bytes_at(image.xmp.data, image.xmp.size)}};
    avifRGBImage rgb;
    avifRGBImageSetDefaults(&rgb, &image);
    rgb.depth = channel_bits(stored.pixels.depth());
    rgb.pixels = channels<std::uint8_t>(stored.pixels).data();
    rgb.rowBytes = image.width * pixel_bytes(stored.pixels.depth());
    check_avif(avifImageYUVToRGB(&image, &rgb));
    avifCropRect crop{};
    avifDiagnostics ignored{};
    if ((image.transformFlags & AVIF_TRANSFORM_CLAP) != 0 &&
        avifCropRectConvertCleanApertureBox(&crop, &image.clap, image.width, image.height, image.yuvFormat,
                                            &ignored) != 0)
        stored.crop = Rect{static_cast<int>(crop.x), static_cast<int>(crop.y), static_cast<int>(crop.width),
                           static_cast<int>(crop.height)};
    return stored;
}

}  // namespace
}  // namespace klens::formats

KLENS_MODULE_EXPORT klens::formats::Decoder klens_avif_decoder = klens::formats::decode_by_libavif;
