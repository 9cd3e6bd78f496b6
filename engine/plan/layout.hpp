#pragma once

#include <cstdint>

#include "klens/image.hpp"
#include "syntax/outline.hpp"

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

/// How another program's kernel wants a picture, beyond its size. The defaults are the engine's own way.
struct Packing {
    NumberType element;          ///< Of the packed form.
    std::string order = "rgba";  ///< As in PixelFormat.
    bool planar = false;
    std::size_t pitch = 0;   ///< Of the packed form, in bytes.
    std::size_t offset = 0;  ///< Likewise.
    double black = 0;
    double white = 1;
    ImageKind image = ImageKind::Plane;  ///< Another has one layer.
    bool read_write = false;             ///< A texture may not allow that.

    /// The bytes from a pixel to the next in its row.
    [[nodiscard]] std::size_t pixel_step() const { return element.bytes * (planar ? 1 : order.size()); }
    /// Whether each pixel is a whole, aligned vector of four.
    [[nodiscard]] bool has_vectors() const {
        return order.size() == 4 && !planar && pitch % pixel_step() == 0 && offset % pixel_step() == 0;
    }
    bool operator==(const Packing&) const = default;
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
    Packing packing{};

    /// Whether it must be converted for klens's own kernels, whatever their form.
    [[nodiscard]] bool is_foreign() const { return form == Form::Packed || packing != Packing{}; }

    /// CPU form: the pixels in a row, margins included.
    [[nodiscard]] std::size_t padded_width() const {
        return (divide_up(size.width, cpu_lanes) + 2) * cpu_lanes;
    }
    [[nodiscard]] std::size_t row_bytes() const {
        if (form == Form::Packed) return packing.pitch;
        return (form == Form::Cpu ? padded_width() : size.width) * pixel_bytes(depth);
    }
    [[nodiscard]] std::size_t bytes() const {
        return packing.offset + row_bytes() * size.height * (packing.planar ? packing.order.size() : 1);
    }
    bool operator==(const Layout&) const = default;
};

}  // namespace klens
