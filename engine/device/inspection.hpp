#pragma once

#include "device/device.hpp"
#include "device/report.hpp"

namespace klens {

/// All that the drivers tell of `devices` and their platforms. With `empty_platforms`, also of the
/// platforms that have none of them.
std::vector<PlatformReport> inspect(std::span<const Device> devices, bool empty_platforms);

/// The devices in a file that `klens devices --json` or the inspector wrote. Throws Error.
std::vector<DeviceReport> load_device_reports(const std::filesystem::path& path);

}  // namespace klens
