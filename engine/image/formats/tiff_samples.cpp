#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <limits>
#include <memory>

#include "image/formats/tiff_file.hpp"
#include "image/pixels.hpp"

namespace klens::formats {
namespace {

struct SampleType {
    unsigned bits = 8;
    unsigned format = SAMPLEFORMAT_UINT;
    bool indices = false;

    [[nodiscard]] Depth depth() const {
        if (format != SAMPLEFORMAT_UINT || bits > 16) return Depth::F32;
        return bits > 8 ? Depth::U16 : Depth::U8;
    }
    /// Whether a channel of that depth is the same thing.
    [[nodiscard]] bool is_native() const {
        return static_cast<int>(bits) == channel_bits(depth()) &&
               (bits < 32) == (format == SAMPLEFORMAT_UINT) && format != SAMPLEFORMAT_INT;
    }
};

SampleType sample_type_of(const TiffFile& file, bool indices) {
    SampleType type{file.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE),
                    file.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT), indices};
    if (type.format == SAMPLEFORMAT_VOID) type.format = SAMPLEFORMAT_UINT;
    if (type.format > SAMPLEFORMAT_IEEEFP)
        throw Error("its samples are complex numbers, which make no picture");
    const bool known = type.format == SAMPLEFORMAT_IEEEFP
                           ? type.bits == 16 || type.bits == 24 || type.bits == 32 || type.bits == 64
                           : type.bits >= type.format && (type.bits <= 32 || type.bits == 64);
    if (!known || (indices && type.depth() == Depth::F32))
        throw damaged(fmt::format("samples of {} bits", type.bits));
    return type;
}

/// The library has put samples of whole bytes into the host's order. Others have their highest bit first.
std::uint64_t bits_at(const std::byte* row, std::size_t index, unsigned bits) {
    const std::size_t first = index * bits / 8;
    const std::size_t end = ((index + 1) * bits + 7) / 8;
    const bool lowest_first = bits % 8 == 0 && std::endian::native == std::endian::little;
    std::uint64_t word = 0;
    for (std::size_t i = first; i < end; ++i)
        word = word << 8U | std::to_integer<std::uint64_t>(row[lowest_first ? first + end - 1 - i : i]);
    return word >> (8 * end - (index + 1) * bits) & ~std::uint64_t{0} >> (64 - bits);
}

double float_from(std::uint64_t word, unsigned bits) {
    if (bits == 64) return std::bit_cast<double>(word);
    const unsigned fraction_bits = bits == 16 ? 10 : 16;
    const int most_exponent = bits == 16 ? 31 : 127;
    const int exponent = static_cast<int>(word >> fraction_bits) & most_exponent;
    const double fraction = std::ldexp(word & ((1U << fraction_bits) - 1), -static_cast<int>(fraction_bits));
    double size = std::ldexp(fraction + (exponent == 0 ? 0 : 1), std::max(exponent, 1) - most_exponent / 2);
    if (exponent == most_exponent) size = fraction == 0 ? INFINITY : NAN;
    return word >> (bits - 1) != 0 ? -size : size;
}

template <typename T>
T sample_at(const std::byte* row, std::size_t index, const SampleType& type) {
    const std::uint64_t word = bits_at(row, index, type.bits);
    const std::uint64_t most = ~std::uint64_t{0} >> (64 - type.bits);
    if constexpr (std::is_integral_v<T>) {
        return static_cast<T>(type.indices ? word : (word * std::numeric_limits<T>::max() + most / 2) / most);
    } else {
        if (type.format == SAMPLEFORMAT_IEEEFP) return static_cast<T>(float_from(word, type.bits));
        if (type.format == SAMPLEFORMAT_UINT)
            return static_cast<T>(static_cast<double>(word) / static_cast<double>(most));
        const std::int64_t value = static_cast<std::int64_t>(word << (64 - type.bits)) >> (64 - type.bits);
        return static_cast<T>(static_cast<double>(value) / static_cast<double>(most >> 1U));
    }
}

/// `places` are those of the samples that `from` holds of each pixel.
template <typename T>
void place_row(const std::byte* from, const SampleType& type, std::span<const unsigned> places,
               std::span<T> row) {
    const bool is_native = type.is_native();
    for (std::size_t sample = 0; sample < places.size(); ++sample) {
        for (unsigned c = 0; c < 4; ++c) {
            if ((places[sample] >> c & 1U) == 0) continue;
            for (std::size_t at = c, i = sample; at < row.size(); at += 4, i += places.size())
                row[at] = is_native ? reinterpret_cast<const T*>(from)[i] : sample_at<T>(from, i, type);
        }
    }
}

template <typename T>
Image read_blocks(const TiffFile& file, const SampleType& type, const SamplePlaces& places) {
    TIFF* tiff = file.handle();
    const auto side = [&](ttag_t tag) -> std::int64_t { return file.field<std::uint32_t>(tag); };
    const Size size = checked_size(side(TIFFTAG_IMAGEWIDTH), side(TIFFTAG_IMAGELENGTH));
    const bool tiled = TIFFIsTiled(tiff) != 0;
    const Size block =
        tiled ? checked_size(side(TIFFTAG_TILEWIDTH), side(TIFFTAG_TILELENGTH))
              : checked_size(size.width, std::min<std::int64_t>(side(TIFFTAG_ROWSPERSTRIP), size.height));
    const std::size_t together =
        file.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? 1 : places.size();
    const std::size_t pitch = (block.width * together * type.bits + 7) / 8;
    const std::unique_ptr<std::byte, decltype(&_TIFFfree)> bytes(
        static_cast<std::byte*>(_TIFFmalloc(static_cast<tmsize_t>(pitch * block.height))), _TIFFfree);
    if (!bytes) throw std::bad_alloc();

    GrowingImage image(size, type.depth());
    const auto read_block = [&](int left, int top, std::uint16_t first) {
        const int rows = std::min(block.height, size.height - top);
        const auto wanted = static_cast<tmsize_t>(pitch * (tiled ? block.height : rows));
        file.check((tiled ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, left, top, 0, first), bytes.get(),
                                                wanted)
                          : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, top, first), bytes.get(),
                                                 wanted)) == wanted);
        for (int y = 0; y < rows; ++y) {
            const std::span row(reinterpret_cast<T*>(image.row(top + y)) + std::size_t{4} * left,
                                std::size_t{4} * std::min(block.width, size.width - left));
            if (first == 0)
                std::ranges::fill(row, std::is_integral_v<T> ? std::numeric_limits<T>::max() : T{1});
            place_row(bytes.get() + y * pitch, type, std::span(places).subspan(first, together), row);
        }
    };
    for (std::size_t first = 0; first < places.size(); first += together) {
        for (int top = 0; top < size.height && (first == 0 || places[first] != 0); top += block.height) {
            for (int left = 0; left < size.width; left += block.width) read_block(left, top, first);
        }
    }
    return std::move(image).finish();
}

}  // namespace

Image read_tiff_samples(const TiffFile& file, const SamplePlaces& places, bool indices) {
    const SampleType type = sample_type_of(file, indices);
    return with_channel_type(type.depth(), [&]<typename T>(T) { return read_blocks<T>(file, type, places); });
}

}  // namespace klens::formats
