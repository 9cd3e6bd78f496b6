#include <fmt/format.h>

#include "panels/widgets.hpp"

namespace klens {
namespace {

std::string activity_text(const Model& model) {
    const std::optional<Progress>& progress = model.results.progress;
    if (!progress) return model.is_linked() ? "Working..." : "Starting OpenCL...";
    if (progress->share) return fmt::format("{} {:.0f}%,", progress->kernel, 100 * *progress->share);
    return fmt::format("{} {}...", progress->building ? "Building" : "Running", progress->kernel);
}

/// In a window of its own, since the picture takes the clicks in the one below.
void draw_stop_button(Ui& ui, ImVec2 at) {
    ImGui::SetCursorScreenPos(at);
    if (ImGui::BeginChild("stop", {button_width("Stop"), ImGui::GetFrameHeight()})) {
        if (button(ui, "Stop")) ui.model.view.intents.emplace_back(intent::StopKernel{});
        mark(ui, "Stop the kernel");
        tooltip(ui, "Stop the kernel, and keep the last good picture (Ctrl+.)");
    }
    ImGui::EndChild();
}

}  // namespace

void draw_activity(Ui& ui, ImVec2 corner, ImVec2 size) {
    const Results& results = ui.model.results;
    const std::optional<Progress>& progress = results.progress;
    const std::optional<Clock::time_point> since = progress ? progress->since : results.busy_since;
    if (!since) return;
    ui.redraw_by(Clock::now() + std::chrono::milliseconds(250));
    const Milliseconds waited = Clock::now() - *since;
    if (waited.count() < 400) return;

    const float margin = ui.points(10);
    float right = corner.x + size.x - margin;
    if (progress) {
        right -= button_width("Stop");
        draw_stop_button(ui, {right, corner.y + margin});
        right -= ui.points(6);
    }
    if (progress && progress->share) {
        ImGui::GetWindowDrawList()->AddRectFilled(
            corner, {corner.x + size.x * static_cast<float>(*progress->share), corner.y + ui.points(3)},
            colour::warning);
    }
    badge(ui, {right, corner.y + margin + ImGui::GetFrameHeight() / 2}, {1, 0.5},
          fmt::format("{} {:.0f} s", activity_text(ui.model), waited.count() / 1000),
          right - corner.x - margin, colour::warning);
}

}  // namespace klens
