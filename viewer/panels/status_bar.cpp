#include <fmt/format.h>

#include "model/capture_view.hpp"
#include "model/commands.hpp"
#include "panels/widgets.hpp"

namespace klens {
namespace {

std::string shape_text(Shape shape) {
    return fmt::format("{}\u00d7{}, {}", shape.size.width, shape.size.height, depth_name(shape.depth));
}

std::string picture_summary(const Model& model) {
    if (model.shows_capture()) return model.captured->summary();
    const Image& picture = *model.document.picture.image;
    const std::string original = shape_text({picture.size(), picture.depth()});
    std::string summary = fmt::format("{}    {}", model.document.picture.name(), original);
    const std::shared_ptr<const Frame>& frame = model.results.frame;
    if (!frame || frame->pane_count() == 0 ||
        frame->request.panes.back().view.picture != model.document.picture.image)
        return summary;
    if (!frame->pyramids.empty()) summary += ", in tiles";
    const std::string result = shape_text(frame->shape(frame->pane_count() - 1));
    return result == original ? summary : fmt::format("{}    result {}", summary, result);
}

/// Where a driver forces a choice between the two.
void draw_trade_off(Ui& ui) {
    if (!ui.model.is_linked() || ui.model.shows_capture()) return;
    const LinkSummary& link = ui.model.results.frame->link;
    if (link.is_isolated() && !link.gave_up_sharing) return;
    const std::string_view words =
        link.is_isolated() ? "Sharing given up for isolation" : "Isolation given up for sharing";
    text(words, colour::warning);
    mark(ui, std::string(words));
    tooltip(ui, link.is_isolated() ? "Pixels are copied through the host. Shared (S) spares that, but a "
                                     "kernel's crash then ends klens."
                                   : "Kernels run inside this process, so a crash ends klens. Copy (S) runs "
                                     "them in a worker instead.");
    ImGui::SameLine(0, ui.points(16));
}

/// Their titles and keys. A short bar leaves the rarer ones to the Measure menu.
std::vector<std::pair<std::string, std::string_view>> panel_buttons(const Ui& ui) {
    if (ui.model.shows_capture()) return {{"Source", "Shift+J"}, {"Keys", "H"}};
    const bool roomy = ImGui::GetWindowWidth() > ui.points(1200);
    std::vector<std::pair<std::string, std::string_view>> buttons;
    for (const DrawerEntry& entry : drawers) {
        if (roomy || entry.has_button || ui.model.view.panels.shows(entry.drawer))
            buttons.emplace_back(entry.title, entry.key);
    }
    buttons.insert(buttons.end(), {{"Devices", "I"}, {"Keys", "H"}});
    return buttons;
}

/// Above the bar, for an error that is too long for it.
void draw_whole_error(Ui& ui, const std::string& message) {
    const ImVec2 corner = ImGui::GetWindowPos();
    const float width = std::min(ImGui::GetWindowWidth() * 0.68F, ui.points(700));
    const ImVec2 padding = ImGui::GetStyle().WindowPadding;
    const float height =
        ImGui::CalcTextSize(message.c_str(), nullptr, false, width - 2 * padding.x).y + 2 * padding.y + 2;
    ImGui::SetNextWindowPos({corner.x, corner.y - ui.points(10)}, ImGuiCond_Always, {0, 1});
    ImGui::SetNextWindowSize({width, std::min(height, corner.y / 2)});
    begin_overlay_style(ui);
    if (ImGui::Begin("notice", nullptr,
                     ImGuiWindowFlags_NoTitleBar | ImGuiWindowFlags_NoResize | ImGuiWindowFlags_NoMove |
                         ImGuiWindowFlags_NoFocusOnAppearing)) {
        wrapped(message);
        mark(ui, "whole error");
        if (ImGui::IsWindowHovered() && ImGui::IsMouseClicked(ImGuiMouseButton_Left))
            ui.model.view.notice = {};
    }
    ImGui::End();
    end_overlay_style();
}

}  // namespace

void draw_status_bar(Ui& ui) {
    Model& model = ui.model;
    const auto buttons = panel_buttons(ui);
    float width = -ui.points(2);
    for (const auto& [label, key] : buttons) width += button_width(label) + ui.points(2);

    const Notice notice = model.view.notice;
    const auto expiry = notice.since + std::chrono::seconds(notice.is_error ? 15 : 4);
    ImGui::AlignTextToFramePadding();
    draw_trade_off(ui);
    const float room = std::max(ImGui::GetContentRegionAvail().x - width - ui.points(12), 1.0F);
    // The pixel's values are what an author looks at after a save.
    const bool yields_to_probe = notice.is_of_save && !ui.probe.empty();
    if (!notice.text.empty() && !yields_to_probe && (notice.lasts || Clock::now() < expiry)) {
        if (!notice.lasts) ui.redraw_by(expiry);
        const ImU32 tint = notice.awaited ? colour::dim : colour::good;
        fitted(ui, notice.text, notice.is_error ? colour::error : tint, room);
        if (notice.is_error && elided(notice.text, room) != notice.text && !model.view.capture)
            draw_whole_error(ui, notice.text);
    } else if (model.results.exporting) {
        const std::string progress = model.results.exporting->text();
        if (!ui.probe.empty()) return fitted(ui, fmt::format("{}    {}", ui.probe, progress));
        fitted(ui, progress, colour::good, room);
    } else if (!ui.probe.empty()) {
        // The pointer is on the picture, so the buttons can give way.
        if (text_width(ui.probe) > ImGui::GetContentRegionAvail().x) ui.cut.push_back(ui.probe);
        fitted(ui, ui.probe);
        if (text_width(ui.probe) > room) return;
    } else {
        fitted(ui, picture_summary(model), colour::dim, room);
    }
    same_line_right(width);
    for (const auto& [label, key] : buttons) {
        const Command& command = command_for(key);
        if (button(ui, label, command.is_on(model))) command.run(model);
        tooltip(ui, fmt::format("{} ({})", command.label, key));
        ImGui::SameLine(0, ui.points(2));
    }
}

}  // namespace klens
