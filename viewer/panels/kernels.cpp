#include <fmt/format.h>

#include "panels/widgets.hpp"

namespace klens {
namespace {

void draw_build_log(Ui& ui, const std::string& log) {
    if (log.empty()) {
        text("empty", colour::dim);
        return;
    }
    if (ImGui::SmallButton("Show")) ImGui::OpenPopup("log");
    mark(ui, "log");
    ImGui::SameLine();
    fitted(ui, log, colour::warning);
    if (!ImGui::IsPopupOpen("log")) return;
    const ImVec2 room = ImGui::GetIO().DisplaySize;
    ImGui::SetNextWindowPos({room.x / 2, room.y / 2}, ImGuiCond_Always, {0.5, 0.5});
    ImGui::SetNextWindowSize({room.x * 0.7F, room.y * 0.5F});
    if (!ImGui::BeginPopup("log")) return;
    if (button(ui, "Copy the log")) ui.model.view.intents.emplace_back(intent::CopyText{log});
    wrapped(log);
    close_on_escape(ui);
    ImGui::EndPopup();
}

}  // namespace

void draw_kernels(Ui& ui) {
    const Update* update = ui.model.results.timings.last();
    if (update == nullptr || update->passes.empty()) {
        wrapped("No kernel has run yet.", colour::dim);
        return;
    }
    if (!begin_table(ui, "kernels",
                     {{"Kernel"},
                      {"Group", 60, true},
                      {"Group limit", 72, true},
                      {"Multiple", 54, true},
                      {"Local", 66, true},
                      {"Private", 66, true},
                      {"Build log"}}))
        return;
    for (const Update::Pass& pass : update->passes) {
        const KernelInfo& info = *pass.timing.kernel;
        const std::optional<Size>& group = pass.timing.group;
        ImGui::PushID(static_cast<int>(&pass - update->passes.data()));
        ImGui::TableNextColumn();
        fitted(ui, pass.label);
        for (const std::string& cell :
             {group ? fmt::format("{}x{}", group->width, group->height) : "driver's",
              std::to_string(info.work_group_limit), std::to_string(info.preferred_multiple),
              format_bytes(info.local_bytes), format_bytes(info.private_bytes)}) {
            ImGui::TableNextColumn();
            right_aligned(cell);
        }
        ImGui::TableNextColumn();
        draw_build_log(ui, info.build_log);
        ImGui::PopID();
    }
    ImGui::EndTable();
}

}  // namespace klens
