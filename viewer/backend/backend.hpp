#pragma once

#include <deque>
#include <thread>

#include "backend/callback_queue.hpp"
#include "backend/frame_builder.hpp"
#include "backend/print_capture.hpp"
#include "gui/window.hpp"

namespace klens {

/// The thread between the window and its worker, so that the window never waits. It decides what is sent
/// next, and when a kernel has had its time.
class Backend {
public:
    /// All but the last are called on the window's thread.
    struct Listener {
        /// Gets each frame, with the number of the last request that it answers in full, if any.
        std::function<void(std::shared_ptr<const Frame>, std::optional<std::uint64_t>)> frame;
        /// Unset once nothing is taking long.
        std::function<void(const std::optional<Progress>&)> progress;
        /// The worker has crashed with no request to blame.
        std::function<void(const std::string&)> crash;
        /// As DeviceLink::Options::device_fault. The window's thread may be stuck by then.
        std::function<void(const std::string&)> device_fault;
    };

    enum class JobKind : std::uint8_t {
        Task,         ///< It runs to its end, unless it is stopped.
        Measurement,  ///< Any new request cancels it, and what its kernels print is dropped.
    };

    /// `started` is a worker that has had no request yet, or null.
    Backend(const Window& window, request::Configure configure, std::unique_ptr<WorkerClient> started,
            PrintCapture& prints, CallbackQueue& callbacks, Listener listener);
    ~Backend();

    /// The newest request wins: it replaces one that has not been started, and stops a slow kernel. Returns
    /// its number.
    std::uint64_t request(Request request, FrameOptions options);
    /// Has the next request try the panes that failed, too.
    void forget_failures();
    /// Sends `job` after any request made before it. `on_reply` gets its reply or a Failure, on the window's
    /// thread.
    void submit(Message job, JobKind kind, std::function<void(const Message&)> on_reply);
    /// Ends whatever the worker is doing.
    void stop_kernel();

    /// Drops all work and ends the worker. False if a worker thread is stuck in a kernel: this and the window
    /// must then not be destroyed.
    bool shut_down();

private:
    struct PendingFrame {
        Request request;
        FrameOptions options;
        Clock::time_point made;
        std::uint64_t number = 0;
    };

    struct Job {
        Message message;
        JobKind kind;
        std::function<void(const Message&)> on_reply;
    };

    /// What the back end's thread is waiting for.
    struct Call {
        Clock::time_point began = Clock::now();
        bool is_frame = false;
        bool yields = false;  ///< To a new request.
    };

    void serve(request::Configure configure, std::unique_ptr<WorkerClient> started);
    void idle(DeviceLink& link, FrameBuilder& frames);
    void answer(FrameBuilder& frames, PendingFrame pending, bool first);
    void run_job(DeviceLink& link, Job job);
    void end_call();
    bool must_stop(ActivityBoard& board);
    void show_progress(const std::optional<Activity>& activity);
    void receive_notice(const Message& message);
    const HiddenContext& thread_context();
    [[nodiscard]] bool take_stop_request();
    void wake() const;

    const Window& window_;
    PrintCapture& prints_;
    CallbackQueue& callbacks_;
    Listener listener_;
    HiddenContext gl_;
    std::optional<HiddenContext> thread_gl_;
    Descriptor wake_event_;

    // The back end's thread.
    Call call_;
    std::optional<Progress> progress_;
    bool provisional_ = false;     ///< The last frame awaits builds.
    bool builds_changed_ = false;  ///< So a provisional frame is worth computing again.
    /// Each call allows one restart while idle, so that a worker that cannot start is not tried without end.
    bool may_restart_worker_ = false;
    bool abandoned_thread_ = false;
    bool has_history_ = false;  ///< The last frame depends on earlier ones, which only this worker has.

    std::mutex mutex_;
    PendingFrame last_;
    bool due_ = false;
    bool superseded_ = false;  ///< The request being computed has been replaced.
    bool new_code_ = false;    ///< Its replacement no longer uses some of its code, as after a save.
    bool forget_failures_ = false;
    std::deque<Job> jobs_;
    std::optional<Clock::time_point> stop_wanted_;
    bool quitting_ = false;
    std::thread thread_;
};

/// The source digests of all its filters.
std::set<std::string> code_in(const Request& request);

}  // namespace klens
