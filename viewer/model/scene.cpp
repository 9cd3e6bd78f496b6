#include "model/scene.hpp"

#include <cmath>

namespace klens {
namespace {

std::vector<Tile> comparison_tiles(const Model& model, Size size, int gap) {
    const Rect whole{0, 0, size.width, size.height};
    if (model.view.mode == Mode::SideBySide) {
        const Rect left{0, 0, (size.width - gap) / 2, size.height};
        const Rect right{size.width - left.width, 0, left.width, size.height};
        const std::size_t first = model.view.display.flipped ? 1 : 0;
        return {{left, left, {}, first}, {right, right, {}, 1 - first}};
    }
    const bool shows_watch = model.view.mode == Mode::Flip && model.results.frame->request.panes[0].watched;
    if (model.view.display.flipped != shows_watch) return {{whole, whole, {}, 0}};
    if (model.view.mode == Mode::Difference && model.view.display.flip_map && model.results.frame->flip_map)
        return {{whole, whole, {}, 1, std::nullopt, true}};
    if (model.view.mode == Mode::Difference) return {{whole, whole, {}, 1, 0}};
    if (model.view.mode != Mode::Wipe) return {{whole, whole, {}, 1}};
    const int split = static_cast<int>(std::lround(wipe_position(model, size) * size.width));
    return {{whole, {0, 0, split, size.height}, {}, 0},
            {whole, {split, 0, size.width - split, size.height}, {}, 1}};
}

}  // namespace

const Tile* Scene::tile_at(Point point) const {
    const auto found =
        std::ranges::find_if(tiles, [&](const Tile& tile) { return tile.clip.contains(point); });
    return found == tiles.end() ? nullptr : &*found;
}

double Scene::stretch(std::size_t pane) const {
    const Size own = size_of(pane);
    const Size last = size_of(frame->pane_count() - 1);
    return std::min(static_cast<double>(last.width) / own.width,
                    static_cast<double>(last.height) / own.height);
}

double wipe_position(const Model& model, Size area) {
    if (model.view.display.wipe) return *model.view.display.wipe;
    const Size picture = model.shown_size();
    const double width =
        Viewport{model.view.display.viewport.zoom}.place(picture, {0, 0, area.width, area.height}).scale *
        picture.width;
    return 0.5 - std::min(width / std::max(area.width, 1), 1.0) / 8;
}

std::optional<FalseColour> false_colour_of(const Model& model, std::size_t pane) {
    const Frame& frame = *model.results.frame;
    const Display& display = model.view.display;
    const bool is_watch = frame.request.panes.at(pane).watched != nullptr;
    const std::optional<Extremes> values =
        is_watch ? frame.request.panes[pane].watched->extremes : frame.presentation.panes.at(pane).extremes;
    if (!values || display.false_colour == false) return std::nullopt;
    const View& view = frame.request.panes[pane].view;
    const bool is_inner = is_watch || (!view.chain.empty() && view.chain.back().shown);
    if (!is_inner && !display.false_colour && are_colours(*values)) return std::nullopt;
    FalseColour colours =
        false_colour_for(*values, display.channel == Channel::All
                                      ? std::nullopt
                                      : std::optional(static_cast<std::size_t>(display.channel) - 1));
    // Inside a stage, a float picture's values are linear light as its own are.
    if (colours.is_plain() && !is_watch && (!is_inner || view.picture->depth() == Depth::F32))
        return std::nullopt;
    const double factor = std::exp2(-display.exposure_stops);
    colours.low *= factor;
    colours.high *= factor;
    return colours;
}

Region visible_region(const Model& model) {
    const Size picture = model.shown_size();
    const Rect& tile = model.view.display.tile;
    if (tile.width <= 0 || tile.height <= 0) return {};
    const Placement placement = model.view.display.viewport.place(picture, tile);
    const auto share = [&](int x, int y) {
        const Point at = placement.to_picture({static_cast<double>(x), static_cast<double>(y)});
        return Point{std::clamp(at.x / picture.width, 0.0, 1.0), std::clamp(at.y / picture.height, 0.0, 1.0)};
    };
    const Point start = share(tile.x, tile.y);
    const Point end = share(tile.x + tile.width, tile.y + tile.height);
    const Region region{start.x, start.y, end.x, end.y};
    return region.area() > 0 ? region : Region{};
}

Scene compose_scene(const Model& model, Size size, int gap) {
    const Display& display = model.view.display;
    Scene scene{size,
                {},
                model.results.frame,
                display.gain,
                display.exposure_stops,
                display.channel,
                display.pixel_grid};
    if (!model.results.frame || model.results.frame->presentation.panes.empty()) return scene;
    const int count = static_cast<int>(model.results.frame->presentation.panes.size());
    const Size picture = model.shown_size();
    if (model.results.frame->request.grid) {
        // The reference comes first.
        const std::size_t shift = model.results.frame->request.has_reference ? count - 1 : 0;
        for (const Rect& cell : grid_tiles(size, count, picture, gap))
            scene.tiles.push_back({cell, cell, {}, (scene.tiles.size() + shift) % count});
    } else {
        scene.tiles = comparison_tiles(model, size, gap);
    }
    for (Tile& tile : scene.tiles) {
        tile.placement = display.viewport.place(picture, tile.area);
        tile.placement.scale *= scene.stretch(tile.pane);
        if (!tile.minus && !tile.is_map) tile.colours = false_colour_of(model, tile.pane);
    }
    return scene;
}

}  // namespace klens
