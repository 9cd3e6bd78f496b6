// One argument's contents, as a picture or as numbers.
#include <fmt/format.h>

#include "gui/imgui_compat.hpp"
#include "model/commands.hpp"
#include "panels/capture_panels.hpp"

namespace klens {
namespace {

constexpr std::uint64_t most_listed_entries = 50'000;

std::string numbers_text(const std::vector<double>& numbers, const Record& record) {
    std::vector<std::string> parts;
    for (std::size_t i = 0; i < std::min<std::size_t>(numbers.size(), 16);) {
        for (const Member& member : record.members) {
            for (int c = 0; c < member.type.components && i < numbers.size(); ++c)
                parts.push_back(capture::number_text(numbers[i++], member.type));
        }
    }
    return join(parts, "  ");
}

void probe_contents(Ui& ui, const ShownContents& shown, Point at) {
    const capture::PixelLayout& layout = shown.info.layout.value();
    if (at.x < 0 || at.y < 0 || at.x >= layout.size.width || at.y >= layout.size.height) return;
    const auto x = static_cast<int>(at.x);
    const auto y = static_cast<int>(at.y);
    ui.probe = fmt::format("({}, {})", x, y);
    for (const auto& [name, bytes] :
         {std::pair("before", &shown.before), {"after", &shown.after}, {"recorded", &shown.recorded}}) {
        if (!bytes->empty())
            ui.probe += fmt::format("    {} {}", name,
                                    numbers_text(layout.pixel(*bytes, x, y), Record(layout.element)));
    }
}

void draw_contents_picture(Ui& ui, CaptureView& view, const ShownContents& shown) {
    const ImVec2 corner = ImGui::GetWindowPos();
    const ImVec2 room = ImGui::GetWindowSize();
    const Canvas canvas{corner, room, ui.pixel_ratio};
    const Size size = shown.info.layout.value().size;
    view.tile = {0, 0, static_cast<int>(room.x * ui.pixel_ratio), static_cast<int>(room.y * ui.pixel_ratio)};
    ImGui::SetCursorScreenPos(corner);
    ImGui::InvisibleButton("canvas", room);
    const ImGuiIO& io = ImGui::GetIO();
    if (ImGui::IsItemActive() && ImGui::IsMousePosValid() && (io.MouseDelta.x != 0 || io.MouseDelta.y != 0))
        view.viewport.pan_by({io.MouseDelta.x * ui.pixel_ratio, io.MouseDelta.y * ui.pixel_ratio}, size,
                             view.tile);
    if (ImGui::IsItemHovered() && io.MouseWheel != 0)
        view.viewport.zoom_to(stepped_zoom(view.viewport.place(size, view.tile).scale, io.MouseWheel),
                              canvas.to_scene(io.MousePos), size, view.tile);
    const Placement placement = view.viewport.place(size, view.tile);
    ImGui::GetWindowDrawList()->AddImage(
        texture_id(texture_for(ui, shown.picture, [&] { return *shown.picture; })),
        canvas.to_window(placement.origin),
        canvas.to_window(placement.to_screen({size.width + 0.0, size.height + 0.0})));
    if (ImGui::IsItemHovered()) probe_contents(ui, shown, placement.to_picture(canvas.to_scene(io.MousePos)));
    if (is_clicked_in_place() && ui.model.view.panels.shows(Drawer::Source)) {
        const Point at = placement.to_picture(canvas.to_scene(io.MousePos));
        pick_pixel(ui.model, {static_cast<int>(std::floor(at.x)), static_cast<int>(std::floor(at.y))}, size);
    }
    draw_traced_pixels(ui, canvas, placement, size);
    const ImVec2 origin = canvas.to_window(placement.origin);
    const double scale = placement.scale / ui.pixel_ratio;
    ui.landmarks["pane:1"] = {static_cast<int>(origin.x), static_cast<int>(origin.y),
                              static_cast<int>(size.width * scale), static_cast<int>(size.height * scale)};
    const float margin = ui.points(8);
    badge(ui, {corner.x + margin, corner.y + margin}, {0, 0}, shown.caption, room.x - 2 * margin);
    if (!shown.legend.empty())
        badge(ui, {corner.x + room.x - margin, corner.y + room.y - margin}, {1, 1}, shown.legend,
              room.x - 2 * margin);
}

void draw_entry_row(Ui& ui, const ShownContents& shown, const Record& record, std::uint64_t entry) {
    const std::optional<capture::PixelLayout>& layout = shown.info.layout;
    const auto x = static_cast<int>(layout ? entry % layout->size.width : 0);
    const auto y = static_cast<int>(layout ? entry / layout->size.width : 0);
    const auto text_in = [&](std::string_view bytes) {
        if (bytes.empty()) return std::string();
        return numbers_text(layout ? layout->pixel(bytes, x, y)
                                   : decode_records(record, bytes.substr(entry * record.bytes, record.bytes)),
                            record);
    };
    ImGui::TableNextRow();
    number_cell(ui, layout ? fmt::format("{}, {}", x, y) : std::to_string(entry), colour::dim);
    const std::array cells{text_in(shown.before), text_in(shown.after), text_in(shown.recorded)};
    const std::array tints{colour::dim, cells[1] != cells[0] ? colour::text : colour::dim,
                           cells[2] != cells[1] ? colour::warning : colour::dim};
    for (std::size_t i = 0; i < (shown.recorded.empty() ? 2 : 3); ++i) {
        ImGui::TableNextColumn();
        fitted(ui, cells.at(i), tints.at(i));
    }
}

void draw_contents_numbers(Ui& ui, CaptureView& view, const ShownContents& shown) {
    const std::optional<capture::PixelLayout>& layout = shown.info.layout;
    const Record record = layout ? Record(layout->element) : shown.info.record;
    const std::uint64_t count = layout ? layout->size.area() : shown.before.size() / record.bytes;
    imgui::begin_padded_child("numbers", {0, 0}, ImGuiWindowFlags_NoScrollbar);
    ImGui::AlignTextToFramePadding();
    fitted(ui, fmt::format("{}: {}", shown.info.name,
                           layout ? counted(count, "pixel", "pixels") : counted(count, "entry", "entries")));
    view.first_entry = std::min(view.first_entry, std::max<std::uint64_t>(count, 1) - 1);
    if (count > 100) {
        same_line_right(text_width("From") + ui.points(90) + ImGui::GetStyle().ItemSpacing.x);
        text("From", colour::dim);
        ImGui::SameLine();
        Value first(static_cast<double>(view.first_entry));
        value_box(ui, "first entry", {.name = "the first entry", .type = {Scalar::Uint}}, first,
                  ui.points(90));
        view.first_entry = std::min(static_cast<std::uint64_t>(first[0]), count - 1);
    }
    std::vector<Column> columns{{layout ? "pixel" : "entry", 84, true}, {"before"}, {"after"}};
    if (!shown.recorded.empty()) columns.push_back({"recorded"});
    if (begin_table(ui, "entries", columns)) {
        ImGuiListClipper clipper;
        clipper.Begin(static_cast<int>(std::min(count - view.first_entry, most_listed_entries)));
        while (clipper.Step()) {
            for (std::uint64_t entry = view.first_entry + clipper.DisplayStart;
                 entry < view.first_entry + clipper.DisplayEnd; ++entry)
                draw_entry_row(ui, shown, record, entry);
        }
        ImGui::EndTable();
    }
    ImGui::EndChild();
    ui.captions.push_back(shown.info.name + ", as numbers");
}

/// Why there is nothing to show, if that is to last.
std::string lack_of_contents(const CaptureView& view) {
    if (view.recording->launches.empty()) return "The capture has no launches";
    if (view.recording->opening.times_only)
        return "The capture was made with --times-only, so it holds no memory";
    if (!view.launch().gap.empty()) return "Not recorded: " + view.launch().gap;
    const LaunchCard* card = view.card_of(view.selected);
    return card != nullptr && !card->main_argument ? "The launch has no memory among its arguments" : "";
}

/// What is wrong with the edits, along the foot.
void draw_capture_fault(Ui& ui, ImVec2 size) {
    const std::string fault = ui.model.fault();
    if (fault.empty()) return;
    const FontScope code(ui.fonts.code);
    const ImVec2 padding = ImGui::GetStyle().WindowPadding;
    const float height = std::min(
        ImGui::CalcTextSize(fault.c_str(), nullptr, false, size.x - 3 * padding.x).y + 2 * padding.y + 2,
        size.y / 2);
    ImGui::SetCursorPos({0, size.y - height});
    ImGui::PushStyleColor(ImGuiCol_ChildBg, colour::card);
    imgui::begin_padded_child("fault", {size.x, height});
    wrapped(fault, colour::error);
    ImGui::EndChild();
    ImGui::PopStyleColor();
    mark(ui, "fault");
}

}  // namespace

void draw_capture_contents(Ui& ui, ImVec2 size) {
    CaptureView& view = *ui.model.captured;
    ImGui::PushStyleColor(ImGuiCol_ChildBg, colour::canvas);
    ImGui::BeginChild("contents", size, {},
                      ImGuiWindowFlags_NoScrollbar | ImGuiWindowFlags_NoScrollWithMouse);
    ImGui::PopStyleColor();
    if (const std::string lack = lack_of_contents(view); !lack.empty()) {
        badge(ui, {ImGui::GetWindowPos().x + size.x / 2, ImGui::GetWindowPos().y + size.y / 2}, {0.5, 0.5},
              lack, size.x, colour::dim);
    } else if (const DebugResult* watch = debug_result(ui.model, DebugTask::Topic::Picture);
               watch != nullptr && watch->contents && !ui.model.view.display.flipped) {
        draw_contents_picture(ui, view, *watch->contents);
    } else if (const std::shared_ptr<const ShownContents> shown = view.shown) {
        shown->picture && !view.as_numbers ? draw_contents_picture(ui, view, *shown)
                                           : draw_contents_numbers(ui, view, *shown);
    }
    draw_capture_fault(ui, size);
    ImGui::EndChild();
    mark(ui, "picture");
}

void draw_capture_bar(Ui& ui) {
    CaptureView& view = *ui.model.captured;
    if (!lack_of_contents(view).empty()) return;
    constexpr std::array help{"As the launch found it; or hold Space (1)", "As the launch left it (2)",
                              "As the launch left it in the program (3)",
                              "Between the replay and the recording, or else between after and before (4)"};
    const bool has_picture = !view.shown || view.shown->picture;
    const bool shows_picture = has_picture && !view.as_numbers;
    for (std::size_t i = 0; i < help.size() && has_picture; ++i) {
        const auto choice = static_cast<ContentsView>(i);
        if (choice == ContentsView::Recorded && view.replayed.empty() && view.contents != choice) continue;
        if (button(ui, std::string(contents_view_names.at(i)), shows_picture && view.contents == choice)) {
            view.contents = choice;
            view.as_numbers = false;
        }
        tooltip(ui, help.at(i));
        ImGui::SameLine(0, ui.points(2));
    }
    if (button(ui, "Numbers", !shows_picture)) view.as_numbers = has_picture && !view.as_numbers;
    tooltip(ui, "As a table (Y)");
    if (!shows_picture || !view.shown) return;
    const std::string zoom = fmt::format(
        "{:.0f}%", 100 * view.viewport.place(view.shown->info.layout.value().size, view.tile).scale);
    const float width = text_width(zoom) + button_width("Fit") + button_width("1:1") +
                        ImGui::GetStyle().ItemSpacing.x + ui.points(2);
    if (ImGui::GetItemRectMax().x + width + ui.points(8) > ImGui::GetWindowPos().x + ImGui::GetWindowWidth())
        return;
    same_line_right(width);
    text(zoom, colour::dim);
    ImGui::SameLine();
    if (button(ui, "Fit", !view.viewport.zoom)) press_key(ui.model, "F");
    ImGui::SameLine(0, ui.points(2));
    if (button(ui, "1:1", view.viewport.zoom == 1.0)) press_key(ui.model, "0");
}

}  // namespace klens
