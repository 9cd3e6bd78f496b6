#pragma once

#include <functional>
#include <span>

#include "device/context.hpp"
#include "support/time.hpp"

namespace klens {

/// `options`, for running filters on that device. Throws Error if its driver is too old. On a CPU with
/// another driver than PoCL, a trial chooses the form, and is remembered.
ContextOptions options_for(const Device& device, ContextOptions options);

inline Context open_device(const Device& device, const ContextOptions& options) {
    return {device, options_for(device, options)};
}

/// The time that a typical job takes on the device, transfers included.
Milliseconds measure_device(const Device& device, const ContextOptions& options);

using DeviceMeasure = std::function<Milliseconds(const Device&, const ContextOptions&)>;

/// The fastest of `candidates`, which must not be empty. A lone candidate is not measured, and results are
/// remembered for each device and driver. A device whose measurement fails is passed over.
Device fastest_device(std::span<const Device> candidates, const ContextOptions& options,
                      const DeviceMeasure& measure = measure_device);

/// On the fastest of the devices that `wanted` names, as for match_devices().
Context open_fastest(std::string_view wanted, const ContextOptions& options);

}  // namespace klens
