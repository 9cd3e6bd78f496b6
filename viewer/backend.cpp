#include "backend.hpp"

#include "support/os.hpp"

namespace klens {

Backend::Backend(const Window& window, ContextOptions options, Receiver receive)
    : gl_(window), receive_(std::move(receive)), thread_([this, options = std::move(options)] {
          // A CPU driver's threads start from this one, and would otherwise starve the window.
          lower_thread_priority();
          gl_.while_current([&] { serve(options); });
      }) {}

Backend::~Backend() {
    {
        const std::lock_guard lock(mutex_);
        stopping_ = true;
    }
    changed_.notify_one();
    thread_.join();
}

std::uint64_t Backend::request(Request request, RunOptions options) {
    const std::lock_guard lock(mutex_);
    last_ = {std::move(request), options, Clock::now(), last_.number + 1};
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

void Backend::answer(Session& session, const Pending& pending) const {
    auto frame = std::make_shared<Frame>(session.compute(pending.request, pending.options));
    std::fflush(stdout);  // What kernels printed.
    frame->requested = pending.made;
    frame->update = Clock::now() - pending.made;
    receive_(std::move(frame), pending.number);
}

void Backend::serve(const ContextOptions& options) {
    Session session(options, [this] { repeat_last(); });
    bool first = true;
    for (;;) {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] { return due_ || stopping_ || !tasks_.empty(); });
        const std::optional<Pending> pending =
            std::exchange(due_, false) && !stopping_ ? std::optional(last_) : std::nullopt;
        const auto tasks = std::exchange(tasks_, {});
        if (stopping_ && tasks.empty()) return;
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
    }
}

}  // namespace klens
