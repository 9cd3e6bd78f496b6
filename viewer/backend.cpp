#include "backend.hpp"

#include "support/os.hpp"

namespace klens {

Backend::Backend(const Window& window, ContextOptions options, const std::filesystem::path& crash_folder,
                 Listener listener)
    : gl_(window),
      listener_(std::move(listener)),
      mark_(crash_folder),
      thread_([this, options = std::move(options)] {
          // A CPU driver's threads start from this one, and would otherwise starve the window.
          lower_thread_priority();
          gl_.while_current([&] { serve(options); });
      }) {}

Backend::~Backend() {
    {
        const std::lock_guard lock(mutex_);
        stopping_ = superseded_ = true;
    }
    changed_.notify_one();
    thread_.join();
}

std::uint64_t Backend::request(Request request, RunOptions options, Region visible) {
    const std::lock_guard lock(mutex_);
    if (request != last_.request) superseded_ = true;
    last_ = {std::move(request), options, Clock::now(), last_.number + 1, visible};
    due_ = true;
    changed_.notify_one();
    return last_.number;
}

void Backend::post(std::function<void(Session&)> task) {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
    changed_.notify_one();
}

void Backend::repeat_last() {
    const std::lock_guard lock(mutex_);
    if (!std::exchange(due_, true)) last_.made = Clock::now();
    changed_.notify_one();
}

void Backend::confirm_display() {
    watchdog_.call_off();
    post([](Session&) {});  // The mark is cleared after any task.
}

void Backend::clear_mark() {
    if (!watchdog_.is_armed()) mark_.clear();
}

Pacing Backend::pacing() const {
    return {.superseded = [this] { return superseded_.load(); },
            .entering = [this](const Filter& filter) { mark_.set(filter); },
            .progress = [](const std::string&, double) {}};
}

void Backend::answer(Session& session, const Pending& pending) {
    Pacing paced = pacing();
    paced.progress = [this](const std::string& kernel, double share) { listener_.follow({kernel, share}); };
    paced.visible = pending.visible;
    RunOptions options = pending.options;
    if (options.interactive) options.pacing = &paced;
    try {
        for (bool partial = true; partial; paced.visible.reset()) {
            auto frame = std::make_shared<Frame>(session.compute(pending.request, options));
            std::fflush(stdout);  // What kernels printed.
            frame->requested = pending.made;
            frame->update = Clock::now() - pending.made;
            partial = frame->presentation.has_pass(&PassTiming::partial);
            provisional_ = frame->presentation.has_pass(&PassTiming::provisional);
            clear_mark();
            // Its specialised build may yet crash, behind the scenes.
            for (const std::shared_ptr<const Filter>& filter : frame->ran) {
                if (provisional_ && !filter->is_built_in()) mark_.set(*filter);
            }
            listener_.receive(std::move(frame), partial ? 0 : pending.number);
        }
    } catch (const Abandoned&) {
        clear_mark();
    }
}

void Backend::serve(const ContextOptions& options) {
    Session session(
        options, pacing(), [this] { repeat_last(); },
        [this](const std::string& cause) {
            watchdog_.arm(cause +
                          ". The display has stopped with it. The next start restores your work, with that "
                          "filter bypassed.");
        });
    bool first = true;
    for (;;) {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] { return due_ || stopping_ || !tasks_.empty(); });
        const std::optional<Pending> pending =
            std::exchange(due_, false) && !stopping_ ? std::optional(last_) : std::nullopt;
        const auto tasks = std::exchange(tasks_, {});
        if (stopping_ && tasks.empty()) return;
        superseded_ = stopping_;
        lock.unlock();

        if (pending && pending->options.interactive && std::exchange(first, false)) {
            // The picture itself need not wait for builds, or for a slow kernel.
            Request plain{pending->request.device, pending->request.transport, pending->request.panes,
                          pending->request.grid};
            for (PaneRequest& pane : plain.panes) pane.view.chain.clear();
            answer(session, {plain, {}, pending->made});
        }
        if (pending) answer(session, *pending);
        for (const auto& task : tasks) task(session);
        if (tasks.empty()) continue;
        clear_mark();
        // A task's runs replace the wishes for specialised kernels.
        if (provisional_) repeat_last();
    }
}

}  // namespace klens
