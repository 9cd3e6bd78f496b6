#include <fmt/format.h>

#include "panels/widgets.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

void draw_subject_choice(Ui& ui, float width) {
    Inspection& inspection = ui.model.results.inspection;
    const std::vector<Subject>& subjects = inspection.subjects;
    if (begin_dropdown(ui, "subject", subjects[inspection.subject].name, width)) {
        for (std::size_t i = 0; i < subjects.size(); ++i) {
            if (list_row(ui, subjects[i].name, i == inspection.subject)) inspection.subject = i;
        }
        ImGui::EndPopup();
    }
    ImGui::SameLine();
    if (begin_dropdown(ui, "against",
                       inspection.against ? subjects[*inspection.against].name : "Compare with...", width)) {
        if (list_row(ui, "Nothing", !inspection.against)) inspection.against.reset();
        for (std::size_t i = 0; i < subjects.size(); ++i) {
            if (list_row(ui, subjects[i].name, i == inspection.against)) inspection.against = i;
        }
        ImGui::EndPopup();
    }
}

void draw_property_tools(Ui& ui) {
    Inspection& inspection = ui.model.results.inspection;
    const Subject& subject = inspection.subjects[inspection.subject];
    ImGui::SetNextItemWidth(ui.points(180));
    text_box("##search", inspection.search, "Search names and values");
    mark(ui, "search");
    if (inspection.against) {
        ImGui::SameLine();
        ImGui::Checkbox("Differences", &inspection.only_differences);
        mark(ui, "differences");
        tooltip(ui, "Hide what is the same in both");
    }
    same_line_right(button_width("Copy text") + button_width("Copy JSON") + ImGui::GetStyle().ItemSpacing.x);
    const auto copy = [&](const std::string& content) {
        ui.model.view.intents.emplace_back(intent::CopyText{content});
        ui.model.view.notice = {"Copied the properties of " + subject.name};
    };
    if (button(ui, "Copy text")) copy(fmt::format("{}\n{}", subject.name, to_text(subject.properties, 2)));
    ImGui::SameLine();
    if (button(ui, "Copy JSON")) copy(json_text(subject.json));
}

/// Lines that the other side lacks are marked.
void draw_property_value(std::string_view value, std::optional<std::string_view> other) {
    ImGui::TableNextColumn();
    const std::vector<std::string_view> other_lines = lines_of(other.value_or(value));
    ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {0, 1});
    for (const std::string_view line : lines_of(value)) {
        wrapped(line.empty() ? "-" : line,
                std::ranges::count(other_lines, line) != 0 ? colour::text : colour::warning);
    }
    ImGui::PopStyleVar();
}

}  // namespace

void draw_properties(Ui& ui) {
    const Inspection& inspection = ui.model.results.inspection;
    if (inspection.subjects.empty()) {
        text("Asking the drivers...", colour::dim);
        return;
    }
    const float width = ImGui::GetContentRegionAvail().x;
    draw_subject_choice(ui, std::floor((width - ImGui::GetStyle().ItemSpacing.x) / 2));
    draw_property_tools(ui);

    const bool comparing = inspection.against.has_value();
    const float column = std::min(width * (comparing ? 0.39F : 0.55F), ui.points(450));
    std::vector<Column> columns{{"Property", column / ui.scale},
                                {comparing ? inspection.subjects[inspection.subject].name.c_str() : "Value"}};
    if (inspection.against) columns.push_back({inspection.subjects[*inspection.against].name.c_str()});
    if (!begin_table(ui, comparing ? "pairs" : "properties", columns)) return;
    for (const PropertyPair& row : inspection.rows()) {
        ImGui::TableNextColumn();
        const std::string_view name = row.name;
        fitted(ui, name.starts_with("CL_DEVICE_") && column < ui.points(450) ? name.substr(10) : name,
               comparing && row.differs() ? colour::warning : colour::dim);
        mark(ui, "property:" + row.name);
        draw_property_value(row.left, comparing ? std::optional<std::string_view>(row.right) : std::nullopt);
        if (comparing) draw_property_value(row.right, row.left);
    }
    ImGui::EndTable();
}

}  // namespace klens
