#include "interop/gl_sharing.hpp"

#include <CL/cl_icd.h>
#include <fmt/format.h>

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
        throw Error(no_gl_sharing);
    }
    cl_device_id named = nullptr;
    std::size_t size = 0;
    const cl_int status = query(context_properties(device.platform, gl.properties).data(),
                                CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR, sizeof(cl_device_id), &named, &size);
    if (status == CL_SUCCESS && size != 0 && named == device.handle()) return;
    if (device.is_cpu() && !device.lists_extension("cl_khr_gl_sharing")) throw Error(no_gl_sharing);
    if (status == CL_SUCCESS) throw Error("its driver says that it does not draw this window");
    throw Error(
        fmt::format("its driver rejects the window's {} context with {}", gl.api, status_name(status)));
}

}  // namespace

Context context_for_gl(const Device& device, const ContextOptions& options) {
    if (!device.has_images) throw Error("it does not support images");
    const NativeGl gl = current_gl();
    check_driver_agrees(device, gl);
    return {device, options, gl.properties};
}

std::string sharing_advice(const Device& device) {
    if (device.is_cpu())
        return " A CPU loses little by copying. To share, install your GPU's own OpenCL driver.";
    std::string advice = fmt::format(
        " The window is drawn by {}. If that is another GPU, move it with PRIME offload: "
        "__NV_PRIME_RENDER_OFFLOAD=1 __GLX_VENDOR_LIBRARY_NAME=nvidia, or DRI_PRIME=1 with Mesa.",
        gl_string(GL_RENDERER));
    if (current_gl().api == "EGL") advice += " Some drivers share only through GLX.";
    return advice;
}

Surface share_texture(const Context& context, GLuint texture, Shape shape, cl_mem_flags access) {
    glFinish();
    return {{shape.size, shape.depth, Form::Gpu},
            sharing_call([&] { return cl::ImageGL(context.handle, access, GL_TEXTURE_2D, 0, texture); })};
}

void acquire_from_gl(const Context& context, const std::vector<cl::Memory>& images) {
    glFinish();
    sharing_call([&] { return context.queue.enqueueAcquireGLObjects(&images); });
}

void release_to_gl(const Context& context, const std::vector<cl::Memory>& images) {
    sharing_call([&] { return context.queue.enqueueReleaseGLObjects(&images); });
}

RunReport run_acquired(Pipeline& pipeline, std::span<const cl::Memory> externals,
                       const std::function<void()>& acquire, const std::function<void()>& release) {
    const cl::CommandQueue& queue = pipeline.kernels()->context().queue;
    acquire();
    try {
        pipeline.enqueue(externals);
    } catch (const std::exception&) {
        if (pipeline.kernels()->context().is_lost()) throw;
        release();
        queue.finish();
        throw;
    }
    try {
        release();
    } catch (const SharingError&) {
        pipeline.finish();  // If a kernel is at fault, this names it.
        throw;
    }
    RunReport report = pipeline.finish();
    queue.finish();
    return report;
}

}  // namespace klens
