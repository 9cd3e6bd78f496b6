#include <fmt/chrono.h>
#include <fmt/format.h>

#include "panels/widgets.hpp"

namespace klens {
namespace {

ImU32 verdict_tint(const Build& build) {
    if (!build.failure.empty()) return colour::error;
    if (!build.verdict) return colour::dim;
    const Speedup& speedup = build.verdict->speedup;
    if (build.verdict->difference.largest != 0 || (!speedup.is_noise && !speedup.is_faster()))
        return colour::warning;
    return speedup.is_faster() ? colour::good : colour::text;
}

std::string verdict_help(const Build& build) {
    if (!build.verdict) return build.failure;
    const Speedup& speedup = build.verdict->speedup;
    return fmt::format("{} against {}: medians of {} runs each, taken in turn, without conversions.\n{}",
                       format_time(speedup.candidate), format_time(speedup.baseline), speedup.pairs,
                       build.conditions);
}

/// The first build has no verdict, but others were timed against it.
std::string build_time(const Model& model, std::size_t index) {
    if (const auto& own = model.results.builds[index].verdict) return format_time(own->speedup.candidate);
    for (const Build& later : model.results.builds) {
        if (later.against == index && later.verdict) return format_time(later.verdict->speedup.baseline);
    }
    return "";
}

void draw_build_actions(Ui& ui, std::size_t index) {
    Model& model = ui.model;
    const auto action = [&](const char* label, bool on, std::string_view help) {
        const bool pressed = button(ui, label, on);
        mark(ui, fmt::format("{}:{}", label, model.results.builds[index].number));
        tooltip(ui, help);
        ImGui::SameLine(0, ui.points(2));
        return pressed;
    };
    const Side side{Side::Kind::Build, index};
    const Side present{Side::Kind::Result, model.view.edited};
    const std::array sides = model.view.sides;
    if (action("Pin", model.results.builds[index].pinned,
               "Measure the newest build, and later ones, against this"))
        toggle_pin(model, index);
    if (action("Compare", sides[0] == side, "Show it on the left, and the present code on the right"))
        model.view.sides = {sides[0] == side ? Side{} : side, present};
    if (action("View", sides[1] == side, "Show it on the right"))
        model.view.sides[1] = sides[1] == side ? present : side;
    if (model.view.sides != sides && model.view.mode == Mode::Grid) model.view.mode = Mode::Wipe;
}

}  // namespace

void draw_verdict(Ui& ui, const Filter& filter) {
    const std::vector<std::size_t> builds = builds_of(ui.model, filter);
    if (builds.size() < 2) return;
    const Build& build = ui.model.results.builds[builds[0]];
    if (build.filter->source_digest != filter.source_digest) return;
    wrapped(fmt::format("Build {}, {}", build.number, verdict_text(ui.model, builds[0])),
            verdict_tint(build));
    mark(ui, "verdict");
    if (ImGui::IsItemClicked()) ui.model.view.panels.show(Drawer::Builds);
    tooltip(ui, verdict_help(build));
}

void draw_builds(Ui& ui) {
    Model& model = ui.model;
    const Stage* stage = model.selected_stage();
    std::vector<std::size_t> builds =
        stage != nullptr ? builds_of(model, *stage->filter) : std::vector<std::size_t>{};
    if (builds.empty() && !model.results.builds.empty())
        builds = builds_of(model, *model.results.builds.back().filter);
    if (builds.empty()) {
        wrapped(
            "Each save of your own .cl file is listed here, with its speed and pixels against the one "
            "before. "
            "'klens new NAME' writes a file to start from.",
            colour::dim);
        return;
    }
    const bool roomy = ImGui::GetContentRegionAvail().x > ui.points(600);
    const std::string title =
        roomy ? "Verdict on " + model.results.builds[builds[0]].filter->name : "Verdict";
    ImGui::PushStyleVar(ImGuiStyleVar_FramePadding, {ImGui::GetStyle().FramePadding.x, 0});
    if (begin_table(
            ui, "builds",
            {{"#", 16, true}, {"Saved", 60, false, 2}, {"Time", 66, true, 1}, {title.c_str()}, {"", 164}})) {
        for (const std::size_t index : builds) {
            const Build& build = model.results.builds[index];
            ImGui::PushID(build.number);
            ImGui::TableNextColumn();
            right_aligned(std::to_string(build.number));
            ImGui::TableNextColumn();
            text(fmt::format("{:%H:%M:%S}", fmt::localtime(std::chrono::system_clock::to_time_t(build.made))),
                 colour::dim);
            number_cell(ui, build_time(model, index), colour::text, verdict_help(build));
            ImGui::TableNextColumn();
            wrapped(verdict_text(model, index), verdict_tint(build));
            ImGui::TableNextColumn();
            draw_build_actions(ui, index);
            ImGui::PopID();
        }
        ImGui::EndTable();
    }
    ImGui::PopStyleVar();
}

}  // namespace klens
