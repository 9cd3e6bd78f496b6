#pragma once

#include <array>
#include <optional>

#include "analysis/flip.hpp"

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
    std::size_t differing_pixels = 0;  ///< In any channel.
    std::optional<double> flip;        ///< The mean, if it was asked for. See flip.hpp.

    /// For example "4/255".
    [[nodiscard]] std::string max_diff_text() const;
};

struct CompareOptions {
    /// Unset: all of the pictures. All but FLIP, whose filters reach outside, are as for cropped copies.
    std::optional<Rect> region;
    bool flip = false;
    /// Gets FLIP's error for each pixel, as gray. It must have the pictures' size and form.
    const Surface* flip_map = nullptr;
};

struct Histogram {
    /// For R, G and B.
    std::array<std::array<std::uint32_t, 256>, 3> levels{};
    std::uint32_t not_finite = 0;
    /// What the levels span: the values' own range if they lie beyond 0 to 1, or in under a quarter of it.
    Range range{0, 1};
};

/// Measures surfaces in the context's form on the device. Only the figures come back to the host.
class Analyzer {
public:
    explicit Analyzer(const Context& context) : Analyzer(std::make_shared<KernelCache>(context)) {}
    explicit Analyzer(const std::shared_ptr<KernelCache>& kernels) : kernels_(kernels), flip_(kernels_) {}
    Analyzer(const Analyzer&) = delete;
    Analyzer& operator=(const Analyzer&) = delete;

    /// Throws Error if the sizes differ, or the region has none of their pixels.
    Metrics compare(const Surface& reference, const Surface& test, const CompareOptions& options = {});
    Histogram histogram(const Surface& surface);
    /// An 8-bit picture of where they differ, white where `gain` times the difference reaches 1.
    Surface heat_map(const Surface& a, const Surface& b, double gain);

private:
    HelperKernels kernels_;
    Flip flip_;
    cl::Buffer counts_;
};

}  // namespace klens
