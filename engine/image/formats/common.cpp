#include <fmt/format.h>
#include <libexif/exif-data.h>

#include <memory>

#include "image/decode.hpp"
#include "image/formats/formats.hpp"

namespace klens::formats {

Size checked_size(std::int64_t width, std::int64_t height) {
    if (width < 1 || height < 1) throw damaged(fmt::format("its size is {}x{}", width, height));
    if (static_cast<double>(width) * static_cast<double>(height) > max_pixels)
        throw Error(
            fmt::format("{}x{} is over the limit of {} megapixels", width, height, max_pixels / 1'000'000));
    return {static_cast<int>(width), static_cast<int>(height)};
}

Error damaged(std::string_view detail) {
    return Error{fmt::format("it is damaged, cut short or an unsupported variant ({})", detail)};
}

int exif_orientation(std::string_view exif) {
    constexpr std::string_view prefix("Exif\0\0", 6);
    const std::string data = std::string(exif.starts_with(prefix) ? "" : prefix).append(exif);
    const std::unique_ptr<ExifData, decltype(&exif_data_unref)> parsed(
        exif_data_new_from_data(reinterpret_cast<const unsigned char*>(data.data()),
                                static_cast<unsigned>(data.size())),
        exif_data_unref);
    const ExifEntry* entry =
        parsed ? exif_content_get_entry(parsed->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
    if (entry == nullptr || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return 1;
    return exif_get_short(entry->data, exif_data_get_byte_order(parsed.get()));
}

}  // namespace klens::formats
