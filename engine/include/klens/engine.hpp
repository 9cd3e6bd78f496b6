#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "klens/filter_chain.hpp"
#include "klens/frame.hpp"
#include "klens/image.hpp"

namespace klens {

struct EngineOptions {
    /// An index from `klens devices --list`, "gpu", "cpu", or part of a name. Empty allows any. Among
    /// several, the fastest at a short trial is taken; a GlEngine first looks for one that can share
    /// textures.
    std::string device;
    /// Keep compiled kernels in the user's cache folder, and apply what `klens tune` found. If false, no such
    /// file is read or written, and each engine compiles its kernels anew, at about a second each.
    bool use_user_folders = true;
    /// Some settings, such as a radius, are compiled into the kernel. If false, a new value waits for its
    /// build. If true, a slower general kernel runs until a thread of the engine has built it, which suits a
    /// slider. The two may differ by one step of 255.
    bool interactive = false;
};

/// Filters pictures and frames in host memory, on one OpenCL device. It needs no display and no GL context.
///
/// Make one and keep it: it holds the compiled kernels and the device memory. Every call waits for its
/// result, and keeps no pointer to its arguments. One thread at a time may use an engine; separate engines
/// may run at once. Destroy it before main() returns, since drivers may be gone by the time that globals are.
///
/// Calls throw UsageError for a wrong argument, and Error if a kernel does not build (with the compiler's
/// log) or the device fails. The engine stays usable, unless the message says that the device has stopped.
/// Kernels run inside this process, so one that strays outside its memory can end it: see `klens check`.
class KLENS_API Engine {
public:
    /// Throws Error, saying what to install, if there is no OpenCL device.
    explicit Engine(const EngineOptions& options = {});
    /// An engine that has been moved from can only be assigned to or destroyed.
    Engine(Engine&& other) noexcept;
    Engine& operator=(Engine&& other) noexcept;
    ~Engine();

    /// The result keeps the picture's profile, and its depth unless a filter says otherwise. A picture too
    /// large for the device goes in tiles, where the filters allow.
    [[nodiscard]] Image apply(const FilterChain& chain, const Image& picture);

    /// Filters a frame into `out`, converting between the layouts on the device. Each span must hold its
    /// format's bytes(), and the two may be the same memory. Padding is left alone. `out_format.size` must
    /// be the result_size().
    void apply(const FilterChain& chain, std::span<const std::byte> in, const FrameFormat& in_format,
               std::span<std::byte> out, const FrameFormat& out_format);

    /// A kernel's `index` or `frame` argument gets the frame's number, and its `time` that in seconds, unless
    /// the chain sets them. Frames count from 0, at 25 a second, and each apply() to a frame moves on by one.
    /// This sets the next one's place. A picture is at the place last set here, and moves nothing on.
    ///
    /// A filter with a `@previous` remembers the frame just before, so keep an engine for each stream.
    /// Setting the last frame's number again computes it from the same history. Any other jump, and frame 0,
    /// start afresh.
    void set_frame(std::int64_t number, double frames_a_second = 25);

    /// It differs from `input` only if a filter, such as resize, makes it so.
    [[nodiscard]] Size result_size(const FilterChain& chain, Size input) const;

    [[nodiscard]] std::string device_name() const;
    /// Of the last apply() that succeeded, by the device's own clock: no builds and no transfers.
    [[nodiscard]] std::chrono::duration<double, std::milli> kernel_time() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace klens
