// The launches in order, or the summary by kernel.
#include <fmt/format.h>

#include "model/commands.hpp"
#include "panels/capture_panels.hpp"

namespace klens {
namespace {

void draw_launch_row(Ui& ui, CaptureView& view, std::size_t index, float height) {
    const ImVec2 corner = ImGui::GetCursorScreenPos();
    const float width = ImGui::GetContentRegionAvail().x;
    ImGui::PushID(static_cast<int>(index));
    if (ImGui::InvisibleButton("launch", {std::max(width, 1.0F), height})) view.select(index);
    ImGui::PopID();
    mark(ui, fmt::format("launch:{}", index + 1));
    if (index == view.selected || ImGui::IsItemHovered())
        ImGui::GetWindowDrawList()->AddRectFilled(corner, ImGui::GetItemRectMax(),
                                                  index == view.selected ? colour::selected : colour::card,
                                                  ui.points(4));
    const std::string& kernel = view.recording->launches[index].kernel;
    const float left = ui.points(66);
    const float room = width - left - ui.points(6);
    if (text_width(kernel) > room) tooltip(ui, kernel);
    draw_launch_thumbnail(ui, index, {corner.x + ui.points(3), corner.y + ui.points(3)},
                          {ui.points(56), height - ui.points(6)});
    const float middle = corner.y + height / 2;
    draw_label({corner.x + left, middle - ImGui::GetTextLineHeight()}, kernel, room, colour::text);
    const FontScope small(ui.fonts.small);
    const auto [word, tint] = state_of(view, index);
    draw_label({corner.x + left, middle + ui.points(2)},
               fmt::format("{}   {}", index + 1, launch_time_text(view, index)), room - text_width(word),
               index == view.selected ? colour::text : colour::dim);
    draw_label({corner.x + left + room - text_width(word), middle + ui.points(2)}, word, room, tint);
}

void draw_launches(Ui& ui, CaptureView& view) {
    std::string search = view.search;
    ImGui::SetNextItemWidth(-1);
    if (text_box("##search", search, "Find a kernel, or a number")) view.set_search(search);
    mark(ui, "search");
    ImGui::BeginChild("launches");
    ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {0, 0});
    const float height = ui.points(44);
    ImGuiListClipper clipper;
    clipper.Begin(static_cast<int>(view.listed.size()), height);
    while (clipper.Step()) {
        for (int row = clipper.DisplayStart; row < clipper.DisplayEnd; ++row)
            draw_launch_row(ui, view, view.listed[row], height);
    }
    ImGui::PopStyleVar();
    if (view.listed.empty()) text(view.search.empty() ? "No launches" : "No such launch", colour::dim);
    if (std::exchange(view.wants_scroll, false)) {
        const float top = height * static_cast<float>(std::ranges::lower_bound(view.listed, view.selected) -
                                                      view.listed.begin());
        ImGui::SetScrollY(
            std::min(top, std::max(ImGui::GetScrollY(), top + height - ImGui::GetWindowHeight())));
    }
    ImGui::EndChild();
}

void draw_kernel_summary(Ui& ui, CaptureView& view) {
    Milliseconds all{1e-9};
    for (const capture::KernelSummary& summary : view.kernels) all += summary.total;
    ImGui::BeginChild("kernels");
    for (const capture::KernelSummary& summary : view.kernels) {
        const ImVec2 corner = ImGui::GetCursorScreenPos();
        const ImVec2 size{std::max(ImGui::GetContentRegionAvail().x, 1.0F), ui.points(46)};
        if (ImGui::InvisibleButton(summary.kernel.c_str(), size)) {
            view.set_search(summary.kernel);
            view.select(summary.slowest);
        }
        if (!ImGui::IsItemVisible()) continue;
        mark(ui, "kernel:" + summary.kernel);
        tooltip(ui, fmt::format("{}\nClick for its slowest launch", summary.kernel));
        ImDrawList& list = *ImGui::GetWindowDrawList();
        const bool is_selected = summary.kernel == view.launch().kernel;
        if (is_selected || ImGui::IsItemHovered())
            list.AddRectFilled(corner, ImGui::GetItemRectMax(), is_selected ? colour::selected : colour::card,
                               ui.points(4));
        const float left = corner.x + ui.points(6);
        const float room = size.x - ui.points(12);
        const std::string total = format_time(summary.total);
        draw_label({left, corner.y + ui.points(3)}, summary.kernel, room - text_width(total) - ui.points(8),
                   colour::text);
        draw_label({left + room - text_width(total), corner.y + ui.points(3)}, total, room, colour::text);
        const FontScope small(ui.fonts.small);
        const double share = summary.total / all;
        draw_label(
            {left, corner.y + ui.points(22)},
            fmt::format("{:.0f}%,  {} \u00d7 {}", 100 * share, summary.launches, format_time(summary.median)),
            room, is_selected ? colour::text : colour::dim);
        list.AddRectFilled(
            {left, corner.y + ui.points(39)},
            {left + std::max(room * static_cast<float>(share), 1.0F), corner.y + ui.points(42)},
            colour::accent);
    }
    ImGui::EndChild();
}

}  // namespace

LaunchState state_of(const CaptureView& view, std::size_t launch) {
    const capture::RecordedLaunch& recorded = view.recording->launches[launch];
    if (view.recording->opening.times_only) return {};
    if (!recorded.gap.empty()) return {"not recorded", colour::warning};
    const std::shared_ptr<const Replayed> replayed = view.replay_of(launch);
    if (!replayed) return {recorded.has_result() ? "" : "never ended", colour::error};
    switch (replayed->outcome.status) {
        case capture::Outcome::Status::Matches: return {"same", colour::good};
        case capture::Outcome::Status::Differs: return {"differs", colour::warning};
        case capture::Outcome::Status::Failed: return {"fails", colour::error};
        case capture::Outcome::Status::Skipped: return {"never ended", colour::error};
        case capture::Outcome::Status::Unchecked: break;
    }
    return {"runs", colour::good};
}

std::string launch_time_text(const CaptureView& view, std::size_t launch) {
    const std::shared_ptr<const Replayed> replayed = view.replay_of(launch);
    if (replayed && replayed->outcome.time != Milliseconds{}) return format_time(replayed->outcome.time);
    const capture::RecordedLaunch& recorded = view.recording->launches[launch];
    return recorded.timing ? format_time(recorded.duration()) : "";
}

void draw_label(ImVec2 at, std::string_view content, float width, ImU32 tint) {
    ImGui::GetWindowDrawList()->AddText({std::round(at.x), std::round(at.y)}, tint,
                                        elided(content, width).c_str());
}

void draw_launch_thumbnail(Ui& ui, std::size_t launch, ImVec2 corner, ImVec2 size) {
    CaptureView& view = *ui.model.captured;
    view.wanted_cards.push_back(launch);
    ImDrawList& list = *ImGui::GetWindowDrawList();
    list.AddRectFilled(corner, {corner.x + size.x, corner.y + size.y}, colour::canvas);
    const LaunchCard* card = view.card_of(launch);
    if (card == nullptr || !card->main_argument) return;
    if (!card->thumbnail) {
        const FontScope small(ui.fonts.small);
        return draw_label({corner.x + (size.x - text_width("numbers")) / 2,
                           corner.y + (size.y - ImGui::GetTextLineHeight()) / 2},
                          "numbers", size.x + ui.points(4), colour::dim);
    }
    const auto width = static_cast<float>(card->thumbnail->size().width);
    const auto height = static_cast<float>(card->thumbnail->size().height);
    const float scale = std::min(size.x / width, size.y / height);
    const ImVec2 start{corner.x + (size.x - scale * width) / 2, corner.y + (size.y - scale * height) / 2};
    list.AddImage(texture_id(texture_for(ui, card->thumbnail, [&] { return *card->thumbnail; })), start,
                  {start.x + scale * width, start.y + scale * height});
}

void draw_capture_list(Ui& ui) {
    CaptureView& view = *ui.model.captured;
    if (button(ui, "Launches", !view.by_kernel)) view.by_kernel = false;
    ImGui::SameLine(0, ui.points(2));
    if (button(ui, "By kernel", view.by_kernel)) view.by_kernel = true;
    tooltip(ui, "Each kernel's recorded time, launches and median (K)");
    view.by_kernel ? draw_kernel_summary(ui, view) : draw_launches(ui, view);
}

}  // namespace klens
