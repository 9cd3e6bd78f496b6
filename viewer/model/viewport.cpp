#include "model/viewport.hpp"

#include <algorithm>
#include <cmath>

namespace klens {
namespace {

double fitting_scale(Size picture, const Rect& tile) {
    return std::min(std::max(tile.width, 1) / static_cast<double>(picture.width),
                    std::max(tile.height, 1) / static_cast<double>(picture.height));
}

}  // namespace

Placement Viewport::place(Size picture, const Rect& tile) const {
    const double scale = zoom.value_or(fitting_scale(picture, tile));
    const Point middle = zoom ? centre : Point{0.5, 0.5};
    return {{std::round(tile.x + tile.width / 2.0 - middle.x * picture.width * scale),
             std::round(tile.y + tile.height / 2.0 - middle.y * picture.height * scale)},
            scale};
}

void Viewport::zoom_to(double scale, Point anchor, Size picture, const Rect& tile) {
    constexpr double closest = 256;
    pan_by({}, picture, tile);
    const double before = zoom.value_or(1);
    zoom = std::clamp(scale, std::min(fitting_scale(picture, tile), 1.0) / 4, std::max(closest, before));
    const double drift = 1 - *zoom / before;
    pan_by({(anchor.x - tile.x - tile.width / 2.0) * drift, (anchor.y - tile.y - tile.height / 2.0) * drift},
           picture, tile);
}

void Viewport::pan_by(Point screen_distance, Size picture, const Rect& tile) {
    if (!zoom) *this = {fitting_scale(picture, tile)};
    const double scale = zoom.value_or(1);
    // The tile's middle stays on the picture, so that it cannot be lost.
    centre = {std::clamp(centre.x - screen_distance.x / (scale * picture.width), 0.0, 1.0),
              std::clamp(centre.y - screen_distance.y / (scale * picture.height), 0.0, 1.0)};
}

double stepped_zoom(double scale, double steps) {
    constexpr double notches_to_double = 2;
    const double from = std::log2(scale) * notches_to_double;
    // A touchpad sends fractions of a notch, which zoom smoothly.
    if (steps != std::round(steps)) return std::exp2((from + steps) / notches_to_double);
    const double to = steps > 0 ? std::floor(from + 0.2) + steps : std::ceil(from - 0.2) + steps;
    const double stepped = std::exp2(to / notches_to_double);
    return stepped > 2 ? std::round(stepped) : stepped;  // Whole factors give pixels of equal size.
}

std::vector<Rect> grid_tiles(Size area, int count, Size picture, int gap) {
    int columns = 1;
    Rect cell;
    double largest = 0;
    for (int across = 1; across <= count; ++across) {
        const int down = (count + across - 1) / across;
        const Rect candidate{0, 0, (area.width + gap) / across - gap, (area.height + gap) / down - gap};
        if (fitting_scale(picture, candidate) <= largest) continue;
        largest = fitting_scale(picture, candidate);
        columns = across;
        cell = candidate;
    }
    std::vector<Rect> tiles;
    tiles.reserve(count);
    for (int i = 0; i < count; ++i) {
        tiles.push_back(
            {i % columns * (cell.width + gap), i / columns * (cell.height + gap), cell.width, cell.height});
    }
    return tiles;
}

}  // namespace klens
