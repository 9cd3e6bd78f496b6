#include <fmt/format.h>

#include "model/opening.hpp"
#include "panels/widgets.hpp"

namespace klens {
namespace {

/// False until the drivers have answered.
bool draw_subject_choice(Ui& ui) {
    Inspection& inspection = ui.model.results.inspection;
    const std::vector<Subject>& subjects = inspection.subjects;
    if (subjects.empty()) {
        text("Asking the drivers...", colour::dim);
        return false;
    }
    const float gap = ImGui::GetStyle().ItemSpacing.x;
    const float width =
        std::floor((ImGui::GetContentRegionAvail().x - button_width("Save report") - 2 * gap) / 2);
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
            if (list_row(ui, subjects[i].name, i == inspection.against)) {
                inspection.against = i;
                inspection.page = InspectorPage::Table;
            }
        }
        ImGui::Separator();
        if (list_row(ui, "A saved report...", false)) open_dialog(ui.model, FilePurpose::LoadDeviceReport);
        ImGui::EndPopup();
    }
    ImGui::SameLine();
    if (button(ui, "Save report")) open_dialog(ui.model, FilePurpose::SaveDeviceReport);
    tooltip(ui, "All devices' properties as JSON, for a colleague to compare with");
    return true;
}

/// Null, with a word on that, unless the subject is a device.
const Subject* chosen_device(Ui& ui) {
    if (!draw_subject_choice(ui)) return nullptr;
    const Inspection& inspection = ui.model.results.inspection;
    const Subject& subject = inspection.subjects[inspection.subject];
    if (!subject.device) wrapped("This page is for devices. See Properties.", colour::dim);
    return subject.device ? &subject : nullptr;
}

void draw_sharing_line(Ui& ui, const Subject& subject) {
    if (subject.is_saved) return;
    const LinkSummary& link = ui.model.results.frame->link;
    ImGui::TableNextColumn();
    text("To the screen", colour::dim);
    ImGui::TableNextColumn();
    const bool in_use = link.device.index == subject.device.value().index;
    if (in_use) text(link.is_shared() ? "Shared" : "Copied");
    ImGui::TableNextColumn();
    const ImU32 tint = link.is_shared() ? colour::good : colour::warning;
    wrapped(in_use ? link.reason : "It is not in use. Sharing check tries each route.",
            in_use ? tint : colour::dim);
    if (in_use) ui.captions.push_back(link.reason);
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
    if (!draw_subject_choice(ui)) return;
    const float width = ImGui::GetContentRegionAvail().x;
    draw_property_tools(ui);
    const std::vector<PropertyPair> rows = inspection.rows();
    if (rows.empty()) {
        wrapped(trim(inspection.search).empty()
                    ? "The two do not differ."
                    : fmt::format("No property's name or value matches '{}'.", inspection.search),
                colour::dim);
        mark(ui, "nothing");
        return;
    }

    const bool comparing = inspection.against.has_value();
    const float column = std::min(width * (comparing ? 0.39F : 0.55F), ui.points(450));
    std::vector<Column> columns{{"Property", column / ui.scale},
                                {comparing ? inspection.subjects[inspection.subject].name.c_str() : "Value"}};
    if (inspection.against) columns.push_back({inspection.subjects[*inspection.against].name.c_str()});
    if (!begin_table(ui, comparing ? "pairs" : "properties", columns)) return;
    for (const PropertyPair& row : rows) {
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

void draw_device_summary(Ui& ui) {
    const Subject* subject = chosen_device(ui);
    if (subject == nullptr ||
        !begin_table(ui, "summary", {{"", 106}, {"Measured", 100}, {"Reported by the driver"}}))
        return;
    const DeviceReport& device = subject->device.value();
    const auto rates = ui.model.results.rates.find(device.index);
    const bool has_rates = !subject->is_saved && rates != ui.model.results.rates.end();
    for (const SummaryLine& line : summarize_device(device, has_rates ? rates->second : std::nullopt)) {
        ImGui::TableNextColumn();
        text(line.subject, colour::dim);
        ImGui::TableNextColumn();
        text(line.measured, colour::accent);
        if (!line.measured.empty()) mark(ui, "measured:" + line.subject);
        ImGui::TableNextColumn();
        wrapped(line.reported);
    }
    draw_sharing_line(ui, *subject);
    ImGui::EndTable();
}

void draw_format_matrix(Ui& ui) {
    const Subject* subject = chosen_device(ui);
    if (subject == nullptr) return;
    const FormatMatrix matrix = format_matrix(subject->device.value());
    wrapped(matrix.access.empty()
                ? "It has no 2D image formats."
                : "2D images. R: kernels can read it. W: they can write it. +: one kernel can do both.",
            colour::dim);
    const FontScope small(ui.fonts.small);
    constexpr ImGuiTableFlags flags = ImGuiTableFlags_RowBg | ImGuiTableFlags_ScrollX |
                                      ImGuiTableFlags_ScrollY | ImGuiTableFlags_BordersInnerV |
                                      ImGuiTableFlags_SizingFixedFit | ImGuiTableFlags_PadOuterX;
    const std::size_t columns = std::min<std::size_t>(matrix.orders.size(), 63);  // ImGui's limit.
    if (matrix.access.empty() || !ImGui::BeginTable("formats", static_cast<int>(columns) + 1, flags)) return;
    ImGui::TableSetupScrollFreeze(1, 1);
    ImGui::TableNextRow(ImGuiTableRowFlags_Headers);
    ImGui::TableNextColumn();
    for (std::size_t i = 0; i < columns; ++i) {
        ImGui::TableNextColumn();
        text(matrix.orders[i], colour::dim);
    }
    for (const std::string& type : matrix.types) {
        ImGui::TableNextColumn();
        text(type, colour::dim);
        for (std::size_t i = 0; i < columns; ++i) {
            ImGui::TableNextColumn();
            const auto access = matrix.access.find({matrix.orders[i], type});
            if (access == matrix.access.end()) continue;
            text(access->second, access->second.starts_with("RW") ? colour::good : colour::warning);
            mark(ui, fmt::format("format:{} {} {}", matrix.orders[i], type, access->second));
        }
    }
    ImGui::EndTable();
}

}  // namespace klens
