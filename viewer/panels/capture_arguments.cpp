// The selected launch: how it has fared, its source, and its arguments.
#include <fmt/format.h>

#include "filter/slider.hpp"
#include "model/commands.hpp"
#include "panels/capture_panels.hpp"

namespace klens {
namespace {

void draw_launch_facts(Ui& ui, const CaptureView& view) {
    const capture::RecordedLaunch& launch = view.launch();
    {
        const FontScope bold(ui.fonts.bold);
        fitted(ui, launch.kernel);
    }
    const capture::Queue& queue = view.recording->queues.at(launch.queue);
    const auto is_set = [](std::uint64_t offset) { return offset != 0; };
    wrapped(
        fmt::format(
            "Launch {}: {} work-items{}{}", view.selected + 1, capture::sizes_text(launch.global),
            launch.local.empty() ? "" : " in groups of " + capture::sizes_text(launch.local),
            std::ranges::any_of(launch.offset, is_set) ? ", from " + capture::sizes_text(launch.offset) : ""),
        colour::dim);
    if (launch.timing)
        fitted(ui, fmt::format("Recorded: {} on {}", format_time(launch.duration()), queue.device),
               colour::dim);
    tooltip(ui, fmt::format("By {} (process {}), on {} with driver {}", queue.program, queue.process,
                            queue.device, queue.driver));
    if (launch.gap.empty() && !launch.has_result())
        wrapped("It had not ended when the capture did, and may have crashed the program.", colour::error);

    const std::shared_ptr<const Replayed> replayed = view.replay_of(view.selected);
    if (!replayed || replayed->outcome.status == capture::Outcome::Status::Skipped) return;
    const capture::Outcome& outcome = replayed->outcome;
    if (outcome.status == capture::Outcome::Status::Failed)
        return wrapped("It fails; the recording is shown.", colour::error);
    const auto verdict = view.verdicts.find(view.selected);
    const bool has_verdict = verdict != view.verdicts.end() && !verdict->second.empty();
    wrapped(fmt::format("{}: {}{}",
                        outcome.edited
                            ? "Edited"
                            : std::array{"Replayed", "Downstream of an edit"}.at(outcome.downstream ? 1 : 0),
                        format_time(outcome.time), has_verdict ? ", " + verdict->second : ""));
    wrapped(outcome.text.empty() ? "The same results as recorded" : capitalised(outcome.text),
            state_of(view, view.selected).tint);
}

void draw_source_controls(Ui& ui, const CaptureView& view) {
    const capture::Build& build = view.recording->build_of(view.launch());
    if (build.units.empty())
        return wrapped(build.binary
                           ? "The capture has only its binary. Capture with --refuse-binaries for the source."
                           : "",
                       colour::dim);
    const std::vector<std::filesystem::path> files = view.files_of_launch();
    if (button(ui, "Edit the source")) press_key(ui.model, "E");
    tooltip(ui, fmt::format("Writes it beside the capture, and replays each save (E)\n\nBuild options: {}",
                            build.units[0].options.empty() ? "none" : build.units[0].options));
    ImGui::SameLine(0, ui.points(4));
    if (button(ui, "Open as a filter")) press_key(ui.model, "Ctrl+L");
    tooltip(ui, "Exports a launch file with its data, and opens that with all of the usual panels (Ctrl+L)");
    for (const std::filesystem::path& file : files) {
        ImGui::PushID(file.c_str());
        const bool is_edited = !view.files.at(file).edit.text.empty();
        if (list_row(ui, file.filename().string() + (is_edited ? ", edited" : ""), false, 0,
                     colour::accent)) {
            ui.model.view.intents.emplace_back(intent::CopyText{file.string()});
            ui.model.view.notice = {"Copied: " + file.string()};
        }
        tooltip(ui, file.string() +
                        "\nClick to copy its path. Ctrl+C copies the command that runs the program with it.");
        ImGui::PopID();
    }
}

/// Returns the layout that has just been typed, if any.
std::optional<capture::PixelLayout> draw_layout_numbers(Ui& ui, const capture::PixelLayout& old,
                                                        std::uint64_t bytes, float half) {
    const std::array names{"width", "height", "pitch", "offset"};
    std::array<Value, 4> values{old.size.width, old.size.height, static_cast<double>(old.pitch),
                                static_cast<double>(old.offset)};
    std::optional<capture::PixelLayout> chosen;
    for (std::size_t i = 0; i < names.size(); ++i) {
        if (i % 2 == 1) ImGui::SameLine();
        const float left = ImGui::GetCursorPosX();
        ImGui::AlignTextToFramePadding();
        text(names.at(i), colour::dim);
        tooltip(ui, i < 2 ? "In pixels" : "In bytes");
        ImGui::SameLine();
        ImGui::SetCursorPosX(left + ui.points(48));
        const Value before = values.at(i);
        value_box(ui, fmt::format("layout:{}", names.at(i)),
                  {.name = names.at(i), .type = {Scalar::Int}, .range = Range{0, INT_MAX}}, values.at(i),
                  half - ui.points(48));
        if (values.at(i) == before) continue;
        chosen = {old.element,
                  old.order,
                  {static_cast<int>(values[0][0]), static_cast<int>(values[1][0])},
                  static_cast<std::uint64_t>(values[2][0]),
                  static_cast<std::uint64_t>(values[3][0])};
        if (i == 0 && old.pitch == old.size.width * old.pixel_bytes())
            chosen = tightly_filling(*chosen, bytes);
        // The rows that no longer fit are left out.
        if (i > 1 && chosen->pitch != 0 && chosen->offset < bytes && !chosen->fits(bytes))
            chosen->size.height = static_cast<int>(
                std::min<std::uint64_t>((bytes - chosen->offset) / chosen->pitch, old.size.height));
    }
    return chosen;
}

void draw_layout_editor(Ui& ui, CaptureView& view, std::size_t index, const capture::ArgumentInfo& info) {
    const std::uint64_t bytes = view.launch().memory(index)->box.bytes();
    const float half = (ImGui::GetContentRegionAvail().x - ImGui::GetStyle().ItemSpacing.x) / 2;
    const auto side =
        static_cast<int>(std::sqrt(static_cast<double>(bytes) / static_cast<double>(info.record.bytes)));
    const capture::PixelLayout old = info.layout.value_or(
        tightly_filling({info.record.members[0].type.component(), "l", {side, 1}}, bytes));
    std::optional<capture::PixelLayout> chosen;
    const auto reshape = [&](NumberType element, const std::string& order, int width) {
        chosen = tightly_filling({element, order, {width, 1}, 0, old.offset}, bytes);
    };
    const auto width_for = [&](std::size_t pixel) { return static_cast<int>(old.pitch / pixel); };
    if (begin_dropdown(ui, "layout:order", info.layout ? (old.order == "l" ? "gray" : old.order) : "a list",
                       half)) {
        if (list_row(ui, "as proposed", false)) view.forget_layout(index);
        if (list_row(ui, "a list", !info.layout)) view.set_layout(index, std::nullopt);
        for (const std::string order : {"l", "rg", "rgb", "bgr", "rgba", "bgra"}) {
            if (list_row(ui, order == "l" ? "gray" : order, info.layout && order == old.order))
                reshape(old.element, order, width_for(old.element.bytes * order.size()));
        }
        ImGui::EndPopup();
    }
    if (info.layout) ImGui::SameLine();
    if (info.layout && begin_dropdown(ui, "layout:type", old.element.name(), half)) {
        for (const char* name :
             {"uchar", "char", "ushort", "short", "uint", "int", "half", "float", "double"}) {
            const NumberType element = number_type(name).value();
            if (list_row(ui, name, element == old.element))
                reshape(element, old.order, width_for(element.bytes * old.order.size()));
        }
        ImGui::EndPopup();
    }
    if (const auto typed = info.layout ? draw_layout_numbers(ui, old, bytes, half) : std::nullopt)
        chosen = typed;
    if (chosen && chosen->fits(bytes)) view.set_layout(index, chosen);
    if (chosen && !chosen->fits(bytes))
        ui.model.view.notice = {fmt::format("{} with a pitch of {} does not fit the buffer's {} bytes",
                                            chosen->text(), chosen->pitch, bytes),
                                true};
}

void draw_memory_argument(Ui& ui, CaptureView& view, std::size_t index, const LaunchCard& card) {
    const capture::ArgumentInfo& info = card.arguments[index];
    const capture::argument::Memory& memory = *view.launch().memory(index);
    const bool is_shown = view.argument.value_or(card.main_argument.value_or(0)) == index;
    const ImVec2 corner = ImGui::GetCursorScreenPos();
    const float width = ImGui::GetContentRegionAvail().x;
    const float line = ImGui::GetTextLineHeight();
    if (ImGui::InvisibleButton("memory", {std::max(width, 1.0F), 2 * line + ui.points(7)}))
        view.argument = index;
    mark(ui, "argument:" + info.name);
    tooltip(ui, fmt::format("{} {}, {}", info.type, info.name, format_bytes(memory.box.bytes())));
    const ImU32 plain = ImGui::IsItemHovered() ? colour::control : colour::card;
    ImGui::GetWindowDrawList()->AddRectFilled(corner, ImGui::GetItemRectMax(),
                                              is_shown ? colour::selected : plain, ui.points(4));
    const float left = corner.x + ui.points(6);
    const float room = width - ui.points(12);
    const std::optional<capture::Producer>& producer = view.producers[view.selected][index];
    std::string role = info.is_written ? "written" : "read";
    if (info.is_written && info.is_read) role = "read and written";
    if (info.is_read && producer) role += fmt::format(", from launch {}", producer->launch + 1);
    draw_label({left, corner.y + ui.points(3)}, info.name, room - text_width(role), colour::text);
    const FontScope small(ui.fonts.small);
    const ImU32 tint = is_shown ? colour::text : colour::dim;
    draw_label({left + room - text_width(role), corner.y + ui.points(5)}, role, room, tint);
    const std::optional<NumberType> entry = info.record.plain();
    draw_label({left, corner.y + line + ui.points(6)},
               fmt::format("{} of {}", memory.image ? "Image" : "Buffer",
                           info.layout ? info.layout->text()
                                       : fmt::format("{} {}", memory.box.bytes() / info.record.bytes,
                                                     entry ? entry->name() : "structs")),
               room, tint);
}

void draw_setting(Ui& ui, CaptureView& view, std::size_t index, const LaunchCard& card) {
    const capture::ArgumentInfo& info = card.arguments[index];
    std::string bytes = card.settings[index];
    capture::Edits{{}, view.values}.apply_values(*view.recording, view.selected, index, bytes);
    for (const Member& member : info.record.members) {
        const auto value_in = [&](std::string_view all) {
            std::string own(all.substr(member.offset, member.type.size()));
            own.resize(member.type.size());
            Value value;
            std::ranges::copy(decode_records(Record(member.type), own), value.numbers.begin());
            // As few digits as give that float.
            for (double& number : value.numbers)
                number = parse_number(capture::number_text(number, member.type)).value_or(number);
            return value;
        };
        const Parameter parameter{.name = info.name + member.path,
                                  .type = member.type,
                                  .default_value = value_in(card.settings[index])};
        const Value before = value_in(bytes);
        Value value = before;
        const float room = ImGui::GetContentRegionAvail().x;
        const bool is_long = member.type.components > 1 || std::abs(parameter.default_value[0]) >= 1e9;
        const float box = is_long ? room * 0.55F : ui.points(84);
        // A wrong size sends a kernel outside its memory, so none is dragged.
        const bool has_slider =
            member.type.components == 1 && std::isfinite(before[0]) &&
            std::abs(parameter.default_value[0]) < 1e9 &&
            (member.type.scalar == Scalar::Float || !capture::names_a_size(parameter.name));
        const float label = has_slider ? (room - box) * 0.52F : room - box - ui.points(6);
        const float left = ImGui::GetCursorPosX();
        const bool is_changed = bytes.compare(member.offset, member.type.size(), card.settings[index],
                                              member.offset, member.type.size()) != 0;
        ImGui::AlignTextToFramePadding();
        fitted(ui, parameter.name, is_changed ? colour::accent : colour::text, label);
        tooltip(ui, fmt::format("{} {}, recorded as {}", member.type.name(), parameter.name,
                                parameter.format(parameter.default_value)));
        ImGui::SameLine();
        ImGui::SetCursorPosX(left + label);
        double position = has_slider ? slider_position(parameter, value[0]) : 0;
        if (has_slider && slider(ui, "slider:" + parameter.name, position, room - box - label - ui.points(6),
                                 ImGui::GetFrameHeight()))
            value = slider_value(parameter, position);
        if (has_slider) ImGui::SameLine();
        ImGui::SetCursorPosX(left + room - box);
        value_box(ui, "value:" + parameter.name, parameter, value, box);
        const auto encoded = [&](const Value& numbers) {
            return encode_records(Record(member.type),
                                  std::span(numbers.numbers).first(member.type.components))
                .substr(0, member.type.components * member.type.bytes);
        };
        if (encoded(value) != encoded(before)) view.set_value(index, member.offset, encoded(value));
    }
}

std::string other_argument_text(const capture::Argument& any, const capture::ArgumentInfo& info) {
    if (const auto* sampler = std::get_if<capture::argument::Sampler>(&any))
        return capture::sampler_text(*sampler);
    if (const auto* local = std::get_if<capture::argument::Local>(&any);
        local != nullptr && !info.type.starts_with("global"))
        return format_bytes(local->bytes) + " of local memory";
    if (std::holds_alternative<capture::argument::Unknown>(any)) return "not recorded";
    return info.record.members.size() > 1 ? "over 256 fields" : "null";
}

void draw_argument_list(Ui& ui, CaptureView& view, const LaunchCard& card) {
    const capture::RecordedLaunch& launch = view.launch();
    const auto is_control = [&](std::size_t i) { return !card.settings[i].empty(); };
    for (std::size_t i = 0; i < card.arguments.size(); ++i) {
        if (launch.memory(i) == nullptr) continue;
        ImGui::PushID(static_cast<int>(i));
        draw_memory_argument(ui, view, i, card);
        if (view.argument.value_or(card.main_argument.value_or(0)) == i && !launch.memory(i)->image)
            draw_layout_editor(ui, view, i, card.arguments[i]);
        ImGui::PopID();
    }
    ImGui::Spacing();
    bool has_controls = false;
    for (std::size_t i = 0; i < card.arguments.size(); ++i) {
        has_controls = has_controls || is_control(i);
        if (is_control(i)) draw_setting(ui, view, i, card);
        if (!is_control(i) && launch.memory(i) == nullptr)
            fitted(ui,
                   fmt::format("{}: {}", card.arguments[i].name,
                               other_argument_text(launch.arguments[i], card.arguments[i])),
                   colour::dim);
    }
    if (!has_controls) return;
    ImGui::Checkbox("In all its launches", &view.edits_whole_kernel);
    mark(ui, "In all its launches");
    tooltip(ui, "The values that you set next apply to every launch of this kernel");
    if (!capture::Edits{{}, view.values}.change_values_of(*view.recording, view.selected)) return;
    same_line_right(button_width("Reset"));
    if (button(ui, "Reset")) view.reset_values();
    tooltip(ui, "Back to the recorded values (R)");
}

}  // namespace

void draw_capture_arguments(Ui& ui) {
    CaptureView& view = *ui.model.captured;
    if (view.recording->launches.empty()) return;
    ImGui::BeginChild("arguments");
    draw_source_controls(ui, view);
    ImGui::Separator();
    if (const LaunchCard* card = view.card_of(view.selected)) draw_argument_list(ui, view, *card);
    ImGui::EndChild();
}

void draw_capture_launch(Ui& ui) {
    if (!ui.model.captured->recording->launches.empty()) draw_launch_facts(ui, *ui.model.captured);
}

}  // namespace klens
