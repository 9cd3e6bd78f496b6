#include <fmt/format.h>
#include <tiffio.h>

#include <cstdarg>
#include <cstring>
#include <limits>
#include <vector>

#include "image/formats/formats.hpp"
#include "image/pixels.hpp"
#include "image/profile.hpp"

namespace klens::formats {
namespace {

/// A file in memory, open in libtiff.
class TiffFile {
public:
    /// With no content it is for writing.
    TiffFile(std::string_view content, const char* mode) : read_(content) {
        TIFFOpenOptions* options = TIFFOpenOptionsAlloc();
        TIFFOpenOptionsSetErrorHandlerExtR(options, note_error, this);
        TIFFOpenOptionsSetWarningHandlerExtR(options, note_warning, this);
        const auto size = [](thandle_t file) -> toff_t {
            return static_cast<TiffFile*>(file)->content().size();
        };
        handle_ = TIFFClientOpenExt(
            "TIFF", mode, this, read, write, seek, [](thandle_t) { return 0; }, size, nullptr, nullptr,
            options);
        TIFFOpenOptionsFree(options);
        check(handle_ != nullptr);
    }
    TiffFile(const TiffFile&) = delete;
    TiffFile& operator=(const TiffFile&) = delete;
    ~TiffFile() { TIFFClose(handle_); }

    [[nodiscard]] TIFF* handle() const { return handle_; }
    [[nodiscard]] std::string_view content() const { return read_.empty() ? written_ : read_; }

    void check(bool succeeded) const {
        if (!succeeded || corrupt_) throw read_.empty() ? Error(error_) : damaged(error_);
    }

    template <typename T>
    [[nodiscard]] T field(ttag_t tag) const {
        T value = 0;
        TIFFGetFieldDefaulted(handle_, tag, &value);
        return value;
    }

private:
    static int note_error(TIFF* /*tiff*/, void* file, const char* /*module*/, const char* format,
                          va_list arguments) {
        std::array<char, 256> text{};
        std::vsnprintf(text.data(), text.size(), format, arguments);
        static_cast<TiffFile*>(file)->error_ = text.data();
        return 1;
    }
    /// Damage inside a JPEG strip is only a warning to the library.
    static int note_warning(TIFF* tiff, void* file, const char* module, const char* format,
                            va_list arguments) {
        if (module == nullptr || std::string_view(module) != "JPEGLib") return 1;
        static_cast<TiffFile*>(file)->corrupt_ = true;
        return note_error(tiff, file, module, format, arguments);
    }
    static tmsize_t read(thandle_t file, void* into, tmsize_t wanted) {
        auto& self = *static_cast<TiffFile*>(file);
        const std::size_t count = self.at_ < self.content().size()
                                      ? self.content().copy(static_cast<char*>(into), wanted, self.at_)
                                      : 0;
        self.at_ += count;
        return static_cast<tmsize_t>(count);
    }
    static tmsize_t write(thandle_t file, void* from, tmsize_t count) {
        auto& self = *static_cast<TiffFile*>(file);
        self.written_.resize(std::max<std::size_t>(self.written_.size(), self.at_ + count));
        std::memcpy(&self.written_[self.at_], from, count);
        self.at_ += count;
        return count;
    }
    static toff_t seek(thandle_t file, toff_t offset, int whence) {
        auto& self = *static_cast<TiffFile*>(file);
        if (whence != SEEK_CUR) self.at_ = whence == SEEK_END ? self.content().size() : 0;
        return self.at_ += offset;
    }

    std::string_view read_;
    std::string written_;
    std::size_t at_ = 0;
    std::string error_ = "no detail";
    bool corrupt_ = false;
    TIFF* handle_ = nullptr;
};

/// Strips or tiles of samples that need only be put in their places.
struct PlainSamples {
    Depth depth = Depth::U8;
    std::size_t count = 0;    ///< In a pixel.
    std::size_t colours = 0;  ///< Of those: 1, 3, or 4 inks.
    bool has_alpha = false;
};

template <typename T>
void place_samples(const T* from, std::size_t first, std::size_t count, const PlainSamples& kind,
                   std::span<T> row) {
    for (std::size_t sample = first;
         sample < first + count && sample < kind.colours + (kind.has_alpha ? 1 : 0); ++sample) {
        const std::size_t begin = sample < kind.colours ? sample : 3;
        const std::size_t end = sample == 0 && kind.colours == 1 ? 3 : begin + 1;
        for (std::size_t x = 0; 4 * x < row.size(); ++x) {
            for (std::size_t c = begin; c < end; ++c) row[4 * x + c] = from[x * count + sample - first];
        }
    }
}

template <typename T>
void read_blocks(const TiffFile& file, const PlainSamples& kind, Image& image) {
    TIFF* tiff = file.handle();
    const auto [width, height] = image.size();
    const bool tiled = TIFFIsTiled(tiff) != 0;
    const Size block =
        tiled ? checked_size(file.field<std::uint32_t>(TIFFTAG_TILEWIDTH),
                             file.field<std::uint32_t>(TIFFTAG_TILELENGTH))
              : checked_size(width,
                             std::min<std::int64_t>(file.field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), height));
    const std::size_t together =
        file.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? 1 : kind.count;
    std::vector<T> samples(block.area() * together);
    const auto bytes = static_cast<tmsize_t>(samples.size() * sizeof(T));
    std::ranges::fill(channels<T>(image), std::is_integral_v<T> ? std::numeric_limits<T>::max() : T{1});
    for (std::uint16_t first = 0; first < kind.count; first += together) {
        for (int top = 0; top < height; top += block.height) {
            for (int left = 0; left < width; left += block.width) {
                file.check((tiled ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, left, top, 0, first),
                                                        samples.data(), bytes)
                                  : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, top, first),
                                                         samples.data(), bytes)) > 0);
                for (std::size_t y = 0; y < static_cast<std::size_t>(std::min(block.height, height - top));
                     ++y) {
                    place_samples(
                        &samples[y * block.width * together], first, together, kind,
                        channels<T>(image).subspan(4 * ((top + y) * width + left),
                                                   std::size_t{4} * std::min(block.width, width - left)));
                }
            }
        }
    }
}

std::optional<PlainSamples> plain_samples(const TiffFile& file, bool has_alpha) {
    const auto bits = file.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
    const auto format = file.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
    const auto meaning = file.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC);
    PlainSamples kind{.count = file.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL)};
    if (meaning == PHOTOMETRIC_MINISBLACK) kind.colours = 1;
    if (meaning == PHOTOMETRIC_RGB) kind.colours = 3;
    if (meaning == PHOTOMETRIC_SEPARATED) kind.colours = 4;
    kind.has_alpha = has_alpha && kind.count > kind.colours;
    if (kind.colours == 0 || kind.count < kind.colours || kind.count > 64) return std::nullopt;
    for (const Depth depth : {Depth::U8, Depth::U16, Depth::F32}) {
        kind.depth = depth;
        if (bits == channel_bits(depth) &&
            format == (depth == Depth::F32 ? SAMPLEFORMAT_IEEEFP : SAMPLEFORMAT_UINT))
            return kind;
    }
    if (format != SAMPLEFORMAT_UINT)
        throw Error(fmt::format(
            "its samples are signed or {}-bit floats; klens reads unsigned ones and 32-bit floats", bits));
    return std::nullopt;
}

Image read_plain(const TiffFile& file, const PlainSamples& kind, Size size) {
    Image image(size, kind.depth);
    with_channel_type(kind.depth, [&]<typename T>(T) { read_blocks<T>(file, kind, image); });
    return image;
}

/// Alpha would take the place of the black ink, so it needs a reading of its own.
Image read_inks(const TiffFile& file, PlainSamples kind, Size size, std::string_view profile) {
    const Image alpha = kind.has_alpha ? convert_depth(read_plain(file, kind, size), Depth::U8) : Image();
    kind.has_alpha = false;
    Image image = convert_depth(read_plain(file, kind, size), Depth::U8);
    inks_to_srgb(image, profile);
    for (std::size_t i = 3; i < alpha.bytes().size(); i += 4) image.bytes()[i] = alpha.bytes()[i];
    return image;
}

/// Palettes, YCbCr, Lab and fewer than 8 bits. The library premultiplies these.
Image read_converted(const TiffFile& file, Size size) {
    Image image(size, Depth::U8);
    std::vector<std::uint32_t> words(size.area());
    // As they are stored: the library cannot turn a picture.
    file.check(TIFFReadRGBAImageOriented(file.handle(), size.width, size.height, words.data(),
                                         file.field<std::uint16_t>(TIFFTAG_ORIENTATION), 1) != 0);
    for (std::size_t i = 0; i < image.bytes().size(); ++i)
        image.bytes()[i] = static_cast<std::byte>(words[i / 4] >> (8 * (i % 4)));
    divide_by_alpha(image);
    return image;
}

}  // namespace

/// Of several pages, the first.
Image decode_tiff(std::string_view content) {
    const TiffFile file(content, "rm");
    const Size size = checked_size(file.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
                                   file.field<std::uint32_t>(TIFFTAG_IMAGELENGTH));
    std::uint16_t extras = 0;
    const std::uint16_t* meanings = nullptr;
    TIFFGetFieldDefaulted(file.handle(), TIFFTAG_EXTRASAMPLES, &extras, &meanings);
    const int alpha = extras == 0 ? EXTRASAMPLE_UNSPECIFIED : meanings[0];
    std::uint32_t length = 0;
    const char* profile = nullptr;
    TIFFGetField(file.handle(), TIFFTAG_ICCPROFILE, &length, &profile);

    const std::optional<PlainSamples> kind = plain_samples(file, alpha != EXTRASAMPLE_UNSPECIFIED);
    Image image;
    if (kind && kind->colours == 4) {
        image = read_inks(file, *kind, size, {profile, length});
    } else {
        image = kind ? read_plain(file, *kind, size) : read_converted(file, size);
        if (kind && alpha == EXTRASAMPLE_ASSOCALPHA) divide_by_alpha(image);
    }
    adopt_profile(image, {profile, length});
    return upright(std::move(image), file.field<std::uint16_t>(TIFFTAG_ORIENTATION));
}

std::string encode_tiff(const Image& image, const SaveOptions& /*options*/) {
    const TiffFile file("", image.bytes().size() > 3U << 30U ? "w8" : "w");
    TIFF* tiff = file.handle();
    const bool floats = image.depth() == Depth::F32;
    const int count = is_opaque(image) ? 3 : 4;
    const std::initializer_list<std::pair<ttag_t, int>> fields{
        {TIFFTAG_IMAGEWIDTH, image.size().width},
        {TIFFTAG_IMAGELENGTH, image.size().height},
        {TIFFTAG_SAMPLESPERPIXEL, count},
        {TIFFTAG_BITSPERSAMPLE, channel_bits(image.depth())},
        {TIFFTAG_SAMPLEFORMAT, floats ? SAMPLEFORMAT_IEEEFP : SAMPLEFORMAT_UINT},
        {TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_RGB},
        {TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG},
        {TIFFTAG_ROWSPERSTRIP, 32},
        {TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE},
        {TIFFTAG_ZIPQUALITY, 1},
        {TIFFTAG_PREDICTOR, floats ? PREDICTOR_FLOATINGPOINT : PREDICTOR_HORIZONTAL}};
    for (const auto& [tag, value] : fields) file.check(TIFFSetField(tiff, tag, value) != 0);
    const std::uint16_t straight = EXTRASAMPLE_UNASSALPHA;
    if (count == 4) TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &straight);
    if (!image.profile().empty())
        TIFFSetField(tiff, TIFFTAG_ICCPROFILE, static_cast<std::uint32_t>(image.profile().size()),
                     image.profile().data());

    with_channel_type(image.depth(), [&]<typename T>(T) {
        const std::size_t strip_values = std::size_t{4} * 32 * image.size().width;
        std::span<const T> rest = channels<T>(image);
        std::vector<T> strip(std::min(strip_values, rest.size()));
        for (tstrip_t number = 0; !rest.empty(); ++number) {
            const std::size_t pixels = std::min(strip_values, rest.size()) / 4;
            for (std::size_t i = 0; i < pixels; ++i)
                std::memcpy(&strip[i * count], &rest[4 * i], 4 * sizeof(T));
            file.check(TIFFWriteEncodedStrip(tiff, number, strip.data(),
                                             static_cast<tmsize_t>(pixels * count * sizeof(T))) > 0);
            rest = rest.subspan(4 * pixels);
        }
    });
    file.check(TIFFFlush(tiff) != 0);
    return std::string(file.content());
}

}  // namespace klens::formats
