#pragma once

#include <functional>

#include "pipeline/timing.hpp"

namespace klens {

/// A part of a picture, in shares of its width and height.
struct Region {
    double left = 0;
    double top = 0;
    double right = 1;
    double bottom = 1;

    [[nodiscard]] double area() const { return (right - left) * (bottom - top); }
};

/// How whoever waits for a run follows it, and stops it. All three are called on the run's thread.
struct Pacing {
    /// Whether the result is no longer wanted. A slow kernel then ends with Abandoned.
    std::function<bool()> superseded;
    /// This filter is about to be built and run.
    std::function<void(const Filter&)> entering;
    /// How far a slow kernel has come, from 0 to 1.
    std::function<void(const std::string& kernel, double share)> progress;
    /// If a chain's last kernel is slow, it covers only this, and its PassTiming is `partial`.
    std::optional<Region> visible;
};

class Abandoned : public std::exception {};

/// OpenCL cannot interrupt a kernel, so this runs the slow ones a slice at a time. It starts each unknown one
/// with a small slice, and launches one that it knows to be quick as usual.
class Pacer {
public:
    struct Launched {
        std::vector<cl::Event> events;
        double share = 1;  ///< Of the picture.
    };

    explicit Pacer(Context context) : context_(std::move(context)) {}

    /// The kernel's variant must be sliced. `ends_chain`: only the screen needs the result.
    Launched launch(Kernel& kernel, const Bindings& bindings, const Pacing& pacing, bool ends_chain);

private:
    struct Earlier {
        Launched launched;
        std::vector<Value> parameters;
        Formula::Variables variables;
    };

    [[nodiscard]] static std::optional<Milliseconds> longest_expected(const Filter& filter,
                                                                      const Earlier& earlier,
                                                                      const Bindings& bindings);
    Launched launch_in_slices(Kernel& kernel, const Bindings& bindings, const Pacing& pacing,
                              Region goal) const;

    Context context_;
    std::map<std::string, Earlier> earlier_;  ///< By source and pass.
};

}  // namespace klens
