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
    {
        const FontScope font(ui.fonts.code);
        wrapped(log);
    }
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
    const bool has_registers = std::ranges::any_of(
        update->passes, [](const Update::Pass& pass) { return pass.timing.kernel->registers.has_value(); });
    std::vector<Column> columns{
        {"Kernel"},
        {"Group", 56, true, 0, "The work-group's shape"},
        {"Limit", 40, true, 4, "The most work-items that a group of this kernel may have"},
        {"Multiple", 40, true, 5, "The driver prefers groups that are a multiple of this"},
        {"Local", 66, true, 2, "Local memory for each work-group"},
        {"Private", 66, true, 3, "Private memory for each work-item"}};
    if (has_registers) columns.push_back({"Registers", 40, true, 1, "For each work-item"});
    if (has_registers) columns.push_back({"Spilled", 66, true, 2, "Registers kept in memory, which is slow"});
    columns.push_back({"Build log", 0, false, 1});
    if (!begin_table(ui, has_registers ? "kernels with registers" : "kernels", columns)) return;
    for (const Update::Pass& pass : update->passes) {
        const KernelInfo& info = *pass.timing.kernel;
        const std::optional<Size>& group = pass.timing.group;
        ImGui::PushID(static_cast<int>(&pass - update->passes.data()));
        ImGui::TableNextColumn();
        fitted(ui, pass.caption);
        for (const std::string& cell :
             {group ? fmt::format("{}x{}", group->width, group->height) : "driver's",
              std::to_string(info.work_group_limit), std::to_string(info.preferred_multiple),
              format_bytes(info.local_bytes), format_bytes(info.private_bytes)})
            number_cell(ui, cell);
        if (has_registers) {
            number_cell(ui, info.registers ? std::to_string(*info.registers) : "");
            number_cell(ui, info.spill_bytes ? format_bytes(*info.spill_bytes) : "",
                        info.spill_bytes > 0U ? colour::warning : colour::text);
        }
        if (ImGui::TableNextColumn()) draw_build_log(ui, info.build_log);
        ImGui::PopID();
    }
    ImGui::EndTable();
}

}  // namespace klens
