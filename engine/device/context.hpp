#pragma once

#include <filesystem>
#include <optional>
#include <span>

#include "device/device.hpp"
#include "device/history.hpp"
#include "support/activity.hpp"

namespace klens {

struct ContextOptions {
    /// Unset: Cpu on PoCL's CPUs, and otherwise gpu_form_for(). options_for() makes a trial where that is in
    /// doubt.
    std::optional<Form> form;
    /// Where builds and measurements are kept between runs.
    std::optional<std::filesystem::path> cache_directory;
    /// Where the winners of `klens tune` are kept. Unset: filters run as written.
    std::optional<std::filesystem::path> tuning_directory;
    /// As in DeviceDescription.
    bool strict = false;
    /// How much of the stages' results an executor keeps, so that an edit reruns less. Two are kept
    /// regardless.
    std::size_t kept_result_bytes = 512U << 20U;
    /// Where builds and launches are reported, if anywhere. It must outlive the context.
    ActivityBoard* activity = nullptr;
    /// Kernels get the driver's own images, even where buffers would be faster.
    bool native_images = false;
    /// Each picture is filtered once, so no stage's result is kept, and large memory goes back after its last
    /// use.
    bool saves_memory = false;
};

/// Over images, if it has them.
Form gpu_form_for(const Device& device);

/// With the user's cache and tunings.
ContextOptions user_context_options();

/// One device, ready for work. Copies refer to the same OpenCL context and queue.
struct Context {
    /// `gl_properties` are the pairs that tie the context to a GL context, without the closing zero.
    Context(Device chosen, ContextOptions settings,
            std::span<const cl_context_properties> gl_properties = {});

    /// Whether it refuses all work, as a GPU's does once a kernel has reached outside its memory.
    [[nodiscard]] bool is_lost() const;
    [[nodiscard]] Form form() const { return description.form; }

    Device device;
    ContextOptions options;
    cl::Context handle;
    DeviceDescription description;
    cl::CommandQueue queue;  ///< In order, with profiling.
    /// Of the frames that have been shown or written. One thread at a time may run filters that remember.
    std::shared_ptr<History> history = std::make_shared<History>();
};

/// The zero-terminated property list for a context on `platform`.
std::vector<cl_context_properties> context_properties(const cl::Platform& platform,
                                                      std::span<const cl_context_properties> gl_properties);

}  // namespace klens
