#pragma once

#include "device/context.hpp"
#include "klens/error.hpp"
#include "klens/image.hpp"

namespace klens {

/// Pixels to a lane in the CPU form. kernels/include/klens_cpu.h depends on it.
inline constexpr int cpu_lanes = 16;

constexpr std::size_t divide_up(std::size_t count, std::size_t unit) {
    return (count + unit - 1) / unit;
}

/// How a picture lies in device memory.
///
/// The GPU form is an RGBA image2d_t. The CPU form is a buffer whose rows have a margin of `cpu_lanes`
/// copies of the edge pixel on each side, so that a vector load at the border needs no branch. 8-bit rows
/// hold RGBA pixels; deeper ones hold four runs, one a channel, which load without shuffles.
struct Layout {
    Size size;
    Depth depth = Depth::U8;
    Form form = Form::Gpu;
    int channels = 4;  ///< Only the packed form may have fewer.

    /// CPU form: the pixels in a row, margins included.
    [[nodiscard]] std::size_t padded_width() const {
        return (divide_up(size.width, cpu_lanes) + 2) * cpu_lanes;
    }
    [[nodiscard]] std::size_t row_bytes() const {
        return (form == Form::Cpu ? padded_width() : size.width) * pixel_bytes(depth) / 4 * channels;
    }
    [[nodiscard]] std::size_t bytes() const { return row_bytes() * size.height; }
    bool operator==(const Layout&) const = default;
};

/// A picture in device memory. Copies refer to the same memory.
struct Surface {
    Layout layout;
    cl::Memory memory;
};

/// Something is beyond one of the device's limits.
class TooLarge : public Error {
public:
    using Error::Error;
};

/// Throws TooLarge, naming the limit, if the device cannot hold such a picture.
void check_fits(const Device& device, const Layout& layout);

/// Its content is undefined.
Surface make_surface(const Context& context, const Layout& layout);
/// Likewise. Throws TooLarge, naming the limit, if the device cannot hold so much.
cl::Buffer make_buffer(const Context& context, const std::size_t& bytes);
/// Enqueues a fill with a gray. Where channels do not alternate with alpha, all get `level`.
void fill(const Context& context, const Surface& surface, float level, float alpha);
/// The same for every channel, and with another gray for the spare room around an array.
void fill_with_spare_room(const Context& context, const Surface& surface, float level);
/// A copy of `numbers` that kernels can read, as floats or rounded to ints.
cl::Buffer make_table(const Context& context, std::vector<float> numbers, bool whole);

}  // namespace klens
