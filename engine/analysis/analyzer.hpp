#pragma once

#include <array>
#include <optional>

#include "executor/executor.hpp"

namespace klens {

/// How two pictures differ, on the 0 to 1 scale.
struct Metrics {
    /// In decibels, over R, G and B. Unset if those are equal.
    std::optional<double> psnr;
    /// Wang's: an 11x11 Gaussian window with sigma 1.5, wherever it fits whole, averaged over R, G and B.
    /// Unset if it fits nowhere.
    std::optional<double> ssim;
    /// The largest difference in any channel, alpha too. NaN or infinity on one side only counts as 1.
    double max_diff = 0;
    int worst_x = 0;  ///< The first pixel, in reading order, that differs by that much.
    int worst_y = 0;
    /// The steps in the 0 to 1 scale of the finer picture: 255, 65535, or 0 for float.
    int steps = 0;

    /// For example "4/255".
    [[nodiscard]] std::string max_diff_text() const;
};

struct Histogram {
    /// For R, G and B. Values outside 0 to 1 fall in the first or last level.
    std::array<std::array<std::uint32_t, 256>, 3> levels{};
    std::uint32_t not_finite = 0;
};

/// Measures surfaces in the context's form on the device. Only the figures come back to the host.
class Analyzer {
public:
    explicit Analyzer(const Context& context);

    /// Throws Error if the sizes differ.
    Metrics compare(const Surface& a, const Surface& b);
    Histogram histogram(const Surface& surface);
    /// An 8-bit picture of where they differ, white where `gain` times the difference reaches 1.
    Surface heat_map(const Surface& a, const Surface& b, double gain);

private:
    const cl::Buffer& scratch(std::size_t slot, std::size_t bytes);

    Context context_;
    Executor executor_;
    std::array<cl::Buffer, 2> scratch_;
};

}  // namespace klens
