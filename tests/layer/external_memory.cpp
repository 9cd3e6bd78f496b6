// cl_khr_external_memory: its rules, and on a CPU its emulation over the memory that lavapipe exports.
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <span>

#include "layer/state.hpp"

namespace klens::layer {
namespace {

using EnqueueSync = cl_int (*)(cl_command_queue, cl_uint, const cl_mem*, cl_uint, const cl_event*, cl_event*);

/// The driver's own; null on a CPU.
EnqueueSync real_acquire = nullptr;
EnqueueSync real_release = nullptr;

cl_int acquire_external(cl_command_queue queue, cl_uint count, const cl_mem* objects, cl_uint waits,
                        const cl_event* wait_list, cl_event* event) {
    const std::lock_guard lock(state().mutex);
    ++state().counts.acquires;
    for (cl_mem object : std::span(objects, count)) {
        SharedImage& image = state().images.at(object);
        if (image.owner == SharedImage::Owner::Cl) state().breach("an image was acquired twice");
        image.owner = SharedImage::Owner::Cl;
        image.queue = queue;
    }
    return real_acquire != nullptr ? real_acquire(queue, count, objects, waits, wait_list, event)
                                   : CL_SUCCESS;
}

cl_int release_external(cl_command_queue queue, cl_uint count, const cl_mem* objects, cl_uint waits,
                        const cl_event* wait_list, cl_event* event) {
    const std::lock_guard lock(state().mutex);
    for (cl_mem object : std::span(objects, count)) {
        SharedImage& image = state().images.at(object);
        if (image.owner != SharedImage::Owner::Cl)
            state().breach("an image was released that is not acquired");
        image.owner = SharedImage::Owner::Returning;
    }
    return real_release != nullptr ? real_release(queue, count, objects, waits, wait_list, event)
                                   : CL_SUCCESS;
}

cl_mem import_image(cl_context context, const cl_mem_properties* properties, cl_mem_flags flags,
                    const cl_image_format* format, const cl_image_desc* shape, void* host, cl_int* status) {
    if (plays("external_crashes")) std::abort();
    if (const char* file = std::getenv("KLENS_LAYER_KILL"); file != nullptr && unlink(file) == 0)
        raise(SIGKILL);
    const bool emulated = real_acquire == nullptr;
    cl_mem image = emulated ? state().driver.clCreateImage(context, flags, format, shape, host, status)
                            : state().driver.clCreateImageWithProperties(context, properties, flags, format,
                                                                         shape, host, status);
    const std::lock_guard lock(state().mutex);
    if (image == nullptr) return image;
    SharedImage& shared = state().images[image] = {0, emulated};
    if (emulated) {
        const int descriptor = static_cast<int>(properties[1]);
        struct stat file {};
        fstat(descriptor, &file);
        shared.exported = {static_cast<std::byte*>(mmap(nullptr, file.st_size, PROT_READ | PROT_WRITE,
                                                        MAP_SHARED, descriptor, 0)),
                           [bytes = file.st_size](std::byte* start) { munmap(start, bytes); }};
        close(descriptor);
    }
    return image;
}

}  // namespace

bool plays_external_memory() {
    return plays("external") || plays("external_wrong") || plays("external_crashes") ||
           plays("external_elsewhere");
}

void* external_memory_function(cl_platform_id platform, std::string_view name) {
    const auto real = [&] {
        return reinterpret_cast<EnqueueSync>(
            state().driver.clGetExtensionFunctionAddressForPlatform(platform, name.data()));
    };
    if (name == "clEnqueueAcquireExternalMemObjectsKHR")
        return real_acquire = real(), reinterpret_cast<void*>(acquire_external);
    if (name == "clEnqueueReleaseExternalMemObjectsKHR")
        return real_release = real(), reinterpret_cast<void*>(release_external);
    return nullptr;
}

/// Mesa starts the file with its size and the offset of the pixels. It pads rows to 4 pixels, and then to 64
/// bytes.
void write_exported(cl_command_queue queue, cl_mem image, std::byte* file) {
    if (plays("external_wrong")) return;
    const auto property = [&](cl_image_info name) {
        std::size_t value = 0;
        state().driver.clGetImageInfo(image, name, sizeof value, &value, nullptr);
        return value;
    };
    std::array<std::size_t, 2> header{};
    std::memcpy(header.data(), file, sizeof header);
    const std::array<std::size_t, 3> corner{};
    const std::array<std::size_t, 3> region{property(CL_IMAGE_WIDTH), property(CL_IMAGE_HEIGHT), 1};
    const std::size_t pitch = ((region[0] + 3) / 4 * 4 * property(CL_IMAGE_ELEMENT_SIZE) + 63) / 64 * 64;
    state().driver.clEnqueueReadImage(queue, image, CL_TRUE, corner.data(), region.data(), pitch, 0,
                                      file + header[1], 0, nullptr, nullptr);
}

void install_external_memory(cl_icd_dispatch& table) {
    table.clCreateImageWithProperties = import_image;
}

}  // namespace klens::layer
