// cl_khr_gl_sharing: its emulation, its rules, and the ways in which drivers refuse it.
#include <GL/glcorearb.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "layer/state.hpp"

namespace klens::layer {
namespace {

using Owner = SharedImage::Owner;

bool is_cpu(cl_device_id device) {
    cl_device_type type = 0;
    state().driver.clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, nullptr);
    return (type & CL_DEVICE_TYPE_CPU) != 0;
}

cl_context_properties find_property(const cl_context_properties* list, cl_context_properties key) {
    for (; list != nullptr && list[0] != 0; list += 2) {
        if (list[0] == key) return list[1];
    }
    return 0;
}

template <typename Handle>
Handle refuse(cl_int status, cl_int* status_out) {
    if (status_out != nullptr) *status_out = status;
    return nullptr;
}

/// How a texture's pixels are laid out on the way to and from its stand-in image.
struct PixelTransfer {
    cl_image_format format;
    GLenum order;
    GLenum type;
    std::array<std::size_t, 3> region;
    bool decodes = false;

    /// Between sRGB and linear light, if it `decodes`.
    void apply_power(std::vector<std::byte>& pixels, float power) const {
        const std::span values(reinterpret_cast<float*>(pixels.data()), pixels.size() / sizeof(float));
        for (std::size_t i = 0; decodes && i < values.size(); ++i)
            values[i] = std::pow(values[i], i % 4 == 3 ? 1 : power);
    }
    [[nodiscard]] std::vector<std::byte> room() const {
        return std::vector<std::byte>(region[0] * region[1] * 16);
    }
};

PixelTransfer transfer_for(unsigned texture) {
    const TextureShape shape = texture_shape(texture);
    const std::array<std::size_t, 3> region{static_cast<std::size_t>(shape.width),
                                            static_cast<std::size_t>(shape.height), 1};
    switch (shape.internal_format) {
        case GL_RGBA16: return {{CL_RGBA, CL_UNORM_INT16}, GL_RGBA, GL_UNSIGNED_SHORT, region};
        case GL_RGBA16F:
        case GL_RGBA32F: return {{CL_RGBA, CL_FLOAT}, GL_RGBA, GL_FLOAT, region};
        default: break;
    }
    if (plays("srgb") && shape.internal_format == GL_SRGB8_ALPHA8)
        return {{CL_RGBA, CL_FLOAT}, GL_RGBA, GL_FLOAT, region, true};
    if (plays("bgra")) return {{CL_BGRA, CL_UNORM_INT8}, GL_BGRA, GL_UNSIGNED_BYTE, region};
    return {{CL_RGBA, CL_UNORM_INT8}, GL_RGBA, GL_UNSIGNED_BYTE, region};
}

constexpr std::array<std::size_t, 3> corner{};

cl_int device_info(cl_device_id device, cl_device_info name, std::size_t room, void* out,
                   std::size_t* size_out) {
    const cl_bool no = CL_FALSE;
    const cl_device_type gpu = CL_DEVICE_TYPE_GPU;
    if (name == CL_DEVICE_IMAGE_SUPPORT && plays("no_images"))
        return answer(&no, sizeof no, room, out, size_out);
    if (name == CL_DEVICE_TYPE && plays("no_images")) return answer(&gpu, sizeof gpu, room, out, size_out);
    if (name == CL_DEVICE_UUID_KHR && plays_external_memory() && is_cpu(device)) {
        const std::array<cl_uchar, CL_UUID_SIZE_KHR> other{1};
        // The CPU's own, which newer PoCLs have, is not the software renderer's.
        return plays("external_elsewhere") ? answer(&other, sizeof other, room, out, size_out)
                                           : CL_INVALID_VALUE;
    }
    if (name != CL_DEVICE_EXTENSIONS || !is_active() || plays("unlisted") || plays("aborts") ||
        !is_cpu(device)) {
        return state().driver.clGetDeviceInfo(device, name, room, out, size_out);
    }
    // cl_khr_gl_event is listed but not honoured, as one driver does: the rules still want glFinish.
    const std::string_view listed = plays_external_memory()
                                        ? "cl_khr_gl_sharing cl_khr_external_memory_opaque_fd"
                                        : "cl_khr_gl_sharing cl_khr_gl_event";
    return answer(listed.data(), listed.size() + 1, room, out, size_out);
}

cl_int query_device(const cl_context_properties* properties, cl_gl_context_info name, std::size_t room,
                    void* out, std::size_t* size_out) {
    for (const cl_int code : {59, 1000, 9999}) {
        if (plays("query_" + std::to_string(code))) return -code;
    }
    if (plays("aborts")) return answer(nullptr, 0, room, out, size_out);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the API passes it as an integer.
    auto* platform = reinterpret_cast<cl_platform_id>(find_property(properties, CL_CONTEXT_PLATFORM));
    cl_device_id cpu = nullptr;
    if (!is_active() ||
        state().driver.clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &cpu, nullptr) != CL_SUCCESS) {
        return state().driver.clGetGLContextInfoKHR(properties, name, room, out, size_out);
    }
    const bool has_display = find_property(properties, CL_GLX_DISPLAY_KHR) != 0 ||
                             find_property(properties, CL_EGL_DISPLAY_KHR) != 0;
    if (!has_display || find_property(properties, CL_GL_CONTEXT_KHR) != current_gl_context())
        return CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR;
    return answer(&cpu, sizeof(cl_device_id), room, out, size_out);
}

void* extension_function(cl_platform_id platform, const char* name) {
    if (std::string_view(name) == "clGetGLContextInfoKHR") return reinterpret_cast<void*>(query_device);
    if (void* function = external_memory_function(platform, name)) return function;
    return state().driver.clGetExtensionFunctionAddressForPlatform(platform, name);
}

cl_context create_context(const cl_context_properties* properties, cl_uint count, const cl_device_id* devices,
                          void (*notify)(const char*, const void*, std::size_t, void*), void* data,
                          cl_int* status) {
    const cl_context_properties gl_context = find_property(properties, CL_GL_CONTEXT_KHR);
    if (gl_context == 0 || !is_active())
        return state().driver.clCreateContext(properties, count, devices, notify, data, status);
    const std::lock_guard lock(state().mutex);
    if (plays("aborts"))
        state().breach("a sharing call was made to a driver that neither lists nor offers sharing");
    if (plays("aborts") || plays("context_fails"))
        return refuse<cl_context>(CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR, status);
    const bool emulated = is_cpu(devices[0]);
    const std::array<cl_context_properties, 3> plain{CL_CONTEXT_PLATFORM,
                                                     find_property(properties, CL_CONTEXT_PLATFORM), 0};
    cl_context context = state().driver.clCreateContext(emulated ? plain.data() : properties, count, devices,
                                                        notify, data, status);
    if (context != nullptr) state().contexts[context] = {gl_context, emulated};
    return context;
}

cl_int retain_context(cl_context context) {
    const std::lock_guard lock(state().mutex);
    if (state().contexts.contains(context)) ++state().contexts[context].references;
    return state().driver.clRetainContext(context);
}

cl_int release_context(cl_context context) {
    std::unique_lock lock(state().mutex);
    const auto shared = state().contexts.find(context);
    if (shared != state().contexts.end() && --shared->second.references == 0) {
        // That it is current is the one proof available here that it still exists.
        if (shared->second.gl_context != current_gl_context())
            state().breach("the OpenCL context outlived its GL context");
        state().contexts.erase(shared);
    }
    lock.unlock();
    return state().driver.clReleaseContext(context);
}

cl_mem image_from_texture(cl_context context, cl_mem_flags flags, cl_GLenum target, cl_GLint level,
                          cl_GLuint texture, cl_int* status) {
    const std::lock_guard lock(state().mutex);
    const auto shared = state().contexts.find(context);
    if (shared == state().contexts.end()) {
        if (!is_active())
            return state().driver.clCreateFromGLTexture(context, flags, target, level, texture, status);
        state().breach("a texture was shared into a context that has no GL context");
        return refuse<cl_mem>(CL_INVALID_CONTEXT, status);
    }
    const TextureShape shape = texture_shape(texture);
    if (!shape.complete || shape.has_mipmaps || level != 0)
        state().breach("a texture was shared incomplete, or with mipmaps");
    if (plays("texture_fails") || (plays("deep_fails") && shape.internal_format != GL_RGBA8))
        return refuse<cl_mem>(CL_INVALID_GL_OBJECT, status);
    const PixelTransfer transfer = transfer_for(texture);
    const cl_image_desc description{CL_MEM_OBJECT_IMAGE2D, transfer.region[0], transfer.region[1]};
    cl_mem image =
        shared->second.emulated
            ? state().driver.clCreateImage(context, flags, &transfer.format, &description, nullptr, status)
            : state().driver.clCreateFromGLTexture(context, flags, target, level, texture, status);
    if (image != nullptr) state().images[image] = {texture, shared->second.emulated};
    return image;
}

cl_int retain_memory(cl_mem memory) {
    const std::lock_guard lock(state().mutex);
    if (state().images.contains(memory)) ++state().images[memory].references;
    return state().driver.clRetainMemObject(memory);
}

cl_int release_memory(cl_mem memory) {
    const std::lock_guard lock(state().mutex);
    const auto image = state().images.find(memory);
    if (image != state().images.end() && --image->second.references == 0) {
        if (image->second.owner != Owner::Gl) state().breach("a shared image was destroyed while acquired");
        state().images.erase(image);
    }
    return state().driver.clReleaseMemObject(memory);
}

bool is_emulated(const cl_mem* objects, cl_uint count) {
    return count != 0 && state().images.contains(objects[0]) && state().images[objects[0]].emulated;
}

cl_int acquire_objects(cl_command_queue queue, cl_uint count, const cl_mem* objects, cl_uint waits,
                       const cl_event* wait_list, cl_event* event) {
    const std::lock_guard lock(state().mutex);
    if (plays("acquire_fails")) return CL_OUT_OF_RESOURCES;
    ++state().counts.acquires;
    for (cl_mem object : std::span(objects, count)) {
        if (!state().images.contains(object)) continue;
        SharedImage& image = state().images[object];
        if (image.owner == Owner::Cl) state().breach("an image was acquired twice");
        if (!state().unfinished[image.texture].empty())
            state().breach("a texture was acquired before a glFinish by all who used it");
        image.owner = Owner::Cl;
        image.queue = queue;
        if (!image.emulated) continue;
        const PixelTransfer transfer = transfer_for(image.texture);
        std::vector<std::byte> pixels = transfer.room();
        read_texture(image.texture, transfer.order, transfer.type, pixels.data());
        transfer.apply_power(pixels, 2.2F);
        state().driver.clEnqueueWriteImage(queue, object, CL_TRUE, corner.data(), transfer.region.data(), 0,
                                           0, pixels.data(), 0, nullptr, nullptr);
    }
    if (is_emulated(objects, count))
        return state().driver.clEnqueueMarkerWithWaitList(queue, waits, wait_list, event);
    return state().driver.clEnqueueAcquireGLObjects(queue, count, objects, waits, wait_list, event);
}

cl_int release_objects(cl_command_queue queue, cl_uint count, const cl_mem* objects, cl_uint waits,
                       const cl_event* wait_list, cl_event* event) {
    const std::lock_guard lock(state().mutex);
    for (cl_mem object : std::span(objects, count)) {
        if (!state().images.contains(object)) continue;
        if (state().images[object].owner != Owner::Cl)
            state().breach("an image was released that is not acquired");
        state().images[object].owner = Owner::Returning;
    }
    if (is_emulated(objects, count))
        return state().driver.clEnqueueMarkerWithWaitList(queue, waits, wait_list, event);
    return state().driver.clEnqueueReleaseGLObjects(queue, count, objects, waits, wait_list, event);
}

/// An emulated texture gets its pixels only here, so a program that does not wait sees stale ones.
}  // namespace

void check_arguments_acquired(const std::map<cl_uint, cl_mem>& arguments) {
    for (const auto& [index, memory] : arguments) {
        const auto image = state().images.find(memory);
        if (image != state().images.end() && image->second.owner != Owner::Cl)
            state().breach("a kernel used an image that is not acquired");
    }
}

cl_int finish_queue(cl_command_queue queue) {
    const cl_int status = state().driver.clFinish(queue);
    const std::lock_guard lock(state().mutex);
    for (auto& [object, image] : state().images) {
        if (image.owner != Owner::Returning || image.queue != queue) continue;
        image.owner = Owner::Gl;
        if (image.exported) write_exported(queue, object, image.exported.get());
        if (!image.emulated || image.exported) continue;
        const PixelTransfer transfer = transfer_for(image.texture);
        std::vector<std::byte> pixels = transfer.room();
        state().driver.clEnqueueReadImage(queue, object, CL_TRUE, corner.data(), transfer.region.data(), 0, 0,
                                          pixels.data(), 0, nullptr, nullptr);
        transfer.apply_power(pixels, 1 / 2.2F);
        if (plays("zeros") || (plays("deep_zeros") && transfer.type == GL_FLOAT)) pixels = transfer.room();
        write_texture(image.texture, transfer.order, transfer.type, pixels.data());
    }
    write_census();
    return status;
}

void install_sharing(cl_icd_dispatch& table) {
    table.clGetDeviceInfo = device_info;
    table.clGetGLContextInfoKHR = query_device;
    table.clGetExtensionFunctionAddressForPlatform = extension_function;
    table.clCreateContext = create_context;
    table.clRetainContext = retain_context;
    table.clReleaseContext = release_context;
    table.clCreateFromGLTexture = image_from_texture;
    table.clRetainMemObject = retain_memory;
    table.clReleaseMemObject = release_memory;
    table.clEnqueueAcquireGLObjects = acquire_objects;
    table.clEnqueueReleaseGLObjects = release_objects;
}

}  // namespace klens::layer
