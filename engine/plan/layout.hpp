#pragma once

#include <cstdint>

#include "klens/image.hpp"

namespace klens {

/// How kernels written against klens.h are compiled, and so how pictures are stored for them.
enum class Form : std::uint8_t {
    Gpu,     ///< One pixel a lane, over image2d_t.
    Cpu,     ///< A vector of pixels a lane, over a buffer. CPU drivers emulate images slowly.
    Packed,  ///< A plain array of pixels. Arguments may have this form; a context does not.
};

/// Pixels to a lane in the CPU form. kernels/include/klens_cpu.h depends on it.
inline constexpr int cpu_lanes = 16;

constexpr std::size_t divide_up(std::size_t count, std::size_t unit) {
    return (count + unit - 1) / unit;
}

/// To whole multiples of `unit`.
constexpr Size round_up(Size size, Size unit) {
    return {static_cast<int>(divide_up(size.width, unit.width)) * unit.width,
            static_cast<int>(divide_up(size.height, unit.height)) * unit.height};
}

/// A picture as the user sees it, however it is stored.
struct Shape {
    Size size;
    Depth depth = Depth::U8;

    bool operator==(const Shape&) const = default;
};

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

}  // namespace klens
