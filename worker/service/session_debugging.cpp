// The requests that look for a stage's faults, or trace it.
#include <fmt/format.h>

#include "analysis/device_choice.hpp"
#include "debugger/stage_debugger.hpp"
#include "service/session.hpp"

namespace klens {
namespace {

std::string where_contexts_part(Connection& connection, const Context& first, const Context& second,
                                const View& view, int x, int y) {
    const auto trace_on = [&](const Context& context) {
        // Each has builds of its own, and so gets the allowed time anew.
        connection.send(notice::Checking{"under the debugger, on " + context.device.name});
        return debug::StageDebugger(std::make_shared<KernelCache>(context))
            .ask(view, {.at = debug::Pixel{x, y}, .trusted = true});
    };
    try {
        debug::Answer answer = trace_on(first);
        debug::compare_traces(answer, trace_on(second), "there");
        return answer.parting ? answer.parting->sentence : "";
    } catch (const Error&) {
        return "";  // The difference itself is what counts.
    }
}

}  // namespace

CheckListener Session::check_listener() {
    return {[this](const std::string& where) { connection_.send(notice::Checking{where}); },
            [this](const Finding& finding) { connection_.send(finding); },
            [this](const auto&... place) { return where_contexts_part(connection_, place...); }};
}

Done Session::handle(const request::CheckStage& request) {
    const CheckListener listener = check_listener();
    if (request.checker == request::Checker::Oclgrind) {
        exercise_stage(request.stage, devices().front(), listener);
    } else {
        const int first = fastest_device(match_devices(devices(), request.device), options_).index;
        std::vector<Device> ordered = devices();
        std::stable_partition(ordered.begin(), ordered.end(),
                              [&](const Device& device) { return device.index == first; });
        // With no caches: a tuning is not the file's fault, and filling PoCL's cache compiles everything
        // again.
        const ContextOptions bare{.form = options_.form, .activity = options_.activity};
        if (request.checker == request::Checker::Plain) {
            check_stage(request.stage, ordered, bare, listener);
        } else {
            debug::find_faults_on_charts(request.stage, open_device(ordered.front(), bare),
                                         request.checker == request::Checker::Debugger, listener);
        }
    }
    listener.running("after its last run, as memory was freed");
    return {};
}

debug::Answer Session::handle(const request::Debug& request) {
    const auto debugger = [&](std::size_t which, std::optional<int> other_device) -> debug::StageDebugger& {
        auto& [device, kept] = debuggers_.at(which);
        if (!kept || device != other_device.value_or(-1))
            kept = std::make_shared<debug::StageDebugger>(
                other_device
                    ? std::make_shared<KernelCache>(open_device(devices().at(*other_device), options_))
                    : presenter().kernels());
        device = other_device.value_or(-1);
        return *kept;
    };
    debug::Answer answer = debugger(0, request.device).ask(request.view, request.question);
    if (!request.other || !request.question.at) return answer;
    try {
        debug::compare_traces(
            answer,
            debugger(1, request.other->other_device)
                .ask(request.other->view, {.at = request.question.at, .trusted = request.question.trusted}),
            request.other_name);
    } catch (const Error& error) {
        answer.note(fmt::format("There is no trace {}: {}", request.other_name, error.what()));
    }
    return answer;
}

}  // namespace klens
