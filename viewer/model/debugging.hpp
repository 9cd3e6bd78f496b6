#pragma once

#include "debugger/answer.hpp"
#include "model/source_listing.hpp"
#include "model/ui_state.hpp"
#include "replay/debugged_launch.hpp"

// The Source panel's state: what is asked of the selected stage or launch, and what has been answered.
namespace klens {

struct Model;
struct ShownContents;

/// All that an answer depends on.
struct DebugTask {
    enum class Topic : std::uint8_t { Trace, Picture, Faults };

    Topic topic = Topic::Trace;
    std::string code;  ///< Changes with the source.
    View view;
    std::optional<PaneRequest> other;
    std::optional<capture::DebuggedLaunch> launch;
    std::string device;
    debug::Question question;

    bool operator==(const DebugTask&) const = default;
};

struct StepPlace {
    std::size_t trace = 0;
    std::size_t step = 0;
};

struct DebugResult {
    DebugResult(DebugTask asked, debug::Answer given, std::string failure);

    DebugTask task;
    debug::Answer answer;
    std::string error;
    std::vector<StepPlace> steps;  ///< Of all its traces.
    std::map<SourceLine, std::vector<std::size_t>>
        runs;                                       ///< In `steps`. A statement's further lines have none.
    std::shared_ptr<const WatchedValues> values;    ///< Of its picture;
    std::shared_ptr<const ShownContents> contents;  ///< or that, for a capture's view.

    [[nodiscard]] const debug::Step& step(std::size_t index) const {
        return answer.traces[steps[index].trace].steps[steps[index].step];
    }
};

struct SourceListing {
    std::string code;  ///< As in DebugTask.
    std::string kernel;
    std::string main_file;
    std::vector<std::string> files;
    std::string file;
    std::vector<std::vector<SourceWord>> lines;
};

struct Debugging {
    std::optional<debug::Pixel> pixel;
    Size picked_in;  ///< The size of the picture that was on show.
    std::optional<Instrumentation> picture;
    Mode earlier_mode = Mode::Wipe;  ///< Before that picture took the window.
    bool seeks_faults = false;
    std::optional<std::size_t> step;  ///< Unset: the one that writes the pixel.

    std::optional<double> width_share;  ///< The panel's, beside the picture.
    std::string file;                   ///< Empty: the kernel's own.
    int line = 0;                       ///< For a typed expression.
    std::string typed;
    bool wants_scroll = false;
    std::shared_ptr<const SourceListing> listing;
    bool is_outdated = false;  ///< A file has been saved since that was read.

    std::array<std::shared_ptr<const DebugResult>, 3> results;  ///< By topic.
    std::shared_ptr<const DebugResult> diagnosis;               ///< Of a crash or a stop.
    bool is_waiting = false;
};

/// Changes with the source that is debugged. Empty if there is none.
std::string debugged_code(const Model& model);
/// Null unless there is a stage or a launch with a source. It is read again once that changes.
std::shared_ptr<const SourceListing> source_listing(Model& model);
/// The compiler's and the debugger's, for the listed file.
std::multimap<int, LineMessage> line_messages(const Model& model);

/// What is asked, and has no answer that still holds.
std::optional<DebugTask> next_debug_task(const Model& model);
/// After a crash or a stop, whether or not it has been answered.
std::optional<DebugTask> diagnosis_task(const Model& model);
void accept_debug_result(Model& model, const std::shared_ptr<const DebugResult>& result);
/// The last of that topic, if it is still wanted and for this code. Its settings may be a moment old.
const DebugResult* debug_result(const Model& model, DebugTask::Topic topic);
/// The message of a crash or a stop, with what the diagnosis has found in place of its advice.
std::string with_diagnosis(const Model& model, const std::string& message);

/// It is in place of the left side.
std::optional<PaneRequest> watched_pane(const Model& model);
/// For example "sum, after line 12".
std::string picture_title(const Instrumentation& picture);

void pick_pixel(Model& model, debug::Pixel pixel, Size picture);
/// Or stops showing it, if it is on show.
void toggle_debug_picture(Model& model, const Instrumentation& picture);
void toggle_fault_search(Model& model);
/// In DebugResult::steps, of which there must be one.
std::size_t current_step(const Model& model, const DebugResult& trace);
void go_to_step(Model& model, std::ptrdiff_t step);
/// With no pixel yet, it picks the one in the middle of the view.
void move_step(Model& model, std::ptrdiff_t by);
void show_line(Model& model, const SourceLine& place);
void open_in_editor(Model& model, SourceLine place);

}  // namespace klens
