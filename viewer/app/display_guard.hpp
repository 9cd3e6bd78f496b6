#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <thread>

#include "support/time.hpp"

namespace klens {

/// Ends the process if the window's thread hangs after a kernel has faulted on the GPU. A driver can take GL
/// down with the kernel, even in another process. No GL call returns then, and nothing else could close the
/// window.
class DisplayGuard {
public:
    /// From any thread. Until the first call this costs nothing.
    void note_device_fault(std::string cause);

    /// The window's thread waits for input through this, since that is no hang.
    template <typename Wait>
    auto while_waiting(const Wait& wait) {
        awake_since_ = Clock::time_point::max();
        const auto result = wait();
        awake_since_ = Clock::now();
        return result;
    }

private:
    void watch(const std::stop_token& stop);

    std::atomic<Clock::time_point> awake_since_ = Clock::now();
    std::mutex mutex_;
    std::string cause_;
    std::jthread thread_;
};

}  // namespace klens
