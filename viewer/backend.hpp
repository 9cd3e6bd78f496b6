#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <thread>

#include "gui/window.hpp"
#include "model/recovery.hpp"
#include "session.hpp"
#include "watchdog.hpp"

namespace klens {

/// The thread behind the window. All builds, kernels and copies happen here, so the window never waits.
class Backend {
public:
    /// Both are called on the back end's thread.
    struct Listener {
        /// Gets each frame, with the number of the last request that it answers in full.
        std::function<void(std::shared_ptr<const Frame>, std::uint64_t)> receive;
        std::function<void(Progress)> follow;
    };

    /// The running filter is marked in `crash_folder`, unless that is empty.
    Backend(const Window& window, ContextOptions options, const std::filesystem::path& crash_folder,
            Listener listener);
    /// Finishes the tasks that were posted, such as a save, and drops any request.
    ~Backend();

    /// The newest request wins: it replaces one that has not been started, and stops a slow kernel. Returns
    /// its number.
    std::uint64_t request(Request request, RunOptions options, Region visible);
    /// Runs `task`, which must not throw, after any request made before it.
    void post(std::function<void(Session&)> task);
    /// Call this once a frame with `device_lost` has reached the screen; otherwise the process ends.
    void confirm_display();

private:
    struct Pending {
        Request request;
        RunOptions options;
        Clock::time_point made;
        std::uint64_t number = 0;
        Region visible;
    };

    void serve(const ContextOptions& options);
    void answer(Session& session, const Pending& pending);
    [[nodiscard]] Pacing pacing() const;
    void repeat_last();
    void clear_mark();

    HiddenContext gl_;
    Listener listener_;
    CrashMark mark_;
    Watchdog watchdog_;
    bool provisional_ = false;  ///< The last frame awaits specialised kernels.
    std::atomic<bool> superseded_ = false;
    std::mutex mutex_;
    std::condition_variable changed_;
    Pending last_;
    bool due_ = false;
    std::deque<std::function<void(Session&)>> tasks_;
    bool stopping_ = false;
    std::thread thread_;
};

}  // namespace klens
