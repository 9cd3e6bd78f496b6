#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "klens/engine.hpp"

namespace klens {

struct TextureOptions {
    /// A texture of the caller's that gets the result: renderable, and of the result's size. It may be the
    /// source. With 0, the result is in a texture of the engine's, which spares a copy on the GPU.
    unsigned target = 0;
    /// A promise that every alpha is 1, which makes averaging filters faster. A source with no alpha channel
    /// needs none.
    bool opaque = false;
};

/// Filters the textures of an application's own OpenGL context: desktop GL 3.3 or later, on GLX or EGL.
///
/// Where the OpenCL driver can share with that context, no pixel passes through host memory. Elsewhere, or
/// once sharing fails, pixels are copied through it. This header needs no GL header or loader, and klens's
/// own loader is hidden from the application's.
///
/// The context must be current wherever the engine is made, used or destroyed. If it is not, calls throw
/// Error, and the destructor leaks its objects rather than delete another context's. Calls leave all GL state
/// as they found it, but may clear a pending glGetError(). What Engine says of threads and errors holds here
/// too.
class KLENS_API GlEngine {
public:
    explicit GlEngine(const EngineOptions& options = {});
    GlEngine(GlEngine&& other) noexcept;
    GlEngine& operator=(GlEngine&& other) noexcept;
    ~GlEngine();

    /// Filters level 0 of `source`, a GL_TEXTURE_2D, and returns the name of a texture that is ready to draw.
    ///
    /// The source may have any normalised or float colour format that a framebuffer can have, with or without
    /// mipmaps. It is first copied on the GPU, so it stays the caller's to change or delete. Its values are
    /// taken as stored, with no sRGB decoding, and its row 0 as the top.
    ///
    /// Unless it is `options.target`, the result belongs to the engine and lasts until the next apply(),
    /// whose source it may be. It is RGBA8 (SRGB8_ALPHA8 for an sRGB source), RGBA16 or RGBA32F, after the
    /// source's depth. Draw it or read it, and set its filters at will; do not delete it, respecify it or
    /// give it mipmaps.
    unsigned apply(const FilterChain& chain, unsigned source, const TextureOptions& options = {});

    /// As for Engine. Each apply() is a frame.
    void set_frame(std::int64_t number, double frames_a_second = 25);

    /// It differs from `input` only if a filter, such as resize, makes it so.
    [[nodiscard]] Size result_size(const FilterChain& chain, Size input) const;

    [[nodiscard]] bool is_shared() const;
    /// A sentence for the user on why it shares or copies, and what may help.
    [[nodiscard]] std::string transport_reason() const;
    [[nodiscard]] std::string device_name() const;
    /// Of the last apply() that succeeded, by the device's own clock.
    [[nodiscard]] std::chrono::duration<double, std::milli> kernel_time() const;

private:
    struct State;
    struct Closer {
        void operator()(State* state) const noexcept;
    };
    std::unique_ptr<State, Closer> state_;
};

}  // namespace klens
