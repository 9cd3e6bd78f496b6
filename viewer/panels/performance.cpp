#include <fmt/format.h>

#include "model/edits.hpp"
#include "panels/widgets.hpp"

namespace klens {
namespace {

float row_height(const Ui& ui) {
    return ImGui::GetTextLineHeight() + ui.points(2);
}

/// Of the two totals, the device and its route, with the margins.
float fixed_height(const Ui& ui) {
    return ui.points(20) + 3 * row_height(ui) + ImGui::GetFrameHeight();
}

void time_row(Ui& ui, std::string_view label, const std::string& time, ImU32 tint,
              std::string_view help = {}) {
    ImGui::BeginGroup();
    fitted(ui, label, tint, ImGui::GetContentRegionAvail().x - text_width(time) - ui.points(10));
    ImGui::SameLine();
    right_aligned(time, tint);
    ImGui::EndGroup();
    tooltip(ui, help);
}

void draw_pass(Ui& ui, const Update::Pass& pass, bool suspect) {
    const PassTiming& timing = pass.timing;
    const std::string time = format_time(timing.duration());
    if (suspect) {
        time_row(ui, pass.caption, time + " ?", colour::warning,
                 "The driver's event times disagree with the host's clock. Trust the update time instead.");
    } else if (timing.cached) {
        time_row(ui, pass.caption, "cached, " + time, colour::dim,
                 "Unchanged, so not run again. The time is from when it ran.");
    } else if (timing.provisional) {
        time_row(ui, pass.caption, "~" + time, colour::warning,
                 "A stand-in ran. The kernel as 'klens bench' times it is being built.");
    } else if (timing.sliced) {
        time_row(ui, pass.caption, "~" + time, colour::text,
                 "It is slow, so it ran in slices, from a build with one more argument. This is their sum.");
    } else if (timing.images_as_buffers) {
        time_row(ui, pass.caption, time, colour::text, images_as_buffers_note);
    } else {
        time_row(ui, pass.caption, time, colour::text, "End minus start of the kernel's event.");
    }
}

void draw_route_list(Ui& ui, const LinkSummary& link) {
    static constexpr std::array descriptions{
        "Shared with a worker: cl_khr_external_memory", "Shared with a worker: cl_khr_gl_sharing",
        "Shared, not isolated: cl_khr_gl_sharing", "Copied from a worker"};
    if (icon_button(ui, "route", Icon::Chevron, "Choose how results reach the screen"))
        ImGui::OpenPopup("routes");
    if (!ImGui::IsPopupOpen("routes")) return;
    ImGui::SetNextWindowPos({ImGui::GetItemRectMax().x, ImGui::GetItemRectMin().y}, ImGuiCond_Always, {1, 1});
    if (!ImGui::BeginPopup("routes", ImGuiWindowFlags_NoMove)) return;
    for (const Route route : all_routes) {
        if (list_row(ui, descriptions.at(static_cast<std::size_t>(route)), route == link.route))
            switch_route(ui.model, route);
        mark(ui, fmt::format("route:{}", route_name(route)));
    }
    close_on_escape(ui);
    ImGui::EndPopup();
}

void draw_link(Ui& ui, const LinkSummary& link) {
    const float transport_width =
        button_width("Shared") + button_width("Copy") + ui.points(2) + ImGui::GetFrameHeight();
    if (begin_dropdown(
            ui, "device", link.device.name,
            ImGui::GetContentRegionAvail().x - transport_width - ImGui::GetStyle().ItemSpacing.x)) {
        for (const DeviceSummary& device : link.devices) {
            const bool current = device.index == link.device.index;
            if (list_row(ui, fmt::format("{}  {}", device.index, device.name), current) && !current)
                switch_device(ui.model, device.index);
        }
        ImGui::EndPopup();
    }
    ImGui::SameLine();
    if (button(ui, "Shared", link.is_shared())) switch_transport(ui.model, true);
    tooltip(ui, "Kernels write the texture on screen; no pixel passes through host memory (S)");
    ImGui::SameLine(0, ui.points(2));
    if (button(ui, "Copy", !link.is_shared())) switch_transport(ui.model, false);
    tooltip(ui, "Results are read back and uploaded to the texture (S)");
    ImGui::SameLine(0, 0);
    draw_route_list(ui, link);
    fitted(
        ui,
        link.is_shared() ? "Kernels write the texture on screen" : "Results are copied to the screen. Why?",
        link.is_shared() ? colour::good : colour::dim);
    mark(ui, "reason");
    tooltip(ui, link.reason);
    if (!ImGui::IsItemClicked()) return;
    ui.model.view.inspector_open = true;
    ui.model.results.inspection.page = InspectorPage::Summary;
}

/// Of a long list, the slowest that ran; the Timings panel has room for all.
std::vector<const Update::Pass*> listed_passes(const Update& update, std::size_t most) {
    std::vector<const Update::Pass*> passes;
    for (const Update::Pass& pass : update.passes) passes.push_back(&pass);
    std::ranges::sort(passes, {}, [](const Update::Pass* pass) {
        return std::pair(pass->timing.cached, -pass->timing.duration());
    });
    passes.resize(std::min(passes.size(), most));
    std::ranges::sort(passes);
    return passes;
}

}  // namespace

float performance_height(const Ui& ui, float room) {
    const Update* update = ui.model.results.timings.last();
    const float most = std::clamp(std::floor((0.22F * room - fixed_height(ui)) / row_height(ui)), 0.0F, 6.0F);
    return fixed_height(ui) +
           row_height(ui) * std::min(static_cast<float>(update != nullptr ? update->passes.size() : 0), most);
}

void draw_performance(Ui& ui) {
    if (!ui.model.is_linked()) return;
    if (const Update* update = ui.model.results.timings.last()) {
        ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {ImGui::GetStyle().ItemSpacing.x, ui.points(2)});
        const auto rows = static_cast<std::size_t>(
            std::max(std::round((ImGui::GetWindowHeight() - fixed_height(ui)) / row_height(ui)), 0.0F));
        for (const Update::Pass* pass : listed_passes(*update, rows))
            draw_pass(ui, *pass, update->times_suspect);
        const auto ran = std::ranges::count_if(update->passes,
                                               [](const Update::Pass& pass) { return !pass.timing.cached; });
        time_row(ui,
                 std::cmp_greater(ran, rows) && rows != 0
                     ? fmt::format("Kernels ({} ran, {} listed)", ran, rows)
                     : fmt::format("Kernels ({} ran)", ran),
                 format_time(update->kernels) + (update->times_suspect ? " ?" : ""), colour::accent,
                 "The sum of the passes that ran in the last update. Timings (T) lists them all.");
        time_row(ui,
                 update->host_copy_bytes == 0
                     ? "Update, no host copy"
                     : fmt::format("Update, {} copied", format_bytes(update->host_copy_bytes)),
                 format_time(update->total), colour::dim,
                 "From the change until the texture was ready, by the host's clock.");
        ImGui::PopStyleVar();
        ImGui::SetCursorPosY(ImGui::GetCursorPosY() + ui.points(3));
    }
    draw_link(ui, ui.model.results.frame->link);
}

}  // namespace klens
