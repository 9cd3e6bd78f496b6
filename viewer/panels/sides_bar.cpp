#include <fmt/format.h>

#include "model/edits.hpp"
#include "model/opening.hpp"
#include "model/panes.hpp"
#include "panels/widgets.hpp"

namespace klens {
namespace {

void draw_side(Ui& ui, std::size_t which, float width) {
    Model& model = ui.model;
    Side& side = model.view.sides.at(which);
    const std::optional<PaneRequest> watched = which == 0 ? watched_pane(model) : std::nullopt;
    if (!begin_dropdown(ui, which == 0 ? "left" : "right", watched ? watched->label : side_label(model, side),
                        width))
        return;
    if (watched) toggle_debug_picture(model, Instrumentation(model.debugging.picture.value()));
    for (const Side& choice : side_choices(model)) {
        if (list_row(ui, side_label(model, choice), choice == side)) side = choice;
    }
    ImGui::Separator();
    if (list_row(ui, "A file...", false)) ask_for_comparison_file(model, which);
    ImGui::EndPopup();
}

/// What the mode adds between the two sides.
void draw_mode_controls(Ui& ui) {
    Display& display = ui.model.view.display;
    if (ui.model.view.mode == Mode::Difference) {
        ImGui::SameLine();
        if (button(ui, "FLIP", display.flip_map)) display.flip_map = !display.flip_map;
        tooltip(ui, "Show the difference as people see it, by NVIDIA's FLIP (6)");
        if (display.flip_map) return;
        ImGui::SameLine();
        const float top = ImGui::GetCursorPosY();
        ImGui::SetCursorPosY(top + ui.points(4));
        double position = std::log2(display.gain) / std::log2(most_gain);
        if (slider(ui, "gain", position, ui.points(84)))
            display.gain = std::round(std::pow(most_gain, position));
        tooltip(ui, "Gain (E, Shift+E)");
        ImGui::SameLine();
        ImGui::SetCursorPosY(top);
        text(fmt::format("\u00d7{:.0f}", display.gain), colour::dim);
    } else if (ui.model.view.mode == Mode::Flip) {
        ImGui::SameLine();
        button(ui, "Hold to flip", display.flipped);
        if (ImGui::IsItemActivated()) display.flipped = true;
        if (ImGui::IsItemDeactivated()) display.flipped = false;
        tooltip(ui, "Shows the left side while held (Space)");
    }
}

}  // namespace

void draw_sides_bar(Ui& ui) {
    Model& model = ui.model;
    const float middle = ui.points(270);
    const float width = std::round(
        std::clamp((ImGui::GetContentRegionAvail().x - middle) / 2, ui.points(60), ui.points(260)));
    draw_side(ui, 0, width);
    ImGui::SameLine();
    if (icon_button(ui, "swap", Icon::Swap, "Swap the sides (X)"))
        std::swap(model.view.sides[0], model.view.sides[1]);
    draw_mode_controls(ui);
    same_line_right(width + button_width("Pin") + ImGui::GetStyle().ItemSpacing.x);
    if (button(ui, "Pin")) pin_snapshot(model);
    tooltip(ui, "Freeze the right side as a snapshot, and compare with it (P)");
    ImGui::SameLine();
    draw_side(ui, 1, width);
}

}  // namespace klens
