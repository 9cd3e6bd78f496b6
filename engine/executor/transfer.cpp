#include "executor/transfer.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

#include "image/pixels.hpp"

namespace klens {
namespace {

/// Writes `count` values that lie `Step` apart as one run of a CPU-form row, margins included.
template <std::size_t Step, typename T>
void write_padded_run(const T* values, std::size_t count, std::span<T> run) {
    std::fill_n(run.begin(), cpu_lanes, values[0]);
    for (std::size_t x = 0; x < count; ++x) run[cpu_lanes + x] = values[x * Step];
    std::ranges::fill(run.subspan(cpu_lanes + count), values[(count - 1) * Step]);
}

/// Where a stored channel lies in an RGBA pixel.
std::size_t source_channel(const Layout& layout, std::size_t stored) {
    return layout.is_gray() ? 3 * stored : stored;
}

void pack_row(const Layout& layout, const std::byte* rgba, std::byte* row) {
    const std::size_t padded = layout.padded_width();
    const auto width = static_cast<std::size_t>(layout.size.width);
    if (layout.is_interleaved()) {
        write_padded_run<1>(reinterpret_cast<const std::uint32_t*>(rgba), width,
                            std::span(reinterpret_cast<std::uint32_t*>(row), padded));
        return;
    }
    with_channel_type(layout.depth, [&]<typename T>(T) {
        const T* in = reinterpret_cast<const T*>(rgba);
        T* out = reinterpret_cast<T*>(row);
        const std::size_t count = layout.channel_count();
        for (std::size_t c = 0; c < count; ++c) {
            const T* first = in + source_channel(layout, c);
            if (layout.form == Form::Cpu)
                write_padded_run<4>(first, width, std::span(out + c * padded, padded));
            for (std::size_t x = 0; layout.form != Form::Cpu && x < width; ++x)
                out[count * x + c] = first[4 * x];
        }
    });
}

void unpack_row(const Layout& layout, const std::byte* row, std::byte* rgba) {
    const auto width = static_cast<std::size_t>(layout.size.width);
    if (layout.is_interleaved()) {
        std::memcpy(rgba, row + cpu_lanes * pixel_bytes(Depth::U8), width * pixel_bytes(Depth::U8));
        return;
    }
    with_channel_type(layout.depth, [&]<typename T>(T) {
        const bool has_runs = layout.form == Form::Cpu;
        const T* in = reinterpret_cast<const T*>(row) + (has_runs ? cpu_lanes : 0);
        T* out = reinterpret_cast<T*>(rgba);
        if (layout.channels == Channels::Gray) {
            constexpr T opaque = std::is_integral_v<T> ? std::numeric_limits<T>::max() : T{1};
            for (std::size_t x = 0; x < width; ++x)
                std::ranges::copy(std::array{in[x], in[x], in[x], opaque}, out + 4 * x);
            return;
        }
        const std::size_t to_next_pixel = has_runs ? 1 : 2;
        const std::size_t to_next_channel = has_runs ? layout.padded_width() : 1;
        const bool is_gray = layout.is_gray();
        for (std::size_t x = 0; x < width; ++x) {
            for (std::size_t c = 0; c < 4; ++c)
                out[4 * x + c] = in[x * to_next_pixel + (is_gray ? c / 3 : c) * to_next_channel];
        }
    });
}

std::size_t tight_pitch(const Layout& layout) {
    return layout.size.width * pixel_bytes(layout.depth);
}

std::size_t stored_bytes(const Layout& layout) {
    return layout.size.area() * layout.stored_pixel_bytes();
}

std::array<std::size_t, 3> whole_region(const Layout& layout) {
    return {static_cast<std::size_t>(layout.size.width), static_cast<std::size_t>(layout.size.height), 1};
}

}  // namespace

Mapping::Mapping(cl::CommandQueue queue, const cl::Memory& memory, cl_map_flags flags, std::size_t size)
    : queue_(std::move(queue)),
      buffer_(memory(), true),
      bytes_(static_cast<std::byte*>(queue_.enqueueMapBuffer(buffer_, CL_TRUE, flags, 0, size)), size) {}

Mapping::Mapping(const Context& context, std::size_t size)
    : Mapping(context.queue, cl::Buffer(context.handle, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, size),
              CL_MAP_READ | CL_MAP_WRITE, size) {}

Mapping::~Mapping() {
    clEnqueueUnmapMemObject(queue_(), buffer_(), bytes_.data(), 0, nullptr, nullptr);
    clFinish(queue_());
}

Transfers::Transfers(Context context) : context_(std::move(context)) {}

Surface Transfers::upload(const Image& image, Channels channels) {
    const Layout layout{image.size(), image.depth(), context_.form(), {}, channels};
    Surface surface = make_surface(context_, layout);
    const auto pack = [&](std::byte* rows) {
        for (int y = 0; y < layout.size.height; ++y)
            pack_row(layout, &image.bytes()[y * tight_pitch(layout)], rows + y * layout.row_bytes());
    };
    if (layout.form != Form::Cpu) {
        std::vector<std::byte> gray(layout.is_gray() ? layout.bytes() : 0);
        if (layout.is_gray()) pack(gray.data());
        const std::byte* pixels = layout.is_gray() ? gray.data() : image.bytes().data();
        if (layout.form == Form::Gpu) {
            context_.queue.enqueueWriteImage(cl::Image2D(surface.memory(), true), CL_TRUE, {0, 0, 0},
                                             whole_region(layout), 0, 0, pixels);
        } else {
            context_.queue.enqueueWriteBuffer(cl::Buffer(surface.memory(), true), CL_TRUE, 0, layout.bytes(),
                                              pixels);
        }
    } else {
        pack(Mapping(context_.queue, surface.memory, CL_MAP_WRITE_INVALIDATE_REGION, layout.bytes())
                 .bytes()
                 .data());
    }
    bytes_moved_ += stored_bytes(layout);
    return surface;
}

Image Transfers::download(const Surface& surface) {
    Image image(surface.layout.size, surface.layout.depth);
    read_into(surface, image.bytes().data());
    return image;
}

void Transfers::read(const Surface& surface, const std::function<void(PixelRows)>& use) {
    const Layout& layout = surface.layout;
    const std::size_t bytes = tight_pitch(layout) * layout.size.height;
    if (layout.is_interleaved()) {
        const Mapping rows(context_.queue, surface.memory, CL_MAP_READ, layout.bytes());
        if (!context_.device.is_cpu())
            bytes_moved_ += bytes;  // A CPU's own memory is not copied to be mapped.
        use({&rows.bytes()[cpu_lanes * pixel_bytes(Depth::U8)], layout.row_bytes()});
        return;
    }
    std::byte* staging = pinned(bytes);
    read_into(surface, staging);
    use({staging, tight_pitch(layout)});
}

void Transfers::read_into(const Surface& surface, std::byte* out) {
    const Layout& layout = surface.layout;
    const auto unpack = [&](const std::byte* rows) {
        for (int y = 0; y < layout.size.height; ++y)
            unpack_row(layout, rows + y * layout.row_bytes(), out + y * tight_pitch(layout));
    };
    if (layout.form != Form::Cpu) {
        std::vector<std::byte> gray(layout.is_gray() ? layout.bytes() : 0);
        std::byte* pixels = layout.is_gray() ? gray.data() : out;
        if (layout.form == Form::Gpu) {
            context_.queue.enqueueReadImage(cl::Image2D(surface.memory(), true), CL_TRUE, {0, 0, 0},
                                            whole_region(layout), 0, 0, pixels);
        } else {
            context_.queue.enqueueReadBuffer(cl::Buffer(surface.memory(), true), CL_TRUE, 0, layout.bytes(),
                                             pixels);
        }
        if (layout.is_gray()) unpack(gray.data());
    } else {
        unpack(Mapping(context_.queue, surface.memory, CL_MAP_READ, layout.bytes()).bytes().data());
    }
    bytes_moved_ += stored_bytes(layout);
}

std::byte* Transfers::pinned(std::size_t bytes) {
    if (!pinned_ || pinned_->bytes().size() < bytes) {
        pinned_.reset();
        pinned_ = std::make_unique<Mapping>(context_, bytes);
    }
    return pinned_->bytes().data();
}

}  // namespace klens
