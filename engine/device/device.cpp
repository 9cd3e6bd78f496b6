#include "device/device.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "device/driver_cache.hpp"
#include "klens/error.hpp"
#include "support/os.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

constexpr std::string_view rusticl_advice =
    "Mesa's rusticl offers a GPU only if RUSTICL_ENABLE names its driver: radeonsi for AMD, iris for Intel, "
    "or llvmpipe for the CPU";

Device inspect_device(const cl::Platform& platform, const cl::Device& handle, int index) {
    Device device{.platform = platform, .handle = handle, .index = index};
    device.name = trim(handle.getInfo<CL_DEVICE_NAME>());
    device.platform_name = trim(platform.getInfo<CL_PLATFORM_NAME>());
    device.identity = fmt::format("{} | {} | {} | {}", device.name, platform.getInfo<CL_PLATFORM_VERSION>(),
                                  handle.getInfo<CL_DEVICE_VERSION>(), handle.getInfo<CL_DRIVER_VERSION>());
    device.type = handle.getInfo<CL_DEVICE_TYPE>();
    device.has_images = handle.getInfo<CL_DEVICE_IMAGE_SUPPORT>() == CL_TRUE;
    device.has_clock = handle.getInfo<CL_DEVICE_PROFILING_TIMER_RESOLUTION>() != 0;
    return device;
}

bool is_named_by(const Device& device, std::string_view wanted) {
    const std::string word = lowercase(wanted);
    if (word.empty()) return true;
    if (word == "gpu" || word == "cpu") return lowercase(device.kind()) == word;
    // Longer numbers are model names, as in "4090".
    if (word.size() <= 2 && parse_number(word)) return word == std::to_string(device.index);
    return contains_ignoring_case(device.name, word) || contains_ignoring_case(device.platform_name, word);
}

}  // namespace

std::string_view Device::kind() const {
    if ((type & CL_DEVICE_TYPE_GPU) != 0) return "GPU";
    return is_cpu() ? "CPU" : "accelerator";
}

bool Device::lists_extension(std::string_view extension) const {
    const std::string listed = handle.getInfo<CL_DEVICE_EXTENSIONS>();
    return std::ranges::count(split(listed, ' '), extension) != 0;
}

std::optional<std::string> why_too_old(const Device& device) {
    const std::string version = device.handle.getInfo<CL_DEVICE_OPENCL_C_VERSION>();
    if (!version.starts_with("OpenCL C 1.0") && !version.starts_with("OpenCL C 1.1")) return std::nullopt;
    return fmt::format("{} has only {} through {}, and klens needs 1.2. {}", device.name, trim(version),
                       device.platform_name,
                       device.platform_name == "Clover"
                           ? fmt::format("Use rusticl instead. {}", rusticl_advice)
                           : "Install a newer driver");
}

std::vector<cl::Platform> list_platforms() {
    std::vector<cl::Platform> platforms;
    try {
        cl::Platform::get(&platforms);
    } catch (const cl::Error& error) {
        if (error.err() != CL_PLATFORM_NOT_FOUND_KHR) throw;
    }
    return platforms;
}

std::vector<Device> list_devices() {
    // PoCL starts its threads now, and keeps the private arrays of a whole work-group on the stack of one.
    // This is room for 4096 work-items of 128 KiB each.
    const ThreadStacks stacks(std::size_t{512} << 20U);
    std::vector<Device> devices;
    std::string faults;
    bool has_pocl = false;
    for (const cl::Platform& platform : list_platforms()) {
        try {
            has_pocl = has_pocl || platform.getInfo<CL_PLATFORM_NAME>() == "Portable Computing Language";
            std::vector<cl::Device> handles;
            platform.getDevices(CL_DEVICE_TYPE_ALL, &handles);
            for (const cl::Device& handle : handles) {
                devices.push_back(inspect_device(platform, handle, static_cast<int>(devices.size())));
            }
        } catch (const cl::Error& error) {
            // One broken driver must not hide the others.
            faults += fmt::format(" ({})", describe(error));
        }
    }
    if (const auto obstacle = devices.empty() && has_pocl ? pocl_cache_obstacle() : std::nullopt)
        throw Error(*obstacle + ". Mend that, or set POCL_CACHE_DIR to another folder");
    if (devices.empty()) {
        throw Error(
            fmt::format("no OpenCL device found{}{}. Install a driver. On Debian and Ubuntu: pocl-opencl-icd "
                        "for any CPU, "
                        "intel-opencl-icd for Intel graphics, mesa-opencl-icd for AMD, or NVIDIA's driver "
                        "(nvidia-opencl-icd on Debian). {}",
                        faults, memory_limit_advice(), rusticl_advice));
    }
    return devices;
}

std::vector<Device> match_devices(std::span<const Device> devices, std::string_view wanted) {
    std::vector<Device> matches;
    std::string choices;
    for (const Device& device : devices) {
        if (is_named_by(device, wanted)) matches.push_back(device);
        choices += fmt::format("\n  {}  {} ({})", device.index, device.name, device.kind());
    }
    if (matches.empty())
        throw UsageError(fmt::format("no device matches '{}'. Choose from:{}", wanted, choices));
    return matches;
}

}  // namespace klens
