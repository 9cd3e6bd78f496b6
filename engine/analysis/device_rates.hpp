#pragma once

#include "device/report.hpp"
#include "executor/executor.hpp"

namespace klens {

/// The most that a device was measured to do.
struct DeviceRates {
    double memory_bytes_a_second = 0;  ///< Read plus written, by a copy that is larger than any cache.
    double operations_a_second = 0;    ///< On floats; a fused multiplication and addition counts as two.
    double upload_bytes_a_second = 0;  ///< From ordinary host memory.
    Milliseconds launch{};             ///< The time of a kernel with next to no work.
};

/// It takes about a second, and is remembered between runs.
DeviceRates device_rates(const Context& context);

/// A plain copy of that many bytes, from external slot 0 to slot 1. They must be a multiple of 4 KiB.
Plan plan_buffer_copy(std::size_t bytes, const DeviceDescription& device);

/// What holds a kernel back, as far as its time and the size of its pictures tell.
struct Bottleneck {
    enum class Kind : std::uint8_t { Launch, Cache, Memory, Spills, Computing };

    Kind kind = Kind::Computing;
    std::string summary;  ///< A few words.
    std::string detail;   ///< The figures behind them, and what may help.
};

/// `time` must be positive.
Bottleneck find_bottleneck(const PassTiming& pass, Milliseconds time, const DeviceRates& rates);

/// One subject of a device's summary.
struct SummaryLine {
    std::string subject;
    std::string reported;
    std::string measured;  ///< Empty where nothing is.
};

std::vector<SummaryLine> summarize_device(const DeviceReport& device,
                                          const std::optional<DeviceRates>& rates);

}  // namespace klens
