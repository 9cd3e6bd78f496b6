#pragma once

#include "image/pixels.hpp"

// Pictures as they are shown to people.
namespace klens {

/// Black for 0, then through blue, red and yellow to white at 1. shaders/picture.frag and
/// kernels/internal/heat_map.cl have the same colours.
Rgba heat_colour(double amount);

/// An 8-bit picture of a gray map's values in those colours.
Image in_heat_colours(const Image& map);

/// At an integer depth. Floats are linear light, and get sRGB's curve as they do on screen.
Image encoded_for_display(const Image& image, Depth depth);

/// Half as wide and high, rounded up. Each pixel is the mean of four, weighted by alpha.
Image halved(const Image& image);

}  // namespace klens
