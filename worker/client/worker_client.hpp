#pragma once

#include <future>

#include "protocol/connection.hpp"
#include "sharing/gl_context.hpp"
#include "sharing/texture_pool.hpp"

namespace klens {

/// The worker has ended in the middle of a request. Its text names the kernel.
class WorkerLost : public Error {
public:
    enum class Cause : std::uint8_t {
        Crashed,
        DamagedCache,  ///< That has been mended, so another try may succeed.
        DeviceLost,
        Stopped,  ///< By CallObserver::must_stop.
    };

    WorkerLost(Cause why, const std::string& text, std::optional<ExitStatus> status = {})
        : Error(text), cause(why), exit(status) {}

    Cause cause;
    std::optional<ExitStatus> exit;
};

/// How a caller follows a request. The functions are called on its own thread.
struct CallObserver {
    /// Asked 50 times a second while the worker is silent. True ends the worker.
    std::function<bool(ActivityBoard&)> must_stop;
    std::function<void(const Message&)> notice;
};

/// The parent's side of one worker. Once that is lost, this is of no more use. One thread at a time may use
/// it.
class WorkerClient {
public:
    /// A process. Throws SpawnError.
    explicit WorkerClient(const SpawnOptions& options);
    /// A thread, which uses `gl` until it ends.
    explicit WorkerClient(const HiddenContext& gl);
    /// Kills a process, and waits for a thread unless it was abandoned.
    ~WorkerClient();

    /// Sends the request and waits for its reply, serving the worker's calls on `textures` meanwhile. Throws
    /// WorkerLost, or what a Failure stands for.
    Message call(const Message& request, const CallObserver& observer, TextureHost* textures = nullptr);

    template <typename Request>
    typename Request::Reply ask(const Request& request, const CallObserver& observer = {},
                                TextureHost* textures = nullptr) {
        return reply_from<typename Request::Reply>(call(request, observer, textures));
    }

    /// Between requests, once descriptor() can be read: takes a notice. Throws WorkerLost.
    Message take_notice();
    [[nodiscard]] int descriptor() { return connection_->socket().descriptor().get(); }

    /// Lets the worker store its builds and end by itself. False if it has not ended by then.
    bool finish(Milliseconds limit);
    /// Asks for the request in hand to end early.
    void cancel() const { connection_->board().cancelled = true; }
    /// For a process, at once.
    void kill() const { process_.value().kill(); }
    /// Whether it is a thread that was stopped. Nothing can end that, and it still uses its GL context.
    [[nodiscard]] bool is_abandoned() const { return abandoned_; }
    [[nodiscard]] std::uint32_t programs_built() const { return connection_->board().programs_built; }
    [[nodiscard]] bool is_thread() const { return !process_; }

private:
    void connect(WorkerEnd end);
    Message exchange(const Message& request, TextureHost* textures);
    [[noreturn]] void report_loss();

    std::unique_ptr<Connection> connection_;
    std::optional<WorkerProcess> process_;
    std::future<void> thread_ended_;
    bool abandoned_ = false;
    const CallObserver* observer_ = nullptr;
};

/// A Configure that gives a worker these options.
request::Configure configuration(const ContextOptions& options, bool egl = false);

}  // namespace klens
