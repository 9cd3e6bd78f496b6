#include "executor/surface.hpp"

#include <fmt/format.h>

#include <algorithm>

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

void check_status(cl_int status, const char* call) {
    if (status != CL_SUCCESS) throw cl::Error(status, call);
}

constexpr std::array<std::size_t, 3> image_origin{};

void fill_image(const Context& context, const cl::Memory& image, const std::array<std::size_t, 3>& sides,
                cl_float4 pixel) {
    check_status(clEnqueueFillImage(context.queue(), image(), &pixel, image_origin.data(), sides.data(), 0,
                                    nullptr, nullptr),
                 "clEnqueueFillImage");
}

void fill_picture(const Context& context, const Layout& layout, const cl::Memory& memory, float level,
                  float alpha) {
    const Packing& packing = layout.packing;
    std::array<double, 4> stored{};
    for (std::size_t c = 0; c < 4; ++c) {
        const bool is_alpha = c < packing.order.size() ? packing.order[c] == 'a' : c == 3;
        stored.at(c) = std::lerp(packing.black, packing.white, is_alpha ? alpha : level);
    }
    if (layout.form == Form::Gpu) {
        cl_float4 pixel;
        std::ranges::copy(stored, std::begin(pixel.s));
        fill_image(
            context, memory,
            {static_cast<std::size_t>(layout.size.width), static_cast<std::size_t>(layout.size.height), 1},
            pixel);
        return;
    }
    // Where channels do not alternate with alpha, all get `level`.
    std::string pattern;
    if (layout.form == Form::Packed) {
        if (!packing.has_vectors()) stored[0] = std::lerp(packing.black, packing.white, level);
        pattern =
            encode_records(Record(packing.element), std::span(stored).first(packing.has_vectors() ? 4 : 1));
    } else {
        Image pixel({1, 1}, layout.depth);
        set_pixel(pixel, 0, 0, {level, layout.is_gray() ? alpha : level, level, alpha});
        const bool has_runs = layout.form == Form::Cpu && !layout.is_interleaved();
        pattern.assign(reinterpret_cast<const char*>(pixel.bytes().data()),
                       has_runs ? layout.channel_bytes() : layout.stored_pixel_bytes());
    }
    check_status(clEnqueueFillBuffer(context.queue(), memory(), pattern.data(), pattern.size(), 0,
                                     memory.getInfo<CL_MEM_SIZE>(), 0, nullptr, nullptr),
                 "clEnqueueFillBuffer");
}

cl::Memory make_image(const Context& context, const ImageSize& size, const cl::ImageFormat& format) {
    constexpr std::array<cl_mem_object_type, 6> types{
        CL_MEM_OBJECT_IMAGE2D,        CL_MEM_OBJECT_IMAGE1D,       CL_MEM_OBJECT_IMAGE1D_ARRAY,
        CL_MEM_OBJECT_IMAGE1D_BUFFER, CL_MEM_OBJECT_IMAGE2D_ARRAY, CL_MEM_OBJECT_IMAGE3D};
    if (!context.device.has_images)
        throw Error(fmt::format("{} does not support images", context.device.name));
    const auto [width, height, layers] = size.sides;
    cl_image_desc description{};
    description.image_type = types.at(static_cast<std::size_t>(size.kind));
    description.image_width = width;
    description.image_height = height;
    description.image_depth = layers;
    description.image_array_size = size.kind == ImageKind::LineArray ? height : layers;
    const cl::Buffer storage =
        size.kind == ImageKind::LineBuffer ? make_buffer(context, size.bytes()) : cl::Buffer();
    description.buffer = storage();
    cl_int status = CL_SUCCESS;
    cl::Memory image(
        clCreateImage(context.handle(), storage() != nullptr ? CL_MEM_READ_WRITE : allocation_flags(context),
                      &format, &description, nullptr, &status),
        false);
    if (status == CL_INVALID_IMAGE_SIZE || status == CL_INVALID_IMAGE_DESCRIPTOR)
        throw TooLarge(
            fmt::format("{} has no such image of {}x{}x{}", context.device.name, width, height, layers));
    check_status(status, "clCreateImage");
    return image;
}

}  // namespace

cl::ImageFormat image_format(Depth depth, Channels channels) {
    constexpr std::array<cl_channel_type, 3> types{CL_UNORM_INT8, CL_UNORM_INT16, CL_FLOAT};
    const cl_channel_order gray = channels == Channels::Gray ? CL_R : CL_RA;
    return {channels == Channels::Colour ? CL_RGBA : gray, types.at(static_cast<std::size_t>(depth))};
}

Surface make_surface(const Context& context, const Layout& layout) {
    check_fits(context.description, layout);
    if (layout.form == Form::Packed && !context.description.strict) {
        // Many kernels read a few rows beyond their array, or have more channels than was guessed. Neither
        // must end the process.
        constexpr std::size_t page = 4096;
        const std::size_t widest_row = std::max<std::size_t>(
            layout.row_bytes(), std::size_t{4} * layout.size.width * layout.packing.element.bytes);
        const std::size_t margin = (32 * widest_row / page + 1) * page;
        const std::size_t bytes =
            divide_up(std::max(layout.bytes(), widest_row * layout.size.height), page) * page + 2 * margin;
        cl::Buffer whole = make_buffer(context, bytes);
        context.queue.enqueueFillBuffer(whole, cl_uint{0}, 0, bytes);
        const cl_buffer_region middle{margin, layout.bytes()};
        return {layout, whole.createSubBuffer(CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &middle)};
    }
    if (layout.form != Form::Gpu) return {layout, make_buffer(context, layout.bytes())};
    const auto [width, height] = std::pair<std::size_t, std::size_t>(layout.size.width, layout.size.height);
    return {layout, make_image(context, {layout.packing.image, {width, height, 1}},
                               image_format(layout.depth, layout.channels))};
}

cl::Memory make_memory(const Context& context, const ResourceShape& shape) {
    if (const auto* picture = std::get_if<Layout>(&shape)) return make_surface(context, *picture).memory;
    if (const auto* image = std::get_if<ImageSize>(&shape))
        return make_image(context, *image, image_format(Depth::F32));
    return make_buffer(context, std::get<BufferSize>(shape).bytes);
}

void enqueue_fill(const Context& context, const ResourceShape& shape, const cl::Memory& memory,
                  const Fill& fill) {
    if (const auto* image = std::get_if<ImageSize>(&shape))
        return fill_image(context, memory, image->sides, {{fill.level, fill.level, fill.level, fill.level}});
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

cl::Memory make_table(const Context& context, const origin::Upload& upload, const ResourceShape& shape) {
    const std::vector<double>& numbers = upload.content->numbers;
    const auto* size = std::get_if<ImageSize>(&shape);
    if (size == nullptr) {
        std::string bytes = encode_records(upload.record, numbers);
        check_fits(context.description, bytes.size());
        return cl::Buffer(context.handle, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, bytes.size(),
                          bytes.data());
    }
    // Missing channels read as they do from an image that lacks them.
    const std::size_t channels = upload.record.number_count();
    std::vector<cl_float4> pixels(numbers.size() / channels, {{0, 0, 0, static_cast<float>(upload.scale)}});
    for (std::size_t i = 0; i < numbers.size(); ++i)
        pixels[i / channels].s[i % channels] = static_cast<float>(numbers[i] * upload.scale);
    cl::Memory image = make_image(context, *size, image_format(Depth::F32));
    check_status(clEnqueueWriteImage(context.queue(), image(), CL_TRUE, image_origin.data(),
                                     size->sides.data(), 0, 0, pixels.data(), 0, nullptr, nullptr),
                 "clEnqueueWriteImage");
    return image;
}

std::string read_bytes(const Context& context, const ResourceShape& shape, const cl::Memory& memory) {
    const auto* image = std::get_if<ImageSize>(&shape);
    std::string bytes(image != nullptr ? image->bytes() : std::get<BufferSize>(shape).bytes, '\0');
    if (image == nullptr) {
        context.queue.enqueueReadBuffer(cl::Buffer(memory(), true), CL_TRUE, 0, bytes.size(), bytes.data());
    } else {
        check_status(clEnqueueReadImage(context.queue(), memory(), CL_TRUE, image_origin.data(),
                                        image->sides.data(), 0, 0, bytes.data(), 0, nullptr, nullptr),
                     "clEnqueueReadImage");
    }
    return bytes;
}

}  // namespace klens
