#include "gui/imgui_compat.hpp"
#include "panels/widgets.hpp"

namespace klens {
namespace {

constexpr ImGuiWindowFlags no_scrolling = ImGuiWindowFlags_NoScrollbar | ImGuiWindowFlags_NoScrollWithMouse;

/// Draws `content` in its own region of the window.
void region(Ui& ui, const char* id, ImVec2 corner, ImVec2 size, void (*content)(Ui&),
            ImGuiWindowFlags flags = no_scrolling) {
    ImGui::SetCursorPos(corner);
    if (imgui::begin_padded_child(id, {std::max(size.x, 1.0F), std::max(size.y, 1.0F)}, flags)) content(ui);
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

void rule(ImVec2 from, ImVec2 to) {
    ImGui::GetWindowDrawList()->AddRectFilled(from, {to.x + 1, to.y + 1}, colour::canvas);
}

void draw_drawer(Ui& ui) {
    switch (ui.model.view.drawer) {
        case Drawer::Metrics: draw_metrics(ui); break;
        case Drawer::Timings: draw_timings(ui); break;
        case Drawer::Timeline: draw_timeline(ui); break;
        case Drawer::Kernels: draw_kernels(ui); break;
        case Drawer::Output: draw_output(ui); break;
        case Drawer::Builds: draw_builds(ui); break;
        case Drawer::Tune: draw_tune(ui); break;
        case Drawer::Closed: break;
    }
}

void draw_main_area(Ui& ui, ImVec2 corner, ImVec2 size, float bar_height) {
    const Model& model = ui.model;
    if (model.view.inspector_open) {
        region(ui, "inspector", corner, size, draw_inspector);
        return;
    }
    const float wanted_drawer = std::clamp(size.y * (model.view.drawer == Drawer::Tune ? 0.36F : 0.27F),
                                           ui.points(168), ui.points(240));
    const float drawer =
        model.view.drawer == Drawer::Closed ? 0 : std::round(std::min(wanted_drawer, size.y / 2));
    bar(ui, "bar", corner, {size.x, bar_height},
        model.view.mode == Mode::Grid ? draw_grid_bar : draw_sides_bar);
    ImGui::SetCursorPos({corner.x, corner.y + bar_height});
    const float video = model.document.picture.video ? bar_height : 0;
    draw_picture(ui, {size.x, std::max(size.y - bar_height - video - drawer, 1.0F)});
    if (video > 0)
        bar(ui, "video", {corner.x, corner.y + size.y - drawer - video}, {size.x, video}, draw_video_bar);
    if (drawer > 0)
        region(ui, "drawer", {corner.x, corner.y + size.y - drawer}, {size.x, drawer}, draw_drawer);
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
    const float side = std::round(std::clamp(window.x * 0.22F, ui.points(284), ui.points(330)));
    const ImVec2 main{std::max(window.x - side, 1.0F), std::max(window.y - 2 * row, 1.0F)};
    bar(ui, "menu", {0, 0}, {window.x, row}, draw_menu_bar);
    const float performance = std::round(std::min(performance_height(ui, side), main.y * 0.45F));
    region(ui, "chain", {main.x, row}, {side, main.y - performance}, draw_chain);
    region(ui, "performance", {main.x, row + main.y - performance}, {side, performance}, draw_performance, 0);
    draw_main_area(ui, {0, row}, main, row);
    bar(ui, "status", {0, row + main.y}, {window.x, row}, draw_status_bar);

    rule({0, row - 1}, {window.x, row - 1});
    rule({0, row + main.y}, {window.x, row + main.y});
    rule({main.x, row}, {main.x, row + main.y});
    rule({main.x, row + main.y - performance}, {window.x, row + main.y - performance});
    draw_help(ui);
    draw_file_dialog(ui);
    ImGui::End();
}

}  // namespace klens
