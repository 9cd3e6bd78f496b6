#pragma once

#include <exception>
#include <functional>
#include <optional>
#include <string>

namespace klens {

/// A part of a picture, in shares of its width and height.
struct Region {
    double left = 0;
    double top = 0;
    double right = 1;
    double bottom = 1;

    [[nodiscard]] double area() const { return (right - left) * (bottom - top); }
};

/// How whoever waits for a run follows it, and stops it. Both are called on the run's thread.
struct RunControl {
    /// Whether the result is no longer wanted. A kernel that runs in slices then ends with Cancelled.
    std::function<bool()> cancelled;
    /// How far such a kernel has come, from 0 to 1.
    std::function<void(const std::string& kernel, double share)> progress;
    /// If a chain's last kernel is slow, it covers only this, and its PassTiming is `partial`.
    std::optional<Region> visible;
};

class Cancelled : public std::exception {};

}  // namespace klens
