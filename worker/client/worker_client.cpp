#include "client/worker_client.hpp"

#include "process/crash_report.hpp"
#include "service/session.hpp"

namespace klens {
namespace {

/// Thrown through the socket's wait.
struct StopNow {};

/// Unset if it is no call.
std::optional<Message> answer_call(const Message& message, TextureHost& textures) {
    try {
        if (const auto* allocate = std::get_if<call::AllocateTexture>(&message))
            return textures.allocate(allocate->spec);
        if (const auto* read = std::get_if<call::ReadTexture>(&message)) return textures.read(read->id);
        if (const auto* upload = std::get_if<call::UploadTexture>(&message))
            return reply::Number{static_cast<double>(textures.upload(upload->id))};
    } catch (const std::exception&) {
        return current_failure();
    }
    return std::nullopt;
}

bool is_notice(const Message& message) {
    return std::holds_alternative<notice::Progress>(message) ||
           std::holds_alternative<notice::BuildsReady>(message) ||
           std::holds_alternative<notice::Trying>(message) ||
           std::holds_alternative<notice::Checking>(message) || std::holds_alternative<Finding>(message) ||
           std::holds_alternative<capture::Outcome>(message);
}

std::string what_was_stopped(const ActivityBoard& board) {
    const std::vector<Activity> activities = board.current();
    if (activities.empty()) return "the work was stopped";
    return (activities.front().phase == Phase::Building ? "the build of " : "") +
           activities.front().name.text() + " was stopped";
}

}  // namespace

WorkerClient::WorkerClient(const SpawnOptions& options) {
    auto [own, other] = make_worker_ends(WorkerStart::Spawn);
    process_.emplace(other, options);
    connect(std::move(own));
}

WorkerClient::WorkerClient(const HiddenContext& gl) {
    auto [own, other] = make_worker_ends();
    connect(std::move(own));
    std::packaged_task<void()> work([end = std::move(other), &gl]() mutable {
        gl.make_current();
        Connection connection(std::move(end));
        serve_requests(connection, WorkerKind::Thread);
        HiddenContext::release();
    });
    thread_ended_ = work.get_future();
    std::thread(std::move(work)).detach();
}

WorkerClient::~WorkerClient() {
    if (process_) return;
    connection_->socket().shut_down();
    if (!abandoned_) thread_ended_.wait();
}

void WorkerClient::connect(WorkerEnd end) {
    connection_ = std::make_unique<Connection>(std::move(end));
    connection_->socket().poll_while_waiting(Milliseconds(20), [this] {
        if (observer_ != nullptr && observer_->must_stop && observer_->must_stop(connection_->board()))
            throw StopNow();
    });
}

Message WorkerClient::exchange(const Message& request, TextureHost* textures) {
    connection_->board().cancelled = false;
    try {
        connection_->send(request);
    } catch (const ConnectionClosed&) {
        // It may have said why.
    }
    for (;;) {
        Message message = connection_->receive();
        if (const auto* release = std::get_if<notice::ReleaseTexture>(&message);
            release != nullptr && textures != nullptr) {
            textures->release(release->id);
        } else if (const auto answer = textures != nullptr ? answer_call(message, *textures) : std::nullopt) {
            connection_->send(*answer);
        } else if (!is_notice(message)) {
            return message;
        } else if (observer_->notice) {
            observer_->notice(message);
        }
    }
}

Message WorkerClient::call(const Message& request, const CallObserver& observer, TextureHost* textures) {
    observer_ = &observer;
    std::optional<Message> reply;
    try {
        reply = exchange(request, textures);
    } catch (const StopNow&) {
        abandoned_ = !process_;
        throw WorkerLost(WorkerLost::Cause::Stopped, what_was_stopped(connection_->board()));
    } catch (const ConnectionClosed&) {
        report_loss();
    } catch (const DamagedMessage&) {
        report_loss();
    }
    observer_ = nullptr;
    if (const auto* failure = std::get_if<Failure>(&*reply)) {
        if (failure->kind != Failure::Kind::DeviceLost) throw_failure(*failure);
        // Where PoCL 3 crashes on a damaged build, PoCL 7 may fail the launch.
        const CrashReport report = repair_driver_cache(failure->message);
        throw WorkerLost(
            report.cache_repaired ? WorkerLost::Cause::DamagedCache : WorkerLost::Cause::DeviceLost,
            report.text);
    }
    return std::move(*reply);
}

Message WorkerClient::take_notice() {
    observer_ = nullptr;
    try {
        return connection_->receive();
    } catch (const Error&) {
        report_loss();
    }
}

void WorkerClient::report_loss() {
    // One that is alive and talks nonsense has had its memory overwritten.
    const std::optional<ExitStatus> status =
        process_ ? process_->wait(std::chrono::seconds(3)) : std::nullopt;
    const CrashReport report = investigate_crash(status, connection_->board());
    throw WorkerLost(report.cache_repaired ? WorkerLost::Cause::DamagedCache : WorkerLost::Cause::Crashed,
                     report.text, status);
}

bool WorkerClient::finish(Milliseconds limit) {
    connection_->socket().shut_down();
    if (process_) return process_->wait(limit).has_value();
    abandoned_ = abandoned_ || thread_ended_.wait_for(limit) != std::future_status::ready;
    return !abandoned_;
}

request::Configure configuration(const ContextOptions& options, bool egl) {
    return {options.form, options.cache_directory, options.tuning_directory, egl, options.native_images};
}

}  // namespace klens
