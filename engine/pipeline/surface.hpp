#pragma once

#include "device/context.hpp"
#include "klens/image.hpp"

namespace klens {

/// Pixels to a lane in the CPU form. kernels/include/klens_cpu.h depends on it.
inline constexpr int cpu_lanes = 16;

/// How a picture lies in device memory.
///
/// The GPU form is an RGBA image2d_t. The CPU form is a buffer whose rows have a margin of `cpu_lanes`
/// copies of the edge pixel on each side, so that a vector load at the border needs no branch. 8-bit rows
/// hold RGBA pixels; deeper ones hold four runs, one a channel, which load without shuffles.
struct Layout {
    Size size;
    Depth depth = Depth::U8;
    Form form = Form::Gpu;

    /// CPU form: the pixels in a row, margins included.
    [[nodiscard]] std::size_t padded_width() const {
        return (static_cast<std::size_t>(size.width - 1) / cpu_lanes + 3) * cpu_lanes;
    }
    [[nodiscard]] std::size_t row_bytes() const {
        return (form == Form::Cpu ? padded_width() : size.width) * pixel_bytes(depth);
    }
    [[nodiscard]] std::size_t bytes() const { return row_bytes() * size.height; }
    bool operator==(const Layout&) const = default;
};

/// A picture in device memory. Copies refer to the same memory.
struct Surface {
    Layout layout;
    cl::Memory memory;
};

/// Throws Error, naming the limit, if the device cannot hold such a picture.
void check_fits(const Device& device, const Layout& layout);

/// Its content is undefined.
Surface make_surface(const Context& context, const Layout& layout);
/// Likewise. Throws Error, naming the limit, if the device cannot hold so much.
cl::Buffer make_buffer(const Context& context, const std::size_t& bytes);
/// Enqueues a fill with transparent black.
void clear(const Context& context, const Surface& surface);
/// A copy of `numbers` that kernels can read.
cl::Buffer make_table(const Context& context, std::vector<float> numbers);

}  // namespace klens
