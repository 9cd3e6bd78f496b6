#include <fmt/format.h>

#include "gui/imgui_compat.hpp"
#include "model/edits.hpp"
#include "model/opening.hpp"
#include "model/panes.hpp"
#include "panels/widgets.hpp"

namespace klens {
namespace {

void draw_subject(Ui& ui, const Parameter* swept, float width) {
    Model& model = ui.model;
    if (!begin_dropdown(ui, "vary", swept != nullptr ? "Sweep " + swept->name : "Compare filters", width))
        return;
    if (list_row(ui, "Compare filters", swept == nullptr)) model.view.grid.parameter.clear();
    const Stage* stage = model.selected_stage();
    for (std::size_t i = 0; stage != nullptr && i < stage->values.size(); ++i) {
        const Parameter& parameter = stage->filter->parameters[i];
        if (can_sweep(parameter) && list_row(ui, "Sweep " + parameter.name, &parameter == swept))
            sweep_parameter(model, i);
    }
    ImGui::EndPopup();
}

void draw_filter_choice(Ui& ui) {
    std::vector<std::shared_ptr<const Filter>> chosen = grid_filters(ui.model);
    if (!begin_dropdown(ui, "tiles", fmt::format("{} filter{}", chosen.size(), chosen.size() == 1 ? "" : "s"),
                        ui.points(88)))
        return;
    for (const auto& filter : ui.model.document.library) {
        const bool included = std::ranges::count(chosen, filter) != 0;
        const bool allowed = included ? chosen.size() > 1 : chosen.size() < Grid::most_tiles;
        if (!list_row(ui, filter->name, included, imgui::keep_popup_open,
                      allowed || included ? colour::text : colour::dim) ||
            !allowed)
            continue;
        if (std::erase(chosen, filter) == 0) chosen.push_back(filter);
        ui.model.view.grid.filters = chosen;
    }
    ImGui::EndPopup();
}

}  // namespace

void draw_sweep_range(Ui& ui, const Parameter& parameter, const std::string& id) {
    Grid& grid = ui.model.view.grid;
    for (const auto& [label, end] : {std::pair("from", &grid.range.min), std::pair("to", &grid.range.max)}) {
        text(label, colour::dim);
        ImGui::SameLine();
        Value value{*end};
        value_box(ui, id + label, parameter, value, ui.points(52));
        *end = value[0];
        ImGui::SameLine();
    }
    if (!begin_dropdown(ui, id + "steps", fmt::format("{} steps", grid.count), ui.points(84))) return;
    for (int count = 2; count <= Grid::most_tiles; ++count) {
        if (list_row(ui, fmt::format("{} steps", count), count == grid.count)) grid.count = count;
    }
    ImGui::EndPopup();
}

void draw_grid_bar(Ui& ui) {
    const Parameter* swept = swept_parameter(ui.model);
    const bool roomy = ImGui::GetContentRegionAvail().x > ui.points(680);
    draw_subject(ui, swept, ui.points(roomy && swept != nullptr ? 170 : 136));
    ImGui::SameLine();
    if (swept == nullptr) {
        draw_filter_choice(ui);
    } else if (swept->kind == ParameterKind::Number) {
        draw_sweep_range(ui, *swept, "");
    }
    ImGui::SameLine();
    const bool has_actions = ui.model.view.scoring.reference &&
                             (swept == nullptr || ImGui::GetContentRegionAvail().x > ui.points(240));
    const float gap = ImGui::GetStyle().ItemSpacing.x;
    const float actions =
        has_actions ? button_width("Report") + gap + (swept == nullptr ? button_width("Fit all") + gap : 0)
                    : 0;
    draw_reference_choice(ui, std::min(ImGui::GetContentRegionAvail().x - actions, ui.points(240)));
    if (has_actions && swept == nullptr) {
        ImGui::SameLine();
        if (button(ui, "Fit all")) fit_grid(ui.model);
        tooltip(ui, "Search each filter's settings for the best score (Shift+G)");
    }
    if (has_actions) {
        ImGui::SameLine();
        if (button(ui, "Report")) open_dialog(ui.model, FilePurpose::ExportReport);
        tooltip(ui, "Write a web page with the ranking, times and wipes (Ctrl+R)");
    }
    constexpr std::string_view hint = "Click a tile to adopt it";
    ImGui::SameLine();
    if (ImGui::GetContentRegionAvail().x > text_width(hint)) right_aligned(hint, colour::dim);
}

}  // namespace klens
