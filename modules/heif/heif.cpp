// HEIC through libheif, which also turns and crops the picture as its boxes say.
#include <libheif/heif.h>

#include <bit>
#include <cstring>
#include <memory>

#include "image/formats/formats.hpp"
#include "image/pixels.hpp"
#include "support/libexec.hpp"

namespace klens::formats {
namespace {

void check_heif(const heif_error& error) {
    if (error.code != heif_error_Ok) throw damaged(error.message);
}

Image heif_pixels(const heif_image_handle* handle) {
    const bool deep = heif_image_handle_get_luma_bits_per_pixel(handle) > 8;
    constexpr heif_chroma deep_chroma = std::endian::native == std::endian::little
                                            ? heif_chroma_interleaved_RRGGBBAA_LE
                                            : heif_chroma_interleaved_RRGGBBAA_BE;
    heif_image* decoded = nullptr;
    check_heif(heif_decode_image(handle, &decoded, heif_colorspace_RGB,
                                 deep ? deep_chroma : heif_chroma_interleaved_RGBA, nullptr));
    const std::unique_ptr<heif_image, decltype(&heif_image_release)> owner(decoded, heif_image_release);
    Image image(checked_size(heif_image_get_width(decoded, heif_channel_interleaved),
                             heif_image_get_height(decoded, heif_channel_interleaved)),
                deep ? Depth::U16 : Depth::U8);
    int pitch = 0;
    const std::uint8_t* rows = heif_image_get_plane_readonly(decoded, heif_channel_interleaved, &pitch);
    const std::size_t length = image.size().width * pixel_bytes(image.depth());
    for (std::size_t y = 0; y * length < image.bytes().size(); ++y)
        std::memcpy(&image.bytes()[y * length], rows + y * pitch, length);
    if (!deep) return image;
    const unsigned most = (1U << heif_image_get_bits_per_pixel_range(decoded, heif_channel_interleaved)) - 1;
    for (std::uint16_t& value : channels<std::uint16_t>(image))
        value = (std::min<unsigned>(value, most) * 0xffffU + most / 2) / most;
    return image;
}

void read_heif_colours(const heif_image_handle* handle, Stored& stored) {
    stored.icc.resize(heif_image_handle_get_raw_color_profile_size(handle));
    if (!stored.icc.empty()) check_heif(heif_image_handle_get_raw_color_profile(handle, stored.icc.data()));
    heif_color_profile_nclx* tags = nullptr;
    if (heif_image_handle_get_nclx_color_profile(handle, &tags).code != heif_error_Ok) return;
    stored.tags = {tags->color_primaries, tags->transfer_characteristics};
    heif_nclx_color_profile_free(tags);
}

Metadata heif_metadata(const heif_image_handle* handle) {
    std::vector<heif_item_id> blocks(heif_image_handle_get_number_of_metadata_blocks(handle, nullptr));
    heif_image_handle_get_list_of_metadata_block_IDs(handle, nullptr, blocks.data(),
                                                     static_cast<int>(blocks.size()));
    Metadata metadata;
    for (const heif_item_id block : blocks) {
        std::string data(heif_image_handle_get_metadata_size(handle, block), '\0');
        check_heif(heif_image_handle_get_metadata(handle, block, data.data()));
        if (std::string_view(heif_image_handle_get_metadata_type(handle, block)) == "Exif")
            metadata.exif = exif_in_box(data);
        if (std::string_view(heif_image_handle_get_metadata_content_type(handle, block)) ==
            "application/rdf+xml")
            metadata.xmp = data;
    }
    return metadata;
}

Stored decode_by_libheif(std::string_view content) {
    static const heif_error started = heif_init(nullptr);
    check_heif(started);
    const std::unique_ptr<heif_context, decltype(&heif_context_free)> file(heif_context_alloc(),
                                                                           heif_context_free);
    check_heif(
        heif_context_read_from_memory_without_copy(file.get(), content.data(), content.size(), nullptr));
    heif_image_handle* handle = nullptr;
    check_heif(heif_context_get_primary_image_handle(file.get(), &handle));
    const std::unique_ptr<heif_image_handle, decltype(&heif_image_handle_release)> owner(
        handle, heif_image_handle_release);
    checked_size(heif_image_handle_get_width(handle), heif_image_handle_get_height(handle));
    Stored stored{.pixels = heif_pixels(handle),
                  .orientation = 1,
                  .premultiplied = heif_image_handle_is_premultiplied_alpha(handle) != 0,
                  .metadata = heif_metadata(handle)};
    read_heif_colours(handle, stored);
    return stored;
}

}  // namespace
}  // namespace klens::formats

KLENS_MODULE_EXPORT klens::formats::Decoder klens_heif_decoder = klens::formats::decode_by_libheif;
