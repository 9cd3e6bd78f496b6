#include <fmt/format.h>

#include "panels/widgets.hpp"

namespace klens {
namespace {

constexpr std::array phase_tints{colour::hovered, colour::warning, colour::accent};
constexpr std::array phase_names{"queued", "submitted", "running"};

void draw_legend(Ui& ui) {
    for (std::size_t i = 0; i < phase_names.size(); ++i) {
        const float side = ImGui::GetTextLineHeight();
        ImGui::Dummy({side, side});
        const ImVec2 corner = ImGui::GetItemRectMin();
        ImGui::GetWindowDrawList()->AddRectFilled({corner.x + side / 5, corner.y + side / 5},
                                                  {corner.x + side * 4 / 5, corner.y + side * 4 / 5},
                                                  phase_tints.at(i));
        ImGui::SameLine(0, ui.points(2));
        text(phase_names.at(i), colour::dim);
        ImGui::SameLine(0, ui.points(12));
    }
    ImGui::NewLine();
}

void draw_bar(Ui& ui, const PassTiming& timing, std::chrono::nanoseconds zero, Milliseconds span) {
    ImGui::Dummy({std::max(ImGui::GetContentRegionAvail().x, 1.0F), ImGui::GetTextLineHeight()});
    const ImVec2 corner = ImGui::GetItemRectMin();
    const ImVec2 end = ImGui::GetItemRectMax();
    const std::array moments{timing.queued, timing.submitted, timing.started, timing.ended};
    const auto x_of = [&](std::size_t i) {
        return std::lerp(corner.x, end.x - 1,
                         static_cast<float>(std::clamp((moments.at(i) - zero) / span, 0.0, 1.0)));
    };
    for (std::size_t i = 0; i < phase_tints.size(); ++i) {
        ImGui::GetWindowDrawList()->AddRectFilled({x_of(i), corner.y + ui.points(2)},
                                                  {std::max(x_of(i + 1), x_of(i) + 1), end.y - ui.points(2)},
                                                  phase_tints.at(i));
    }
    tooltip(ui, fmt::format("Queued at {}\nSubmitted at {}\nStarted at {}\nEnded at {}",
                            format_time(timing.queued - zero), format_time(timing.submitted - zero),
                            format_time(timing.started - zero), format_time(timing.ended - zero)));
}

bool ran_here(const Update::Pass& pass) {
    return !pass.timing.cached && !pass.other_device;
}

}  // namespace

void draw_timeline(Ui& ui) {
    const auto& updates = ui.model.results.timings.updates();
    const auto update = std::find_if(updates.rbegin(), updates.rend(),
                                     [](const Update& u) { return std::ranges::any_of(u.passes, ran_here); });
    if (update == updates.rend() || update->times_suspect) {
        wrapped(update == updates.rend()
                    ? "No kernel has run yet."
                    : "This driver's event times disagree with the host's clock, so there is no timeline.",
                colour::dim);
        return;
    }
    const std::chrono::nanoseconds zero = std::ranges::find_if(update->passes, ran_here)->timing.queued;
    const Milliseconds span = std::max<Milliseconds>(
        std::find_if(update->passes.rbegin(), update->passes.rend(), ran_here)->timing.ended - zero,
        Milliseconds(1e-6));
    draw_legend(ui);
    const std::string axis = "0 to " + format_time(span);
    const float names = std::clamp(0.25F * ImGui::GetContentRegionAvail().x / ui.scale, 76.0F, 240.0F);
    if (!begin_table(ui, "timeline",
                     {{"Kernel", names},
                      {"Waited", 66, true, 2},
                      {"Ran", 66, true, 1},
                      {axis.c_str(), 0, false, 0,
                       "From the first kernel's queueing to the last one's end, by the device's clock"}}))
        return;
    for (const Update::Pass& pass : update->passes) {
        const bool ran = ran_here(pass);
        ImGui::TableNextColumn();
        fitted(ui, pass.caption, ran ? colour::text : colour::dim);
        number_cell(ui, ran ? format_time(pass.timing.started - pass.timing.queued) : "");
        number_cell(ui, ran ? format_time(pass.timing.duration()) : "");
        ImGui::TableNextColumn();
        if (ran) draw_bar(ui, pass.timing, zero, span);
        if (!ran) text(pass.other_device ? "on another device" : "cached", colour::dim);
    }
    ImGui::EndTable();
}

}  // namespace klens
