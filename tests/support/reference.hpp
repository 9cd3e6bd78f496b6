#pragma once

#include <array>

#include "klens/image.hpp"

// The filters' definitions, written plainly in double precision and sharing nothing with the kernels.
// Each returns a float picture, unrounded.
namespace klens::reference {

Image gray(const Image& image, const std::array<double, 3>& weights);
Image gaussian(const Image& image, double sigma);

struct Bilateral {
    int radius = 5;
    double sigma_space = 3;
    double sigma_range = 0.1;
    bool per_channel = false;
};
Image bilateral(const Image& image, const Bilateral& settings);

}  // namespace klens::reference
