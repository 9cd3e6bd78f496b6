#include "analysis/device_choice.hpp"

#include <fmt/format.h>

#include "analysis/benchmark.hpp"
#include "device/measurements.hpp"
#include "filter/library.hpp"
#include "image/samples.hpp"
#include "klens/error.hpp"

namespace klens {
namespace {

Milliseconds time_trial(const Device& device, const ContextOptions& options, std::optional<Form> form,
                        Size size) {
    const Context context(
        device, {.form = form, .cache_directory = options.cache_directory, .activity = options.activity});
    const Chain chain{Stage(load_internal_filter("speed_trial"))};
    return run_benchmark(context, test_chart(size), chain, {.runs = 3}).with_transfers();
}

}  // namespace

ContextOptions options_for(const Device& device, ContextOptions options) {
    if (const std::optional<std::string> why = why_too_old(device)) throw Error(*why);
    if (options.form || !device.is_cpu() || device.is_pocl()) return options;
    const auto time_of = [&](Form form) {
        const std::string name = fmt::format("{}_form_ms", form_names.at(static_cast<std::size_t>(form)));
        return remembered_measurement(options.cache_directory, device, name, [&] {
            try {
                return time_trial(device, options, form, {256, 128}).count();
            } catch (const BuildError&) {
                return std::numeric_limits<double>::max();
            }
        });
    };
    // Where it gains little, the compiler has taken its vectors apart, and then needs up to a minute for a
    // blur.
    options.form = 2 * time_of(Form::Cpu) < time_of(gpu_form_for(device)) ? Form::Cpu : gpu_form_for(device);
    return options;
}

Milliseconds measure_device(const Device& device, const ContextOptions& options) {
    ContextOptions usual = options;
    usual.form.reset();
    return time_trial(device, options, options_for(device, usual).form, {1280, 720});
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
    return open_device(fastest_device(match_devices(list_devices(), wanted), options), options);
}

}  // namespace klens
