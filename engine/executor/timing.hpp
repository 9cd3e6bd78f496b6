#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "klens/image.hpp"
#include "support/time.hpp"
#include "syntax/record.hpp"

namespace klens {

/// What the driver says of a built kernel.
struct KernelInfo {
    std::size_t work_group_limit = 0;
    std::size_t preferred_multiple = 0;
    std::size_t local_bytes = 0;
    std::size_t private_bytes = 0;
    std::string build_log;
    std::optional<std::size_t> registers;  ///< For each work-item. Only NVIDIA's compiler tells these two.
    std::optional<std::size_t> spill_bytes;
};

/// What a kernel left in a buffer that is no picture.
struct OutputArray {
    std::string name;
    Record record;                     ///< Of an entry.
    std::vector<std::size_t> lengths;  ///< In entries, the slowest axis first.
    std::vector<double> numbers;
};

/// One launch, timed by its event.
struct PassTiming {
    std::string name;
    std::size_t task = 0;
    std::size_t stage = 0;
    std::size_t stages = 1;    ///< From that one on: several if fused, and none for a copy.
    bool cached = false;       ///< Not run this time; the figures are from when it was.
    bool provisional = false;  ///< A stand-in ran while the final program was being built.
    bool sliced = false;       ///< Its program had the argument for running in slices.
    bool partial = false;      ///< It covered only what is visible.
    bool converts = false;     ///< The engine added it, to bring a picture into the form that a kernel takes.
    bool tuned = false;
    bool images_as_buffers = false;  ///< Its image2d_t arguments were buffers.
    std::size_t launches = 1;        ///< The turns of a loop are added up, and so are strips.
    std::optional<Size> group;       ///< Unset where the driver chose.
    std::size_t pixels = 0;          ///< Of the largest picture that it is given.
    std::size_t bytes = 0;           ///< The pictures that it is given, each counted once.
    std::shared_ptr<const KernelInfo> kernel;
    std::vector<std::shared_ptr<const OutputArray>> arrays;  ///< Those that are read back after it.

    // The device's clock, whose zero is arbitrary.
    std::chrono::nanoseconds queued{};
    std::chrono::nanoseconds submitted{};
    std::chrono::nanoseconds started{};
    std::chrono::nanoseconds ended{};
    std::chrono::nanoseconds paused{};  ///< Between its slices.

    [[nodiscard]] Milliseconds duration() const {
        return std::max(ended - started - paused, std::chrono::nanoseconds{});
    }
};

inline constexpr std::string_view images_as_buffers_note =
    "image2d_t arguments ran as buffers, which is faster on this driver. --native-images turns that off.";

/// The sum over the passes that are not cached.
Milliseconds time_of_fresh(std::span<const PassTiming> passes);

/// Adds a later launch of the same pass.
void add_launch(PassTiming& sum, const PassTiming& later);

/// What one run of the pipeline did.
struct RunReport {
    std::vector<PassTiming> passes;
    Milliseconds building{};         ///< Spent waiting for builds.
    std::size_t uploaded_bytes = 0;  ///< Of pictures that settings name.
    /// The driver's event times disagree with the host's clock, so they should be shown as doubtful.
    bool times_suspect = false;
    std::size_t working_bytes =
        0;  ///< The device memory that is held for pictures between launches, and for the cache.
    std::vector<PassTiming> probes;  ///< The launches that made thumbnails or found extremes.

    [[nodiscard]] Milliseconds kernel_time() const { return time_of_fresh(passes); }
};

/// Checks a driver's event times against the host's clock.
class ClockCheck {
public:
    /// A reading of the device's clock that must have been taken between two moments on the host.
    struct Sample {
        std::chrono::nanoseconds device{};
        Clock::time_point not_before;
        Clock::time_point not_after;
    };

    /// Compares the rate of the two clocks since an earlier reading.
    void observe(const Sample& sample);
    /// False if the device's clock has run at a wrong rate, or the pass ends before it starts.
    [[nodiscard]] bool trusts(const PassTiming& pass) const;

private:
    std::optional<Sample> anchor_;
    bool wrong_rate_ = false;
};

}  // namespace klens
