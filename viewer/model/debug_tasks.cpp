// What the debugger is asked, and whether its answers still hold.
#include <fmt/format.h>

#include "graph/wiring.hpp"
#include "model/capture_view.hpp"
#include "model/panes.hpp"
#include "plan/evaluation.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

using Topic = DebugTask::Topic;

bool has_launch(const Model& model) {
    return !model.captured->recording->launches.empty() && model.captured->launch().gap.empty();
}

bool starts_chain(const Chain& start, Chain whole) {
    whole.resize(std::min(whole.size(), start.size()));
    if (!whole.empty()) whole.back().shown.reset();
    return whole == start;
}

std::optional<DebugTask> stage_task(const Model& model) {
    const Stage* stage = model.selected_stage();
    const Frame* frame = model.results.frame.get();
    if (stage == nullptr || stage->bypassed || stage->filter->fault || !model.is_linked() ||
        (!frame->error.empty() && !frame->interrupted))
        return std::nullopt;
    DebugTask task{
        .view = runnable_view({model.document.picture, showing(model.chain(), {model.view.selection.stage}),
                               std::nullopt, model.view.edited}),
        .device = std::to_string(frame->link.device.index)};
    if (task.view.chain.empty()) return std::nullopt;
    task.view.chain.back().shown.reset();
    const std::vector<PaneRequest>& panes = frame->request.panes;
    task.question.trusted = frame->error.empty() && std::ranges::any_of(panes, [&](const PaneRequest& pane) {
                                return !pane.other_device && pane.view.picture == task.view.picture &&
                                       starts_chain(task.view.chain, pane.view.chain);
                            });
    // The left side is another build of it, or it on another device.
    if (const Side& left = model.view.sides[0];
        left.kind == Side::Kind::Build || left.kind == Side::Kind::OtherDevice) {
        const Snapshot content = side_content(model, left);
        PaneRequest other{side_label(model, left), view_of(content), content.other_device};
        other.label = (left.kind == Side::Kind::Build ? "in b" : "o") + other.label.substr(1);
        const std::optional<std::size_t> place = find_stage(other.view.chain, stage->id);
        other.view.chain.resize(place ? *place + 1 : 0);
        if (place) task.other = std::move(other);
    }
    return task;
}

std::optional<DebugTask> launch_task(const Model& model) {
    const CaptureView& view = *model.captured;
    const LaunchCard* card = has_launch(model) ? view.card_of(view.selected) : nullptr;
    if (card == nullptr || (!view.trouble().empty() && !view.has_lost_kernel)) return std::nullopt;
    capture::DebuggedLaunch launch{view.selected, view.edits(), card->main_argument};
    if (view.argument && view.launch().memory(*view.argument) != nullptr &&
        card->arguments[*view.argument].is_written)
        launch.argument = view.argument;
    if (launch.argument) launch.layout = card->arguments[*launch.argument].layout;
    return DebugTask{.launch = launch,
                     .device = view.device,
                     .question = {.trusted = view.launch().has_result() && !view.has_lost_kernel}};
}

/// In the picture that the question is about, which later stages may have resized.
debug::Pixel own_pixel(const Debugging& state, const DebugTask& task) {
    Size own = state.picked_in;
    try {
        if (!task.launch)
            own = result_shape(task.view.chain, {task.view.picture->size(), task.view.picture->depth()},
                               Form::Gpu)
                      .size;
    } catch (const Error&) {
        return state.pixel.value();  // The answer will say what is wrong.
    }
    if (task.launch && task.launch->layout) own = task.launch->layout->size;
    return {static_cast<int>((state.pixel.value().x + 0.5) * own.width / state.picked_in.width),
            static_cast<int>((state.pixel->y + 0.5) * own.height / state.picked_in.height)};
}

bool is_wanted(const Model& model, Topic topic) {
    const Debugging& state = model.debugging;
    const std::array wanted{state.pixel.has_value(), state.picture.has_value(), state.seeks_faults};
    return model.view.panels.shows(Drawer::Source) && wanted.at(static_cast<std::size_t>(topic));
}

}  // namespace

std::string debugged_code(const Model& model) {
    if (!model.shows_capture()) {
        const Stage* stage = model.selected_stage();
        return stage != nullptr ? stage->filter->spec_name() + stage->filter->source_digest : "";
    }
    if (!has_launch(model)) return "";
    const CaptureView& view = *model.captured;
    std::string code = fmt::format("{} {} {}", view.path.string(), view.launch().build, view.launch().kernel);
    for (const auto& [path, file] : view.files) code += digest(file.edit.text);
    return code;
}

WatchedValues::WatchedValues(const Image& picture) : extremes(extremes_of(picture)) {
    Range& range = histogram.range;
    range = {std::min({extremes.least[0], extremes.least[1], extremes.least[2]}),
             std::max({extremes.most[0], extremes.most[1], extremes.most[2]})};
    if (range.max <= range.min) range.max = range.min + 1;
    const double levels = 255 / (range.max - range.min);
    const std::span<const float> values = channels<float>(picture);
    for (std::size_t i = 0; i < values.size(); i += 4) {
        const bool is_finite = std::isfinite(values[i] + values[i + 1] + values[i + 2]);
        histogram.not_finite += static_cast<std::uint32_t>(!is_finite);
        for (std::size_t c = 0; c < 3 && is_finite; ++c)
            ++histogram.levels.at(c).at(std::lround((values[i + c] - range.min) * levels));
    }
}

DebugResult::DebugResult(DebugTask asked, debug::Answer given, std::string failure)
    : task(std::move(asked)), answer(std::move(given)), error(std::move(failure)) {
    for (std::size_t trace = 0; trace < answer.traces.size(); ++trace) {
        for (std::size_t i = 0; i < answer.traces[trace].steps.size(); ++i) {
            const debug::Step& own = answer.traces[trace].steps[i];
            runs[own.place].push_back(steps.size());
            for (int line = own.place.line + 1; line <= own.last_line; ++line)
                runs.try_emplace({own.place.file, line});
            steps.push_back({trace, i});
        }
    }
    // A line that calls a function has a step before the call too.
    for (auto& entry : runs) {
        const auto is_bare = [&](std::size_t index) { return step(index).values.empty(); };
        if (!std::ranges::all_of(entry.second, is_bare)) std::erase_if(entry.second, is_bare);
    }
    if (!task.launch && answer.picture) values = std::make_shared<const WatchedValues>(*answer.picture);
    if (task.launch && answer.picture)
        contents = std::make_shared<const ShownContents>(
            watched_contents(*answer.picture, picture_title(task.question.picture.value())));
}

std::optional<DebugTask> next_debug_task(const Model& model) {
    const Debugging& state = model.debugging;
    for (const Topic topic : {Topic::Trace, Topic::Picture, Topic::Faults}) {
        std::optional<DebugTask> task = !is_wanted(model, topic) ? std::nullopt
                                        : model.shows_capture()  ? launch_task(model)
                                                                 : stage_task(model);
        if (!task) continue;
        task->topic = topic;
        task->code = debugged_code(model);
        if (topic == Topic::Trace) task->question.at = own_pixel(state, *task);
        if (topic != Topic::Trace) task->other.reset();
        if (topic == Topic::Picture) task->question.picture = state.picture;
        task->question.faults = topic == Topic::Faults;
        const std::shared_ptr<const DebugResult>& known = state.results.at(static_cast<std::size_t>(topic));
        if (!known || known->task != task) return task;
    }
    return std::nullopt;
}

std::optional<DebugTask> diagnosis_task(const Model& model) {
    const Frame* frame = model.results.frame.get();
    std::optional<DebugTask> task;
    if (model.shows_capture()) {
        if (model.captured->has_lost_kernel) task = launch_task(model);
    } else if (frame != nullptr && frame->interrupted && !model.results.busy_since &&
               !frame->unfinished.empty()) {
        for (const PaneRequest& pane : frame->request.panes) {
            const auto is_blamed = [&](const Stage& stage) {
                return stage.filter->file && frame->failed_code.contains(stage.filter->source_digest);
            };
            if (std::ranges::any_of(pane.view.chain, is_blamed))
                task = {.view = pane.view,
                        .device = std::to_string(pane.other_device.value_or(frame->link.device.index))};
        }
    }
    if (task) task->question = {.faults = true, .patience = std::chrono::seconds(3)};
    return task;
}

std::string with_diagnosis(const Model& model, const std::string& message) {
    const std::shared_ptr<const DebugResult>& found = model.debugging.diagnosis;
    return found && found->task == diagnosis_task(model) ? debug::with_causes(message, found->answer)
                                                         : message;
}

const DebugResult* debug_result(const Model& model, Topic topic) {
    const DebugResult* result = model.debugging.results.at(static_cast<std::size_t>(topic)).get();
    // The last picture stays while a save is being built.
    return result != nullptr && is_wanted(model, topic) &&
                   (topic == Topic::Picture || result->task.code == debugged_code(model))
               ? result
               : nullptr;
}

}  // namespace klens
