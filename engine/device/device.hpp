#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "device/opencl.hpp"

namespace klens {

/// A device as it is named to the user.
struct DeviceSummary {
    int index = 0;
    std::string name;
};

/// An OpenCL device and what klens needs to know of it.
struct Device {
    cl::Platform platform;
    cl::Device handle;
    int index = 0;  ///< Counted across all platforms; what `--device` takes.
    std::string name;
    std::string platform_name;
    std::string identity;  ///< Changes with the device or its driver; the key for caches.
    cl_device_type type = 0;
    bool has_images = false;
    bool has_clock = true;  ///< Older rusticl has none, and gives every event the same times.

    [[nodiscard]] bool is_cpu() const {
        return (type & CL_DEVICE_TYPE_GPU) == 0 && (type & CL_DEVICE_TYPE_CPU) != 0;
    }
    [[nodiscard]] bool is_pocl() const { return platform_name == "Portable Computing Language"; }
    [[nodiscard]] std::string_view kind() const;  ///< "GPU", "CPU" or "accelerator".
    [[nodiscard]] DeviceSummary summary() const { return {index, name}; }
    [[nodiscard]] bool lists_extension(std::string_view extension) const;
};

/// Set if the device's compiler cannot build klens's own kernels. It says what to use instead.
std::optional<std::string> why_too_old(const Device& device);

/// Every platform, also those without a device. Empty if no driver is installed.
std::vector<cl::Platform> list_platforms();

/// Every device. Throws Error, saying what to install, if there is none.
std::vector<Device> list_devices();

/// The devices that `wanted` names: an index, `gpu`, `cpu`, or part of a device's or platform's name.
/// Empty text names all. Throws UsageError, listing the choices, if none matches.
std::vector<Device> match_devices(std::span<const Device> devices, std::string_view wanted);

}  // namespace klens
