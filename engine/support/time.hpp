#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <vector>

namespace klens {

using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;

template <typename Work>
Milliseconds host_time(const Work& work) {
    const Clock::time_point start = Clock::now();
    work();
    return Clock::now() - start;
}

/// The value below which the share `fraction` of the samples lies, interpolated; zero for no samples.
template <typename T>
T quantile(std::vector<T> samples, double fraction) {
    if (samples.empty()) return T{};
    std::sort(samples.begin(), samples.end());
    const double position = fraction * static_cast<double>(samples.size() - 1);
    const auto below = static_cast<std::size_t>(position);
    const std::size_t above = std::min(below + 1, samples.size() - 1);
    return samples[below] + (samples[above] - samples[below]) * (position - static_cast<double>(below));
}

template <typename T>
T median(std::vector<T> samples) {
    return quantile(std::move(samples), 0.5);
}

}  // namespace klens
