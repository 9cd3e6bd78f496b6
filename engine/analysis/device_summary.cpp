#include <fmt/format.h>

#include "analysis/device_rates.hpp"

namespace klens {

std::vector<SummaryLine> summarize_device(const DeviceReport& device,
                                          const std::optional<DeviceRates>& rates) {
    const auto said = [&](std::string_view name) -> std::string {
        const auto found =
            std::ranges::find(device.properties, "CL_DEVICE_" + std::string(name), &Property::name);
        return found == device.properties.end() ? "unknown" : found->text;
    };
    const auto has = [&](std::string_view name, std::string_view part) {
        return said(name).find(part) != std::string::npos;
    };
    const auto count = [&](std::string_view name) { return said(name).substr(0, said(name).find(' ')); };
    const auto rate = [&](double DeviceRates::*figure, std::string_view unit) {
        return rates ? format_rate(*rates.*figure, unit) : "";
    };

    const char* other_kind = has("TYPE", "CPU") ? "CPU" : "Accelerator";
    const std::string images =
        has("IMAGE_SUPPORT", "yes")
            ? fmt::format("Up to {}x{} pixels", count("IMAGE2D_MAX_WIDTH"), count("IMAGE2D_MAX_HEIGHT"))
            : "None, so kernels must take buffers";
    return {
        {"Device", fmt::format("{} by {}; {}", has("TYPE", "GPU") ? "GPU" : other_kind, said("VENDOR"),
                               said("VERSION"))},
        {"Arithmetic",
         fmt::format("{} compute units at {}", said("MAX_COMPUTE_UNITS"), said("MAX_CLOCK_FREQUENCY")),
         rate(&DeviceRates::operations_a_second, "FLOP/s")},
        {"Memory",
         fmt::format("{}, and {} in one piece; a cache of {}", said("GLOBAL_MEM_SIZE"),
                     said("MAX_MEM_ALLOC_SIZE"), said("GLOBAL_MEM_CACHE_SIZE")),
         rate(&DeviceRates::memory_bytes_a_second, "B/s")},
        {"Uploads",
         has("HOST_UNIFIED_MEMORY", "yes") ? "It uses the host's memory" : "It has memory of its own",
         rate(&DeviceRates::upload_bytes_a_second, "B/s")},
        {"Shortest kernel", "Its timer ticks every " + said("PROFILING_TIMER_RESOLUTION"),
         rates ? fmt::format("{:.1f} \u00b5s", 1000 * rates->launch.count()) : ""},
        {"Work-groups", fmt::format("Up to {} work-items, which share {} of local memory",
                                    said("MAX_WORK_GROUP_SIZE"), said("LOCAL_MEM_SIZE"))},
        {"Images", images},
        {"Numbers",
         fmt::format("float{}{}",
                     has("EXTENSIONS", "cl_khr_fp64") ? ", double (fp64)" : ", but no double (fp64)",
                     has("EXTENSIONS", "cl_khr_fp16") ? "; half (fp16)" : "; no arithmetic on half (fp16)")},
    };
}

}  // namespace klens
