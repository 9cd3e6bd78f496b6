#include <fmt/format.h>

#include "filter/slider.hpp"
#include "model/edits.hpp"
#include "model/opening.hpp"
#include "panels/widgets.hpp"

namespace klens {
namespace {

void draw_choice(Ui& ui, const std::string& id, const Parameter& parameter, Value& value, float width) {
    if (!begin_dropdown(ui, id, parameter.format(value), width)) return;
    for (std::size_t i = 0; i < parameter.choices.size(); ++i) {
        if (list_row(ui, parameter.choices[i], value[0] == static_cast<double>(i)))
            value = {static_cast<double>(i)};
    }
    ImGui::EndPopup();
}

void draw_swatch(Ui& ui, const std::string& id, const Parameter& parameter, Value& value) {
    std::array<float, 4> rgba{0, 0, 0, 1};
    std::copy_n(value.numbers.begin(), parameter.type.components, rgba.begin());
    const ImGuiColorEditFlags alpha =
        parameter.type.components == 4 ? ImGuiColorEditFlags_AlphaBar : ImGuiColorEditFlags_NoAlpha;
    const ImGuiColorEditFlags plain = ImGuiColorEditFlags_NoInputs | ImGuiColorEditFlags_NoLabel |
                                      ImGuiColorEditFlags_NoTooltip | ImGuiColorEditFlags_NoOptions;
    if (ImGui::ColorEdit4("##colour", rgba.data(), alpha | plain)) {
        const Range range = slider_range(parameter);
        for (int i = 0; i < parameter.type.components; ++i)
            value[i] = std::clamp(std::round(rgba.at(i) * 255.0) / 255, range.min, range.max);
    }
    mark(ui, "swatch:" + id);
}

void draw_file(Ui& ui, const std::string& id, const Parameter& parameter, Selection here, float width) {
    const std::filesystem::path path =
        parameter.format(ui.model.chain()[here.stage].values[here.parameter.value()]);
    const Chain& chain = ui.model.chain();
    if (find_source(chain, here.stage, parameter.name)) {
        if (field_button(ui, id, '[' + chain[here.stage].wires.at(parameter.name) + ']', width))
            ui.model.view.panels.show(Drawer::Graph);
        tooltip(ui, "A wire feeds it. Click for the Graph panel");
        return;
    }
    const bool keyed = ui.model.view.selection == here && ui.model.view.wants_typing;
    if (field_button(ui, id, path.filename().string(), width) || keyed) ask_for_setting_file(ui.model, here);
    tooltip(ui, fmt::format("{}\nClick to choose a file (Enter)", path.string()));
}

/// The control at the right end of the parameter's first line.
void draw_value(Ui& ui, const std::string& id, const Parameter& parameter, Value& value, float width) {
    if (parameter.kind == ParameterKind::Choice) {
        draw_choice(ui, "value:" + id, parameter, value, width);
    } else if (parameter.kind == ParameterKind::Switch) {
        bool on = value[0] != 0;
        if (ImGui::Checkbox("##switch", &on)) value = {on ? 1.0 : 0.0};
        mark(ui, "value:" + id);
    } else {
        value_box(ui, "value:" + id, parameter, value, width);
    }
}

float value_width(const Ui& ui, const Parameter& parameter) {
    if (parameter.kind == ParameterKind::Switch) return ImGui::GetFrameHeight();
    if (parameter.kind == ParameterKind::Matrix) return 0;
    if (parameter.names_file()) return ui.points(150);
    if (parameter.kind != ParameterKind::Number)
        return ui.points(parameter.kind == ParameterKind::Colour ? 86 : 104);
    if (parameter.type.components != 1) return ui.points(124);
    return ui.points(ui.compact ? 52 : 68);
}

bool is_double_clicked() {
    return ImGui::IsItemHovered() && ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left);
}

void draw_slider(Ui& ui, const std::string& id, const Parameter& parameter, Value& value, int component,
                 float width, float height = 0) {
    double position = slider_position(parameter, value[component]);
    if (slider(ui, component == 0 ? "slider:" + id : fmt::format("slider:{}.{}", id, component), position,
               width, height))
        value[component] = slider_value(parameter, position);
    if (is_double_clicked()) value[component] = parameter.default_value[component];
}

void draw_label(Ui& ui, const std::string& id, const Stage& stage, std::size_t index, Value& value,
                bool selected, float width) {
    const Parameter& parameter = stage.filter->parameters[index];
    const bool held = ui.model.view.scoring.held.contains({stage.filter->name, parameter.name});
    const ImU32 usual = held ? colour::warning : colour::text;
    ImGui::AlignTextToFramePadding();
    text(elided(parameter.name, width), selected ? colour::accent : usual);
    tooltip(ui,
            fmt::format("{}{}{}: {}; the default is {}. Double-click to go back to that.{}", parameter.help,
                        parameter.help.empty() ? "" : "\n\n", parameter.name, parameter.accepted(),
                        parameter.format(parameter.default_value), held ? " A fit keeps it as it is." : ""));
    mark(ui, "label:" + id);
    if (is_double_clicked()) value = parameter.default_value;
}

}  // namespace

void draw_parameter(Ui& ui, std::size_t stage, std::size_t index) {
    Model& model = ui.model;
    const Parameter& parameter = model.chain()[stage].filter->parameters[index];
    Value& value = model.chain()[stage].values[index];
    const Selection here{stage, index};
    const bool selected = model.view.selection == here;
    const std::string id = fmt::format("{}.{}", stage, parameter.name);
    const float icon = ImGui::GetFrameHeight();
    const bool is_colour = parameter.kind == ParameterKind::Colour;
    const float controls =
        value_width(ui, parameter) + (is_colour ? icon + ImGui::GetStyle().ItemSpacing.x : 0);
    const float width = ImGui::GetContentRegionAvail().x;

    ImGui::PushID(static_cast<int>(index));
    ImGui::BeginGroup();
    const int sliders =
        parameter.kind == ParameterKind::Number && !parameter.point ? parameter.type.components : 0;
    const bool one_line = ui.compact && sliders == 1;
    const float label =
        one_line ? std::min(ui.points(110), 0.37F * width) : width - controls - icon - ui.points(8);
    draw_label(ui, id, model.chain()[stage], index, value, selected, label);
    if (one_line) {
        const float gap = ui.points(4);
        same_line_right(width - label - gap);
        draw_slider(ui, id, parameter, value, 0, width - label - controls - 2 * gap, icon);
        same_line_right(controls);
    } else if (value != parameter.default_value) {
        same_line_right(controls + icon + ui.points(2));
        if (icon_button(ui, "reset:" + id, Icon::Reset, "Back to the default (Backspace)"))
            value = parameter.default_value;
        ImGui::SameLine(0, ui.points(2));
    } else {
        same_line_right(controls);
    }
    if (is_colour) {
        draw_swatch(ui, id, parameter, value);
        ImGui::SameLine();
    }
    const bool is_matrix = parameter.kind == ParameterKind::Matrix;
    if (is_matrix) ImGui::NewLine();
    if (selected && model.view.wants_typing &&
        (is_colour || is_matrix || parameter.kind == ParameterKind::Number))
        ImGui::SetKeyboardFocusHere();
    if (parameter.names_file()) {
        draw_file(ui, "value:" + id, parameter, here, value_width(ui, parameter));
    } else {
        draw_value(ui, id, parameter, value, is_matrix ? width : value_width(ui, parameter));
    }

    for (int i = 0; i < sliders && !one_line; ++i) {
        ImGui::SetCursorPosY(ImGui::GetCursorPosY() - ui.points(ui.compact ? 0 : 3));
        draw_slider(ui, id, parameter, value, i, width);
    }
    ImGui::EndGroup();
    ui.on_parameter = ui.on_parameter || ImGui::IsItemHovered();
    if (ImGui::IsItemActivated() || ImGui::IsItemClicked() || ImGui::IsItemClicked(ImGuiMouseButton_Right))
        model.view.selection = ui.scrolled_to = here;
    if (selected) keep_selection_in_view(ui);
    ImGui::PopID();
}

}  // namespace klens
