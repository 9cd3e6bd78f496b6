#include "analysis/device_choice.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "analysis/benchmark.hpp"
#include "filter/library.hpp"
#include "image/samples.hpp"
#include "klens/error.hpp"
#include "support/os.hpp"

namespace klens {
namespace {

/// Milliseconds by device identity.
using Speeds = std::map<std::string, double>;

/// Raise it when the measurement changes, since old and new figures must not be compared.
constexpr int speeds_version = 1;

Speeds load_speeds(const std::filesystem::path& file) {
    try {
        const auto json = nlohmann::json::parse(read_file(file));
        if (json.at("version") == speeds_version) return json.at("milliseconds").get<Speeds>();
    } catch (const std::exception&) {
        return {};  // Missing or damaged: measure again.
    }
    return {};
}

void store_speeds(const std::filesystem::path& file, const Speeds& speeds) {
    try {
        std::filesystem::create_directories(file.parent_path());
        write_file(file, nlohmann::json{{"version", speeds_version}, {"milliseconds", speeds}}.dump(2));
    } catch (const std::exception&) {
        return;  // The next start measures again.
    }
}

}  // namespace

Milliseconds measure_device(const Device& device, const ContextOptions& options) {
    const Context context(device, {.cache_directory = options.cache_directory});
    const Chain chain{Stage(load_internal_filter("speed_trial"))};
    return run_benchmark(context, test_chart({1280, 720}), chain, {.runs = 3}).with_transfers();
}

Device fastest_device(std::span<const Device> candidates, const ContextOptions& options,
                      const DeviceMeasure& measure) {
    if (candidates.size() == 1) return candidates.front();
    const bool remember = !options.cache_directory.empty();
    const std::filesystem::path file = options.cache_directory / "device-speeds.json";
    Speeds speeds = remember ? load_speeds(file) : Speeds{};
    const std::size_t known = speeds.size();

    const Device* fastest = nullptr;
    std::string faults;
    for (const Device& device : candidates) {
        try {
            if (!speeds.contains(device.identity))
                speeds.emplace(device.identity, measure(device, options).count());
            if (fastest == nullptr || speeds[device.identity] < speeds[fastest->identity]) fastest = &device;
        } catch (const std::exception& error) {
            faults += fmt::format("\n  {}: {}", device.name, describe(error));
        }
    }
    if (remember && speeds.size() != known) store_speeds(file, speeds);
    if (fastest == nullptr) throw Error("no OpenCL device could run a trial kernel:" + faults);
    return *fastest;
}

}  // namespace klens
