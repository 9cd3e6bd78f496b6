#include "interop/probe.hpp"

#include <CL/cl_icd.h>
#include <fmt/format.h>

#include "filter/library.hpp"
#include "image/pixels.hpp"
#include "interop/transport.hpp"
#include "pipeline/pipeline.hpp"

namespace klens {
namespace {

/// Null if the driver has no such function.
clGetGLContextInfoKHR_fn find_device_query(const cl::Platform& platform) {
    // The loader hands out its own stub even for a driver whose table has a null there, and calling it
    // crashes.
    if (platform.getInfo<CL_PLATFORM_EXTENSIONS>().find("cl_khr_icd") != std::string::npos) {
        const auto* table = *reinterpret_cast<const cl_icd_dispatch* const*>(platform());
        if (table->clGetGLContextInfoKHR == nullptr) return nullptr;
    }
    return reinterpret_cast<clGetGLContextInfoKHR_fn>(
        clGetExtensionFunctionAddressForPlatform(platform(), "clGetGLContextInfoKHR"));
}

/// Throws unless other sharing calls are safe to make. Some drivers abort on them otherwise.
void check_driver_agrees(const Device& device, const NativeGl& gl) {
    const clGetGLContextInfoKHR_fn query = gl.api == "CGL" ? nullptr : find_device_query(device.platform);
    if (query == nullptr) {
        if (device.lists_extension("cl_khr_gl_sharing") || device.lists_extension("cl_APPLE_gl_sharing"))
            return;
        throw Error("its driver has no GL sharing");
    }
    cl_device_id named = nullptr;
    std::size_t size = 0;
    const cl_int status = query(context_properties(device.platform, gl.properties).data(),
                                CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR, sizeof(cl_device_id), &named, &size);
    if (status == CL_SUCCESS && size != 0 && named == device.handle()) return;
    if (device.is_cpu() && !device.lists_extension("cl_khr_gl_sharing"))
        throw Error("its driver has no GL sharing");
    if (status == CL_SUCCESS) throw Error("its driver says that it does not draw this window");
    throw Error(
        fmt::format("its driver rejects the window's {} context with {}", gl.api, status_name(status)));
}

std::string sharing_advice(const Device& device, const NativeGl& gl) {
    if (device.is_cpu()) return "";
    std::string advice = fmt::format(
        " The window is drawn by {}. If that is another GPU, move it with PRIME offload: "
        "__NV_PRIME_RENDER_OFFLOAD=1 __GLX_VENDOR_LIBRARY_NAME=nvidia, or DRI_PRIME=1 with Mesa.",
        gl_string(GL_RENDERER));
    if (gl.api == "EGL") advice += " Some drivers share only through GLX.";
    return advice;
}

}  // namespace

void check_round_trip(const Context& context, const TextureFormat& format) {
    // No two channels or pixels are alike, so that a swap or a flip shows.
    const Size size{7, 5};
    Image pattern(size, format.depth);
    Image mirrored(size, format.depth);
    for (int y = 0; y < size.height; ++y) {
        for (int x = 0; x < size.width; ++x) {
            const double level = (1 + x + size.width * y) / 256.0;
            const Rgba pixel{level, level + 0.25, level + 0.5, level + 0.75};
            set_pixel(pattern, x, y, pixel);
            set_pixel(mirrored, size.width - 1 - x, y, {pixel[1], pixel[2], pixel[0], pixel[3]});
        }
    }
    const auto input = std::make_shared<const Texture>(size, format);
    input->write(pattern.bytes().data());
    const Canvas source = share_texture(context, input, CL_MEM_READ_ONLY);
    const Canvas target =
        share_texture(context, std::make_shared<const Texture>(size, format), CL_MEM_READ_WRITE);
    const Task task{
        Source(source.surface, false), {Stage(load_internal_filter("sharing_probe"))}, target.surface};
    Pipeline pipeline(std::make_shared<KernelCache>(context));
    make_shared_transport(context)->run({&source, 1}, {&target, 1}, [&] { pipeline.enqueue({&task, 1}); });
    pipeline.finish();
    if (target.texture->read() != mirrored) throw Error("a trial texture came back with the wrong pixels");
}

SharingProbe probe_sharing(const Device& device, const ContextOptions& options) {
    const NativeGl gl = current_gl();
    try {
        if (!device.has_images) throw Error("it does not support images");
        check_driver_agrees(device, gl);
        Context context(device, options, gl.properties);
        check_round_trip(context, texture_formats[0]);
        return {
            std::move(context),
            fmt::format("Kernels read and write GL's own textures; checked by a trial through {}.", gl.api)};
    } catch (const std::exception& error) {
        return {std::nullopt, fmt::format("{} cannot share textures: {}.{}", device.name, describe(error),
                                          sharing_advice(device, gl))};
    }
}

}  // namespace klens
