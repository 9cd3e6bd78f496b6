#include "sharing/transport.hpp"

#include <unistd.h>

#include "executor/transfer.hpp"
#include "support/memory.hpp"

namespace klens {
namespace {

class ExternalMemoryTransport final : public Transport {
public:
    ExternalMemoryTransport(Context context, TextureHost& host)
        : context_(std::move(context)),
          host_(host),
          acquire_(find("clEnqueueAcquireExternalMemObjectsKHR")),
          release_(find("clEnqueueReleaseExternalMemObjectsKHR")) {}

    std::unique_ptr<Target> make_target(Size size, std::size_t format) override {
        const Layout layout{size, texture_formats.at(format).depth, Form::Gpu};
        check_fits(context_.description, layout);
        auto target = std::make_unique<Target>(host_, TextureSpec{Route::ExternalMemory, size, format});
        const TextureHandle handle = target->take_handle();
        check_same_gpu(handle.gpu);
        // On success the descriptor is the driver's.
        const int memory = handle.memory.value().duplicate();
        const std::array<cl_mem_properties, 3> properties{CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR,
                                                          static_cast<cl_mem_properties>(memory), 0};
        const cl::ImageFormat pixels = image_format(layout.depth);
        const cl_image_desc shape{CL_MEM_OBJECT_IMAGE2D, static_cast<std::size_t>(size.width),
                                  static_cast<std::size_t>(size.height)};
        cl_int status = CL_SUCCESS;
        cl_mem image = clCreateImageWithProperties(context_.handle(), properties.data(), CL_MEM_READ_WRITE,
                                                   &pixels, &shape, nullptr, &status);
        if (status != CL_SUCCESS) ::close(memory);
        check(status, "clCreateImageWithProperties");
        target->surface = {layout, cl::Memory(image, false)};
        return target;
    }

    void acquire(const std::vector<cl::Memory>& targets) override {
        check(enqueue_sync(acquire_, targets), "clEnqueueAcquireExternalMemObjectsKHR");
    }

    void release(const std::vector<cl::Memory>& targets) override {
        check(enqueue_sync(release_, targets), "clEnqueueReleaseExternalMemObjectsKHR");
    }

private:
    using EnqueueSync = cl_int(CL_API_CALL*)(cl_command_queue, cl_uint, const cl_mem*, cl_uint,
                                             const cl_event*, cl_event*);

    static void check(cl_int status, const char* call) {
        if (status != CL_SUCCESS) throw SharingError(describe(cl::Error(status, call)));
    }

    [[nodiscard]] EnqueueSync find(const char* name) const {
        void* function = clGetExtensionFunctionAddressForPlatform(context_.device.platform(), name);
        if (function == nullptr) throw SharingError(std::string("its driver has no ") + name);
        return reinterpret_cast<EnqueueSync>(function);
    }

    void check_same_gpu(const DeviceUuid& window_gpu) const {
        DeviceUuid own{};
        if (clGetDeviceInfo(context_.device.handle(), CL_DEVICE_UUID_KHR, own.size(), own.data(), nullptr) ==
                CL_SUCCESS &&
            own != window_gpu)
            throw SharingError("another GPU draws the window");
    }

    cl_int enqueue_sync(EnqueueSync function, const std::vector<cl::Memory>& targets) const {
        std::vector<cl_mem> handles;
        handles.reserve(targets.size());
        for (const cl::Memory& target : targets) handles.push_back(target());
        return function(context_.queue(), handles.size(), handles.data(), 0, nullptr, nullptr);
    }

    Context context_;
    TextureHost& host_;
    EnqueueSync acquire_;
    EnqueueSync release_;
};

class GlTransport final : public Transport {
public:
    GlTransport(Route route, Context context, TextureHost& host)
        : route_(route), context_(std::move(context)), host_(host) {}

    std::unique_ptr<Target> make_target(Size size, std::size_t format) override {
        auto target = std::make_unique<Target>(host_, TextureSpec{route_, size, format});
        const TextureHandle handle = target->take_handle();
        try {
            if (handle.memory && gl_device_uuid() != handle.gpu) throw Error("another GPU draws the window");
            if (handle.memory)
                target->imported = std::make_unique<const Texture>(size, texture_formats.at(format),
                                                                   handle.memory->duplicate(), handle.bytes);
        } catch (const Error& error) {
            throw SharingError(error.what());
        }
        target->surface = share_texture(context_, target->imported ? target->imported->name() : handle.name,
                                        {size, texture_formats.at(format).depth}, CL_MEM_READ_WRITE);
        return target;
    }

    void acquire(const std::vector<cl::Memory>& targets) override { acquire_from_gl(context_, targets); }
    void release(const std::vector<cl::Memory>& targets) override { release_to_gl(context_, targets); }

    std::size_t deliver(const Target& target) override {
        // The window's GL is another one, so this one must have nothing left to do.
        if (target.imported) glFinish();
        return 0;
    }

private:
    Route route_;
    Context context_;
    TextureHost& host_;
};

class CopyTransport final : public Transport {
public:
    CopyTransport(const Context& context, TextureHost& host)
        : context_(context), host_(host), transfers_(context) {}

    std::unique_ptr<Target> make_target(Size size, std::size_t format) override {
        const Layout layout{size, texture_formats.at(format).depth, context_.form()};
        check_fits(context_.description, layout);
        const bool direct = is_written_in_place(layout);
        auto target = std::make_unique<Target>(
            host_, TextureSpec{Route::Copy, size, format, direct ? cpu_lanes * pixel_bytes(layout.depth) : 0,
                               direct ? layout.row_bytes() : size.width * pixel_bytes(layout.depth)});
        const TextureHandle handle = target->take_handle();
        target->rows = std::make_unique<const SharedMemory>(handle.memory.value(), handle.bytes);
        target->surface =
            direct ? Surface{layout, cl::Buffer(context_.handle, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR,
                                                layout.bytes(), target->rows->bytes().data())}
                   : make_surface(context_, layout);
        return target;
    }

    std::size_t deliver(const Target& target) override {
        const std::size_t before = transfers_.bytes_moved();
        const std::span<std::byte> rows = target.rows->bytes();
        const Layout& layout = target.surface.layout;
        if (is_written_in_place(layout)) {
            transfers_.read(target.surface,
                            [](PixelRows) {});  // Only a mapping makes sure that the host sees it.
        } else if (context_.device.is_cpu() || layout.form == Form::Cpu) {
            transfers_.read_into(target.surface, rows.data());
        } else {
            transfers_.read(target.surface, [&](PixelRows pinned) {
                copy_on_several_cores(rows.data(), pinned.first, rows.size());
            });
        }
        return transfers_.bytes_moved() - before;
    }

private:
    /// A CPU's kernels write 8-bit rows that GL can upload as they are.
    [[nodiscard]] bool is_written_in_place(const Layout& layout) const {
        return context_.device.is_cpu() && layout.form == Form::Cpu && layout.depth == Depth::U8;
    }

    Context context_;
    TextureHost& host_;
    Transfers transfers_;
};

}  // namespace

Target::~Target() {
    surface = {};
    imported.reset();
    try {
        host_.release(handle_.id);
    } catch (const Error&) {
        return;  // The host has gone, and its textures with it.
    }
}

TextureHandle Target::take_handle() {
    TextureHandle taken = handle_;
    handle_.memory.reset();
    return taken;
}

std::unique_ptr<Transport> make_transport(Route route, const Context& context, TextureHost& host) {
    if (route == Route::ExternalMemory) return std::make_unique<ExternalMemoryTransport>(context, host);
    if (route == Route::Copy) return std::make_unique<CopyTransport>(context, host);
    return std::make_unique<GlTransport>(route, context, host);
}

void check_lists_external_memory(const Device& device) {
    if (!device.has_images) throw Error("it does not support images");
    if (!device.lists_extension("cl_khr_external_memory_opaque_fd"))
        throw Error("its driver lacks cl_khr_external_memory_opaque_fd");
}

}  // namespace klens
