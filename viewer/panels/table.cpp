#include "panels/widgets.hpp"

namespace klens {

bool begin_table(Ui& ui, const char* id, const std::vector<Column>& columns, float height) {
    const ImGuiStyle& style = ImGui::GetStyle();
    const auto width_of = [&](const Column& column) {
        return std::max(ui.points(column.width_points > 0 ? column.width_points : 100),
                        std::ceil(text_width(column.title)));
    };
    const auto width_up_to = [&](int most_expendable) {
        float sum = style.ScrollbarSize;
        for (const Column& column : columns)
            sum += column.expendable <= most_expendable ? width_of(column) + 2 * style.CellPadding.x + 1 : 0;
        return sum;
    };
    int kept = std::ranges::max(columns, {}, &Column::expendable).expendable;
    while (kept > 0 && width_up_to(kept) > ImGui::GetContentRegionAvail().x) --kept;

    constexpr ImGuiTableFlags flags = ImGuiTableFlags_RowBg | ImGuiTableFlags_ScrollY |
                                      ImGuiTableFlags_PadOuterX | ImGuiTableFlags_BordersInnerV |
                                      ImGuiTableFlags_NoBordersInBody;
    if (!ImGui::BeginTable(id, static_cast<int>(columns.size()), flags, {0, height})) return false;
    ImGui::TableSetupScrollFreeze(0, 1);
    for (const Column& column : columns) {
        const bool fixed = column.width_points > 0;
        const ImGuiTableColumnFlags sizing =
            fixed ? ImGuiTableColumnFlags_WidthFixed : ImGuiTableColumnFlags_WidthStretch;
        ImGui::TableSetupColumn("", sizing | (column.expendable > kept ? ImGuiTableColumnFlags_Disabled : 0),
                                fixed ? width_of(column) : 1);
    }
    ImGui::TableNextRow(ImGuiTableRowFlags_Headers);
    for (const Column& column : columns) {
        ImGui::TableNextColumn();
        if (column.expendable > kept) continue;
        const std::string title = elided(column.title, ImGui::GetContentRegionAvail().x);
        if (title != column.title) ui.cut.emplace_back(column.title);
        (column.numeric ? right_aligned : text)(title, colour::dim);
        tooltip(ui, column.help);
    }
    return true;
}

void number_cell(Ui& ui, const std::string& content, ImU32 tint, std::string_view help) {
    if (!ImGui::TableNextColumn()) return;
    if (text_width(content) > ImGui::GetContentRegionAvail().x + 1) ui.cut.push_back(content);
    right_aligned(content, tint);
    tooltip(ui, help);
}

}  // namespace klens
