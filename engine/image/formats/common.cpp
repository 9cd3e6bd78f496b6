#include <libexif/exif-data.h>

#include <cmath>
#include <cstring>
#include <memory>

#include "image/formats/formats.hpp"
#include "image/pixels.hpp"
#include "support/libexec.hpp"

namespace klens::formats {

Resolution from_metric(double x, double y, double units_per_inch) {
    const auto per_inch = [&](double dots) {
        const double whole = std::round(dots * units_per_inch);
        return std::round(whole / units_per_inch) == dots ? whole : dots * units_per_inch;
    };
    return {per_inch(x), per_inch(y)};
}

const MetadataEditor& metadata_editor() {
    return from_module<MetadataEditor>("metadata", "klens_metadata_editor", "metadata cannot be kept");
}

std::string_view without_exif_prefix(std::string_view exif) {
    return exif.substr(exif.starts_with(exif_prefix) ? exif_prefix.size() : 0);
}

ExifFacts exif_facts(std::string_view exif) {
    const std::string data = std::string(exif_prefix).append(exif);
    const std::unique_ptr<ExifData, decltype(&exif_data_unref)> parsed(exif_data_new(), exif_data_unref);
    // It would add the tags that are missing, such as 72 dpi.
    exif_data_unset_option(parsed.get(), EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
    exif_data_load_data(parsed.get(), reinterpret_cast<const unsigned char*>(data.data()),
                        static_cast<unsigned>(data.size()));
    const ExifByteOrder order = exif_data_get_byte_order(parsed.get());
    const auto number = [&](ExifTag tag, double otherwise) -> double {
        const ExifEntry* entry = exif_content_get_entry(parsed->ifd[EXIF_IFD_0], tag);
        if (entry != nullptr && entry->format == EXIF_FORMAT_SHORT && entry->size >= 2)
            return exif_get_short(entry->data, order);
        if (entry == nullptr || entry->format != EXIF_FORMAT_RATIONAL || entry->size < 8) return otherwise;
        const ExifRational ratio = exif_get_rational(entry->data, order);
        return ratio.denominator == 0 ? otherwise : static_cast<double>(ratio.numerator) / ratio.denominator;
    };
    const double unit = number(EXIF_TAG_RESOLUTION_UNIT, 2);
    const double scale = unit == 3 ? 2.54 : 1;
    return {static_cast<int>(std::min(number(EXIF_TAG_ORIENTATION, 1), 9.0)),
            Resolution{scale * number(EXIF_TAG_X_RESOLUTION, 0), scale * number(EXIF_TAG_Y_RESOLUTION, 0),
                       unit != 1}};
}

std::string packed_samples(const Image& image, int count, int top, int rows) {
    return with_channel_type(image.depth(), [&]<typename T>(T) {
        const std::size_t width = image.size().width;
        const T* from = &channels<T>(image)[4 * width * top];
        std::string bytes(width * rows * count * sizeof(T), '\0');
        for (char* to = bytes.data(); to != bytes.data() + bytes.size(); from += 4) {
            for (int c = 0; c < count; ++c, to += sizeof(T))
                std::memcpy(to, &from[count == 2 ? 3 * c : c], sizeof(T));
        }
        return bytes;
    });
}

}  // namespace klens::formats
