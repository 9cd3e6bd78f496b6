#include <fmt/format.h>

#include "model/commands.hpp"
#include "model/edits.hpp"
#include "model/reload.hpp"
#include "panels/widgets.hpp"

namespace klens {
namespace {

/// Changes to the chain's shape wait until the stages have been drawn.
using Deferred = std::function<void()>;

void draw_stage_header(Ui& ui, std::size_t index, Deferred& deferred) {
    Model& model = ui.model;
    Stage& stage = model.chain()[index];
    const auto id = [&](const char* what) { return fmt::format("{}:{}", what, index); };
    bool applied = !stage.bypassed;
    if (ImGui::Checkbox("##applied", &applied)) stage.bypassed = !applied;
    mark(ui, id("bypass"));
    tooltip(ui, "Untick to bypass this stage (B)");

    // The name is the grip by which the stage is dragged.
    const float side = ImGui::GetFrameHeight();
    ImGui::SameLine();
    const float room = std::max(ImGui::GetContentRegionAvail().x - 3 * side, 1.0F);
    ImGui::InvisibleButton("grip", {room, side});
    mark(ui, id("stage"));
    tooltip(ui, filter_help(*stage.filter) + "\n\nDrag to move it.");
    if (ImGui::IsItemActive() && ImGui::IsMouseDragging(ImGuiMouseButton_Left)) ui.dragged_stage = index;
    {
        const FontScope bold(ui.fonts.bold);
        const ImVec2 corner = ImGui::GetItemRectMin();
        const ImU32 usual = applied ? colour::text : colour::dim;
        ImGui::GetWindowDrawList()->AddText({corner.x, corner.y + ImGui::GetStyle().FramePadding.y},
                                            model.has_failed(stage) ? colour::error : usual,
                                            elided(stage.filter->name, room).c_str());
    }

    ImGui::SameLine(0, 0);
    const bool collapsed = model.view.collapsed.contains(stage.id);
    if (icon_button(ui, id("collapse"), collapsed ? Icon::Right : Icon::Chevron,
                    "Show or hide its settings (Z)")) {
        model.view.selection = {index};
        press_key(model, "Z");
    }
    ImGui::SameLine(0, 0);
    const bool viewed = model.view.sides[1] == Side{Side::Kind::Result, model.view.edited, stage.id};
    if (icon_button(ui, id("view"), Icon::Eye, "View this stage's output (V)", viewed))
        toggle_stage_view(model, index);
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

/// Its wires as --graph writes them.
std::string wiring_text(const Chain& chain, std::size_t index) {
    const Stage& stage = chain[index];
    std::vector<std::string> parts;
    if (stage.wires.contains("")) parts.push_back(fmt::format("reads [{}]", stage.wires.at("")));
    if (!stage.labels.empty()) parts.push_back(fmt::format("gives [{}]", join(stage.labels, "][")));
    if (result_of(chain).stage == index)
        parts.emplace_back(stage.labels.empty() ? "gives the result" : "the result");
    return capitalised(join(parts));
}

/// Buttons for the panels that have something to say of it.
void draw_stage_links(Ui& ui, std::size_t index) {
    Model& model = ui.model;
    const Stage& stage = model.chain()[index];
    const auto link = [&](const char* id, const std::string& words, ImU32 tint, Drawer drawer) {
        if (list_row(ui, words, false, 0, tint)) {
            model.view.selection = {index};
            model.view.panels.show(drawer);
        }
        mark(ui, fmt::format("{}:{}", id, index));
        tooltip(ui, fmt::format("Open the {} panel ({})", entry_of(drawer).title, entry_of(drawer).key));
    };
    const std::size_t guesses = stage.guesses().size();
    const auto missing = std::ranges::count(stage.filter->notes, Provenance::Missing, &BindingNote::source);
    if (missing != 0) {
        link("missing", fmt::format("Declare {} argument{}...", missing, missing == 1 ? "" : "s"),
             colour::error, Drawer::Bindings);
    } else if (guesses != 0) {
        link("guesses", fmt::format("{} binding{} guessed...", guesses, guesses == 1 ? " is" : "s are"),
             colour::warning, Drawer::Bindings);
    }
    if (const std::string wiring = is_graph(model.chain()) ? wiring_text(model.chain(), index) : "";
        !wiring.empty())
        link("wires", elided(wiring, ImGui::GetContentRegionAvail().x), colour::dim, Drawer::Graph);
    if (std::ranges::any_of(stage.filter->passes, &Pass::shows_array))
        link("arrays", "Show its arrays...", colour::accent, Drawer::Arrays);
}

void draw_stage_body(Ui& ui, std::size_t index, Deferred& deferred) {
    const Stage& stage = ui.model.chain()[index];
    if (ui.model.has_failed(stage) &&
        std::ranges::count(stage.filter->notes, Provenance::Missing, &BindingNote::source) == 0) {
        wrapped(stage.filter->fault
                    ? "Its file has an error or is missing. Its settings come back once that is mended."
                    : "It does not run. The message is under the picture.",
                colour::error);
        mark(ui, fmt::format("failed:{}", index));
    }
    if (ui.model.view.collapsed.contains(stage.id)) return;
    draw_kernel_choice(ui, index, deferred);
    for (std::size_t i = 0; i < stage.values.size(); ++i) draw_parameter(ui, index, i);
    draw_stage_links(ui, index);
    draw_verdict(ui, *stage.filter);
}

void draw_stage(Ui& ui, std::size_t index, Deferred& deferred) {
    Model& model = ui.model;
    const bool selected = model.view.selection.stage == index;
    // A table of one cell gives the content its margins, and the card behind it its height.
    ImGui::PushStyleVar(ImGuiStyleVar_CellPadding, {ui.points(8), ui.points(ui.compact ? 3 : 7)});
    if (ImGui::BeginTable("card", 1, ImGuiTableFlags_PadOuterX)) {
        ImGui::TableNextColumn();
        ImGui::TableSetBgColor(ImGuiTableBgTarget_CellBg,
                               ui.dragged_stage == index ? colour::control : colour::card);
        draw_stage_header(ui, index, deferred);
        draw_stage_body(ui, index, deferred);
        ImGui::EndTable();
    }
    ImGui::PopStyleVar();
    if (selected && !model.view.selection.parameter) keep_selection_in_view(ui);
    const ImVec2 corner = ImGui::GetItemRectMin();
    const ImVec2 end = ImGui::GetItemRectMax();
    const bool failed = model.has_failed(model.chain()[index]);
    if (selected || failed)
        ImGui::GetWindowDrawList()->AddRectFilled(corner, {corner.x + ui.points(2), end.y},
                                                  failed ? colour::error : colour::accent);
    const bool pointed_at = ImGui::IsWindowHovered(ImGuiHoveredFlags_AllowWhenBlockedByActiveItem) &&
                            ImGui::IsMouseHoveringRect(corner, end);
    if (!pointed_at) return;
    if (model.view.selection.stage != index && ImGui::IsMouseClicked(ImGuiMouseButton_Left))
        model.view.selection = ui.scrolled_to = {index};
    if (ImGui::IsMouseClicked(ImGuiMouseButton_Right) && !ui.on_parameter)
        model.view.selection = ui.scrolled_to = {index};
}

/// For the selection, which the right button has just made.
void draw_chain_menu(Ui& ui) {
    Model& model = ui.model;
    if (!begin_context_menu(ui, "menu", ImGui::IsWindowHovered())) return;
    if (const Parameter* parameter = selected_parameter(model)) {
        for (const char* key : {"Backspace", "Enter", "Shift+S"}) command_item(ui, key);
        auto& held = model.view.scoring.held;
        const std::pair name(model.selected_stage()->filter->name, parameter->name);
        if (menu_item(ui, "Keep it when fitting", "", held.contains(name), is_searchable(*parameter)) &&
            held.erase(name) == 0)
            held.insert(name);
        ImGui::Separator();
    }
    for (const char* key : {"R", "B", "Z", "V", "Shift+F", "Shift+N", "Ctrl+Up", "Ctrl+Down", "Delete"})
        command_item(ui, key);
    const Stage* stage = model.selected_stage();
    if (menu_item(ui, "Use its result as the reference", "", false, stage != nullptr))
        set_reference(model, Side{Side::Kind::Result, model.view.edited, stage->id});
    ImGui::EndPopup();
}

/// `edges` has the top of each card, and then the foot of the last.
void follow_drag(Ui& ui, const std::vector<float>& edges) {
    const std::size_t from = ui.dragged_stage.value();
    const float y = ImGui::GetIO().MousePos.y;
    std::size_t gap = 0;
    while (gap + 1 < edges.size() && y > (edges[gap] + edges[gap + 1]) / 2) ++gap;
    const ImVec2 corner = ImGui::GetWindowPos();
    const float line = std::max(edges[gap] - ui.points(3), corner.y);
    ImGui::GetWindowDrawList()->AddRectFilled(
        {corner.x, line}, {corner.x + ImGui::GetWindowWidth(), line + ui.points(2)}, colour::accent);
    const float beyond = y - std::clamp(y, corner.y, corner.y + ImGui::GetWindowHeight());
    if (beyond != 0) {
        ImGui::SetScrollY(ImGui::GetScrollY() + std::copysign(ui.points(8), beyond));
        ui.redraw_by(Clock::now() + std::chrono::milliseconds(16));
    }
    if (ImGui::IsMouseDown(ImGuiMouseButton_Left)) return;
    ui.dragged_stage.reset();
    move_stage(ui.model, from, gap > from ? gap - 1 : gap);
}

void draw_linear_switch(Ui& ui) {
    if (ui.model.chain().empty()) return;
    bool linear = is_linear(ui.model.chain());
    ImGui::PushStyleColor(ImGuiCol_Text, linear ? colour::text : colour::dim);
    if (ImGui::Checkbox("Linear light", &linear)) set_linear(ui.model.chain(), linear);
    ImGui::PopStyleColor();
    mark(ui, "linear");
    tooltip(ui,
            "The filters get light, and not gamma-encoded values, so that blurs and resizes keep their "
            "brightness (Shift+L)");
}

/// Roughly, if each slider has a line of its own.
float roomy_height(const Ui& ui) {
    float height = 0;
    for (const Stage& stage : ui.model.chain())
        height += ui.points(44) + (ui.model.view.collapsed.contains(stage.id)
                                       ? 0
                                       : ui.points(44) * static_cast<float>(stage.values.size()));
    return height;
}

}  // namespace

void draw_chain(Ui& ui) {
    draw_chain_header(ui);
    // By the window's height, which unlike the footer's stays the same while a slider is dragged.
    ui.compact = roomy_height(ui) > 0.75F * (ImGui::GetIO().DisplaySize.y - ui.points(100));
    if (ImGui::BeginChild("stages")) {
        if (ui.model.chain().empty())
            wrapped("No filter yet. Add one, or drop a .cl file or a preset on the window.", colour::dim);
        const ImVec2 spacing = ImGui::GetStyle().ItemSpacing;
        ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {spacing.x, ui.compact ? ui.points(2) : spacing.y});
        ImGui::PushStyleVar(ImGuiStyleVar_FramePadding,
                            {ui.points(ui.compact ? 5 : 8), ui.points(ui.compact ? 2 : 4)});
        Deferred deferred;
        std::vector<float> edges;
        ui.on_parameter = false;
        for (std::size_t i = 0; i < ui.model.chain().size(); ++i) {
            edges.push_back(ImGui::GetCursorScreenPos().y);
            ImGui::PushID(static_cast<int>(2 * static_cast<std::size_t>(ui.model.chain()[i].id) +
                                           ui.model.view.edited));
            draw_stage(ui, i, deferred);
            ImGui::PopID();
        }
        edges.push_back(ImGui::GetCursorScreenPos().y);
        draw_linear_switch(ui);
        ImGui::PopStyleVar(2);
        if (deferred) deferred();
        if (ui.dragged_stage) follow_drag(ui, edges);
        draw_chain_menu(ui);
    }
    ImGui::EndChild();
}

}  // namespace klens
