#include <fmt/format.h>

#include "panels/widgets.hpp"

namespace klens {
namespace {

/// The pixels of a tile's picture that are in view.
Rect visible_pixels(const Scene& scene, const Tile& tile) {
    const Point from = tile.placement.to_picture({tile.clip.x + 0.0, tile.clip.y + 0.0});
    const Point to = tile.placement.to_picture(
        {tile.clip.x + tile.clip.width + 0.0, tile.clip.y + tile.clip.height + 0.0});
    const int x = static_cast<int>(std::floor(from.x));
    const int y = static_cast<int>(std::floor(from.y));
    return Rect{x, y, static_cast<int>(std::ceil(to.x)) - x, static_cast<int>(std::ceil(to.y)) - y}.within(
        scene.size_of(tile.pane));
}

/// A line for each channel on show; for alpha only where it is not 1.
std::vector<std::string> value_lines(const Rgba& pixel, Depth depth, Channel channel, bool with_alpha) {
    const std::string all = format_pixel(pixel, depth);
    const std::vector<std::string_view> numbers = words_of(all, " ");
    if (channel != Channel::All) return {std::string(numbers.at(static_cast<std::size_t>(channel) - 1))};
    return {numbers.begin(), numbers.end() - (with_alpha ? 0 : 1)};
}

void draw_cell(Ui& ui, ImVec2 centre, const std::vector<std::string>& lines, bool coloured) {
    static constexpr std::array tints{IM_COL32(255, 160, 150, 255), IM_COL32(150, 235, 160, 255),
                                      IM_COL32(160, 195, 255, 255), colour::text};
    ImDrawList& list = *ImGui::GetWindowDrawList();
    const float line = ImGui::GetTextLineHeight();
    float half = 0;
    for (const std::string& words : lines) half = std::max(half, text_width(words) / 2 + ui.points(3));
    const float top = std::round(centre.y - line * static_cast<float>(lines.size()) / 2);
    list.AddRectFilled({centre.x - half, top},
                       {centre.x + half, top + line * static_cast<float>(lines.size())}, colour::shade);
    for (std::size_t i = 0; i < lines.size(); ++i)
        list.AddText({std::round(centre.x - text_width(lines[i]) / 2), top + line * static_cast<float>(i)},
                     coloured ? tints.at(i) : colour::text, lines[i].c_str());
}

void draw_tile_values(Ui& ui, const Canvas& canvas, const Tile& tile) {
    const Scene& scene = canvas.scene;
    const Rect part = visible_pixels(scene, tile);
    const Depth depth = std::max(scene.frame->shape(tile.pane).depth,
                                 scene.frame->shape(tile.minus.value_or(tile.pane)).depth);
    const float least_cell = ui.points(depth == Depth::F32 ? 84 : 60) * canvas.pixel_ratio;
    if (tile.placement.scale < least_cell || part.size().area() == 0 || part.size().area() > 2500 ||
        (tile.minus && scene.size_of(*tile.minus) != scene.size_of(tile.pane)))
        return;
    const Image pixels =
        ui.renderer.read_pixels(*scene.frame, tile.is_map ? std::nullopt : std::optional(tile.pane), part);
    const Image others = tile.minus ? ui.renderer.read_pixels(*scene.frame, tile.minus, part) : Image();
    for (int y = 0; y < part.height; ++y) {
        for (int x = 0; x < part.width; ++x) {
            Rgba pixel = get_pixel(pixels, x, y);
            if (tile.minus)
                std::ranges::transform(pixel, get_pixel(others, x, y), pixel.begin(), std::minus());
            const std::vector<std::string> lines =
                tile.is_map ? std::vector{fmt::format("{:.3f}", pixel[0])}
                            : value_lines(pixel, depth, scene.channel, pixel[3] != (tile.minus ? 0 : 1));
            draw_cell(ui, canvas.to_window(tile.placement.to_screen({part.x + x + 0.5, part.y + y + 0.5})),
                      lines, lines.size() > 1);
            if (x == part.width / 2 && y == part.height / 2)
                ui.captions.push_back(fmt::format("{}, {}: {}", part.x + x, part.y + y, join(lines, " ")));
        }
    }
}

}  // namespace

void draw_pixel_values(Ui& ui, const Canvas& canvas) {
    if (!canvas.scene.pixel_grid) return;
    const FontScope small(ui.fonts.small);
    for (const Tile& tile : canvas.scene.tiles) {
        const auto [start, end] = canvas.corners_of(tile.clip);
        ImGui::GetWindowDrawList()->PushClipRect(start, end, true);
        draw_tile_values(ui, canvas, tile);
        ImGui::GetWindowDrawList()->PopClipRect();
    }
}

void probe_pixel(Ui& ui, const Canvas& canvas) {
    const Scene& scene = canvas.scene;
    const Point mouse = canvas.to_scene(ImGui::GetIO().MousePos);
    const Tile* tile = scene.tile_at(mouse);
    if (tile == nullptr) return;
    const Point at = tile->placement.to_picture({mouse.x + 0.5, mouse.y + 0.5});
    const auto texel = [&](std::size_t pane) -> std::optional<Rect> {
        const double factor = scene.stretch(tile->pane) / scene.stretch(pane);
        const Point own{at.x * factor, at.y * factor};
        const Size size = scene.size_of(pane);
        if (!Rect{0, 0, size.width, size.height}.contains(own)) return std::nullopt;
        return Rect{static_cast<int>(own.x), static_cast<int>(own.y), 1, 1};
    };
    const std::optional<Rect> pixel = texel(tile->pane);
    if (!pixel) return;
    const auto value = [&](std::size_t pane) -> std::string {
        const std::optional<Rect> own = texel(pane);
        return own ? format_pixel(get_pixel(ui.renderer.read_pixels(*scene.frame, pane, *own), 0, 0),
                                  scene.frame->shape(pane).depth)
                   : "outside";
    };
    ui.probe = canvas.in_grid()
                   ? fmt::format("{}, {}    RGBA {}", pixel->x, pixel->y, value(tile->pane))
                   : fmt::format("{}, {}    left {}    right {}", pixel->x, pixel->y, value(0), value(1));
    if (tile->is_map)
        ui.probe +=
            fmt::format("    FLIP {:.4f}",
                        get_pixel(ui.renderer.read_pixels(*scene.frame, std::nullopt, *pixel), 0, 0)[0]);
}

}  // namespace klens
