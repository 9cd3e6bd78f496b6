#include <fmt/format.h>

#include "panels/widgets.hpp"
#include "support/text.hpp"

namespace klens {

void draw_output(Ui& ui) {
    const Printed& printed = ui.model.results.printed;
    if (printed.lines.empty()) {
        wrapped("What a kernel prints with printf appears here.", colour::dim);
        return;
    }
    if (button(ui, "Copy all"))
        ui.model.view.intents.emplace_back(
            intent::CopyText{join({printed.lines.begin(), printed.lines.end()}, "\n")});
    ImGui::SameLine();
    const std::size_t count = printed.lines.size();
    text(printed.dropped == 0 ? fmt::format("{} line{}", count, count == 1 ? "" : "s")
                              : fmt::format("The last {} of {} lines", count, count + printed.dropped),
         colour::dim);
    if (ImGui::BeginChild("lines")) {
        ImGuiListClipper clipper;
        clipper.Begin(static_cast<int>(count));
        while (clipper.Step()) {
            for (int i = clipper.DisplayStart; i < clipper.DisplayEnd; ++i) fitted(ui, printed.lines[i]);
        }
    }
    ImGui::EndChild();
}

}  // namespace klens
