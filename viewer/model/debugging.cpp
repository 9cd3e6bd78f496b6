// The Source panel's listing, and what its controls do.
#include "model/debugging.hpp"

#include <fmt/format.h>

#include "device/build_log.hpp"
#include "model/capture_view.hpp"
#include "model/model.hpp"
#include "replay/placed_source.hpp"
#include "support/os.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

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

/// 0 if the listed file does not spell it out.
int line_of_kernel(const SourceListing& listing) {
    const auto is_kernel = [&](const SourceWord& word) {
        return word.kind == SourceWord::Kind::Function && word.text == listing.kernel;
    };
    const auto found = std::ranges::find_if(
        listing.lines, [&](const auto& words) { return std::ranges::any_of(words, is_kernel); });
    return found != listing.lines.end() ? static_cast<int>(found - listing.lines.begin()) + 1 : 0;
}

SourceListing read_listing(const Model& model, std::string code) {
    SourceListing listing{std::move(code)};
    std::string source;
    if (model.shows_capture()) {
        const CaptureView& view = *model.captured;
        source = capture::placed_source(*view.recording, view.launch(), view.edits());
        listing.kernel = view.launch().kernel;
        listing.main_file = capture::kernel_file(source, view.launch().kernel);
    } else {
        const Filter& filter = *model.selected_stage()->filter;
        source = filter.source;
        listing.kernel = filter.passes.empty() ? "" : filter.passes.back().name;
        listing.main_file =
            filter.passes.empty() ? filter.spec_name() : kernel_file_of(filter, filter.passes.back());
    }
    listing.files = files_in(source);
    std::erase_if(listing.files, is_klens_header);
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

std::shared_ptr<const SourceListing> source_listing(Model& model) {
    Debugging& state = model.debugging;
    const std::string code = debugged_code(model);
    if (code.empty()) return nullptr;
    std::shared_ptr<const SourceListing> old = state.listing;
    if (old && old->code == code && !state.is_outdated &&
        old->file == (state.file.empty() ? old->main_file : state.file))
        return old;
    state.listing = std::make_shared<const SourceListing>(read_listing(model, code));
    state.is_outdated = false;
    state.file = state.listing->file == state.listing->main_file ? "" : state.listing->file;
    if (!old || old->main_file != state.listing->main_file || old->kernel != state.listing->kernel) {
        state.picture.reset();
        state.line = line_of_kernel(*state.listing);
        state.wants_scroll = true;
    } else if (old->file == state.listing->file) {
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
    for (const DebugTask::Topic topic :
         {DebugTask::Topic::Faults, DebugTask::Topic::Trace, DebugTask::Topic::Picture}) {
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

void accept_debug_result(Model& model, const std::shared_ptr<const DebugResult>& result) {
    Debugging& state = model.debugging;
    const std::shared_ptr<const DebugResult> old =
        std::exchange(state.results.at(static_cast<std::size_t>(result->task.topic)), result);
    const debug::Answer& answer = result->answer;
    if (result->task.topic == DebugTask::Topic::Faults && !answer.faults.empty() &&
        (!old || old->task.code != result->task.code))
        show_line(model, answer.faults[0].place);
    if (result->task.topic != DebugTask::Topic::Trace || result->steps.empty()) return;
    if (old && old->steps.size() != result->steps.size()) state.step.reset();
    if (!old || old->steps.empty())
        show_line(model,
                  answer.parting ? answer.parting->place : result->step(current_step(model, *result)).place);
}

std::string picture_title(const Instrumentation& picture) {
    const int line = picture.line.line;
    if (picture.purpose == Instrumentation::Purpose::Watch)
        return fmt::format("{}, after line {}", picture.expression, line);
    if (picture.purpose == Instrumentation::Purpose::Count) return fmt::format("How often line {} ran", line);
    return "Where neighbours took other branches" + (line == 0 ? "" : fmt::format(", on line {}", line));
}

std::optional<PaneRequest> watched_pane(const Model& model) {
    const DebugResult* result = debug_result(model, DebugTask::Topic::Picture);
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
        state.results.at(static_cast<std::size_t>(DebugTask::Topic::Picture)).reset();
        state.earlier_mode = std::exchange(model.view.mode, Mode::Flip);
    }
    state.picture = state.picture == picture ? std::nullopt : std::optional(picture);
    if (!state.picture && model.view.mode == Mode::Flip) model.view.mode = state.earlier_mode;
}

void toggle_fault_search(Model& model) {
    model.debugging.seeks_faults = !model.debugging.seeks_faults || !model.view.panels.shows(Drawer::Source);
    model.debugging.results.at(static_cast<std::size_t>(DebugTask::Topic::Faults)).reset();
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
    const DebugResult* trace = debug_result(model, DebugTask::Topic::Trace);
    if (trace == nullptr || trace->steps.empty()) return;
    model.debugging.step = std::clamp<std::ptrdiff_t>(step, 0, std::ssize(trace->steps) - 1);
    show_line(model, trace->step(*model.debugging.step).place);
}

void move_step(Model& model, std::ptrdiff_t by) {
    if (!model.debugging.pixel || !model.view.panels.shows(Drawer::Source)) {
        // Only shares of it count.
        constexpr Size fine{1 << 20, 1 << 20};
        const Point middle =
            (model.shows_capture() ? model.captured->viewport : model.view.display.viewport).centre;
        const Size size = model.shows_capture() ? fine : model.shown_size();
        return pick_pixel(
            model, {static_cast<int>(middle.x * size.width), static_cast<int>(middle.y * size.height)}, size);
    }
    const DebugResult* trace = debug_result(model, DebugTask::Topic::Trace);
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
