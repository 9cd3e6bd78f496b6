// Pictures as NumPy's arrays: rows, columns and maybe channels.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "image/formats/formats.hpp"
#include "image/npy.hpp"
#include "image/pixels.hpp"

namespace klens::formats {
namespace {

template <typename T>
void place_numbers(const NpyFile& file, std::size_t count, Image& image) {
    const std::size_t width = file.shape[1];
    const std::size_t height = file.shape[0];
    const std::span<T> out = channels<T>(image);
    const T white = std::is_integral_v<T> ? std::numeric_limits<T>::max() : T{1};
    std::ranges::fill(out, white);
    // A line is the fastest axis, with the channels if they are faster still.
    const std::size_t length = file.is_fortran ? height : width * count;
    for (std::size_t line = 0; line * length < width * height * count; ++line) {
        const std::vector<double> numbers = file.numbers(line * length, length);
        for (std::size_t i = 0; i < length; ++i) {
            const std::size_t pixel = file.is_fortran ? i * width + line % width : line * width + i / count;
            const std::size_t c = file.is_fortran ? line / width : i % count;
            const T value =
                file.is_boolean ? static_cast<T>(numbers[i] != 0 ? white : 0) : static_cast<T>(numbers[i]);
            std::fill_n(&out[4 * pixel + (count == 2 ? 3 * c : c)], count < 3 && c == 0 ? 3 : 1, value);
        }
    }
}

}  // namespace

Stored decode_numpy(std::string_view content) {
    const NpyFile file = open_npy(content, 4 * max_pixels);
    const std::size_t count = file.shape.size() == 3 ? file.shape[2] : 1;
    if (file.shape.size() < 2 || file.shape.size() > 3 || count > 4)
        throw Error(
            fmt::format("its shape is ({}), and a picture's is (rows, columns) or (rows, columns, 1 to 4)",
                        fmt::join(file.shape, ", ")));
    Depth depth = Depth::F32;
    if (file.type.scalar == Scalar::Uint && file.type.bytes <= 2)
        depth = file.type.bytes == 1 ? Depth::U8 : Depth::U16;
    Image image(
        checked_size(static_cast<std::int64_t>(file.shape[1]), static_cast<std::int64_t>(file.shape[0])),
        depth);
    with_channel_type(depth, [&]<typename T>(T) { place_numbers<T>(file, count, image); });
    return {.pixels = std::move(image), .metadata = {.is_gray = count < 3}};
}

std::string encode_numpy(const Image& image, const Writing& writing) {
    const int count = (writing.gray ? 1 : 3) + (is_opaque(image) ? 0 : 1);
    std::vector<std::size_t> shape{static_cast<std::size_t>(image.size().height),
                                   static_cast<std::size_t>(image.size().width)};
    if (count > 1) shape.push_back(count);
    const NumberType type{image.depth() == Depth::F32 ? Scalar::Float : Scalar::Uint, 1,
                          channel_bits(image.depth()) / 8};
    return npy_header(type, shape) + packed_samples(image, count, 0, image.size().height);
}

}  // namespace klens::formats
