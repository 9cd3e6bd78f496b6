#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>

#include "device/device.hpp"

namespace klens {

/// How kernels written against klens.h are compiled, and so how pictures are stored for them.
enum class Form : std::uint8_t {
    Gpu,     ///< One pixel a lane, over image2d_t.
    Cpu,     ///< A vector of pixels a lane, over a buffer. CPU drivers emulate images slowly.
    Packed,  ///< A plain array of pixels. Arguments may have this form; a context does not.
};

struct ContextOptions {
    /// Unset: Cpu on a CPU and on a device without images, otherwise Gpu.
    std::optional<Form> form;
    /// Where builds and measurements are kept between runs. Empty: nowhere.
    std::filesystem::path cache_directory;
    /// Where the winners of `klens tune` are kept. Empty: filters run as written.
    std::filesystem::path tuning_directory;
    /// For Oclgrind: arrays have no spare room, and a stray place in an image is reported.
    bool strict = false;
    /// How much of the stages' results a pipeline keeps, so that an edit reruns less. Two are kept
    /// regardless.
    std::size_t kept_result_bytes = 512U << 20U;
};

/// With the user's cache and tunings.
ContextOptions user_context_options();

/// One device, ready for work. Copies refer to the same OpenCL context and queue.
struct Context {
    /// `gl_properties` are the pairs that tie the context to a GL context, without the closing zero.
    Context(Device chosen, const ContextOptions& options,
            std::span<const cl_context_properties> gl_properties = {});

    /// Whether it refuses all work, as a GPU's does once a kernel has reached outside its memory.
    [[nodiscard]] bool is_lost() const;

    Device device;
    cl::Context handle;
    cl::CommandQueue queue;  ///< In order, with profiling.
    Form form;
    std::filesystem::path cache_directory;
    std::filesystem::path tuning_directory;
    bool strict;
    std::size_t kept_result_bytes;
};

/// The zero-terminated property list for a context on `platform`.
std::vector<cl_context_properties> context_properties(const cl::Platform& platform,
                                                      std::span<const cl_context_properties> gl_properties);

}  // namespace klens
