#pragma once

#include "model/model.hpp"

namespace klens {

/// One picture on screen.
struct Tile {
    Rect area;  ///< What the viewport is relative to.
    Rect clip;  ///< The part that this tile draws.
    Placement placement;
    std::size_t pane = 0;
    std::optional<std::size_t> minus;  ///< Show the difference from this pane instead.
    bool is_map = false;               ///< Show the frame's FLIP map instead.
    std::optional<FalseColour> colours;

    bool operator==(const Tile&) const = default;
};

/// All that decides the pixels of the picture area.
struct Scene {
    Size size;
    std::vector<Tile> tiles;
    std::shared_ptr<const Frame> frame;
    double gain = 1;
    double exposure_stops = 0;
    Channel channel = Channel::All;
    bool pixel_grid = false;

    /// Null if the point is on none.
    [[nodiscard]] const Tile* tile_at(Point point) const;
    [[nodiscard]] Size size_of(std::size_t pane) const { return frame->shape(pane).size; }
    /// The factor that fits a pane into the last one, so that a picture lines up with its resized self.
    [[nodiscard]] double stretch(std::size_t pane) const;
    bool operator==(const Scene&) const = default;
};

/// As a share of the area's width. Until it is moved, it leaves the middle of the picture to the right side.
double wipe_position(const Model& model, Size area);

/// How a pane of the last frame is to be coloured, unless it is shown as a picture.
std::optional<FalseColour> false_colour_of(const Model& model, std::size_t pane);

/// The part of the picture that was last on screen.
Region visible_region(const Model& model);

/// Lays the last frame out in an area of `size` pixels, with `gap` between tiles.
Scene compose_scene(const Model& model, Size size, int gap);

}  // namespace klens
