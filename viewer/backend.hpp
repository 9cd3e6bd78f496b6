#pragma once

#include <condition_variable>
#include <deque>
#include <thread>

#include "gui/window.hpp"
#include "session.hpp"

namespace klens {

/// The thread behind the window. All builds, kernels and copies happen here, so the window never waits.
class Backend {
public:
    /// Gets each frame, on the back end's thread, with the number of the last request that it answers.
    using Receiver = std::function<void(std::shared_ptr<const Frame>, std::uint64_t)>;

    Backend(const Window& window, ContextOptions options, Receiver receive);
    /// Finishes the tasks that were posted, such as a save, and drops any request.
    ~Backend();

    /// Replaces a request that has not been started: the newest wins. Returns its number.
    std::uint64_t request(Request request, RunOptions options);
    /// Runs `task`, which must not throw, after any request made before it.
    void post(std::function<void(Session&)> task);

private:
    struct Pending {
        Request request;
        RunOptions options;
        Clock::time_point made;
        std::uint64_t number = 0;
    };

    void serve(const ContextOptions& options);
    void answer(Session& session, const Pending& pending) const;
    void repeat_last();

    HiddenContext gl_;
    Receiver receive_;
    std::mutex mutex_;
    std::condition_variable changed_;
    Pending last_;
    bool due_ = false;
    std::deque<std::function<void(Session&)>> tasks_;
    bool stopping_ = false;
    std::thread thread_;
};

}  // namespace klens
