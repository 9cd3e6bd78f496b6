#include "device/measurements.hpp"

#include <map>
#include <nlohmann/json.hpp>

#include "support/os.hpp"

namespace klens {
namespace {

/// By device identity, then by name.
using Measurements = std::map<std::string, std::map<std::string, double>>;

/// Raise it when a measurement's method changes, since old and new figures must not be compared.
constexpr int measurements_version = 1;

Measurements load_measurements(const std::filesystem::path& file) {
    try {
        const auto json = nlohmann::json::parse(read_file(file));
        return json.at("version") == measurements_version ? json.at("devices").get<Measurements>()
                                                          : Measurements{};
    } catch (const std::exception&) {
        return {};
    }
}

}  // namespace

double remembered_measurement(const std::optional<std::filesystem::path>& cache_directory,
                              const Device& device, const std::string& name,
                              const std::function<double()>& measure) {
    if (!cache_directory) return measure();
    const std::filesystem::path file = *cache_directory / "measurements.json";
    Measurements known = load_measurements(file);
    double& figure = known[device.identity][name];
    if (figure > 0) return figure;
    figure = measure();
    try {
        std::filesystem::create_directories(*cache_directory);
        write_file(file, nlohmann::json{{"version", measurements_version}, {"devices", known}}.dump(2));
    } catch (const std::exception&) {
        return figure;
    }
    return figure;
}

}  // namespace klens
