#pragma once

#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>

namespace klens {

/// Ends the process unless it is called off in time. When a kernel stops an NVIDIA GPU, the window's next
/// GL call may never return, and nothing else could close it.
class Watchdog {
public:
    /// Does nothing if it is armed already. `last_words` go to standard error.
    void arm(std::string last_words) {
        const std::lock_guard lock(mutex_);
        if (thread_.joinable()) return;
        thread_ = std::jthread([words = std::move(last_words)](const std::stop_token& stop) {
            std::mutex own;
            std::unique_lock waiting(own);
            std::condition_variable_any().wait_for(waiting, stop, std::chrono::seconds(8),
                                                   [] { return false; });
            if (stop.stop_requested()) return;
            std::fprintf(stderr, "klens: %s\n", words.c_str());
            std::_Exit(1);
        });
    }

    void call_off() {
        const std::lock_guard lock(mutex_);
        thread_ = {};
    }

    [[nodiscard]] bool is_armed() {
        const std::lock_guard lock(mutex_);
        return thread_.joinable();
    }

private:
    std::mutex mutex_;
    std::jthread thread_;
};

}  // namespace klens
