#pragma once

#include "device/device.hpp"
#include "device/report.hpp"

namespace klens {

/// All that the drivers tell of `devices` and their platforms. With `empty_platforms`, also of the
/// platforms that have none of them.
std::vector<PlatformReport> inspect(std::span<const Device> devices, bool empty_platforms);

}  // namespace klens
