// The Source panel's controls. source_lines.cpp has its text.
#include <fmt/format.h>

#include "model/commands.hpp"
#include "model/debugging.hpp"
#include "panels/widgets.hpp"

namespace klens {
namespace {

using Topic = DebugTask::Topic;
using Purpose = Instrumentation::Purpose;

void draw_source_header(Ui& ui, const SourceListing& listing) {
    Model& model = ui.model;
    const float gap = ui.points(2);
    const float buttons =
        button_width("Branches") + button_width("Find faults") + ImGui::GetFrameHeight() + 2 * gap;
    const std::string name = std::filesystem::path(listing.file).filename().string();
    const float room = std::max(ImGui::GetContentRegionAvail().x - buttons - ui.points(8), ui.points(30));
    if (listing.files.size() < 2) {
        ImGui::AlignTextToFramePadding();
        fitted(ui, name, colour::text, room);
    } else if (begin_dropdown(ui, "source file", name, std::min(room, button_width(name) + ui.points(20)))) {
        for (const std::string& file : listing.files) {
            if (list_row(ui, std::filesystem::path(file).filename().string(), file == listing.file))
                show_line(model, {file, 0});
        }
        ImGui::EndPopup();
    }
    same_line_right(buttons);
    const Instrumentation branches{Purpose::Branches};
    if (button(ui, "Branches", model.debugging.picture == branches)) toggle_debug_picture(model, branches);
    tooltip(ui, "Show where neighbouring pixels took different branches");
    ImGui::SameLine(0, gap);
    if (button(ui, "Find faults", model.debugging.seeks_faults)) toggle_fault_search(model);
    tooltip(ui, "Stray accesses, NaN, unwritten local memory and what is undefined, on this picture (F7)");
    ImGui::SameLine(0, gap);
    if (icon_button(ui, "close source", Icon::Close, "Close (Shift+J)"))
        model.view.panels.toggle(Drawer::Source);
}

void draw_step_bar(Ui& ui) {
    Model& model = ui.model;
    const DebugResult* trace = debug_result(model, Topic::Trace);
    if (trace == nullptr || trace->steps.empty()) {
        ImGui::AlignTextToFramePadding();
        fitted(ui,
               model.debugging.pixel && model.debugging.is_waiting
                   ? "Tracing..."
                   : "Click a pixel for its values, or a variable for its picture",
               colour::dim);
        ImGui::SameLine();
        ImGui::Dummy({0, ImGui::GetFrameHeight()});
        return;
    }
    if (button(ui, "Back")) move_step(model, -1);
    tooltip(ui, "One step back (F9)");
    ImGui::SameLine(0, ui.points(2));
    if (button(ui, "Step")) move_step(model, 1);
    tooltip(ui, "One step forwards (F10)");
    const std::size_t count = trace->steps.size();
    const std::string widest = fmt::format("{0} of {0}", count);
    const auto last = static_cast<double>(std::max<std::size_t>(count - 1, 1));
    double position = static_cast<double>(current_step(model, *trace)) / last;
    ImGui::SameLine();
    if (slider(ui, "steps", position,
               std::max(ImGui::GetContentRegionAvail().x - text_width(widest) - ui.points(14), ui.points(20)),
               ImGui::GetFrameHeight()))
        go_to_step(model, std::lround(position * last));
    ImGui::SameLine();
    ImGui::AlignTextToFramePadding();
    right_aligned(fmt::format("{} of {}", current_step(model, *trace) + 1, count), colour::dim);
}

std::string traced_item_text(const Model& model, const DebugResult& result) {
    const StepPlace now = result.steps[current_step(model, result)];
    const debug::Trace& trace = result.answer.traces[now.trace];
    return fmt::format("Pixel ({}, {}) of {}: work-item {}{}{}", trace.pixel.x, trace.pixel.y, trace.pass,
                       debug::place_text(trace.work_item),
                       trace.lane ? fmt::format(", lane {}", *trace.lane) : "",
                       trace.steps[now.step].other_pixel ? ", now at another pixel" : "");
}

/// What is traced, and what has gone wrong or been found.
std::vector<std::pair<std::string, ImU32>> remarks_on(const Model& model) {
    std::vector<std::pair<std::string, ImU32>> remarks;
    const auto add = [&](const std::string& words, ImU32 tint) {
        if (std::ranges::count(remarks, std::pair(words, tint)) == 0) remarks.emplace_back(words, tint);
    };
    for (const Topic topic : {Topic::Trace, Topic::Picture, Topic::Faults}) {
        const DebugResult* result = debug_result(model, topic);
        if (result == nullptr) continue;
        if (!result->error.empty()) add(capitalised(std::string(lines_of(result->error)[0])), colour::error);
        if (!result->steps.empty()) add(traced_item_text(model, *result), colour::dim);
        for (const std::string& note : result->answer.notes) add(note, colour::warning);
        std::vector<std::string> places;
        for (const debug::Fault& fault : result->answer.faults) places.push_back(fault.place.text());
        if (topic == Topic::Faults && result->error.empty())
            add(places.empty() ? "No fault found on this picture"
                               : counted(places.size(), "fault", "faults") + ", at " + join(places),
                places.empty() ? colour::good : colour::error);
    }
    const Debugging& state = model.debugging;
    if (state.is_waiting && state.seeks_faults && debug_result(model, Topic::Faults) == nullptr)
        add("Looking for faults...", colour::dim);
    if (const DebugResult* shown = debug_result(model, Topic::Picture);
        state.is_waiting && state.picture &&
        (shown == nullptr || shown->task.question.picture != state.picture))
        add("Making the picture...", colour::dim);
    return remarks;
}

void draw_watch_box(Ui& ui, const SourceListing& listing) {
    Debugging& state = ui.model.debugging;
    const std::string hint = state.line > 0 ? fmt::format("An expression to show, after line {}", state.line)
                                            : "Select a line, and type an expression to show";
    ImGui::BeginDisabled(state.line <= 0);
    ImGui::SetNextItemWidth(ImGui::GetContentRegionAvail().x -
                            (state.picture ? button_width("Show the result") + ui.points(2) : 0));
    const bool entered = text_box("##watch", state.typed, hint.c_str(), ImGuiInputTextFlags_EnterReturnsTrue);
    mark(ui, "watch");
    ImGui::EndDisabled();
    const Instrumentation typed{Purpose::Watch, {listing.file, state.line}, std::string(trim(state.typed))};
    if (entered && !typed.expression.empty() && state.picture != typed) toggle_debug_picture(ui.model, typed);
    if (!state.picture) return;
    ImGui::SameLine(0, ui.points(2));
    if (button(ui, "Show the result")) toggle_debug_picture(ui.model, Instrumentation(*state.picture));
    tooltip(ui, "In place of the debugger's picture (Escape); or hold Space");
}

}  // namespace

void draw_source(Ui& ui) {
    const std::shared_ptr<const SourceListing> listing = source_listing(ui.model);
    if (!listing)
        return wrapped(ui.model.shows_capture() ? "The capture has no source of this launch."
                                                : "Select a stage, to see its source.",
                       colour::dim);
    draw_source_header(ui, *listing);
    draw_step_bar(ui);
    const auto remarks = remarks_on(ui.model);
    const ImVec2 room = ImGui::GetContentRegionAvail();
    const float spacing = ImGui::GetStyle().ItemSpacing.y;
    float foot = ImGui::GetFrameHeight() + spacing;
    for (const auto& remark : remarks)
        foot += ImGui::CalcTextSize(remark.first.c_str(), nullptr, false, room.x).y + spacing;

    ImGui::PushStyleColor(ImGuiCol_ChildBg, colour::canvas);
    const bool is_visible = ImGui::BeginChild("lines", {0, std::max(room.y - foot, room.y / 3)}, {},
                                              ImGuiWindowFlags_HorizontalScrollbar);
    ImGui::PopStyleColor();
    if (is_visible) draw_source_lines(ui, *listing);
    ImGui::EndChild();
    for (const auto& [words, tint] : remarks) {
        wrapped(words, tint);
        ui.source_rows.push_back(words);
    }
    draw_watch_box(ui, *listing);
}

}  // namespace klens
