#pragma once

#include "interop/gl_sharing.hpp"
#include "sharing/texture_host.hpp"

namespace klens {

/// A texture of the host's, and the picture that kernels write for it.
class Target {
public:
    /// Throws Error.
    Target(TextureHost& host, const TextureSpec& spec) : host_(host), handle_(host.allocate(spec)) {}
    Target(const Target&) = delete;
    Target& operator=(const Target&) = delete;
    /// OpenCL lets go first.
    ~Target();

    [[nodiscard]] TextureId id() const { return handle_.id; }
    /// Its descriptor is given out once, so that it is not kept open.
    TextureHandle take_handle();

    std::unique_ptr<const Texture> imported;   ///< For Route::GlSharing.
    std::unique_ptr<const SharedMemory> rows;  ///< For Route::Copy.
    Surface surface;

private:
    TextureHost& host_;
    TextureHandle handle_;
};

/// One route's way from OpenCL into the host's textures. All calls throw SharingError if the driver refuses
/// to share.
class Transport {
public:
    virtual ~Transport() = default;

    virtual std::unique_ptr<Target> make_target(Size size, std::size_t format) = 0;
    /// These are enqueued around the kernels that use the targets.
    virtual void acquire(const std::vector<cl::Memory>& /*targets*/) {}
    virtual void release(const std::vector<cl::Memory>& /*targets*/) {}
    /// Once those have ended. Returns the pixel bytes that it has moved.
    virtual std::size_t deliver(const Target& /*target*/) { return 0; }
};

/// The two routes that use cl_khr_gl_sharing need a context from context_for_gl().
std::unique_ptr<Transport> make_transport(Route route, const Context& context, TextureHost& host);

/// Throws Error, with a phrase, unless the driver lists what Route::ExternalMemory needs.
void check_lists_external_memory(const Device& device);

}  // namespace klens
