#include "model/bindings.hpp"

#include <fmt/format.h>

#include "filter/binding_notes.hpp"
#include "model/opening.hpp"
#include "panels/widgets.hpp"

namespace klens {
namespace {

/// The stage changes once its rows have been drawn.
using PendingChange = std::function<void()>;

void draw_choices(Ui& ui, const BindingNote& note, Provenance source, PendingChange& change) {
    const auto choose = [&](const std::string& declaration) {
        change = [&model = ui.model, note, declaration] { declare(model, note, declaration); };
        ImGui::CloseCurrentPopup();
    };
    if (ImGui::IsWindowAppearing()) {
        ui.declaration = note.declaration;
        ImGui::SetKeyboardFocusHere();
    }
    const float width = std::max(ui.points(480), ImGui::GetContentRegionAvail().x);
    const float right = ImGui::GetCursorScreenPos().x + width - ui.points(6);
    ImGui::SetNextItemWidth(width);
    if (text_box("##declaration", ui.declaration, "A declaration, as after //:",
                 ImGuiInputTextFlags_EnterReturnsTrue | ImGuiInputTextFlags_AutoSelectAll))
        choose(ui.declaration);
    mark(ui, "declaration");
    if (source == Provenance::Guessed && list_row(ui, "The guess is right", false, 0, colour::good))
        choose(note.declaration);
    for (const BindingChoice& choice : note.choices) {
        const float top = ImGui::GetCursorScreenPos().y;
        if (list_row(ui, choice.declaration, choice.declaration == note.declaration))
            choose(choice.declaration);
        const std::string meaning = elided(choice.meaning, right - ImGui::GetItemRectMax().x - ui.points(16));
        ImGui::GetWindowDrawList()->AddText({right - text_width(meaning), top}, colour::dim, meaning.c_str());
    }
}

void draw_binding_row(Ui& ui, const Stage& stage, const BindingNote& note, PendingChange& change) {
    const bool is_launch = note.name.empty();
    const bool is_set = !is_launch && note.source == Provenance::Guessed && stage.is_set(note.setting);
    const Provenance source = is_set ? Provenance::Declared : note.source;
    const std::string id = fmt::format("{}:{}", note.launch, is_launch ? "launch" : note.name);
    ImGui::TableNextRow();
    ImGui::TableNextColumn();
    ImGui::AlignTextToFramePadding();
    {
        const FontScope font(is_launch ? ui.fonts.bold : ui.fonts.regular);
        fitted(ui, is_launch ? note.kernel : (note.is_macro() ? "" : "  ") + note.name);
    }
    tooltip(ui, note.type);
    if (ImGui::TableGetColumnCount() > 3 && ImGui::TableNextColumn()) fitted(ui, note.type, colour::dim);
    ImGui::TableNextColumn();
    text(provenance_name(source), std::array{colour::error, colour::warning, colour::dim, colour::dim}.at(
                                      static_cast<std::size_t>(source)));
    mark(ui, fmt::format("{}:{}", provenance_name(source), id));
    if (source == Provenance::Guessed) tooltip(ui, guess_text(*stage.filter, note));
    ImGui::TableNextColumn();
    const std::string_view gets = is_set ? "is as you have set it" : std::string_view(note.gets);
    if (!begin_dropdown(ui, "binding:" + id, gets.substr(gets.starts_with("is ") ? 3 : 0),
                        ImGui::GetContentRegionAvail().x))
        return;
    draw_choices(ui, note, source, change);
    ImGui::EndPopup();
}

void draw_setup_bar(Ui& ui, const Filter& filter, PendingChange& change) {
    Model& model = ui.model;
    ImGui::BeginDisabled(filter.notes.empty());
    if (button(ui, "Save launch file")) open_dialog(model, FilePurpose::SaveLaunch);
    ImGui::EndDisabled();
    ImGui::SameLine();
    ImGui::BeginDisabled(filter.given == HostSetup{});
    if (button(ui, "Revert")) change = [&model] { forget_setup(model); };
    ImGui::EndDisabled();
    tooltip(ui, "Drop what was declared here or by flags:" + filter.given.flags());
    ImGui::SameLine();
    const std::vector<std::string> missed = filter.undefined_names();
    const std::string hint =
        fmt::format("Add build options, as in -D {}", missed.empty() ? "N=4" : missed[0] + "=VALUE");
    ImGui::SetNextItemWidth(ImGui::GetContentRegionAvail().x);
    if (text_box("##options", ui.build_options, hint.c_str(), ImGuiInputTextFlags_EnterReturnsTrue))
        change = [&model, options = std::exchange(ui.build_options, {})] {
            add_build_options(model, options);
        };
    mark(ui, "build options");
    const HostSetup& setup = filter.recipe.setup;
    if (const std::string flags = HostSetup{setup.defines, setup.include_folders, setup.options}.flags();
        !flags.empty())
        fitted(ui, trim(flags), colour::dim);
}

}  // namespace

void draw_bindings(Ui& ui) {
    const Stage* stage = ui.model.selected_stage();
    if (stage == nullptr || stage->filter->is_built_in()) {
        wrapped(
            "Select a stage from a .cl or .launch file, to see and change what each of its arguments gets.",
            colour::dim);
        return;
    }
    PendingChange change;
    draw_setup_bar(ui, *stage->filter, change);
    ImGui::PushStyleVar(ImGuiStyleVar_FramePadding, {ui.points(6), ui.points(2)});
    std::vector<Column> columns{{"Argument", 120}, {"Source", 66}, {"Gets"}};
    if (ImGui::GetContentRegionAvail().x > ui.points(680)) columns.insert(columns.begin() + 1, {"Type", 160});
    if (begin_table(ui, "bindings", columns)) {
        for (const BindingNote& note : stage->filter->notes) draw_binding_row(ui, *stage, note, change);
        ImGui::EndTable();
    }
    ImGui::PopStyleVar();
    if (change) change();
}

}  // namespace klens
