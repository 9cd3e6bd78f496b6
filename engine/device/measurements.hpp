#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "device/device.hpp"

namespace klens {

/// The figure called `name` for this device and driver: from the cache, or else from `measure`, whose
/// answer is then kept. A cache that is damaged, unwritable or absent only costs time.
double remembered_measurement(const std::optional<std::filesystem::path>& cache_directory,
                              const Device& device, const std::string& name,
                              const std::function<double()>& measure);

}  // namespace klens
