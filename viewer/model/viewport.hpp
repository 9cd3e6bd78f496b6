#pragma once

#include <optional>
#include <vector>

#include "image/rect.hpp"

// Geometry of the picture area, in framebuffer pixels with y pointing down.
namespace klens {

/// Where a picture lies on screen.
struct Placement {
    Point origin;  ///< Its top left corner; whole pixels, so that zoomed pixels have sharp edges.
    double scale = 1;

    [[nodiscard]] Point to_picture(Point p) const {
        return {(p.x - origin.x) / scale, (p.y - origin.y) / scale};
    }
    [[nodiscard]] Point to_screen(Point p) const { return {origin.x + p.x * scale, origin.y + p.y * scale}; }
    bool operator==(const Placement&) const = default;
};

/// Zoom and pan, shared by all tiles.
struct Viewport {
    std::optional<double> zoom;  ///< Screen pixels to a picture pixel. Unset: fit the tile.
    Point centre{0.5, 0.5};      ///< What the tile's middle shows, as a share of the picture.

    [[nodiscard]] Placement place(Size picture, const Rect& tile) const;
    /// Keeps the picture still under `anchor`.
    void zoom_to(double scale, Point anchor, Size picture, const Rect& tile);
    void pan_by(Point screen_distance, Size picture, const Rect& tile);
    bool operator==(const Viewport&) const = default;
};

/// `steps` notches in or out from `scale`, on a ladder that holds every power of two.
double stepped_zoom(double scale, double steps);

/// `count` equal tiles in reading order, in the arrangement that shows `picture` largest.
std::vector<Rect> grid_tiles(Size area, int count, Size picture, int gap);

}  // namespace klens
