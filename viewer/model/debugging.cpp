#include "model/debugging.hpp"

#include <fmt/format.h>

#include "device/build_log.hpp"
#include "graph/wiring.hpp"
#include "model/capture_view.hpp"
#include "model/panes.hpp"
#include "plan/evaluation.hpp"
#include "replay/placed_source.hpp"
#include "support/os.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

using Topic = DebugTask::Topic;

bool has_launch(const Model& model) {
    return !model.captured->recording->launches.empty() && model.captured->launch().gap.empty();
}

/// Changes with the source that is debugged. Empty if there is none.
std::string code_of(const Model& model) {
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

/// A watched line keeps to its text when lines come or go above it.
void follow_line(const SourceListing& old, const SourceListing& fresh, int& line) {
    const auto is_same = [&](int other) {
        return other >= 1 && other <= std::ssize(fresh.lines) &&
               std::ranges::equal(old.lines[line - 1], fresh.lines[other - 1], {}, &SourceWord::text,
                                  &SourceWord::text);
    };
    for (int distance = 0; distance < 200 && line >= 1 && line <= std::ssize(old.lines); ++distance) {
        if (!is_same(line + distance) && !is_same(line - distance)) continue;
        line += is_same(line + distance) ? distance : -distance;
        return;
    }
}

SourceListing read_listing(const Model& model, std::string code) {
    SourceListing listing{std::move(code)};
    std::string source;
    if (model.shows_capture()) {
        const CaptureView& view = *model.captured;
        source = capture::placed_source(*view.recording, view.launch(), view.edits());
        listing.main_file = capture::kernel_file(source, view.launch().kernel);
    } else {
        const Filter& filter = *model.selected_stage()->filter;
        source = filter.source;
        listing.main_file =
            filter.passes.empty() ? filter.spec_name() : kernel_file_of(filter, filter.passes.back());
    }
    listing.files = files_in(source);
    std::erase_if(listing.files, [](const std::string& file) {
        return file == "klens.h" || file == "klens_cpu.h" || file == "klens_gpu.h";
    });
    listing.file = std::ranges::count(listing.files, model.debugging.file) != 0 ? model.debugging.file
                                                                                : listing.main_file;
    listing.lines = highlighted(file_in_source(source, listing.file));
    try {
        // The file may hold a version that could not be taken up.
        if (!model.shows_capture() && listing.file.starts_with('/'))
            listing.lines = highlighted(plain_text(read_file(listing.file, max_text_bytes)));
    } catch (const Error&) {
        return listing;  // The picture area says why.
    }
    return listing;
}

}  // namespace

WatchedValues::WatchedValues(const Image& picture) : extremes(extremes_of(picture)) {
    range = {std::min({extremes.least[0], extremes.least[1], extremes.least[2], 0.0}),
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

std::shared_ptr<const SourceListing> source_listing(Model& model) {
    Debugging& state = model.debugging;
    const std::string code = code_of(model);
    if (code.empty()) return nullptr;
    std::shared_ptr<const SourceListing> old = state.listing;
    if (old && old->code == code && !state.is_outdated &&
        old->file == (state.file.empty() ? old->main_file : state.file))
        return old;
    state.listing = std::make_shared<const SourceListing>(read_listing(model, code));
    state.is_outdated = false;
    state.file = state.listing->file == state.listing->main_file ? "" : state.listing->file;
    if (old && old->main_file != state.listing->main_file) {
        state.picture.reset();
        state.line = 0;
    } else if (old && old->file == state.listing->file) {
        if (state.picture && state.picture->line.file == old->file)
            follow_line(*old, *state.listing, state.picture->line.line);
        follow_line(*old, *state.listing, state.line);
    }
    return state.listing;
}

std::multimap<int, LineMessage> line_messages(const Model& model) {
    const std::string& file = model.debugging.listing->file;
    std::multimap<int, LineMessage> messages;
    add_line_messages(model.fault(), file, messages);
    if (const Frame* frame = model.results.frame.get();
        frame != nullptr && !model.shows_capture() && messages.empty()) {
        for (const Pane& pane : std::span(frame->presentation.panes)
                                    .last(std::min<std::size_t>(frame->presentation.panes.size(), 1))) {
            for (const PassTiming& pass : pane.passes)
                add_line_messages(pass.kernel ? pass.kernel->build_log : "", file, messages);
        }
    }
    for (const Topic topic : {Topic::Faults, Topic::Trace, Topic::Picture}) {
        const DebugResult* result = debug_result(model, topic);
        if (result == nullptr) continue;
        for (const debug::Fault& fault : result->answer.faults) {
            if (fault.place.file == file && !messages.contains(fault.place.line))
                messages.emplace(fault.place.line, LineMessage{std::string(lines_of(fault.sentence)[0])});
        }
        if (const auto& parting = result->answer.parting; parting && parting->place.file == file)
            messages.emplace(parting->place.line, LineMessage{parting->sentence, true});
    }
    return messages;
}

std::optional<DebugTask> next_debug_task(const Model& model) {
    const Debugging& state = model.debugging;
    for (const Topic topic : {Topic::Trace, Topic::Picture, Topic::Faults}) {
        std::optional<DebugTask> task = !is_wanted(model, topic) ? std::nullopt
                                        : model.shows_capture()  ? launch_task(model)
                                                                 : stage_task(model);
        if (!task) continue;
        task->topic = topic;
        task->code = code_of(model);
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

std::string diagnosis_text(const Model& model) {
    const std::shared_ptr<const DebugResult>& found = model.debugging.diagnosis;
    std::string text;
    if (!found || found->task != diagnosis_task(model)) return text;
    for (const debug::Fault& fault : found->answer.faults)
        text += fault.ends_kernel ? '\n' + fault.sentence : "";
    return text;
}

void accept_debug_result(Model& model, const std::shared_ptr<const DebugResult>& result) {
    Debugging& state = model.debugging;
    const std::shared_ptr<const DebugResult> old =
        std::exchange(state.results.at(static_cast<std::size_t>(result->task.topic)), result);
    const debug::Answer& answer = result->answer;
    if (result->task.topic == Topic::Faults && !answer.faults.empty() &&
        (!old || old->task.code != result->task.code))
        show_line(model, answer.faults[0].place);
    if (result->task.topic != Topic::Trace || result->steps.empty()) return;
    if (old && old->steps.size() != result->steps.size()) state.step.reset();
    if (!old || old->steps.empty())
        show_line(model,
                  answer.parting ? answer.parting->place : result->step(current_step(model, *result)).place);
}

const DebugResult* debug_result(const Model& model, Topic topic) {
    const DebugResult* result = model.debugging.results.at(static_cast<std::size_t>(topic)).get();
    // The last picture stays while a save is being built.
    return result != nullptr && is_wanted(model, topic) &&
                   (topic == Topic::Picture || result->task.code == code_of(model))
               ? result
               : nullptr;
}

std::string picture_title(const Instrumentation& picture) {
    const int line = picture.line.line;
    if (picture.purpose == Instrumentation::Purpose::Watch)
        return fmt::format("{}, after line {}", picture.expression, line);
    if (picture.purpose == Instrumentation::Purpose::Count) return fmt::format("How often line {} ran", line);
    return "Where neighbours took other branches" + (line == 0 ? "" : fmt::format(", on line {}", line));
}

std::optional<PaneRequest> watched_pane(const Model& model) {
    const DebugResult* result = debug_result(model, Topic::Picture);
    if (result == nullptr || !result->answer.picture || result->task.launch) return std::nullopt;
    return PaneRequest{.label = picture_title(result->task.question.picture.value()),
                       .view = {.picture = result->answer.picture},
                       .watched = result->values};
}

void pick_pixel(Model& model, debug::Pixel pixel, Size picture) {
    model.view.panels.show(Drawer::Source);
    if (pixel.x < 0 || pixel.y < 0 || pixel.x >= picture.width || pixel.y >= picture.height) return;
    model.debugging.pixel = pixel;
    model.debugging.picked_in = picture;
}

void toggle_debug_picture(Model& model, const Instrumentation& picture) {
    Debugging& state = model.debugging;
    if (!state.picture) {
        state.results.at(static_cast<std::size_t>(Topic::Picture)).reset();
        state.earlier_mode = std::exchange(model.view.mode, Mode::Flip);
    }
    state.picture = state.picture == picture ? std::nullopt : std::optional(picture);
    if (!state.picture && model.view.mode == Mode::Flip) model.view.mode = state.earlier_mode;
}

void toggle_fault_search(Model& model) {
    model.debugging.seeks_faults = !is_wanted(model, Topic::Faults);
    model.debugging.results.at(static_cast<std::size_t>(Topic::Faults)).reset();
    model.view.panels.show(Drawer::Source);
}

std::size_t current_step(const Model& model, const DebugResult& trace) {
    const std::size_t last = trace.steps.size() - 1;
    const debug::Trace& ending = trace.answer.traces[trace.steps[last].trace];
    return std::min(model.debugging.step.value_or(
                        ending.writing_step ? last - trace.steps[last].step + *ending.writing_step : last),
                    last);
}

void go_to_step(Model& model, std::ptrdiff_t step) {
    const DebugResult* trace = debug_result(model, Topic::Trace);
    if (trace == nullptr || trace->steps.empty()) return;
    model.debugging.step = std::clamp<std::ptrdiff_t>(step, 0, std::ssize(trace->steps) - 1);
    show_line(model, trace->step(*model.debugging.step).place);
}

void move_step(Model& model, std::ptrdiff_t by) {
    const DebugResult* trace = debug_result(model, Topic::Trace);
    if (trace != nullptr && !trace->steps.empty())
        go_to_step(model, static_cast<std::ptrdiff_t>(current_step(model, *trace)) + by);
}

void show_line(Model& model, const SourceLine& place) {
    model.debugging.file = place.file;
    model.debugging.line = place.line;
    model.debugging.wants_scroll = true;
}

void open_in_editor(Model& model, SourceLine place) {
    try {
        if (model.shows_capture() && !std::filesystem::exists(place.file)) {
            model.captured->extract_sources();
            place.file = model.captured->files_of_launch().at(0).string();
        }
        if (!place.file.starts_with('/'))
            throw Error(
                fmt::format("{} is built in. For a copy to edit: klens new NAME --from FILTER", place.file));
        model.view.intents.emplace_back(intent::OpenEditor{place});
    } catch (const Error& error) {
        model.view.notice = {error.what(), true};
    }
}

}  // namespace klens
