// The device that replays, and how far it has come.
#include <fmt/format.h>

#include "model/commands.hpp"
#include "panels/capture_panels.hpp"

namespace klens {

void draw_replay_controls(Ui& ui) {
    CaptureView& view = *ui.model.captured;
    if (view.recording->launches.empty() || view.recording->opening.times_only) return;
    // A quick replay shows no progress, which would only flicker.
    const Clock::time_point shown_from =
        view.replaying_since.value_or(Clock::now()) + std::chrono::milliseconds(400);
    const bool is_slow = view.replaying_since && Clock::now() >= shown_from &&
                         (view.replays_all || view.edits() != capture::Edits{});
    if (view.replaying_since && Clock::now() < shown_from) ui.redraw_by(shown_from);
    const auto wrong = std::ranges::count_if(
        view.replayed, [](const auto& entry) { return entry.second->outcome.has_gone_wrong(); });
    std::string words = fmt::format("{} replayed, {}", view.replayed.size(),
                                    wrong == 0 ? "all the same" : fmt::format("{} not the same", wrong));
    if (view.replayed.empty()) words.clear();
    if (is_slow)
        words = fmt::format("Replaying {} of {}", view.replayed_up_to + 1, view.recording->launches.size());

    const std::string action = is_slow ? "Stop" : "Replay all";
    const float dropdown = ui.points(190);
    const float gap = ImGui::GetStyle().ItemSpacing.x;
    same_line_right(text_width(words) + button_width(action) + dropdown + 2 * gap);
    text(words, wrong != 0 && !is_slow ? colour::warning : colour::dim);
    if (wrong != 0) tooltip(ui, "W goes to the next launch that differs from the recording");
    ImGui::SameLine();
    if (button(ui, action)) press_key(ui.model, is_slow ? "Ctrl+." : "F5");
    tooltip(ui, is_slow ? "Stop the replay (Ctrl+.)"
                        : "Run every launch on this device, and compare it with the recording (F5)");
    ImGui::SameLine();
    if (!begin_dropdown(ui, "device",
                        view.replay_device.empty() ? "No replay has ended yet" : view.replay_device,
                        dropdown))
        return;
    for (const DeviceSummary& device : view.devices) {
        if (list_row(ui, device.name, device.name == view.replay_device))
            view.device = std::to_string(device.index);
    }
    ImGui::EndPopup();
}

}  // namespace klens
