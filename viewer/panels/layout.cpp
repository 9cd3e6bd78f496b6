#include "gui/imgui_compat.hpp"
#include "model/opening.hpp"
#include "panels/capture_panels.hpp"

namespace klens {
namespace {

constexpr ImGuiWindowFlags no_scrolling = ImGuiWindowFlags_NoScrollbar | ImGuiWindowFlags_NoScrollWithMouse;

/// Draws `content` in its own region of the window.
void region(Ui& ui, const std::string& id, ImVec2 corner, ImVec2 size,
            const std::function<void(Ui&)>& content) {
    ImGui::SetCursorPos(corner);
    if (imgui::begin_padded_child(id.c_str(), {std::max(size.x, 1.0F), std::max(size.y, 1.0F)}, no_scrolling))
        content(ui);
    ImGui::EndChild();
    mark(ui, id);
}

/// A region one control high.
void bar(Ui& ui, const char* id, ImVec2 corner, ImVec2 size, void (*content)(Ui&)) {
    ImGui::SetCursorPos(
        {corner.x + ImGui::GetStyle().WindowPadding.x, corner.y + (size.y - ImGui::GetFrameHeight()) / 2});
    ImGui::BeginChild(
        id, {std::max(size.x - 2 * ImGui::GetStyle().WindowPadding.x, 1.0F), ImGui::GetFrameHeight()}, {},
        no_scrolling);
    content(ui);
    ImGui::EndChild();
    mark(ui, id);
}

void rule(ImVec2 from, ImVec2 to, ImU32 tint = colour::canvas) {
    ImGui::GetWindowDrawList()->AddRectFilled(from, {to.x + 1, to.y + 1}, tint);
}

float splitter_width(const Ui& ui) {
    return ui.points(6);
}

/// A rule with a grip after it. While that is dragged it sets `size` to `size_at` its new place; a double
/// click clears `size`.
void splitter(Ui& ui, const char* id, ImVec2 from, ImVec2 to, std::optional<double>& size,
              const std::function<double(float)>& size_at) {
    const bool upright = from.x == to.x;
    const float width = splitter_width(ui);
    ImGui::SetCursorPos(from);
    ImGui::InvisibleButton(id, {upright ? width : std::max(to.x - from.x, 1.0F),
                                upright ? std::max(to.y - from.y, 1.0F) : width});
    mark(ui, id);
    const bool in_hand = ImGui::IsItemHovered() || ImGui::IsItemActive();
    if (in_hand) ImGui::SetMouseCursor(upright ? ImGuiMouseCursor_ResizeEW : ImGuiMouseCursor_ResizeNS);
    rule(from, to, in_hand ? colour::accent : colour::canvas);
    const ImVec2 mouse = ImGui::GetIO().MousePos;
    if (ImGui::IsItemActive() && ImGui::IsMouseDragging(ImGuiMouseButton_Left, 1) && ImGui::IsMousePosValid())
        size = std::max(size_at((upright ? mouse.x : mouse.y) - width / 2), 0.0);
    if (in_hand && ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left)) size.reset();
}

void draw_drawer(Ui& ui, Drawer drawer, const std::string& id) {
    switch (drawer) {
        case Drawer::Metrics: draw_metrics(ui); break;
        case Drawer::Fit: draw_fit(ui); break;
        case Drawer::Timings: draw_timings(ui); break;
        case Drawer::Timeline: draw_timeline(ui); break;
        case Drawer::Kernels: draw_kernels(ui); break;
        case Drawer::Code: draw_code(ui); break;
        case Drawer::Bindings: draw_bindings(ui); break;
        case Drawer::Arrays: draw_arrays(ui); break;
        case Drawer::Graph: draw_graph(ui); break;
        case Drawer::Output: draw_output(ui); break;
        case Drawer::Builds: draw_builds(ui); break;
        case Drawer::Tune: draw_tune(ui); break;
        case Drawer::Source: draw_source(ui); break;
    }
    // What is in it may have a menu of its own.
    const bool has_menu = ImGui::IsPopupOpen("", ImGuiPopupFlags_AnyPopupId);
    if (!begin_context_menu(ui, "menu", !has_menu && ImGui::IsWindowHovered(ImGuiHoveredFlags_ChildWindows)))
        return;
    if (menu_item(ui, "Save as a picture...")) ask_to_save_view(ui.model, id);
    if (menu_item(ui, "Copy as a picture")) ui.model.view.capture = {id};
    if (menu_item(ui, "Close", entry_of(drawer).key)) ui.model.view.panels.toggle(drawer);
    ImGui::EndPopup();
}

void draw_drawers(Ui& ui, ImVec2 corner, ImVec2 size) {
    PanelLayout& layout = ui.model.view.panels;
    std::vector<Drawer> open = layout.open;
    std::erase(open, Drawer::Source);
    if (open.empty()) return;
    const float least = std::min(ui.points(280), size.x / 2);
    const float left =
        open.size() == 1
            ? size.x
            : std::round(std::clamp(static_cast<float>(layout.split) * size.x, least, size.x - least));
    for (std::size_t i = 0; i < open.size(); ++i) {
        const float x = i == 0 ? 0 : left + splitter_width(ui);
        const std::string id = "panel:" + std::string(entry_of(open[i]).stored_name);
        region(ui, id, {corner.x + x, corner.y}, {i == 0 ? left : size.x - x, size.y},
               [&](Ui&) { draw_drawer(ui, open[i], id); });
    }
    if (open.size() == 1) return;
    std::optional<double> split = layout.split;
    splitter(ui, "splitter:panels", {corner.x + left, corner.y}, {corner.x + left, corner.y + size.y}, split,
             [&](float x) { return std::min(x / size.x, 1.0F); });
    layout.split = split.value_or(0.5);
}

float drawer_height(const Ui& ui, float room) {
    const PanelLayout& layout = ui.model.view.panels;
    if (std::ranges::all_of(layout.open, [](Drawer drawer) { return drawer == Drawer::Source; })) return 0;
    const bool has_plot =
        layout.shows(Drawer::Tune) || layout.shows(Drawer::Fit) || layout.shows(Drawer::Graph);
    const float usual = std::min(
        std::clamp(room * (has_plot ? 0.38F : 0.28F), ui.points(has_plot ? 220 : 186), ui.points(300)),
        room / 2);
    const float wanted = layout.drawer_height ? ui.points(static_cast<float>(*layout.drawer_height)) : usual;
    return std::round(std::min(std::max(wanted, ui.points(90)), std::max(room - ui.points(130), room / 2)));
}

/// At the right of that area, if it is open. Returns the width that it leaves.
float draw_source_column(Ui& ui, ImVec2 corner, ImVec2 size) {
    if (!ui.model.view.panels.shows(Drawer::Source)) return size.x;
    std::optional<double>& share = ui.model.debugging.width_share;
    const float least = std::min(ui.points(200), size.x / 3);
    const float left =
        std::round(std::clamp(size.x * static_cast<float>(1 - share.value_or(0.58)), least, size.x - least));
    const float inner = left + splitter_width(ui);
    ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, {ui.points(4), ui.points(4)});
    region(ui, "panel:source", {corner.x + inner, corner.y}, {size.x - inner, size.y},
           [&](Ui&) { draw_drawer(ui, Drawer::Source, "panel:source"); });
    ImGui::PopStyleVar();
    splitter(ui, "splitter:source", {corner.x + left, corner.y}, {corner.x + left, corner.y + size.y}, share,
             [&](float x) { return 1 - (x - corner.x) / size.x; });
    return left;
}

void draw_main_area(Ui& ui, ImVec2 corner, ImVec2 size, float bar_height) {
    Model& model = ui.model;
    if (model.view.inspector_open) {
        region(ui, "inspector", corner, size, draw_inspector);
        return;
    }
    const float drawer = drawer_height(ui, size.y);
    bar(ui, "bar", corner, {size.x, bar_height},
        model.view.mode == Mode::Grid ? draw_grid_bar : draw_sides_bar);
    const float video = has_frames(model) ? bar_height : 0;
    const float height = std::max(size.y - bar_height - video - drawer, 1.0F);
    const float width = draw_source_column(ui, {corner.x, corner.y + bar_height}, {size.x, height});
    ImGui::SetCursorPos({corner.x, corner.y + bar_height});
    draw_picture(ui, {width, height});
    const float top = corner.y + size.y - drawer;
    if (video > 0 && has_frames(model))
        bar(ui, "video", {corner.x, top - video}, {size.x, video}, draw_video_bar);
    if (drawer == 0) return;
    splitter(ui, "splitter:drawer", {corner.x, top}, {corner.x + size.x, top},
             model.view.panels.drawer_height, [&](float y) { return (corner.y + size.y - y) / ui.scale; });
    const ImVec2 padding = ImGui::GetStyle().WindowPadding;
    ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, {padding.x, ui.points(4)});
    draw_drawers(ui, {corner.x, top + splitter_width(ui)}, {size.x, drawer - splitter_width(ui)});
    ImGui::PopStyleVar();
}

float sidebar_width(const Ui& ui, float window) {
    const std::optional<double>& chosen = ui.model.view.panels.sidebar_width;
    const float wanted = chosen ? ui.points(static_cast<float>(*chosen))
                                : std::clamp(window * 0.22F, ui.points(300), ui.points(340));
    return std::round(std::max(std::min(wanted, window - ui.points(560)), ui.points(284)));
}

/// Between the menu bar and the status bar, which are `row` high.
void draw_filters_area(Ui& ui, ImVec2 window, float row) {
    const ImVec2 main{std::max(window.x - sidebar_width(ui, window.x), 1.0F),
                      std::max(window.y - 2 * row, 1.0F)};
    const float left = main.x + splitter_width(ui);
    const float performance = std::round(performance_height(ui, main.y));
    ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, {ui.points(6), ui.points(6)});
    region(ui, "chain", {left, row}, {window.x - left - ui.points(4), main.y - performance}, draw_chain);
    region(ui, "performance", {left, row + main.y - performance},
           {window.x - left - ui.points(4), performance}, draw_performance);
    ImGui::PopStyleVar();
    draw_main_area(ui, {0, row}, main, row);
    rule({main.x, row + main.y - performance}, {window.x, row + main.y - performance});
    splitter(ui, "splitter:sidebar", {main.x, row}, {main.x, row + main.y},
             ui.model.view.panels.sidebar_width, [&](float x) { return (window.x - x) / ui.scale; });
}

void draw_capture_area(Ui& ui, ImVec2 window, float row) {
    const float height = std::max(window.y - 2 * row, 1.0F);
    const bool shows_source = ui.model.view.panels.shows(Drawer::Source);
    const bool shows_list = !shows_source || window.x >= ui.points(1200);
    const float left =
        shows_list ? std::round(std::clamp(window.x * 0.18F, ui.points(200), ui.points(270))) : 0;
    const float right = window.x - sidebar_width(ui, window.x);
    const float graph = height > ui.points(440) && !shows_source ? ui.points(124) : 0;
    // The verdict has a place of its own, so that no control moves under the pointer as it changes.
    const float facts = std::round(std::min(ui.points(168), height * 0.36F));
    ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, {ui.points(6), ui.points(6)});
    if (shows_list) region(ui, "list", {0, row}, {left, height}, draw_capture_list);
    const ImVec2 sidebar{right + splitter_width(ui), window.x - right - splitter_width(ui) - ui.points(4)};
    region(ui, "arguments", {sidebar.x, row}, {sidebar.y, height - facts}, draw_capture_arguments);
    region(ui, "launch", {sidebar.x, row + height - facts}, {sidebar.y, facts}, draw_capture_launch);
    ImGui::PopStyleVar();
    bar(ui, "bar", {left, row}, {right - left, row}, draw_capture_bar);
    const ImVec2 middle{std::max(right - left, 1.0F), std::max(height - row - graph, 1.0F)};
    const float width = draw_source_column(ui, {left, 2 * row}, middle);
    ImGui::SetCursorPos({left, 2 * row});
    draw_capture_contents(ui, {width, middle.y});
    if (graph > 0)
        region(ui, "graph", {left + 1, row + height - graph}, {right - left - 1, graph}, draw_capture_graph);
    rule({left, row}, {left, row + height});
    rule({right, row + height - facts}, {window.x, row + height - facts});
    splitter(ui, "splitter:sidebar", {right, row}, {right, row + height}, ui.model.view.panels.sidebar_width,
             [&](float x) { return (window.x - x) / ui.scale; });
}

}  // namespace

void draw_layout(Ui& ui) {
    const ImVec2 window = ImGui::GetIO().DisplaySize;
    ImGui::SetNextWindowPos({0, 0});
    ImGui::SetNextWindowSize(window);
    ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, {0, 0});
    ImGui::Begin("klens", nullptr,
                 ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_NoMove | ImGuiWindowFlags_NoBackground |
                     ImGuiWindowFlags_NoBringToFrontOnFocus | no_scrolling);
    ImGui::PopStyleVar();

    const float row = ImGui::GetFrameHeight() + ui.points(8);
    const float foot = std::max(window.y - row, row + 1);
    bar(ui, "menu", {0, 0}, {window.x, row}, draw_menu_bar);
    (ui.model.shows_capture() ? draw_capture_area : draw_filters_area)(ui, window, row);
    bar(ui, "status", {0, foot}, {window.x, row}, draw_status_bar);
    rule({0, row - 1}, {window.x, row - 1});
    rule({0, foot}, {window.x, foot});
    draw_help(ui);
    draw_file_dialog(ui);
    ImGui::End();
}

}  // namespace klens
