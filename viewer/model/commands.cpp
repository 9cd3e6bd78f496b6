#include "model/commands.hpp"

#include <fmt/format.h>

#include <cmath>

#include "filter/slider.hpp"
#include "model/edits.hpp"
#include "model/opening.hpp"
#include "model/panes.hpp"
#include "model/report.hpp"
#include "model/scene.hpp"

namespace klens {
namespace {

using Action = std::function<void(Model&)>;

Action open_dialog_for(FilePurpose purpose) {
    return [purpose](Model& m) { open_dialog(m, purpose); };
}

Action intending(const Intent& what) {
    return [what](Model& m) { m.view.intents.push_back(what); };
}

Action on_stage(void (*change)(Stage&)) {
    return [change](Model& m) {
        if (Stage* stage = m.selected_stage()) change(*stage);
    };
}

/// `direction` 0 resets it.
Action adjusting(int direction) {
    return [direction](Model& m) {
        const Parameter* parameter = selected_parameter(m);
        if (parameter == nullptr) return;
        Value& value = m.selected_stage()->values[m.view.selection.parameter.value()];
        value = direction == 0 ? parameter->default_value : nudged(*parameter, value, direction);
    };
}

Action cycling_side(std::size_t which) {
    return [which](Model& m) {
        if (m.view.inspector_open) {
            m.results.inspection.cycle(which == 1);
            return;
        }
        const std::vector<Side> choices = side_choices(m);
        const auto now = std::ranges::find(choices, m.view.sides.at(which));
        m.view.sides.at(which) =
            now == choices.end() || now + 1 == choices.end() ? choices.front() : *(now + 1);
    };
}

Action moving_wipe(double distance) {
    return [distance](Model& m) {
        m.view.display.wipe = std::clamp(wipe_position(m, m.view.display.tile.size()) + distance, 0.0, 1.0);
    };
}

/// `steps` 0 goes to actual size.
Action zooming(int steps) {
    return [steps](Model& m) {
        const Size size = m.shown_size();
        const Rect& tile = m.view.display.tile;
        const double scale =
            steps == 0 ? 1 : stepped_zoom(m.view.display.viewport.place(size, tile).scale, steps);
        m.view.display.viewport.zoom_to(scale, {tile.x + tile.width / 2.0, tile.y + tile.height / 2.0}, size,
                                        tile);
    };
}

/// Exposure, or the gain where a difference is shown.
Action brightening(int direction) {
    return [direction](Model& m) {
        Display& display = m.view.display;
        if (m.view.mode == Mode::Difference) {
            display.gain =
                std::clamp(std::exp2(std::round(std::log2(display.gain)) + direction), 1.0, most_gain);
        } else {
            display.exposure_stops =
                std::clamp(display.exposure_stops + 0.5 * direction, -most_stops, most_stops);
        }
    };
}

Action skipping(double seconds) {
    return [seconds](Model& m) {
        if (m.document.picture.video)
            seek_video(m, m.view.playback.sought.value_or(m.document.picture.frame) +
                              std::llround(seconds * m.document.picture.video->rate));
    };
}

Command mode_command(Mode mode, std::string_view key) {
    return {"Compare", mode_names.at(static_cast<std::size_t>(mode)), key,
            [mode](Model& m) { m.view.mode = mode; }, [mode](const Model& m) { return m.view.mode == mode; }};
}

/// The panels lead their group.
std::vector<Command> with_drawers(std::vector<Command> table) {
    auto place = std::ranges::find(table, "Measure", &Command::group);
    for (const DrawerEntry& entry : drawers) {
        const Drawer drawer = entry.drawer;
        place = 1 + table.insert(place, {"Measure", entry.title, entry.key,
                                         [drawer](Model& m) { m.view.panels.toggle(drawer); },
                                         [drawer](const Model& m) { return m.view.panels.shows(drawer); }});
    }
    return table;
}

/// Says which commands have anything to act on.
std::vector<Command> with_conditions(std::vector<Command> table) {
    const auto only_if = [&](std::initializer_list<std::string_view> keys,
                             const std::function<bool(const Model&)>& applies) {
        for (const std::string_view key : keys)
            std::ranges::find(table, key, &Command::key)->applies = applies;
    };
    only_if({"PgDn", "PgUp"}, [](const Model& m) { return !m.document.picture.is_sample(); });
    only_if({"Ctrl+Z"}, [](const Model& m) { return m.document.history.can_undo(); });
    only_if({"Ctrl+Y"}, [](const Model& m) { return m.document.history.can_redo(); });
    only_if({"Ctrl+P", "Down", "Up", "R", "B", "Z", "Delete", "V", "Shift+N", "Shift+F"},
            [](const Model& m) { return m.selected_stage() != nullptr; });
    only_if({"Right", "Left", "Enter", "Backspace"},
            [](const Model& m) { return selected_parameter(m) != nullptr; });
    only_if({"Ctrl+Up"}, [](const Model& m) { return m.view.selection.stage > 0; });
    only_if({"Ctrl+Down"}, [](const Model& m) { return m.view.selection.stage + 1 < m.chain().size(); });
    only_if({"Shift+S"}, [](const Model& m) {
        const Stage* stage = m.selected_stage();
        const std::size_t index = m.view.selection.parameter.value_or(0);
        return stage != nullptr && index < stage->values.size() &&
               can_sweep(stage->filter->parameters[index]);
    });
    only_if({",", "."}, [](const Model& m) { return m.view.mode == Mode::Wipe; });
    only_if({"[", "]", "X", "W"}, [](const Model& m) { return m.view.mode != Mode::Grid; });
    only_if({"Ctrl+R", "Ctrl+Shift+E"}, can_report);
    only_if({"Shift+P", "Shift+."}, has_frames);
    only_if({"Ctrl+M"}, can_export_clip);
    only_if({"Shift+L"}, [](const Model& m) { return !m.chain().empty(); });
    only_if({"Shift+,"}, can_step_back);
    only_if({"Shift+0"}, [](const Model& m) { return changes_with_time(m.chain()); });
    only_if({"Ctrl+Right", "Ctrl+Left"}, [](const Model& m) { return m.document.picture.video.has_value(); });
    only_if({"F7", "F9", "F10"}, [](const Model& m) { return !debugged_code(m).empty(); });
    only_if({"Ctrl+."}, [](const Model& m) { return m.results.busy_since || m.results.progress; });
    only_if({"D"}, [](const Model& m) { return m.is_linked() && m.results.frame->link.devices.size() > 1; });
    only_if({"Ctrl+E", "Ctrl+T"}, [](const Model& m) { return m.results.timings.last() != nullptr; });
    return table;
}

void toggle_flip_map(Model& m) {
    m.view.display.flip_map =
        std::exchange(m.view.mode, Mode::Difference) != Mode::Difference || !m.view.display.flip_map;
}

bool shows_false_colour(const Model& m) {
    const std::shared_ptr<const Frame>& frame = m.results.frame;
    return m.view.display.false_colour.value_or(frame && frame->pane_count() != 0 &&
                                                false_colour_of(m, frame->pane_count() - 1).has_value());
}

void toggle_false_colour(Model& m) {
    std::optional<bool>& choice = m.view.display.false_colour;
    choice = choice ? std::nullopt : std::optional(!shows_false_colour(m));
    const char* chosen = choice == true ? "on for all floats" : "off";
    m.view.notice = {fmt::format("False colour is {}", choice ? chosen : "used where floats are no colours")};
}

void toggle_collapsed(Model& m) {
    const Stage* stage = m.selected_stage();
    if (stage != nullptr && m.view.collapsed.erase(stage->id) == 0) m.view.collapsed.insert(stage->id);
    m.view.selection.parameter.reset();
}

Action exporting_scores(FilePurpose purpose) {
    return [purpose](Model& m) {
        if (can_report(m)) open_dialog(m, purpose);
        if (!can_report(m)) m.view.notice = {"Choose a reference to score against", true};
    };
}

Command toggle_command(std::string_view group, std::string_view label, std::string_view key,
                       bool UiState::*flag) {
    return {group, label, key, [flag](Model& m) { m.view.*flag = !(m.view.*flag); },
            [flag](const Model& m) { return m.view.*flag; }};
}

void copy_command(Model& m) {
    for (const Stage& stage : applied_stages(m.chain())) {
        if (!stage.filter->fault) continue;
        m.view.notice = {fmt::format("Not copied: mend or bypass {} first", stage.filter->name), true};
        return;
    }
    const std::string command = as_command(m);
    m.view.intents.emplace_back(intent::CopyText{command});
    m.view.notice = {"Copied: " + command};
}

void next_device(Model& m) {
    if (!m.is_linked()) return;
    const LinkSummary& link = m.results.frame->link;
    if (link.devices.size() < 2) m.view.notice = {"There is no other OpenCL device"};
    if (link.devices.size() >= 2)
        switch_device(m, (link.device.index + 1) % static_cast<int>(link.devices.size()));
}

void close_topmost(Model& m) {
    if (std::exchange(m.view.help_open, false) || std::exchange(m.view.inspector_open, false)) return;
    m.view.scoring.choosing_region = false;
    if (!std::exchange(m.view.notice, {}).text.empty()) return;
    if (const std::optional<Instrumentation> picture = m.debugging.picture)
        return toggle_debug_picture(m, *picture);
    m.debugging.pixel.reset();
    if (m.view.mode == Mode::Grid) m.view.mode = Mode::Wipe;
}

/// Keys that come in families, which the help overlay lists as one line each.
bool press_family_key(Model& m, std::string_view key) {
    constexpr double stride = 80;
    const std::map<std::string_view, Point> pans{{"Shift+Left", {stride, 0}},
                                                 {"Shift+Right", {-stride, 0}},
                                                 {"Shift+Up", {0, stride}},
                                                 {"Shift+Down", {0, -stride}}};
    if (const auto pan = pans.find(key); pan != pans.end()) {
        m.view.display.viewport.pan_by(pan->second, m.shown_size(), m.view.display.tile);
    } else if (key.size() == 7 && key.starts_with("Shift+") && key[6] >= '1' && key[6] <= '9') {
        adopt_tile(m, static_cast<std::size_t>(key[6] - '1'));
    } else if (key == "Escape") {
        close_topmost(m);
    } else {
        return false;
    }
    return true;
}

}  // namespace

std::span<const Command> commands() {
    using enum FilePurpose;
    static const std::vector<Command> table = with_conditions(with_drawers({
        {"File", "Open a picture or capture...", "Ctrl+O", open_dialog_for(OpenPicture)},
        {"File", "Next in the folder", "PgDn", intending(intent::StepFolder{1})},
        {"File", "Previous in the folder", "PgUp", intending(intent::StepFolder{-1})},
        {"File", "Save the result...", "Ctrl+S", open_dialog_for(SavePicture)},
        {"File", "Export the video, or stop that...", "Ctrl+M", toggle_clip_export},
        {"File", "Save the view...", "Ctrl+Shift+S", [](Model& m) { ask_to_save_view(m, m.view.inspector_open ? "inspector" : "picture"); }},
        {"File", "Copy the view", "Ctrl+Shift+C", [](Model& m) { m.view.capture = {m.view.inspector_open ? "inspector" : "picture"}; }},
        {"File", "Write a report...", "Ctrl+R", exporting_scores(ExportReport)},
        {"File", "Export the scores...", "Ctrl+Shift+E", exporting_scores(ExportScores)},
        {"File", "Load a preset...", "Ctrl+L", open_dialog_for(LoadPreset)},
        {"File", "Save a preset...", "Ctrl+P", open_dialog_for(SavePreset)},
        {"File", "Copy as command", "Ctrl+C", copy_command},
        {"File", "Quit", "Ctrl+Q", intending(intent::Quit{})},

        {"Edit", "Undo", "Ctrl+Z", undo_edit},
        {"Edit", "Redo", "Ctrl+Y", redo_edit},
        {"Edit", "Add a filter...", "A", [](Model& m) { m.view.wants_filter_list = true; }},
        {"Edit", "Add a .cl file...", "Shift+A", open_dialog_for(AddFilter)},
        {"Edit", "Add a preset...", "Ctrl+Shift+L", open_dialog_for(AddPreset)},
        {"Edit", "New filter...", "Ctrl+N", open_dialog_for(NewFilter)},
        {"Edit", "Other chain", "Tab", [](Model& m) { edit_chain(m, 1 - m.view.edited); }},
        {"Edit", "Filter in linear light", "Shift+L", [](Model& m) { set_linear(m.chain(), !is_linear(m.chain())); }, [](const Model& m) { return is_linear(m.chain()); }},
        {"Edit", "Next control", "Down", [](Model& m) { move_selection(m, 1); }},
        {"Edit", "Previous control", "Up", [](Model& m) { move_selection(m, -1); }},
        {"Edit", "Raise the value", "Right", adjusting(1)},
        {"Edit", "Lower the value", "Left", adjusting(-1)},
        {"Edit", "Type the value", "Enter", [](Model& m) { m.view.wants_typing = true; }},
        {"Edit", "Reset the value", "Backspace", adjusting(0)},
        {"Edit", "Reset the stage", "R", on_stage([](Stage& s) { s.values = Stage(s.filter).values; })},
        {"Edit", "Bypass the stage", "B", on_stage([](Stage& s) { s.bypassed = !s.bypassed; })},
        {"Edit", "Collapse the stage", "Z", toggle_collapsed, [](const Model& m) { return m.selected_stage() != nullptr && m.view.collapsed.contains(m.selected_stage()->id); }},
        {"Edit", "Stage earlier", "Ctrl+Up",
         [](Model& m) { move_stage(m, m.view.selection.stage, m.view.selection.stage - 1); }},
        {"Edit", "Stage later", "Ctrl+Down",
         [](Model& m) { move_stage(m, m.view.selection.stage, m.view.selection.stage + 1); }},
        {"Edit", "Remove the stage", "Delete", [](Model& m) { remove_stage(m, m.view.selection.stage); }},

        mode_command(Mode::Flip, "1"),
        mode_command(Mode::Wipe, "2"),
        mode_command(Mode::SideBySide, "3"),
        mode_command(Mode::Difference, "4"),
        mode_command(Mode::Grid, "5"),
        {"Compare", "FLIP's map", "6", toggle_flip_map, [](const Model& m) { return m.view.mode == Mode::Difference && m.view.display.flip_map; }},
        {"Compare", "Left side as reference", "Shift+X", [](Model& m) { set_reference(m, m.view.sides[0]); }},
        {"Compare", "Score a region", "Shift+M", toggle_region, [](const Model& m) { return m.view.scoring.region || m.view.scoring.choosing_region; }},
        {"Compare", "Fit the stage", "Shift+F", fit_selected_stage},
        {"Compare", "Fit the grid", "Shift+G", fit_grid},
        {"Compare", "Sweep the value", "Shift+S",
         [](Model& m) { sweep_parameter(m, m.view.selection.parameter.value_or(0)); }},
        {"Compare", "View the stage", "V", [](Model& m) { toggle_stage_view(m, m.view.selection.stage); }},
        {"Compare", "Pin a snapshot", "P", pin_snapshot},
        {"Compare", "Compare with a file...", "Ctrl+Shift+O",
         [](Model& m) { ask_for_comparison_file(m, 0); }},
        {"Compare", "Change the left side", "[", cycling_side(0)},
        {"Compare", "Change the right side", "]", cycling_side(1)},
        {"Compare", "Swap the sides", "X", [](Model& m) { std::swap(m.view.sides[0], m.view.sides[1]); }},
        {"Compare", "Wipe leftwards", ",", moving_wipe(-0.05)},
        {"Compare", "Wipe rightwards", ".", moving_wipe(0.05)},
        {"Compare", "Go to the worst pixel", "W", jump_to_worst_pixel},

        {"View", "Fit the window", "F", [](Model& m) { m.view.display.viewport = {}; }},
        {"View", "Actual size", "0", zooming(0)},
        {"View", "Zoom in", "+", zooming(1)},
        {"View", "Zoom out", "-", zooming(-1)},
        {"View", "Next channel", "C",
         [](Model& m) {
             m.view.display.channel = static_cast<Channel>(
                 (static_cast<std::size_t>(m.view.display.channel) + 1) % channel_names.size());
         }},
        {"View", "More exposure or gain", "E", brightening(1)},
        {"View", "Less exposure or gain", "Shift+E", brightening(-1)},
        {"View", "Pixel grid", "G", [](Model& m) { m.view.display.pixel_grid = !m.view.display.pixel_grid; },
         [](const Model& m) { return m.view.display.pixel_grid; }},
        {"View", "False colour for floats", "Shift+C", toggle_false_colour, shows_false_colour},
        {"View", "Play or pause", "Shift+P", toggle_playing},
        {"View", "Reset what filters remember", "Shift+0", reset_history},
        {"View", "Next frame", "Shift+.", [](Model& m) { step_video(m, 1); }},
        {"View", "Previous frame", "Shift+,", [](Model& m) { step_video(m, -1); }},
        {"View", "Forward 5 s", "Ctrl+Right", skipping(5)},
        {"View", "Back 5 s", "Ctrl+Left", skipping(-5)},
        toggle_command("View", "Keys", "H", &UiState::help_open),

        {"Measure", "Find faults", "F7", toggle_fault_search},
        {"Measure", "Step back", "F9", [](Model& m) { move_step(m, -1); }},
        {"Measure", "Step forwards", "F10", [](Model& m) { move_step(m, 1); }},
{"Measure", "Stop the kernel", "Ctrl+.", intending(intent::StopKernel{})},
        {"Measure", "Run again", "F5", intending(intent::RunAgain{})},
        {"Measure", "Tune the stage", "Shift+N", start_tuning},
        toggle_command("Measure", "Device inspector", "I", &UiState::inspector_open),
        toggle_command("Measure", "Rerun continuously", "Shift+R", &UiState::continuous),
        toggle_command("Measure", "Time fused filters apart", "Shift+T", &UiState::apart),
        {"Measure", "Share or copy", "S",
         [](Model& m) { switch_transport(m, !(m.results.frame && m.results.frame->link.is_shared())); }},
        {"Measure", "Next device", "D", next_device},
        {"Measure", "Check sharing", "Shift+I", intending(intent::CheckSharing{})},
        {"Measure", "Find the fastest device", "Shift+D", intending(intent::RankDevices{})},
        {"Measure", "Export the timings...", "Ctrl+E", open_dialog_for(ExportCsv)},
        {"Measure", "Export a trace...", "Ctrl+T", open_dialog_for(ExportTrace)},
    }));
    return table;
}

const Command& command_for(std::string_view key) {
    return *std::ranges::find(commands(), key, &Command::key);
}

bool press_key(Model& model, std::string_view key) {
    static const std::map<std::string_view, std::string_view> synonyms{
        {"Ctrl+Shift+Z", "Ctrl+Y"}, {"F1", "H"}, {"Shift+/", "H"}, {"=", "+"}, {"Shift+=", "+"}};
    if (const auto synonym = synonyms.find(key); synonym != synonyms.end()) key = synonym->second;
    const std::span<const Command> table = commands(model);
    const auto command = std::ranges::find(table, key, &Command::key);
    if (command == table.end())
        return (!model.shows_capture() || key == "Escape") && press_family_key(model, key);
    command->run(model);
    return true;
}

bool key_repeats(std::string_view key) {
    constexpr std::array<std::string_view, 14> endings{
        "Left", "Right", "Up", "Down", "PgDn", "+", "=", "-", ",", ".", "Ctrl+Z", "Ctrl+Y", "F9", "F10"};
    return std::ranges::any_of(endings, [&](std::string_view ending) { return key.ends_with(ending); });
}

}  // namespace klens
