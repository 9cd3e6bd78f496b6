#pragma once

#include <string>

#include "klens/image.hpp"

namespace klens {

/// The steps in the 0 to 1 scale of the finer depth: 255, 65535, or 0 for float.
int steps_between(Depth a, Depth b);
/// For example "4/255".
std::string format_steps(double amount, int steps);

/// How two pictures in host memory differ, in any channel, on the 0 to 1 scale. NaN or infinity on one side
/// only counts as 1, and so does every pixel if the sizes differ.
struct Difference {
    bool same_size = true;
    double largest = 0;
    int x = 0;  ///< The first pixel, in reading order, that differs by that much.
    int y = 0;
    double rms = 0;          ///< Over R, G and B.
    std::size_t pixels = 0;  ///< That differ by more than was tolerated.
    int steps = 0;

    /// "pixels identical", or the likes of "largest difference 4/255 at (3, 7), 12 pixels differ".
    [[nodiscard]] std::string text() const;
};

Difference difference_between(const Image& a, const Image& b, double tolerated = 0);

}  // namespace klens
