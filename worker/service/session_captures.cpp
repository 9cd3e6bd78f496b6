// The requests that work on a capture.
#include "debugger/stage_debugger.hpp"
#include "replay/launch_debugger.hpp"
#include "replay/launch_trials.hpp"
#include "service/session.hpp"

namespace klens {

capture::Replayer& Session::replayer(const request::CaptureFile& file) {
    if (replayer_ && replayed_ == file) return *replayer_;
    const auto recording = std::make_shared<const capture::Recording>(file.path);
    launch_debuggers_ = {};
    replayer_ = std::make_shared<capture::Replayer>(
        recording, Context(capture::replay_device(*recording, file.device, options_), options_));
    replayed_ = file;
    return *replayer_;
}

reply::Replayed Session::handle(const request::Replay& request) {
    replayer(request.file).replay(request.options, [&](capture::Outcome& outcome) {
        connection_.send(std::move(outcome));
        if (cancelled()()) throw Cancelled();
    });
    reply::Replayed done{replayer_->context().device.name};
    for (const Device& device : devices()) done.devices.push_back(device.summary());
    return done;
}

reply::Text Session::handle(const request::CompareLaunch& request) {
    return {capture::compare_edit(replayer(request.file), request.launch, request.edits, {}, cancelled())
                .speedup.text()};
}

debug::Answer Session::handle(const request::DebugLaunch& request) {
    capture::Replayer& open = replayer(request.file);
    for (std::shared_ptr<capture::LaunchDebugger>& debugger : launch_debuggers_) {
        if (!debugger) debugger = std::make_shared<capture::LaunchDebugger>(open);
    }
    debug::Answer answer = launch_debuggers_[0]->ask(request.launch, request.question);
    if (request.question.at && request.launch.edits.change_source_of(
                                   open.recording(), open.recording().launches.at(request.launch.launch))) {
        capture::DebuggedLaunch recorded = request.launch;
        recorded.edits.sources.clear();
        debug::compare_traces(answer, launch_debuggers_[1]->ask(recorded, {.at = request.question.at}),
                              "in the recorded kernel");
    }
    return answer;
}

Done Session::handle(const request::CheckLaunch& request) {
    const bool is_simulated = request.checker == request::Checker::Oclgrind;
    if (!is_simulated && request.checker != request::Checker::Plain) {
        check_listener().running("under the debugger");
        const debug::Question question{.faults = true, .patience = std::chrono::seconds(5)};
        debug::report_faults(
            capture::LaunchDebugger(replayer(request.file)).ask({request.launch, request.edits}, question),
            request.checker == request::Checker::Debugger, check_listener());
        return {};
    }
    const auto recording = std::make_shared<const capture::Recording>(request.file.path);
    const Device first =
        is_simulated ? devices().front() : capture::replay_device(*recording, request.file.device, options_);
    std::vector<capture::Replayer> replayers;
    replayers.emplace_back(recording, Context(first, options_));
    if (is_simulated) {
        replayers[0].prepare(request.launch, request.edits).run();
        return {};
    }
    for (const Device& device : devices()) {
        if (device.index != first.index) replayers.emplace_back(recording, Context(device, options_));
    }
    capture::check_launch(replayers, request.launch, request.edits, check_listener());
    return {};
}

}  // namespace klens
