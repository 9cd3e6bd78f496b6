#include "panels/widgets.hpp"

namespace klens {
namespace {

using PixelSet = std::set<std::pair<int, int>>;

/// Only the edges that no two of them share. `scale` is from their picture to the one on show.
void draw_outline(const Canvas& canvas, const Placement& placement, const PixelSet& pixels, Point scale,
                  ImU32 tint, float width) {
    ImDrawList& list = *ImGui::GetWindowDrawList();
    for (const ImU32 ink : {colour::shade, tint}) {
        const float half = ink == tint ? width / 2 : width / 2 + 1;
        const auto edge = [&](int x, int y, int to_x, int to_y) {
            const ImVec2 from = canvas.to_window(placement.to_screen({x * scale.x, y * scale.y}));
            const ImVec2 to = canvas.to_window(placement.to_screen({to_x * scale.x, to_y * scale.y}));
            list.AddRectFilled({from.x - half, from.y - half}, {to.x + half, to.y + half}, ink);
        };
        for (const auto& [x, y] : pixels) {
            if (!pixels.contains({x, y - 1})) edge(x, y, x + 1, y);
            if (!pixels.contains({x, y + 1})) edge(x, y + 1, x + 1, y + 1);
            if (!pixels.contains({x - 1, y})) edge(x, y, x, y + 1);
            if (!pixels.contains({x + 1, y})) edge(x + 1, y, x + 1, y + 1);
        }
    }
}

/// Of the pass that the current step is in. That step's own stand out.
void draw_reads(Ui& ui, const Canvas& canvas, const Placement& placement, Size shown,
                const DebugResult& result) {
    constexpr std::size_t most_outlined = 1500;
    const StepPlace now = result.steps[current_step(ui.model, result)];
    const debug::Trace& trace = result.answer.traces[now.trace];
    for (std::size_t picture = 0; picture < trace.pictures.size(); ++picture) {
        std::array<PixelSet, 2> pixels;
        for (const auto& [of, part, step] : trace.reads) {
            for (std::size_t i = 0;
                 of == picture && i < part.size().area() && pixels[0].size() < most_outlined; ++i) {
                const std::pair pixel(part.x + static_cast<int>(i) % part.width,
                                      part.y + static_cast<int>(i) / part.width);
                if (!trace.steps[step].other_pixel) pixels[0].insert(pixel);
                if (step == now.step) pixels[1].insert(pixel);
            }
        }
        const Size own = trace.pictures[picture].size;
        const Point scale{1.0 * shown.width / own.width, 1.0 * shown.height / own.height};
        draw_outline(canvas, placement, pixels[0], scale, colour::accent, ui.points(1));
        draw_outline(canvas, placement, pixels[1], scale, colour::warning, ui.points(2));
        if (!pixels[0].empty())
            ui.source_rows.push_back("read " + std::to_string(pixels[0].size()) + " of " +
                                     trace.pictures[picture].name);
    }
}

}  // namespace

void draw_traced_pixels(Ui& ui, const Canvas& canvas, const Placement& placement, Size picture) {
    const Debugging& state = ui.model.debugging;
    if (!state.pixel || !ui.model.view.panels.shows(Drawer::Source)) return;
    if (const DebugResult* result = debug_result(ui.model, DebugTask::Topic::Trace);
        result != nullptr && !result->steps.empty())
        draw_reads(ui, canvas, placement, picture, *result);
    const double stretch = 1.0 * picture.width / state.picked_in.width;
    const ImVec2 centre = canvas.to_window(
        placement.to_screen({(state.pixel->x + 0.5) * stretch,
                             (state.pixel->y + 0.5) * picture.height / state.picked_in.height}));
    const float gap =
        std::max(static_cast<float>(placement.scale * stretch) / ui.pixel_ratio / 2, ui.points(5));
    ImDrawList& list = *ImGui::GetWindowDrawList();
    for (const ImVec2 way : {ImVec2{1, 0}, {-1, 0}, {0, 1}, {0, -1}}) {
        const ImVec2 from{centre.x + way.x * gap, centre.y + way.y * gap};
        const ImVec2 to{from.x + way.x * ui.points(9), from.y + way.y * ui.points(9)};
        list.AddLine(from, to, colour::shade, ui.points(4));
        list.AddLine(from, to, IM_COL32_WHITE, ui.points(2));
    }
}

}  // namespace klens
