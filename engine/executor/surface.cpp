#include "executor/surface.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "image/pixels.hpp"
#include "klens/error.hpp"
#include "support/memory.hpp"

namespace klens {

namespace {

/// Otherwise PoCL allocates at the first use, where it has no way to fail but to abort.
cl_mem_flags allocation_flags(const Context& context) {
    return CL_MEM_READ_WRITE | (context.device.is_cpu() ? CL_MEM_ALLOC_HOST_PTR : 0);
}

void fill_picture(const Context& context, const Layout& layout, const cl::Memory& memory, float level,
                  float alpha) {
    if (layout.form == Form::Gpu) {
        context.queue.enqueueFillImage(
            cl::Image2D(memory(), true), cl_float4{{level, level, level, alpha}}, {0, 0, 0},
            {static_cast<std::size_t>(layout.size.width), static_cast<std::size_t>(layout.size.height), 1});
        return;
    }
    // Where channels do not alternate with alpha, all get `level`.
    const bool alternates =
        layout.channels == 4 && (layout.form == Form::Packed || layout.depth == Depth::U8);
    Image pixel({1, 1}, layout.depth);
    set_pixel(pixel, 0, 0, {level, level, level, alpha});
    const cl_int status = clEnqueueFillBuffer(context.queue(), memory(), pixel.bytes().data(),
                                              pixel.bytes().size() / (alternates ? 1 : 4), 0,
                                              memory.getInfo<CL_MEM_SIZE>(), 0, nullptr, nullptr);
    if (status != CL_SUCCESS) throw cl::Error(status, "clEnqueueFillBuffer");
}

}  // namespace

cl::ImageFormat image_format(Depth depth) {
    constexpr std::array<cl_channel_type, 3> types{CL_UNORM_INT8, CL_UNORM_INT16, CL_FLOAT};
    return {CL_RGBA, types.at(static_cast<std::size_t>(depth))};
}

Surface make_surface(const Context& context, const Layout& layout) {
    check_fits(context.description, layout);
    if (layout.form == Form::Cpu || (layout.form == Form::Packed && context.description.strict))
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
    const cl::ImageFormat format = image_format(layout.depth);
    return {layout, cl::Image2D(context.handle, allocation_flags(context), format, layout.size.width,
                                layout.size.height)};
}

cl::Memory make_memory(const Context& context, const ResourceShape& shape) {
    if (const auto* picture = std::get_if<Layout>(&shape)) return make_surface(context, *picture).memory;
    return make_buffer(context, std::get<BufferSize>(shape).bytes);
}

void enqueue_fill(const Context& context, const ResourceShape& shape, const cl::Memory& memory,
                  const Fill& fill) {
    const auto* picture = std::get_if<Layout>(&shape);
    if (picture == nullptr) {
        context.queue.enqueueFillBuffer(cl::Buffer(memory(), true), static_cast<cl_uchar>(255 * fill.level),
                                        0, std::get<BufferSize>(shape).bytes);
        return;
    }
    if (fill.spare_room && picture->form == Form::Packed && !context.description.strict) {
        // So that a stray read does not look like a pixel left unwritten.
        const float other = fill.level + 0.125F;
        fill_picture(context, *picture, memory.getInfo<CL_MEM_ASSOCIATED_MEMOBJECT>(), other, other);
    }
    fill_picture(context, *picture, memory, fill.level, fill.alpha);
}

cl::Buffer make_buffer(const Context& context, std::size_t bytes) {
    check_fits(context.description, bytes);
    cl::Buffer buffer(context.handle, allocation_flags(context), bytes);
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

cl::Buffer make_table(const Context& context, std::vector<float> numbers, bool as_integers) {
    const auto as_int = [](float number) {
        return std::bit_cast<float>(static_cast<cl_int>(std::lround(number)));
    };
    if (as_integers) std::ranges::transform(numbers, numbers.begin(), as_int);
    return {context.handle, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, numbers.size() * sizeof(float),
            numbers.data()};
}

}  // namespace klens
