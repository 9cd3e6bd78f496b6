#include <fmt/format.h>

#include "model/commands.hpp"
#include "panels/widgets.hpp"

namespace klens {
namespace {

std::string shape_text(Size size, Depth depth) {
    return fmt::format("{}\u00d7{}, {}", size.width, size.height, depth_name(depth));
}

std::string picture_summary(const Model& model) {
    const std::string original =
        shape_text(model.document.picture.image->size(), model.document.picture.image->depth());
    std::string summary = fmt::format("{}    {}", model.document.picture.name(), original);
    if (!model.results.frame || model.results.frame->presentation.panes.empty() ||
        model.results.frame->request.panes.back().view.picture != model.document.picture.image)
        return summary;
    const Texture& texture = *model.results.frame->textures.back();
    const std::string result = shape_text(texture.size(), texture.depth());
    return result == original ? summary : fmt::format("{}    result {}", summary, result);
}

/// Where a driver forces a choice between the two. It takes its width from `room`.
void draw_trade_off(Ui& ui, float& room) {
    if (!ui.model.is_linked()) return;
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
    room = std::max(room - text_width(words) - ui.points(16), 1.0F);
}

}  // namespace

void draw_status_bar(Ui& ui) {
    static constexpr std::array<std::pair<const char*, const char*>, 9> panels{{{"Metrics", "M"},
                                                                                {"Timings", "T"},
                                                                                {"Timeline", "L"},
                                                                                {"Kernels", "K"},
                                                                                {"Output", "O"},
                                                                                {"Builds", "U"},
                                                                                {"Tune", "N"},
                                                                                {"Devices", "I"},
                                                                                {"Keys", "H"}}};
    Model& model = ui.model;
    float buttons = -ui.points(2);
    for (const auto& [label, key] : panels) buttons += button_width(label) + ui.points(2);
    float room = std::max(ImGui::GetContentRegionAvail().x - buttons - ui.points(12), 1.0F);

    const Notice& notice = model.view.notice;
    const auto expiry = notice.since + std::chrono::seconds(notice.is_error ? 15 : 4);
    ImGui::AlignTextToFramePadding();
    draw_trade_off(ui, room);
    if (!notice.text.empty() && (notice.lasts || Clock::now() < expiry)) {
        if (!notice.lasts) ui.redraw_by(expiry);
        fitted(ui, notice.text, notice.is_error ? colour::error : colour::good, room);
    } else if (!ui.probe.empty()) {
        fitted(ui, ui.probe, colour::text, room);
    } else {
        fitted(ui, picture_summary(model), colour::dim, room);
    }

    same_line_right(buttons);
    for (const auto& [label, key] : panels) {
        const Command& command = *std::ranges::find(commands(), key, &Command::key);
        if (button(ui, label, command.is_on(model))) command.run(model);
        tooltip(ui, fmt::format("{} ({})", command.label, key));
        ImGui::SameLine(0, ui.points(2));
    }
}

}  // namespace klens
