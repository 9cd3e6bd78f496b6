// The requests that work on a capture.
#include "replay/launch_trials.hpp"
#include "service/session.hpp"

namespace klens {

capture::Replayer& Session::replayer(const request::CaptureFile& file) {
    if (replayer_ && replayed_ == file) return *replayer_;
    const auto recording = std::make_shared<const capture::Recording>(file.path);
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

Done Session::handle(const request::CheckLaunch& request) {
    const auto recording = std::make_shared<const capture::Recording>(request.file.path);
    const Device first = request.simulated
                             ? devices().front()
                             : capture::replay_device(*recording, request.file.device, options_);
    std::vector<capture::Replayer> replayers;
    replayers.emplace_back(recording, Context(first, options_));
    if (request.simulated) {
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
