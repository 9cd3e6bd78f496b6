#include "analysis/device_choice.hpp"

#include <fmt/format.h>

#include "analysis/benchmark.hpp"
#include "device/measurements.hpp"
#include "filter/library.hpp"
#include "image/samples.hpp"
#include "klens/error.hpp"

namespace klens {

Milliseconds measure_device(const Device& device, const ContextOptions& options) {
    const Context context(device, {.cache_directory = options.cache_directory, .activity = options.activity});
    const Chain chain{Stage(load_internal_filter("speed_trial"))};
    return run_benchmark(context, test_chart({1280, 720}), chain, {.runs = 3}).with_transfers();
}

Device fastest_device(std::span<const Device> candidates, const ContextOptions& options,
                      const DeviceMeasure& measure) {
    if (candidates.size() == 1) return candidates.front();
    const Device* fastest = nullptr;
    double best = 0;
    std::string faults;
    for (const Device& device : candidates) {
        try {
            const double time = remembered_measurement(options.cache_directory, device, "trial_ms",
                                                       [&] { return measure(device, options).count(); });
            if (fastest != nullptr && time >= best) continue;
            fastest = &device;
            best = time;
        } catch (const std::exception& error) {
            faults += fmt::format("\n  {}: {}", device.name, describe(error));
        }
    }
    if (fastest == nullptr) throw Error("no OpenCL device could run a trial kernel:" + faults);
    return *fastest;
}

Context open_fastest(std::string_view wanted, const ContextOptions& options) {
    return {fastest_device(match_devices(list_devices(), wanted), options), options};
}

}  // namespace klens
