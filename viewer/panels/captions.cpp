#include <fmt/format.h>

#include <numbers>

#include "image/display.hpp"
#include "panels/widgets.hpp"

namespace klens {
namespace {

/// On one plate, and as few lines as they fit.
void draw_figures(Ui& ui, ImVec2 foot, float room, const std::vector<std::string>& figures, ImU32 tint) {
    const FontScope small(ui.fonts.small);
    std::vector<std::string> lines;
    for (const std::string& figure : figures) {
        const std::string longer = lines.empty() ? figure : lines.back() + "  " + figure;
        if (lines.empty() || text_width(longer) > room) {
            lines.push_back(figure);
        } else {
            lines.back() = longer;
        }
    }
    float half = 0;
    for (const std::string& line : lines)
        half = std::max(half, std::min(text_width(line), room) / 2 + ui.points(3));
    ImDrawList& list = *ImGui::GetWindowDrawList();
    float y =
        std::round(foot.y - static_cast<float>(lines.size()) * ImGui::GetTextLineHeight() - ui.points(2));
    list.AddRectFilled({foot.x - half, y - ui.points(2)}, {foot.x + half, foot.y}, colour::shade,
                       ui.points(4));
    for (const std::string& line : lines) {
        const std::string shown = elided(line, room);
        list.AddText({std::round(foot.x - text_width(shown) / 2), y}, tint, shown.c_str());
        y += ImGui::GetTextLineHeight();
    }
    ui.captions.push_back(join(figures, " "));
}

std::vector<std::string> figures_of(const Trial* trial, bool has_run, bool will_be_scored) {
    if (trial == nullptr && !has_run) return {"not filtered"};
    if (trial == nullptr) return {will_be_scored ? "measuring..." : ""};
    if (!trial->error.empty()) return {"not scored"};
    if (!trial->scores) return {format_time(trial->time)};
    const Metrics& scores = *trial->scores;
    return {format_score(scores, Metric::Psnr) + "  " + format_time(trial->time),
            scores.ssim ? fmt::format("SSIM {:.3f}", *scores.ssim) : "no SSIM",
            fmt::format("FLIP {:.3f}", scores.flip.value_or(0))};
}

/// Returns false if the settings did not fit, and were left out.
bool draw_tile_name(Ui& ui, ImVec2 top, float room, const std::string& label, bool is_best, ImU32 tint) {
    const std::string mark = is_best ? "Best: " : "";
    const bool fits = text_width(mark + label) <= room - ui.points(14);
    badge(ui, top, {0.5, 0}, mark + (fits ? label : label.substr(0, label.find(':'))), room,
          is_best ? colour::good : tint);
    return fits;
}

void draw_grid_captions(Ui& ui, const Canvas& canvas) {
    const Model& model = ui.model;
    const Frame& frame = *canvas.scene.frame;
    const std::vector<const Trial*> scores = tile_scores(model);
    const std::optional<std::size_t> best = best_tile(model, scores);
    const float margin = ui.points(3);
    for (const Tile& tile : canvas.scene.tiles) {
        const auto [start, end] = canvas.corners_of(tile.area);
        const float middle = (start.x + end.x) / 2;
        const float room = end.x - start.x - 2 * margin;
        const std::string& label = frame.request.panes[tile.pane].label;
        const bool is_reference = frame.request.has_reference && tile.pane + 1 == frame.pane_count();
        const bool is_best = !is_reference && best == tile.pane;
        const bool pointed_at = ImGui::IsItemHovered() && !model.view.capture &&
                                tile.clip.contains(canvas.to_scene(ImGui::GetIO().MousePos));

        const bool fits = draw_tile_name(ui, {middle, start.y + margin}, room, label, is_best,
                                         is_reference ? colour::warning : colour::text);
        if (is_best || (pointed_at && !is_reference))
            ImGui::GetWindowDrawList()->AddRect(start, end, pointed_at ? colour::accent : colour::good, 0, 0,
                                                ui.points(2));
        if (is_reference || tile.pane >= scores.size()) continue;
        const Trial* trial = scores[tile.pane];
        const std::string error = trial != nullptr ? trial->error : "";
        if (pointed_at && (!fits || !error.empty())) tooltip(ui, fmt::format("{}\n{}", label, error));
        const auto figures = figures_of(trial, !frame.presentation.panes[tile.pane].passes.empty(),
                                        can_score_tiles(model) && frame.failed_code.empty());
        if (!figures.front().empty())
            draw_figures(ui, {middle, end.y - margin}, room, figures, is_best ? colour::good : colour::text);
    }
}

/// The bar above names the sides, but a saved view has no bar.
void draw_side_labels(Ui& ui, const Canvas& canvas) {
    const Frame& frame = *canvas.scene.frame;
    const float margin = ui.points(5);
    for (const Tile& tile : canvas.scene.tiles) {
        const auto [start, end] = canvas.corners_of(tile.clip);
        const bool on_right = canvas.scene.tiles.size() == 2 && &tile == &canvas.scene.tiles.back();
        std::string label = frame.request.panes[tile.pane].label;
        const Chain& chain = frame.request.panes[tile.pane].view.chain;
        if (ui.model.view.capture && !chain.empty() && !label.ends_with(')'))
            label += fmt::format(" ({})", chain_summary(chain));
        if (tile.minus || tile.is_map) label += " against " + frame.request.panes[0].label;
        if (end.x - start.x > ui.points(60))
            badge(ui, {on_right ? end.x - margin : start.x + margin, start.y + margin},
                  {on_right ? 1.0F : 0.0F, 0}, label, end.x - start.x - 2 * margin);
    }
    if (!frame.metrics || !ui.model.view.capture) return;
    std::vector<std::string> figures;
    figures.reserve(all_metrics.size());
    for (const Metric metric : all_metrics)
        figures.push_back(fmt::format("{} {}", metric_name(metric), format_score(*frame.metrics, metric)));
    draw_figures(ui, {canvas.corner.x + canvas.size.x / 2, canvas.corner.y + canvas.size.y - margin},
                 canvas.size.x / 2, figures, colour::text);
}

ImU32 packed_colour(const Rgba& rgba) {
    return ImGui::ColorConvertFloat4ToU32(
        {static_cast<float>(rgba[0]), static_cast<float>(rgba[1]), static_cast<float>(rgba[2]), 1});
}

/// A bar of colours from `bottom` to `top`, whose plate has its foot at `foot`: its left corner, or its
/// right.
void draw_scale(Ui& ui, ImVec2 foot, bool on_right, const std::string& title, const std::string& bottom,
                const std::string& top, const std::function<Rgba(double)>& colour_at) {
    ui.captions.insert(ui.captions.end(), {title, top});

    const FontScope small(ui.fonts.small);
    const float line = ImGui::GetTextLineHeight();
    const float pad = ui.points(6);
    const ImVec2 size{ui.points(170), ui.points(10)};
    const ImVec2 corner{on_right ? foot.x - 2 * pad - size.x : foot.x + 2 * pad,
                        foot.y - 2 * pad - line - size.y};
    ImDrawList& list = *ImGui::GetWindowDrawList();
    list.AddRectFilled({corner.x - pad, corner.y - line - pad},
                       {corner.x + size.x + pad, corner.y + size.y + line + pad}, colour::card, ui.points(4));
    list.AddText({corner.x, corner.y - line - ui.points(2)}, colour::text, title.c_str());
    constexpr int pieces = 20;
    const auto tint = [&](int piece) {
        return packed_colour(colour_at(static_cast<double>(piece) / pieces));
    };
    const auto x_of = [&](int piece) {
        return std::round(corner.x + size.x * static_cast<float>(piece) / pieces);
    };
    for (int i = 0; i < pieces; ++i)
        list.AddRectFilledMultiColor({x_of(i), corner.y}, {x_of(i + 1), corner.y + size.y}, tint(i),
                                     tint(i + 1), tint(i + 1), tint(i));
    list.AddText({corner.x, corner.y + size.y + ui.points(2)}, colour::dim, bottom.c_str());
    list.AddText({std::round(corner.x + size.x - text_width(top)), corner.y + size.y + ui.points(2)},
                 colour::dim, top.c_str());
}

void draw_difference_legend(Ui& ui, const Canvas& canvas, bool of_flip) {
    const Frame& frame = *canvas.scene.frame;
    const int steps = steps_between(frame.shape(0).depth, frame.shape(1).depth);
    draw_scale(ui, {canvas.corner.x, canvas.corner.y + canvas.size.y}, false,
               of_flip ? fmt::format("FLIP, mean {:.4f}", frame.metrics ? frame.metrics->flip.value_or(0) : 0)
                       : "Largest channel's difference",
               "0", of_flip ? "1" : format_steps(1 / canvas.scene.gain, steps) + " or more", heat_colour);
}

void draw_wheel(Ui& ui, ImVec2 foot, bool on_right, const FalseColour& colours) {
    const FontScope small(ui.fonts.small);
    const std::string words = fmt::format("Rim: {:.3g}", colours.high);
    ui.captions.push_back(words);
    const float pad = ui.points(6);
    const float radius = ui.points(30);
    const float half = std::max(radius, text_width(words) / 2) + pad;
    const float line = ImGui::GetTextLineHeight();
    const ImVec2 centre{on_right ? foot.x - pad - half : foot.x + pad + half,
                        foot.y - 2 * pad - line - radius};
    ImDrawList& list = *ImGui::GetWindowDrawList();
    list.AddRectFilled({centre.x - half, centre.y - radius - pad}, {centre.x + half, foot.y - pad},
                       colour::card, ui.points(4));
    constexpr int pieces = 36;
    const ImVec2 white = ImGui::GetFontTexUvWhitePixel();
    list.PrimReserve(3 * pieces, 3 * pieces);
    for (int i = 0; i < pieces; ++i) {
        list.PrimVtx(centre, white, IM_COL32_WHITE);
        for (const int end : {i, i + 1}) {
            const double x = std::cos(2 * std::numbers::pi * end / pieces);
            const double y = std::sin(2 * std::numbers::pi * end / pieces);
            list.PrimVtx(
                {centre.x + radius * static_cast<float>(x), centre.y + radius * static_cast<float>(y)}, white,
                packed_colour(FalseColour{FalseColour::Kind::Wheel}({x, y})));
        }
    }
    list.AddText({std::round(centre.x - text_width(words) / 2), centre.y + radius + ui.points(2)},
                 colour::text, words.c_str());
}

void draw_false_colour_legend(Ui& ui, const Canvas& canvas, const Tile& tile) {
    const FalseColour& colours = tile.colours.value();
    const auto [start, end] = canvas.corners_of(tile.clip);
    const bool on_right = &tile == &canvas.scene.tiles.back();
    const ImVec2 foot{on_right ? end.x : start.x, end.y};
    if (colours.is_plain() || end.x - start.x < ui.points(200)) return;
    if (colours.kind == FalseColour::Kind::Wheel) return draw_wheel(ui, foot, on_right, colours);
    draw_scale(ui, foot, on_right, "False colour (Shift+C)", fmt::format("{:.3g}", colours.low),
               fmt::format("{:.3g}", colours.high), [&](double share) {
                   const double value = std::lerp(colours.low, colours.high, share);
                   return colours({value, value, value});
               });
}

void draw_region(Ui& ui, const Canvas& canvas, const Rect& region) {
    ImDrawList& list = *ImGui::GetWindowDrawList();
    for (const Tile& tile : canvas.scene.tiles) {
        const auto [start, end] = canvas.corners_of(tile.clip);
        const ImVec2 from = canvas.to_window(tile.placement.to_screen({region.x + 0.0, region.y + 0.0}));
        const ImVec2 to = canvas.to_window(
            tile.placement.to_screen({region.x + region.width + 0.0, region.y + region.height + 0.0}));
        list.PushClipRect(start, end, true);
        list.AddRect(from, to, colour::shade, 0, 0, ui.points(3));
        list.AddRect(from, to, colour::warning, 0, 0, ui.scale);
        list.PopClipRect();
    }
}

}  // namespace

void draw_captions(Ui& ui, const Canvas& canvas) {
    const UiState& view = ui.model.view;
    if (view.scoring.region) draw_region(ui, canvas, *view.scoring.region);
    const Tile& first = canvas.scene.tiles.front();
    if (canvas.in_grid()) {
        draw_grid_captions(ui, canvas);
    } else if (view.display.flipped || view.capture || canvas.scene.frame->request.panes[0].watched) {
        draw_side_labels(ui, canvas);
    }
    if (first.minus || first.is_map) draw_difference_legend(ui, canvas, first.is_map);
    for (const Tile& tile : canvas.scene.tiles) {
        if (tile.colours && !canvas.in_grid()) draw_false_colour_legend(ui, canvas, tile);
    }
}

}  // namespace klens
