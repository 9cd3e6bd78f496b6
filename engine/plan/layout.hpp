#pragma once

#include <array>
#include <cstdint>

#include "klens/image.hpp"
#include "syntax/outline.hpp"

namespace klens {

/// How kernels written against klens.h are compiled, and so how pictures are stored for them.
enum class Form : std::uint8_t {
    Gpu,         ///< One pixel a lane, over image2d_t.
    Cpu,         ///< A vector of pixels a lane, over a buffer. CPU drivers emulate images slowly.
    GpuBuffers,  ///< One pixel a lane, over a buffer, for a GPU that has no images.
    Packed,      ///< A plain array of pixels. Arguments may have this form; a context does not.
};

/// For --form, in the order of Form.
inline constexpr std::array form_names{"gpu", "cpu", "gpu-buffers"};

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

/// What is stored of each pixel. The value is the count.
enum class Channels : std::uint8_t { Gray = 1, GrayAlpha = 2, Colour = 4 };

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
    bool as_image = false;  ///< An array that stands in for an image, and so has four channels in any order.

    /// The bytes from a pixel to the next in its row.
    [[nodiscard]] std::size_t pixel_step() const {
        if (as_image) return std::size_t{4} * element.bytes;
        return element.bytes * (planar ? 1 : order.size());
    }
    /// Whether each pixel is a whole, aligned vector of four.
    [[nodiscard]] bool has_vectors() const {
        return as_image ||
               (order.size() == 4 && !planar && pitch % pixel_step() == 0 && offset % pixel_step() == 0);
    }
    bool operator==(const Packing&) const = default;
};

/// How a picture lies in device memory.
///
/// The GPU form is an image2d_t of CL_RGBA, CL_RA or CL_R, or a buffer of the same pixels with no padding.
/// The CPU form is a buffer whose rows have a margin
/// of `cpu_lanes` copies of the edge pixel on each side, so that a vector load at the border needs no branch.
/// 8-bit RGBA rows hold whole pixels; the others hold a run for each channel, which loads without shuffles.
struct Layout {
    Size size;
    Depth depth = Depth::U8;
    Form form = Form::Gpu;
    Packing packing{};
    Channels channels = Channels::Colour;

    [[nodiscard]] bool is_gray() const { return channels != Channels::Colour; }
    [[nodiscard]] std::size_t channel_count() const { return static_cast<std::size_t>(channels); }
    [[nodiscard]] std::size_t channel_bytes() const { return pixel_bytes(depth) / 4; }
    [[nodiscard]] std::size_t stored_pixel_bytes() const { return channel_count() * channel_bytes(); }
    /// Whether it is in the CPU form, with rows of whole pixels.
    [[nodiscard]] bool is_interleaved() const {
        return form == Form::Cpu && depth == Depth::U8 && !is_gray();
    }

    /// Whether a kernel that uses klens.h gets its size as the next argument.
    [[nodiscard]] bool is_followed_by_size() const { return form == Form::Cpu || form == Form::GpuBuffers; }
    /// Whether it must be converted for klens's own kernels, whatever their form.
    [[nodiscard]] bool is_foreign() const { return form == Form::Packed || packing != Packing{}; }

    /// CPU form: the pixels in a row, margins included.
    [[nodiscard]] std::size_t padded_width() const {
        return (divide_up(size.width, cpu_lanes) + 2) * cpu_lanes;
    }
    [[nodiscard]] std::size_t row_bytes() const {
        if (form == Form::Packed) return packing.pitch;
        return (form == Form::Cpu ? padded_width() : size.width) * stored_pixel_bytes();
    }
    [[nodiscard]] std::size_t bytes() const {
        // The vectors of kernels/include/klens_bytes.h may reach beyond a gray picture's last margin.
        const std::size_t spare = form == Form::Cpu && is_gray() ? 128 : 0;
        return packing.offset + row_bytes() * size.height * (packing.planar ? packing.order.size() : 1) +
               spare;
    }
    bool operator==(const Layout&) const = default;
};

}  // namespace klens
