// The keys that work while a capture is shown.
#include "model/capture_view.hpp"
#include "model/commands.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

/// It does nothing for a capture with no launches.
std::function<void(Model&)> on_capture(const std::function<void(CaptureView&)>& act) {
    return [act](Model& m) {
        try {
            if (!m.captured->recording->launches.empty()) act(*m.captured);
        } catch (const Error& error) {
            m.view.notice = {capitalised(error.what()), true};
        }
    };
}

Command contents_command(ContentsView view, std::string_view key) {
    return {"Compare", contents_view_names.at(static_cast<std::size_t>(view)), key,
            on_capture([view](CaptureView& c) { c.contents = view; }),
            [view](const Model& m) { return m.captured->contents == view; }};
}

std::function<void(Model&)> stepping_launches(std::ptrdiff_t by) {
    return on_capture([by](CaptureView& c) { c.step(by); });
}

/// `steps` 0 goes to actual size.
std::function<void(Model&)> zooming_contents(int steps) {
    return on_capture([steps](CaptureView& c) {
        if (!c.shown || !c.shown->info.layout) return;
        const Size size = c.shown->info.layout->size;
        c.viewport.zoom_to(steps == 0 ? 1 : stepped_zoom(c.viewport.place(size, c.tile).scale, steps),
                           {c.tile.x + c.tile.width / 2.0, c.tile.y + c.tile.height / 2.0}, size, c.tile);
    });
}

void edit_captured_source(Model& m) {
    on_capture([&](CaptureView& c) {
        c.extract_sources();
        m.view.notice = {.text = "Edit " + c.files_of_launch().at(0).string() + "; each save shows here",
                         .lasts = true,
                         .is_of_save = true};
    })(m);
}

void copy_replace_command(Model& m) {
    on_capture([&](CaptureView& c) {
        if (c.files_of_launch().empty()) throw Error("Edit the source first");
        m.view.intents.emplace_back(intent::CopyText{c.command_with_edit()});
        m.view.notice = {"Copied: " + c.command_with_edit()};
    })(m);
}

void go_to_next_difference(Model& m) {
    if (!m.captured->go_to_difference()) m.view.notice = {"No replayed launch differs from the recording"};
}

}  // namespace

std::span<const Command> capture_commands() {
    constexpr std::ptrdiff_t all = capture::most_commands;
    static const std::vector<Command> table{
        command_for("Ctrl+O"),
        command_for("Ctrl+Shift+S"),
        command_for("Ctrl+Shift+C"),
        {"File", "Open the launch as a filter", "Ctrl+L",
         on_capture([](CaptureView& c) { c.wants_export = true; })},
        {"File", "Copy the --replace command", "Ctrl+C", copy_replace_command},
        command_for("Ctrl+Q"),

        {"Edit", "Edit the source", "E", edit_captured_source},
        {"Edit", "Reset the values", "R", on_capture([](CaptureView& c) { c.reset_values(); })},

        contents_command(ContentsView::Before, "1"),
        contents_command(ContentsView::After, "2"),
        contents_command(ContentsView::Recorded, "3"),
        contents_command(ContentsView::Difference, "4"),
        {"Compare", "Next launch that differs", "W", go_to_next_difference},

        {"View", "Next launch", "Down", stepping_launches(1)},
        {"View", "Previous launch", "Up", stepping_launches(-1)},
        {"View", "20 launches on", "PgDn", stepping_launches(20)},
        {"View", "20 launches back", "PgUp", stepping_launches(-20)},
        {"View", "First launch", "Ctrl+Up", stepping_launches(-all)},
        {"View", "Last launch", "Ctrl+Down", stepping_launches(all)},
        {"View", "Next argument", "Right", on_capture([](CaptureView& c) { c.step_argument(1); })},
        {"View", "Previous argument", "Left", on_capture([](CaptureView& c) { c.step_argument(-1); })},
        {"View", "Numbers", "Y", on_capture([](CaptureView& c) { c.as_numbers = !c.as_numbers; }),
         [](const Model& m) { return m.captured->as_numbers; }},
        {"View", "Fit the window", "F", on_capture([](CaptureView& c) { c.viewport = {}; })},
        {"View", "Actual size", "0", zooming_contents(0)},
        {"View", "Zoom in", "+", zooming_contents(1)},
        {"View", "Zoom out", "-", zooming_contents(-1)},
        command_for("H"),

        {"Measure", "Summary by kernel", "K", on_capture([](CaptureView& c) { c.by_kernel = !c.by_kernel; }),
         [](const Model& m) { return m.captured->by_kernel; }},
        command_for("Shift+J"),
        command_for("F7"),
        command_for("F9"),
        command_for("F10"),
        {"Measure", "Replay all", "F5", on_capture([](CaptureView& c) {
             c.replays_all = true;
             ++c.reruns;
         })},
        {"Measure",
         "Stop the kernel",
         "Ctrl+.",
         on_capture([](CaptureView& c) { c.wants_stop = true; }),
         {},
         [](const Model& m) { return m.captured->replaying_since.has_value(); }},
    };
    return table;
}

}  // namespace klens
