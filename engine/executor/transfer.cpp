#include "executor/transfer.hpp"

#include <algorithm>
#include <cstring>

#include "image/pixels.hpp"

namespace klens {
namespace {

/// Writes `count` values that lie `step` apart as one run of a CPU-form row, margins included.
template <typename T>
void write_padded_run(const T* values, std::size_t count, std::size_t step, std::span<T> run) {
    std::fill_n(run.begin(), cpu_lanes, values[0]);
    for (std::size_t x = 0; x < count; ++x) run[cpu_lanes + x] = values[x * step];
    std::ranges::fill(run.subspan(cpu_lanes + count), values[(count - 1) * step]);
}

void pack_row(const Layout& layout, const std::byte* rgba, std::byte* row) {
    const std::size_t padded = layout.padded_width();
    if (layout.depth == Depth::U8) {
        write_padded_run(reinterpret_cast<const std::uint32_t*>(rgba), layout.size.width, 1,
                         std::span(reinterpret_cast<std::uint32_t*>(row), padded));
        return;
    }
    with_channel_type(layout.depth, [&]<typename T>(T) {
        for (std::size_t c = 0; c < 4; ++c) {
            write_padded_run(reinterpret_cast<const T*>(rgba) + c, layout.size.width, 4,
                             std::span(reinterpret_cast<T*>(row) + c * padded, padded));
        }
    });
}

void unpack_row(const Layout& layout, const std::byte* row, std::byte* rgba) {
    const auto width = static_cast<std::size_t>(layout.size.width);
    if (layout.depth == Depth::U8) {
        std::memcpy(rgba, row + cpu_lanes * pixel_bytes(Depth::U8), width * pixel_bytes(Depth::U8));
        return;
    }
    with_channel_type(layout.depth, [&]<typename T>(T) {
        const T* runs = reinterpret_cast<const T*>(row) + cpu_lanes;
        const std::size_t padded = layout.padded_width();
        for (std::size_t x = 0; x < width; ++x) {
            for (std::size_t c = 0; c < 4; ++c) reinterpret_cast<T*>(rgba)[4 * x + c] = runs[c * padded + x];
        }
    });
}

std::size_t tight_pitch(const Layout& layout) {
    return layout.size.width * pixel_bytes(layout.depth);
}

std::array<std::size_t, 3> whole_region(const Layout& layout) {
    return {static_cast<std::size_t>(layout.size.width), static_cast<std::size_t>(layout.size.height), 1};
}

}  // namespace

/// A buffer's content in host memory, for as long as this lives.
class Transfers::Mapping {
public:
    Mapping(cl::CommandQueue queue, const cl::Memory& memory, cl_map_flags flags, std::size_t size)
        : queue_(std::move(queue)),
          buffer_(memory(), true),
          bytes_(static_cast<std::byte*>(queue_.enqueueMapBuffer(buffer_, CL_TRUE, flags, 0, size)), size) {}
    Mapping(const Mapping&) = delete;
    Mapping& operator=(const Mapping&) = delete;
    ~Mapping() {
        clEnqueueUnmapMemObject(queue_(), buffer_(), bytes_.data(), 0, nullptr, nullptr);
        clFinish(queue_());
    }

    [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }

private:
    cl::CommandQueue queue_;
    cl::Buffer buffer_;
    std::span<std::byte> bytes_;
};

Transfers::Transfers(Context context) : context_(std::move(context)) {}
Transfers::~Transfers() = default;

Surface Transfers::upload(const Image& image) {
    const Layout layout{image.size(), image.depth(), context_.form()};
    Surface surface = make_surface(context_, layout);
    if (layout.form == Form::Gpu) {
        context_.queue.enqueueWriteImage(cl::Image2D(surface.memory(), true), CL_TRUE, {0, 0, 0},
                                         whole_region(layout), 0, 0, image.bytes().data());
    } else {
        const Mapping rows(context_.queue, surface.memory, CL_MAP_WRITE_INVALIDATE_REGION, layout.bytes());
        for (int y = 0; y < layout.size.height; ++y) {
            pack_row(layout, &image.bytes()[y * tight_pitch(layout)], &rows.bytes()[y * layout.row_bytes()]);
        }
    }
    bytes_moved_ += image.bytes().size();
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
    if (layout.form == Form::Cpu && layout.depth == Depth::U8) {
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
    if (layout.form == Form::Gpu) {
        context_.queue.enqueueReadImage(cl::Image2D(surface.memory(), true), CL_TRUE, {0, 0, 0},
                                        whole_region(layout), 0, 0, out);
    } else {
        const Mapping rows(context_.queue, surface.memory, CL_MAP_READ, layout.bytes());
        for (int y = 0; y < layout.size.height; ++y) {
            unpack_row(layout, &rows.bytes()[y * layout.row_bytes()], out + y * tight_pitch(layout));
        }
    }
    bytes_moved_ += tight_pitch(layout) * layout.size.height;
}

std::byte* Transfers::pinned(std::size_t bytes) {
    if (!pinned_ || pinned_->bytes().size() < bytes) {
        pinned_.reset();
        // Drivers back a mapped CL_MEM_ALLOC_HOST_PTR buffer with page-locked memory.
        const cl::Buffer buffer(context_.handle, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes);
        pinned_ = std::make_unique<Mapping>(context_.queue, buffer, CL_MAP_READ | CL_MAP_WRITE, bytes);
    }
    return pinned_->bytes().data();
}

}  // namespace klens
