#pragma once

#include "analysis/helper_kernels.hpp"
#include "image/rect.hpp"

namespace klens {

/// NVIDIA's FLIP at 67 pixels a degree: from 0, where a viewer sees no difference, to 1. Integer pictures
/// count as sRGB and floats as linear light; alpha is ignored. If either has floats, a pixel's error is its
/// largest over a range of exposures that follows from the reference.
class Flip {
public:
    explicit Flip(HelperKernels& kernels) : kernels_(kernels) {}

    /// The mean over `region`. If `map` is given, every pixel's error is written there as gray.
    double measure(const Surface& reference, const Surface& test, const Rect& region,
                   const Surface* map = nullptr);

private:
    std::vector<double> exposures_for(const Surface& reference);
    double sum_band(const std::array<Surface, 2>& sides, const Rect& band, std::span<const double> exposures);

    HelperKernels& kernels_;
    cl::Buffer weights_;
    cl::Buffer errors_;
    std::array<Surface, 2> opponents_;
};

}  // namespace klens
