// libpng compresses on one core. Bands that are deflated apart, and end on whole bytes, make one stream when
// joined. On photographs, Paeth's filter and runs give nearly the size of libpng's defaults, in a fifth of
// their time.
#include "image/formats/png_rows.hpp"

#include <zlib.h>

#include <algorithm>
#include <memory>

#include "image/pixels.hpp"
#include "support/memory.hpp"

namespace klens::formats {
namespace {

/// With the most significant byte first.
template <typename T, std::size_t Count>
void copy_samples(const T* rgba, std::size_t width, std::uint8_t* out) {
    for (std::size_t x = 0; x < width; ++x) {
        for (std::size_t c = 0; c < Count; ++c) {
            const T sample = rgba[4 * x + (Count == 2 ? 3 * c : c)];
            if constexpr (sizeof(T) == 2) *out++ = static_cast<std::uint8_t>(sample >> 8U);
            *out++ = static_cast<std::uint8_t>(sample);
        }
    }
}

template <typename T>
void copy_row(const Image& image, std::size_t y, int count, std::uint8_t* out) {
    constexpr std::array copiers{copy_samples<T, 1>, copy_samples<T, 2>, copy_samples<T, 3>,
                                 copy_samples<T, 4>};
    const std::size_t width = image.size().width;
    copiers.at(count - 1)(&channels<T>(image)[4 * y * width], width, out);
}

/// Both rows begin with `step` zeros, for the pixel left of the first.
void paeth_filter(std::span<const std::uint8_t> above, std::span<const std::uint8_t> row, std::size_t step,
                  std::uint8_t* out) {
    // In 16 bits, it vectorises twice as wide.
    const auto magnitude = [](int value) {
        return std::max(static_cast<std::int16_t>(value), static_cast<std::int16_t>(-value));
    };
    for (std::size_t i = step; i < row.size(); ++i) {
        const std::uint8_t left = row[i - step];
        const std::uint8_t up = above[i];
        const std::uint8_t corner = above[i - step];
        const std::int16_t from_left = magnitude(up - corner);
        const std::int16_t from_up = magnitude(left - corner);
        const std::int16_t from_corner = magnitude(left + up - 2 * corner);
        const std::uint8_t nearer = from_left <= from_up ? left : up;
        out[i - step] = static_cast<std::uint8_t>(
            row[i] - (std::min(from_left, from_up) <= from_corner ? nearer : corner));
    }
}

std::string deflated(std::vector<std::uint8_t>& bytes, bool is_last) {
    z_stream stream{};
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, MAX_MEM_LEVEL, Z_RLE) != Z_OK)
        throw std::bad_alloc();
    const std::unique_ptr<z_stream, decltype(&deflateEnd)> ending(&stream, deflateEnd);
    constexpr std::size_t room_for_flush = 16;
    std::string out(deflateBound(&stream, bytes.size()) + room_for_flush, '\0');
    stream.next_in = bytes.data();
    stream.avail_in = static_cast<uInt>(bytes.size());
    stream.next_out = reinterpret_cast<Bytef*>(out.data());
    stream.avail_out = static_cast<uInt>(out.size());
    if (deflate(&stream, is_last ? Z_FINISH : Z_SYNC_FLUSH) < 0 || stream.avail_out == 0)
        throw Error("zlib could not compress it");
    return out.substr(0, stream.total_out);
}

}  // namespace

std::vector<std::string> compress_png_rows(const Image& image, int channels) {
    constexpr std::size_t band_bytes = 1U << 20U;
    constexpr std::uint8_t paeth = 4;
    const std::size_t height = image.size().height;
    const std::size_t step = channels * pixel_bytes(image.depth()) / 4;
    const std::size_t pitch = 1 + step * image.size().width;
    const std::size_t rows = band_bytes / pitch + 1;
    const auto copy = image.depth() == Depth::U8 ? copy_row<std::uint8_t> : copy_row<std::uint16_t>;
    std::vector<std::string> bands((height + rows - 1) / rows);
    std::vector<std::pair<uLong, std::size_t>> checksums(bands.size());
    on_all_cores(bands.size(), [&](std::size_t band) {
        const std::size_t top = band * rows;
        std::vector<std::uint8_t> filtered(pitch * std::min(rows, height - top));
        std::vector<std::uint8_t> above(step + pitch - 1);
        std::vector<std::uint8_t> row = above;
        if (top > 0) copy(image, top - 1, channels, &above[step]);
        for (std::size_t y = 0; y * pitch < filtered.size(); ++y, above.swap(row)) {
            copy(image, top + y, channels, &row[step]);
            filtered[y * pitch] = paeth;
            paeth_filter(above, row, step, &filtered[y * pitch + 1]);
        }
        checksums[band] = {adler32_z(1, filtered.data(), filtered.size()), filtered.size()};
        bands[band] = deflated(filtered, band + 1 == bands.size());
    });
    uLong checksum = 1;
    for (const auto& [part, length] : checksums)
        checksum = adler32_combine(checksum, part, static_cast<z_off_t>(length));
    bands.front().insert(0, "\x78\x01");
    for (const unsigned shift : {24U, 16U, 8U, 0U}) bands.back() += static_cast<char>(checksum >> shift);
    return bands;
}

}  // namespace klens::formats
