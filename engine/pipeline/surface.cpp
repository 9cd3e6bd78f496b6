#include "pipeline/surface.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "image/pixels.hpp"
#include "klens/error.hpp"
#include "support/memory.hpp"

namespace klens {

void check_fits(const Device& device, const Layout& layout) {
    const auto refusal = [&](const std::string& why) {
        return TooLarge(fmt::format("a {}x{} picture does not fit {}: {}", layout.size.width,
                                    layout.size.height, device.name, why));
    };
    if (layout.form == Form::Gpu) {
        if (!device.has_images) throw Error(fmt::format("{} does not support image2d_t", device.name));
        const std::size_t width = device.handle.getInfo<CL_DEVICE_IMAGE2D_MAX_WIDTH>();
        const std::size_t height = device.handle.getInfo<CL_DEVICE_IMAGE2D_MAX_HEIGHT>();
        if (static_cast<std::size_t>(layout.size.width) > width ||
            static_cast<std::size_t>(layout.size.height) > height) {
            throw refusal(fmt::format("its images end at {}x{}", width, height));
        }
    }
    const cl_ulong most = device.handle.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>();
    if (layout.bytes() > most) {
        throw refusal(
            fmt::format("it takes {} MiB, and the limit is {} MiB", layout.bytes() >> 20U, most >> 20U));
    }
}

Surface make_surface(const Context& context, const Layout& layout) {
    check_fits(context.device, layout);
    if (layout.form == Form::Cpu || (layout.form == Form::Packed && context.strict))
        return {layout, make_buffer(context, layout.bytes())};
    if (layout.form == Form::Packed) {
        // Many kernels read a few rows beyond their array, or have more channels than was guessed. Neither
        // must end the process.
        constexpr std::size_t page = 4096;
        const Layout widest{layout.size, layout.depth, layout.form};
        const std::size_t margin = (32 * widest.row_bytes() / page + 1) * page;
        cl::Buffer whole = make_buffer(context, widest.bytes() + 2 * margin);
        context.queue.enqueueFillBuffer(whole, cl_uint{0}, 0, widest.bytes() + 2 * margin);
        const cl_buffer_region middle{margin, layout.bytes()};
        return {layout, whole.createSubBuffer(CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &middle)};
    }
    constexpr std::array<cl_channel_type, 3> types{CL_UNORM_INT8, CL_UNORM_INT16, CL_FLOAT};
    const cl::ImageFormat format(CL_RGBA, types.at(static_cast<std::size_t>(layout.depth)));
    return {layout,
            cl::Image2D(context.handle, CL_MEM_READ_WRITE, format, layout.size.width, layout.size.height)};
}

void fill(const Context& context, const Surface& surface, float level, float alpha) {
    const Layout& layout = surface.layout;
    if (layout.form == Form::Gpu) {
        context.queue.enqueueFillImage(
            cl::Image2D(surface.memory(), true), cl_float4{{level, level, level, alpha}}, {0, 0, 0},
            {static_cast<std::size_t>(layout.size.width), static_cast<std::size_t>(layout.size.height), 1});
        return;
    }
    const bool alternates =
        layout.channels == 4 && (layout.form == Form::Packed || layout.depth == Depth::U8);
    Image pixel({1, 1}, layout.depth);
    set_pixel(pixel, 0, 0, {level, level, level, alpha});
    const cl_int status = clEnqueueFillBuffer(context.queue(), surface.memory(), pixel.bytes().data(),
                                              pixel.bytes().size() / (alternates ? 1 : 4), 0,
                                              surface.memory.getInfo<CL_MEM_SIZE>(), 0, nullptr, nullptr);
    if (status != CL_SUCCESS) throw cl::Error(status, "clEnqueueFillBuffer");
}

void fill_with_spare_room(const Context& context, const Surface& surface, float level) {
    if (surface.layout.form == Form::Packed && !context.strict) {
        const float other =
            level + 0.125F;  // So that a stray read does not look like a pixel left unwritten.
        fill(context, {surface.layout, surface.memory.getInfo<CL_MEM_ASSOCIATED_MEMOBJECT>()}, other, other);
    }
    fill(context, surface, level, level);
}

cl::Buffer make_buffer(const Context& context, const std::size_t& bytes) {
    const cl_ulong most = context.device.handle.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>();
    if (bytes > most) {
        throw TooLarge(fmt::format("this needs a buffer of {} MiB, and those of {} end at {} MiB",
                                   bytes >> 20U, context.device.name, most >> 20U));
    }
    cl::Buffer buffer(context.handle, CL_MEM_READ_WRITE, bytes);
    if (context.device.is_cpu() && bytes >= least_for_huge_pages) {
        // Mapping gives a CPU's own memory. A queue apart, so as not to wait for kernels.
        const cl::CommandQueue queue(context.handle, context.device.handle);
        void* memory = queue.enqueueMapBuffer(buffer, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, 0, bytes);
        prefer_huge_pages({static_cast<std::byte*>(memory), bytes});
        queue.enqueueUnmapMemObject(buffer, memory);
        queue.finish();
    }
    return buffer;
}

cl::Buffer make_table(const Context& context, std::vector<float> numbers, bool whole) {
    const auto as_int = [](float number) {
        return std::bit_cast<float>(static_cast<cl_int>(std::lround(number)));
    };
    if (whole) std::ranges::transform(numbers, numbers.begin(), as_int);
    return {context.handle, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, numbers.size() * sizeof(float),
            numbers.data()};
}

}  // namespace klens
