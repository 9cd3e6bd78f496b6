#pragma once

#include <functional>
#include <memory>
#include <span>

#include "interop/texture.hpp"
#include "klens/error.hpp"
#include "pipeline/surface.hpp"
#include "support/time.hpp"

namespace klens {

/// A picture as kernels see it, and the texture that goes with it.
/// A shared image must go before its texture. Destruction keeps that order; assignment does not.
struct Canvas {
    std::shared_ptr<const Texture> texture;
    Surface surface;
};

/// The driver refused a GL-sharing call. Copying may still work.
class SharingError : public Error {
public:
    using Error::Error;
};

/// Host-clock time that a transport spent on copies.
struct CopyTimes {
    Milliseconds read_back{};
    Milliseconds texture_upload{};
};

/// How results get from OpenCL into textures. Use it on one thread, with a GL context current.
class Transport {
public:
    virtual ~Transport() = default;

    /// A picture for kernels to read. Its texture, if it has one, is not for drawing.
    virtual Canvas make_source(const Image& image) = 0;
    virtual Canvas make_target(Size size, const TextureFormat& format) = 0;

    /// Calls `work`, which may enqueue commands on the canvases. On return those are done, and any
    /// context may draw the targets' textures. Until then none may touch them.
    virtual CopyTimes run(std::span<const Canvas> sources, std::span<const Canvas> targets,
                          const std::function<void()>& work) = 0;

    /// Pixel bytes that have passed through host memory so far.
    [[nodiscard]] virtual std::size_t bytes_moved() const = 0;
};

/// Throws SharingError.
Canvas share_texture(const Context& context, std::shared_ptr<const Texture> texture, cl_mem_flags access);

/// Kernels read and write the textures themselves. `context` must come from probe_sharing().
std::unique_ptr<Transport> make_shared_transport(const Context& context);
/// Results are read back through pinned memory and uploaded.
std::unique_ptr<Transport> make_copy_transport(const Context& context);

}  // namespace klens
