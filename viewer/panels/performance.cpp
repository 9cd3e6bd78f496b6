#include <fmt/format.h>

#include "model/edits.hpp"
#include "panels/widgets.hpp"

namespace klens {
namespace {

constexpr std::size_t most_listed_passes = 5;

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
        time_row(ui, pass.label, time + " ?", colour::warning,
                 "The driver's event times disagree with the host's clock. Trust the update time instead.");
    } else if (timing.cached) {
        time_row(ui, pass.label, "cached, " + time, colour::dim,
                 "Unchanged, so not run again. The time is from when it ran.");
    } else if (timing.provisional) {
        time_row(ui, pass.label, "~" + time, colour::warning,
                 "A stand-in ran. The kernel as 'klens bench' times it is being built.");
    } else if (timing.sliced) {
        time_row(ui, pass.label, "~" + time, colour::text,
                 "It is slow, so it ran in slices, from a build with one more argument. This is their sum.");
    } else {
        time_row(ui, pass.label, time, colour::text, "End minus start of the kernel's event.");
    }
}

/// The list above it names the device already.
std::string short_reason(const LinkSummary& link) {
    return link.reason.starts_with(link.device.name) ? "It" + link.reason.substr(link.device.name.size())
                                                     : link.reason;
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
    wrapped(short_reason(link), link.is_shared() ? colour::good : colour::dim);
}

/// Of a long list, the slowest that ran; the Timings panel has room for all.
std::vector<const Update::Pass*> listed_passes(const Update& update) {
    std::vector<const Update::Pass*> passes;
    for (const Update::Pass& pass : update.passes) passes.push_back(&pass);
    std::ranges::sort(passes, {}, [](const Update::Pass* pass) {
        return std::pair(pass->timing.cached, -pass->timing.duration());
    });
    passes.resize(std::min(passes.size(), most_listed_passes));
    std::ranges::sort(passes);
    return passes;
}

}  // namespace

float performance_height(const Ui& ui, float width) {
    const ImGuiStyle& style = ImGui::GetStyle();
    const Update* update = ui.model.results.timings.last();
    const std::size_t rows = 2 + (update != nullptr ? listed_passes(*update).size() : 0);
    const std::string reason = ui.model.is_linked() ? short_reason(ui.model.results.frame->link) : "";
    return 2 * style.WindowPadding.y + ImGui::GetFrameHeightWithSpacing() +
           static_cast<float>(rows) * (ImGui::GetTextLineHeight() + ui.points(2)) + ui.points(6) +
           ImGui::CalcTextSize(reason.c_str(), nullptr, false, width - 2 * style.WindowPadding.x).y + 2;
}

void draw_performance(Ui& ui) {
    if (!ui.model.is_linked()) return;
    if (const Update* update = ui.model.results.timings.last()) {
        ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {ImGui::GetStyle().ItemSpacing.x, ui.points(2)});
        for (const Update::Pass* pass : listed_passes(*update)) draw_pass(ui, *pass, update->times_suspect);
        const auto ran = std::ranges::count_if(update->passes,
                                               [](const Update::Pass& pass) { return !pass.timing.cached; });
        time_row(ui,
                 std::cmp_greater(ran, most_listed_passes)
                     ? fmt::format("Kernels ({} ran, {} listed)", ran, most_listed_passes)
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
        ImGui::SetCursorPosY(ImGui::GetCursorPosY() + ui.points(6));
    }
    draw_link(ui, ui.model.results.frame->link);
}

}  // namespace klens
