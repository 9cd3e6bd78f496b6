#include "backend/backend.hpp"

#include <poll.h>
#include <sys/eventfd.h>

namespace klens {
namespace {

/// For a kernel that runs in slices to notice that it is cancelled.
constexpr Milliseconds time_to_cancel{200};

/// How long work that is no longer wanted may go on before its worker is replaced. A new worker takes half a
/// second, and a build that is cut short must be made again.
Milliseconds grace_for(const std::optional<Activity>& activity, bool new_code) {
    if (activity && activity->phase == Phase::Running) return Milliseconds(new_code ? 250 : 1000);
    return Milliseconds(activity && new_code ? 2000 : 10000);
}

/// How long a worker may be idle before it is replaced to win back what its driver keeps of old programs, in
/// milliseconds; -1 for no limit. A new one costs half a second, the cached results, and what filters
/// remember.
int idle_limit_ms(std::uint32_t programs_built, bool has_history) {
    const std::uint32_t patience = has_history ? 200 : 100;
    if (programs_built < patience) return -1;
    return programs_built < 2 * patience ? 5000 : 0;
}

}  // namespace

std::set<std::string> code_in(const Request& request) {
    std::set<std::string> digests;
    for (const PaneRequest& pane : request.panes) {
        for (const Stage& stage : pane.view.chain) digests.insert(stage.filter->source_digest);
    }
    return digests;
}

Backend::Backend(const Window& window, request::Configure configure, std::unique_ptr<WorkerClient> started,
                 PrintCapture& prints, CallbackQueue& callbacks, Listener listener)
    : window_(window),
      prints_(prints),
      callbacks_(callbacks),
      listener_(std::move(listener)),
      gl_(window.handle()),
      wake_event_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "make", "an event"),
      thread_([this, configure = std::move(configure), started = std::move(started)]() mutable {
          gl_.make_current();
          serve(std::move(configure), std::move(started));
          HiddenContext::release();
      }) {}

Backend::~Backend() {
    shut_down();
}

bool Backend::shut_down() {
    if (thread_.joinable()) {
        {
            const std::lock_guard lock(mutex_);
            quitting_ = true;
            stop_wanted_ = Clock::now();
        }
        wake();
        thread_.join();
    }
    return !abandoned_thread_;
}

void Backend::wake() const {
    ::eventfd_write(wake_event_.get(), 1);
}

std::uint64_t Backend::request(Request request, FrameOptions options) {
    std::unique_lock lock(mutex_);
    if (request != last_.request) {
        superseded_ = true;
        new_code_ = new_code_ || !std::ranges::includes(code_in(request), code_in(last_.request));
    }
    last_ = {std::move(request), options, Clock::now(), last_.number + 1};
    due_ = true;
    const std::uint64_t number = last_.number;
    lock.unlock();
    wake();
    return number;
}

void Backend::forget_failures() {
    const std::lock_guard lock(mutex_);
    forget_failures_ = true;
}

void Backend::submit(Message job, JobKind kind, std::function<void(const Message&)> on_reply) {
    const std::lock_guard lock(mutex_);
    jobs_.push_back({std::move(job), kind, std::move(on_reply)});
    wake();
}

void Backend::stop_kernel() {
    const std::lock_guard lock(mutex_);
    if (!stop_wanted_) stop_wanted_ = Clock::now();
}

bool Backend::take_stop_request() {
    const std::lock_guard lock(mutex_);
    return !quitting_ && std::exchange(stop_wanted_, std::nullopt).has_value();
}

void Backend::serve(request::Configure configure, std::unique_ptr<WorkerClient> started) {
    DeviceLink link({std::move(configure),
                     {},
                     {[this](ActivityBoard& board) { return must_stop(board); },
                      [this](const Message& message) { receive_notice(message); }},
                     [this]() -> const HiddenContext& { return thread_context(); },
                     listener_.device_fault},
                    std::move(started));
    FrameBuilder frames(link, [this] { return take_stop_request(); });
    for (bool first = true;;) {
        std::unique_lock lock(mutex_);
        if (quitting_) break;
        stop_wanted_.reset();
        if (std::exchange(forget_failures_, false)) frames.forget_failures();
        if (builds_changed_ && provisional_ && !due_) {
            due_ = true;
            last_.made = Clock::now();
        }
        builds_changed_ = false;
        if (due_) {
            PendingFrame pending = last_;
            due_ = superseded_ = new_code_ = false;
            lock.unlock();
            answer(frames, std::move(pending), std::exchange(first, false));
        } else if (!jobs_.empty()) {
            Job job = std::move(jobs_.front());
            jobs_.pop_front();
            lock.unlock();
            run_job(link, std::move(job));
        } else {
            lock.unlock();
            idle(link, frames);
        }
    }
    link.close();
    abandoned_thread_ = link.has_abandoned_thread();
}

void Backend::idle(DeviceLink& link, FrameBuilder& frames) {
    try {
        if (std::exchange(may_restart_worker_, false) && link.descriptor() < 0) {
            call_ = {};
            link.reopen();
        }
    } catch (const std::exception&) {
        return;  // The next request meets the same fault, and reports it.
    }
    std::array waited{pollfd{wake_event_.get(), POLLIN, 0}, pollfd{link.descriptor(), POLLIN, 0}};
    if (::poll(waited.data(), waited.size(),
               provisional_ ? -1 : idle_limit_ms(link.programs_built(), has_history_)) == 0) {
        link.retire_worker();
        may_restart_worker_ = true;
        return;
    }
    eventfd_t ignored = 0;
    if (waited[0].revents != 0) ::eventfd_read(wake_event_.get(), &ignored);
    try {
        if (waited[1].revents != 0) receive_notice(link.take_notice());
    } catch (const WorkerLost& loss) {
        builds_changed_ = true;
        if (loss.cause == WorkerLost::Cause::DamagedCache) return;
        if (provisional_) frames.blame_background_builds(loss.what());
        if (!provisional_)
            callbacks_.post([this, text = std::string(loss.what())] { listener_.crash(text); });
    }
}

void Backend::answer(FrameBuilder& frames, PendingFrame pending, bool first) {
    const auto deliver = [&](Frame computed, bool in_full) {
        end_call();
        computed.requested = pending.made;
        computed.update = Clock::now() - pending.made;
        provisional_ = computed.presentation.has_pass(&PassTiming::provisional);
        callbacks_.post([this, frame = std::make_shared<const Frame>(std::move(computed)),
                         number = in_full ? std::optional(pending.number) : std::nullopt] {
            listener_.frame(frame, number);
        });
    };
    has_history_ = std::ranges::any_of(pending.request.panes, [](const PaneRequest& pane) {
        return pane.view.moment.frame > pane.view.moment.since;
    });
    may_restart_worker_ = true;
    try {
        // The picture itself need not wait for the drivers, for builds, or for a slow kernel.
        if (first && pending.options.interactive) deliver(frames.unfiltered(pending.request), false);
        // Nor need a grid's first tiles wait for the builds of the others.
        while (const std::optional<Request> part =
                   pending.options.interactive ? frames.next_part(pending.request) : std::nullopt) {
            call_ = {.is_frame = true, .yields = true};
            Frame frame = frames.compute(*part, {.interactive = true});
            const bool goes_on = !frame.link_failure && !frame.interrupted;
            if (!frame.link_failure) deliver(std::move(frame), false);
            const std::lock_guard lock(mutex_);
            if (superseded_ || quitting_) throw Cancelled();
            if (!goes_on) break;
        }
        for (bool partial = true; partial; pending.options.visible.reset()) {
            call_ = {.is_frame = true, .yields = true};
            prints_.begin_run();
            Frame frame = frames.compute(pending.request, pending.options);
            partial = frame.presentation.has_pass(&PassTiming::partial);
            if (frame.link_failure) {
                // A repeat must not ask for it again.
                const std::lock_guard lock(mutex_);
                pending.request.link = frame.request.link;
                if (last_.number == pending.number) last_.request.link = frame.request.link;
            }
            deliver(std::move(frame), !partial);
        }
    } catch (const Cancelled&) {
        end_call();
    }
}

void Backend::run_job(DeviceLink& link, Job job) {
    call_ = {.yields = job.kind == JobKind::Measurement};
    may_restart_worker_ = true;
    Message reply;
    const Failure cancelled{Failure::Kind::Cancelled};
    try {
        const auto mute =
            job.kind == JobKind::Measurement ? std::make_optional<PrintCapture::Mute>(prints_) : std::nullopt;
        reply = link.call(std::move(job.message));
    } catch (const Cancelled&) {
        reply = take_stop_request() ? Failure{Failure::Kind::Error, "it was stopped"} : cancelled;
    } catch (const WorkerLost& loss) {
        reply =
            loss.cause == WorkerLost::Cause::Stopped && !take_stop_request() ? cancelled : current_failure();
    } catch (const std::exception&) {
        reply = current_failure();
    }
    end_call();
    // Its runs have replaced the builds that the last frame awaits.
    builds_changed_ = true;
    callbacks_.post([on_reply = std::move(job.on_reply),
                     reply = std::make_shared<const Message>(std::move(reply))] { on_reply(*reply); });
}

void Backend::end_call() {
    if (std::exchange(progress_, std::nullopt)) callbacks_.post([this] { listener_.progress(std::nullopt); });
}

bool Backend::must_stop(ActivityBoard& board) {
    const std::vector<Activity> activities = board.current();
    const std::optional<Activity> activity =
        activities.empty() ? std::nullopt : std::optional(activities.front());
    show_progress(activity);
    const std::lock_guard lock(mutex_);
    const bool unwanted = superseded_ && call_.yields;
    if (unwanted || stop_wanted_) board.cancelled = true;
    if (stop_wanted_ && Clock::now() - *stop_wanted_ > time_to_cancel) return true;
    const Clock::time_point since = activity ? std::max(activity->since, call_.began) : call_.began;
    return unwanted && Clock::now() - since > grace_for(activity, new_code_);
}

void Backend::show_progress(const std::optional<Activity>& activity) {
    // A measurement is long by nature, so only one long run of it is worth a word.
    const Clock::time_point since =
        call_.is_frame || !activity ? call_.began : std::max(activity->since, call_.began);
    const bool is_long = activity && Clock::now() - since > Milliseconds(call_.is_frame ? 300 : 1500);
    if (!is_long) {
        if (!call_.is_frame) end_call();
        return;
    }
    const Progress now{activity->name.kernel, activity->phase != Phase::Running, {}, since};
    if (progress_ && progress_->kernel == now.kernel &&
        (progress_->share || progress_->building == now.building))
        return;
    progress_ = now;
    callbacks_.post([this, now] { listener_.progress(now); });
}

void Backend::receive_notice(const Message& message) {
    if (std::holds_alternative<notice::BuildsReady>(message)) builds_changed_ = true;
    if (const auto* slice = std::get_if<notice::Progress>(&message)) {
        progress_ = {slice->kernel, false, slice->share, call_.began};
        callbacks_.post([this, now = progress_] { listener_.progress(now); });
    }
}

/// GLFW makes contexts only on the main thread.
const HiddenContext& Backend::thread_context() {
    const auto task = std::make_shared<std::packaged_task<void()>>([this] {
        if (!thread_gl_) thread_gl_.emplace(window_.handle());
    });
    std::future<void> made = task->get_future();
    callbacks_.post([task] { (*task)(); });
    while (made.wait_for(Milliseconds(20)) != std::future_status::ready) {
        const std::lock_guard lock(mutex_);
        if (quitting_) throw Cancelled();
    }
    made.get();
    return thread_gl_.value();
}

}  // namespace klens
