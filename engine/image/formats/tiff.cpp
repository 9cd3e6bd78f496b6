// What a TIFF's samples mean. tiff_samples.cpp reads them.
#include <fmt/format.h>

#include <cmath>
#include <limits>
#include <memory>

#include "image/formats/tiff_file.hpp"
#include "image/pixels.hpp"
#include "image/profile.hpp"

namespace klens::formats {
namespace {

constexpr unsigned to_gray = 0b0111;
constexpr unsigned to_alpha = 0b1000;

template <typename Change>
void change_pixels(Image& image, const Change& change) {
    for (int y = 0; y < image.size().height; ++y) {
        for (int x = 0; x < image.size().width; ++x) set_pixel(image, x, y, change(get_pixel(image, x, y)));
    }
}

class TiffReader {
public:
    explicit TiffReader(const TiffFile& file)
        : file_(file), count_(file.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL)) {
        std::uint16_t extras = 0;
        const std::uint16_t* meanings = nullptr;
        TIFFGetFieldDefaulted(file.handle(), TIFFTAG_EXTRASAMPLES, &extras, &meanings);
        colours_ = count_ - std::min<std::size_t>(extras, count_);
        for (std::size_t i = 0; i < extras && !alpha_; ++i) {
            if (meanings[i] != EXTRASAMPLE_UNSPECIFIED) alpha_ = colours_ + i;
            premultiplied_ = meanings[i] == EXTRASAMPLE_ASSOCALPHA;
        }
    }

    Stored read() {
        std::uint32_t length = 0;
        const char* profile = nullptr;
        TIFFGetField(file_.handle(), TIFFTAG_ICCPROFILE, &length, &profile);
        Stored stored{.icc = bytes_at(profile, length),
                      .orientation = file_.field<std::uint16_t>(TIFFTAG_ORIENTATION)};
        const int meaning = file_.field<std::uint16_t>(
            TIFFTAG_PHOTOMETRIC, colours_ < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
        // GDAL and tifffile write bands as gray, with further samples of no stated meaning.
        const bool has_bands = meaning == PHOTOMETRIC_MINISBLACK && alpha_.value_or(count_) >= 3;
        if (has_bands) colours_ = 3;
        stored.pixels = pixels(has_bands ? PHOTOMETRIC_RGB : meaning, stored.icc);
        stored.metadata.is_gray = colours_ == 1 && meaning != PHOTOMETRIC_PALETTE;
        stored.metadata.unread_channels = count_ - std::min(colours_ + (alpha_ ? 1 : 0), count_);
        const int unit = file_.field<std::uint16_t>(TIFFTAG_RESOLUTIONUNIT);
        const double scale = unit == RESUNIT_CENTIMETER ? 2.54 : 1;
        stored.metadata.resolution = {scale * file_.field<float>(TIFFTAG_XRESOLUTION),
                                      scale * file_.field<float>(TIFFTAG_YRESOLUTION), unit != RESUNIT_NONE};
        return stored;
    }

private:
    Image pixels(int meaning, std::string_view icc) {
        switch (meaning) {
            case PHOTOMETRIC_MINISBLACK:
            case PHOTOMETRIC_MASK: return samples({to_gray});
            case PHOTOMETRIC_MINISWHITE: return min_is_white();
            case PHOTOMETRIC_RGB: return samples({1, 2, 4});
            case PHOTOMETRIC_PALETTE: return palette();
            case PHOTOMETRIC_SEPARATED: return inks(icc);
            case PHOTOMETRIC_YCBCR: return ycbcr();
            case PHOTOMETRIC_CIELAB:
            case PHOTOMETRIC_ICCLAB: return lab(meaning == PHOTOMETRIC_CIELAB);
            case PHOTOMETRIC_LOGL:
            case PHOTOMETRIC_LOGLUV: return log_luv();
            default: throw damaged(fmt::format("photometric interpretation {}", meaning));
        }
    }

    /// With alpha in its place.
    [[nodiscard]] SamplePlaces all_places(SamplePlaces colours) const {
        if (colours.size() > count_) throw damaged(fmt::format("{} samples to a pixel", count_));
        colours.resize(count_);
        if (alpha_ && colours.at(*alpha_) == 0) colours[*alpha_] = to_alpha;
        return colours;
    }

    [[nodiscard]] Image samples(const SamplePlaces& colours) const {
        Image image = read_tiff_samples(file_, all_places(colours));
        if (premultiplied_) divide_by_alpha(image);
        return image;
    }

    [[nodiscard]] Image min_is_white() const {
        Image image = samples({to_gray});
        with_channel_type(image.depth(), [&]<typename T>(T) {
            const std::span<T> all = channels<T>(image);
            const T white = std::is_integral_v<T> ? std::numeric_limits<T>::max() : T{1};
            for (std::size_t i = 0; i < all.size(); i += 4) all[i] = all[i + 1] = all[i + 2] = white - all[i];
        });
        return image;
    }

    [[nodiscard]] Image palette() const {
        const std::uint16_t* red = nullptr;
        const std::uint16_t* green = nullptr;
        const std::uint16_t* blue = nullptr;
        file_.check(TIFFGetField(file_.handle(), TIFFTAG_COLORMAP, &red, &green, &blue) != 0);
        const Image indices = read_tiff_samples(file_, all_places({1}), true);
        const std::size_t entries = std::size_t{1} << file_.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
        const auto all_are = [&](const auto& holds) {
            return std::ranges::all_of(std::array{red, green, blue}, [&](const std::uint16_t* map) {
                return std::all_of(map, map + entries, holds);
            });
        };
        // Writers put 8 bits into the entries' 16 in three ways.
        double white = 0xffff;
        if (all_are([](int entry) { return entry % 0x100 == 0; })) white = 0xff00;
        if (all_are([](int entry) { return entry <= 0xff; })) white = 0xff;
        const bool shallow = white != 0xffff || all_are([](int entry) { return entry % 0x101 == 0; });
        Image image = convert_depth(indices, shallow && entries <= 256 ? Depth::U8 : Depth::U16);
        const double steps = indices.depth() == Depth::U8 ? 0xff : 0xffff;
        change_pixels(image, [&](const Rgba& pixel) -> Rgba {
            const long index = std::lround(pixel[0] * steps);
            return {red[index] / white, green[index] / white, blue[index] / white,
                    alpha_ ? pixel[3] * steps / static_cast<double>(entries - 1) : 1};
        });
        return image;
    }

    /// Alpha would take the place of the black ink, so it needs a reading of its own.
    [[nodiscard]] Image inks(std::string_view icc) const {
        if (colours_ < 4) throw damaged(fmt::format("{} inks", colours_));
        SamplePlaces places{1, 2, 4, 8};
        places.resize(count_);
        Image image = whole_numbers(read_tiff_samples(file_, places));
        inks_to_srgb(image, icc);
        if (!alpha_) return image;
        const Image alpha = whole_numbers(read_tiff_samples(file_, all_places({})));
        with_channel_type(image.depth(), [&]<typename T>(T) {
            for (std::size_t i = 3; i < 4 * image.size().area(); i += 4)
                channels<T>(image)[i] = channels<T>(alpha)[i];
        });
        return image;
    }

    [[nodiscard]] Image ycbcr() const {
        TIFF* tiff = file_.handle();
        if (count_ == 1) return samples({to_gray});
        const int bits = file_.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
        if (count_ == 3 && bits == 8) return ordinary_ycbcr();
        std::uint16_t across = 0;
        std::uint16_t down = 0;
        TIFFGetFieldDefaulted(tiff, TIFFTAG_YCBCRSUBSAMPLING, &across, &down);
        if (across * down != 1 || bits > 16) throw damaged("subsampled YCbCr with alpha or over 8 bits");
        const float* weights = nullptr;
        TIFFGetFieldDefaulted(tiff, TIFFTAG_YCBCRCOEFFICIENTS, &weights);
        const auto most = static_cast<float>((1 << bits) - 1);
        const std::array whole_range{0.0F, most, (most + 1) / 2, most, (most + 1) / 2, most};
        const float* codes = whole_range.data();
        TIFFGetField(tiff, TIFFTAG_REFERENCEBLACKWHITE, &codes);
        Image image = read_tiff_samples(file_, all_places({1, 2, 4}));
        change_pixels(image, [&](const Rgba& pixel) -> Rgba {
            const auto level = [&](std::size_t c) {
                return (pixel.at(c) * most - codes[2 * c]) / (codes[2 * c + 1] - codes[2 * c]);
            };
            const double chroma_scale = (most - 1) / most;
            const double red = level(0) + level(2) * chroma_scale * (1 - weights[0]);
            const double blue = level(0) + level(1) * chroma_scale * (1 - weights[2]);
            return {red, (level(0) - weights[0] * red - weights[2] * blue) / weights[1], blue, pixel[3]};
        });
        return image;
    }

    /// The library knows its subsampling and JPEG's.
    [[nodiscard]] Image ordinary_ycbcr() const {
        TIFF* tiff = file_.handle();
        if (file_.field<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG &&
            file_.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_CONTIG) {
            TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
            return samples({1, 2, 4});
        }
        const Size size = checked_size(file_.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
                                       file_.field<std::uint32_t>(TIFFTAG_IMAGELENGTH));
        const std::unique_ptr<std::uint32_t, decltype(&_TIFFfree)> words(
            static_cast<std::uint32_t*>(_TIFFmalloc(static_cast<tmsize_t>(4 * size.area()))), _TIFFfree);
        // As they are stored: the library cannot turn a picture.
        file_.check(words &&
                    TIFFReadRGBAImageOriented(tiff, size.width, size.height, words.get(),
                                              file_.field<std::uint16_t>(TIFFTAG_ORIENTATION), 1) != 0);
        Image image(size, Depth::U8);
        for (std::size_t i = 0; i < image.bytes().size(); ++i)
            image.bytes()[i] = static_cast<std::byte>(words.get()[i / 4] >> (8 * (i % 4)));
        return image;
    }

    [[nodiscard]] Image lab(bool is_signed) const {
        Image image =
            read_tiff_samples(file_, all_places(colours_ < 3 ? SamplePlaces{1} : SamplePlaces{1, 2, 4}));
        if (image.depth() == Depth::F32) throw damaged("Lab of over 16 bits");
        const double steps = image.depth() == Depth::U8 ? 0xff : 0xffff;
        change_pixels(image, [&](const Rgba& pixel) -> Rgba {
            const auto axis = [&](double stored) {
                const double from_lowest = stored * steps * 256 / (steps + 1);
                return (colours_ < 3 ? 128 : std::fmod(from_lowest + (is_signed ? 128 : 0), 256)) / 255;
            };
            return {is_signed || steps == 0xff ? pixel[0] : pixel[0] * 0xffff / 0xff00, axis(pixel[1]),
                    axis(pixel[2]), pixel[3]};
        });
        lab_to_srgb(image);
        return image;
    }

    [[nodiscard]] Image log_luv() const {
        file_.check(TIFFSetField(file_.handle(), TIFFTAG_SGILOGDATAFMT, SGILOGDATAFMT_FLOAT) != 0);
        if (colours_ == 1) return samples({to_gray});
        Image image = samples({1, 2, 4});
        // From XYZ, with the equal-energy white that the library assumes.
        change_pixels(image, [](const Rgba& p) -> Rgba {
            return {2.690 * p[0] - 1.276 * p[1] - 0.414 * p[2], -1.022 * p[0] + 1.978 * p[1] + 0.044 * p[2],
                    0.061 * p[0] - 0.224 * p[1] + 1.163 * p[2], p[3]};
        });
        return image;
    }

    static Image whole_numbers(Image image) {
        return image.depth() == Depth::F32 ? convert_depth(image, Depth::U16) : std::move(image);
    }

    const TiffFile& file_;
    std::size_t count_;  ///< Of the samples in a pixel.
    std::size_t colours_ = 0;
    std::optional<std::size_t> alpha_;  ///< Which of them it is.
    bool premultiplied_ = false;
};

}  // namespace

/// Of several pages, the first.
Stored decode_tiff(std::string_view content) {
    const TiffFile file(content, "rm");
    return TiffReader(file).read();
}

std::string encode_tiff(const Image& image, const Writing& writing) {
    constexpr int strip_rows = 32;
    const bool is_big = image.bytes().size() > 3U << 30U;
    const TiffFile file("", is_big ? "w8" : "w");
    TIFF* tiff = file.handle();
    const bool floats = image.depth() == Depth::F32;
    const bool has_alpha = !is_opaque(image);
    const int count = (writing.gray ? 1 : 3) + (has_alpha ? 1 : 0);
    const std::initializer_list<std::pair<ttag_t, int>> fields{
        {TIFFTAG_IMAGEWIDTH, image.size().width},
        {TIFFTAG_IMAGELENGTH, image.size().height},
        {TIFFTAG_SAMPLESPERPIXEL, count},
        {TIFFTAG_BITSPERSAMPLE, channel_bits(image.depth())},
        {TIFFTAG_SAMPLEFORMAT, floats ? SAMPLEFORMAT_IEEEFP : SAMPLEFORMAT_UINT},
        {TIFFTAG_PHOTOMETRIC, writing.gray ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB},
        {TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG},
        {TIFFTAG_ROWSPERSTRIP, strip_rows},
        {TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE},
        {TIFFTAG_ZIPQUALITY, 1},
        {TIFFTAG_PREDICTOR, floats ? PREDICTOR_FLOATINGPOINT : PREDICTOR_HORIZONTAL}};
    for (const auto& [tag, value] : fields) file.check(TIFFSetField(tiff, tag, value) != 0);
    const std::uint16_t straight = EXTRASAMPLE_UNASSALPHA;
    if (has_alpha) TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &straight);
    if (!writing.icc.empty())
        TIFFSetField(tiff, TIFFTAG_ICCPROFILE, static_cast<std::uint32_t>(writing.icc.size()),
                     writing.icc.data());
    const Metadata& metadata = writing.metadata;
    if (!metadata.xmp.empty())
        TIFFSetField(tiff, TIFFTAG_XMLPACKET, static_cast<std::uint32_t>(metadata.xmp.size()),
                     metadata.xmp.data());
    if (metadata.resolution) {
        TIFFSetField(tiff, TIFFTAG_XRESOLUTION, metadata.resolution->x);
        TIFFSetField(tiff, TIFFTAG_YRESOLUTION, metadata.resolution->y);
        TIFFSetField(tiff, TIFFTAG_RESOLUTIONUNIT,
                     metadata.resolution->per_inch ? RESUNIT_INCH : RESUNIT_NONE);
    }
    for (int top = 0; top < image.size().height; top += strip_rows) {
        std::string strip =
            packed_samples(image, count, top, std::min(strip_rows, image.size().height - top));
        file.check(TIFFWriteEncodedStrip(tiff, top / strip_rows, strip.data(),
                                         static_cast<tmsize_t>(strip.size())) > 0);
    }
    file.check(TIFFFlush(tiff) != 0);
    // Exiv2 does not write BigTIFF.
    if (metadata.exif.empty() || is_big) return std::string(file.content());
    return metadata_editor().add_to_tiff(file.content(), metadata);
}

}  // namespace klens::formats
