#include <fmt/format.h>

#include "gui/imgui_compat.hpp"
#include "model/edits.hpp"
#include "model/opening.hpp"
#include "model/reload.hpp"
#include "panels/widgets.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

/// Changes to the chain's shape wait until the stages have been drawn.
using Deferred = std::function<void()>;

std::vector<std::shared_ptr<const Filter>> matching_filters(const Ui& ui) {
    std::vector<std::shared_ptr<const Filter>> matches = ui.model.document.library;
    const auto named = [&](const auto& filter) {
        return contains_ignoring_case(filter->name, ui.filter_search);
    };
    std::erase_if(matches, [&](const auto& filter) {
        return !named(filter) &&
               !contains_ignoring_case(filter->description + '\n' + filter->category, ui.filter_search);
    });
    std::stable_partition(matches.begin(), matches.end(), named);
    return matches;
}

std::string filter_help(const Filter& filter) {
    std::vector parts{filter.description, filter.details, filter.file.value_or("").string()};
    std::erase(parts, "");
    return join(parts, "\n\n");
}

void draw_filter_list(Ui& ui, float width) {
    if (ImGui::IsWindowAppearing()) {
        ui.filter_search.clear();
        ImGui::SetKeyboardFocusHere();
    }
    ImGui::SetNextItemWidth(width);
    const bool entered = text_box("##search", ui.filter_search, "Search; Enter adds the first",
                                  ImGuiInputTextFlags_EnterReturnsTrue);
    const auto matches = matching_filters(ui);
    std::optional<std::string> category;
    for (const auto& filter : matches) {
        const std::string group = filter->is_built_in() ? filter->category : "Your files";
        if (ui.filter_search.empty() && std::exchange(category, group) != group) heading(ui, group);
        const bool first = filter == matches.front();
        const float left = ImGui::GetCursorPosX();
        const float name_width = ui.points(110);
        if (list_row(ui, elided(filter->name, name_width), first && !ui.filter_search.empty()) ||
            (entered && first)) {
            add_stage(ui.model, filter);
            ImGui::CloseCurrentPopup();
        }
        tooltip(ui, filter_help(*filter));
        ImGui::SameLine(left + name_width);
        text(elided(filter->description.empty() ? filter->spec_name() : filter->description,
                    width - name_width),
             colour::dim);
    }
    if (matches.empty()) text("No filter matches", colour::dim);
    ImGui::Separator();
    if (list_row(ui, "A .cl file...", false)) open_dialog(ui.model, FilePurpose::AddFilter);
    close_on_escape(ui);
}

void draw_chain_header(Ui& ui) {
    Model& model = ui.model;
    ImGui::AlignTextToFramePadding();
    heading(ui, "Chain");
    for (const std::size_t index : {0, 1}) {
        ImGui::SameLine(0, ui.points(index == 0 ? 8 : 2));
        if (button(ui, index == 0 ? " A " : " B ", model.view.edited == index)) edit_chain(model, index);
        tooltip(ui, "Two chains to compare; B starts as a copy of A (Tab)");
    }
    same_line_right(button_width("Add filter"));
    if (button(ui, "Add filter") || std::exchange(model.view.wants_filter_list, false))
        ImGui::OpenPopup("filters");
    tooltip(ui, "Append a filter to the chain (A)");
    if (!ImGui::IsPopupOpen("filters")) return;
    const ImVec2 below = ImGui::GetItemRectMax();
    ImGui::SetNextWindowPos(below, ImGuiCond_Always, {1, 0});
    ImGui::SetNextWindowSizeConstraints({0, 0},
                                        {FLT_MAX, ImGui::GetIO().DisplaySize.y - below.y - ui.points(8)});
    if (ImGui::BeginPopup("filters", ImGuiWindowFlags_NoMove)) {
        draw_filter_list(ui, std::min(ui.points(620), below.x - ui.points(40)));
        ImGui::EndPopup();
    }
}

void draw_stage_header(Ui& ui, std::size_t index, Deferred& deferred) {
    Model& model = ui.model;
    Stage& stage = model.chain()[index];
    const auto id = [&](const char* what) { return fmt::format("{}:{}", what, index); };
    bool applied = !stage.bypassed;
    if (ImGui::Checkbox("##applied", &applied)) stage.bypassed = !applied;
    mark(ui, id("bypass"));
    tooltip(ui, "Untick to bypass this stage (B)");

    const float icons = 4 * ImGui::GetFrameHeight();
    ImGui::SameLine();
    imgui::push_font(ui.fonts.bold);
    text(elided(stage.filter->name, ImGui::GetContentRegionAvail().x - icons - ui.points(6)),
         applied ? colour::text : colour::dim);
    ImGui::PopFont();
    mark(ui, id("stage"));
    tooltip(ui, filter_help(*stage.filter));

    same_line_right(icons);
    const bool viewed = model.view.sides[1] == Side{Side::Kind::Result, model.view.edited, stage.id};
    if (icon_button(ui, id("view"), Icon::Eye, "View this stage's output (V)", viewed))
        toggle_stage_view(model, index);
    ImGui::SameLine(0, 0);
    if (icon_button(ui, id("earlier"), Icon::Up, "Move it earlier (Ctrl+Up)"))
        deferred = [&model, index] { move_stage(model, index, index - 1); };
    ImGui::SameLine(0, 0);
    if (icon_button(ui, id("later"), Icon::Down, "Move it later (Ctrl+Down)"))
        deferred = [&model, index] { move_stage(model, index, index + 1); };
    ImGui::SameLine(0, 0);
    if (icon_button(ui, id("remove"), Icon::Close, "Remove it (Delete)"))
        deferred = [&model, index] { remove_stage(model, index); };
}

void draw_kernel_choice(Ui& ui, std::size_t index, Deferred& deferred) {
    const Filter& filter = *ui.model.chain()[index].filter;
    if (filter.kernels.empty() ||
        !begin_dropdown(ui, fmt::format("kernel:{}", index), "kernel " + filter.kernel,
                        ImGui::GetContentRegionAvail().x))
        return;
    for (const std::string& name : filter.kernels) {
        if (list_row(ui, name, name == filter.kernel))
            deferred = [&model = ui.model, index, name] { choose_kernel(model, index, name); };
    }
    ImGui::EndPopup();
}

void draw_stage(Ui& ui, std::size_t index, Deferred& deferred) {
    Model& model = ui.model;
    const bool selected = model.view.selection.stage == index;
    // A table of one cell gives the content its margins, and the card behind it its height.
    ImGui::PushStyleVar(ImGuiStyleVar_CellPadding, {ui.points(8), ui.points(7)});
    const bool visible = ImGui::BeginTable("card", 1, ImGuiTableFlags_PadOuterX);
    if (visible) {
        ImGui::TableNextColumn();
        ImGui::TableSetBgColor(ImGuiTableBgTarget_CellBg, colour::card);
        draw_stage_header(ui, index, deferred);
        draw_kernel_choice(ui, index, deferred);
        if (model.chain()[index].filter->fault)
            wrapped("Its file has an error or is missing. Its settings come back once that is mended.",
                    colour::error);
        for (std::size_t i = 0; i < model.chain()[index].values.size(); ++i) draw_parameter(ui, index, i);
        draw_verdict(ui, *model.chain()[index].filter);
        ImGui::EndTable();
    }
    ImGui::PopStyleVar();
    if (selected && !model.view.selection.parameter) keep_selection_in_view(ui);
    const ImVec2 corner = ImGui::GetItemRectMin();
    const ImVec2 end = ImGui::GetItemRectMax();
    if (selected)
        ImGui::GetWindowDrawList()->AddRectFilled(corner, {corner.x + ui.points(2), end.y}, colour::accent);
    const bool pointed_at = ImGui::IsWindowHovered(ImGuiHoveredFlags_AllowWhenBlockedByActiveItem) &&
                            ImGui::IsMouseHoveringRect(corner, end);
    if (model.view.selection.stage != index && pointed_at && ImGui::IsMouseClicked(ImGuiMouseButton_Left))
        model.view.selection = ui.scrolled_to = {index};
}

}  // namespace

void draw_chain(Ui& ui) {
    draw_chain_header(ui);
    Deferred deferred;
    if (ImGui::BeginChild("stages")) {
        if (ui.model.chain().empty())
            wrapped("No filter yet. Add one, or drop a .cl file or a preset on the window.", colour::dim);
        for (std::size_t i = 0; i < ui.model.chain().size(); ++i) {
            ImGui::PushID(static_cast<int>(2 * static_cast<std::size_t>(ui.model.chain()[i].id) +
                                           ui.model.view.edited));
            draw_stage(ui, i, deferred);
            ImGui::PopID();
        }
    }
    ImGui::EndChild();
    if (deferred) deferred();
}

}  // namespace klens
