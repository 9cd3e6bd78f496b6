#include "app/display_guard.hpp"

#include <fmt/format.h>

#include <condition_variable>

namespace klens {

void DisplayGuard::note_device_fault(std::string cause) {
    const std::lock_guard lock(mutex_);
    cause_ = std::move(cause);
    if (!thread_.joinable()) thread_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
}

void DisplayGuard::watch(const std::stop_token& stop) {
    constexpr std::chrono::seconds longest_frame(8);
    std::condition_variable_any timer;
    std::unique_lock lock(mutex_);
    while (!timer.wait_for(lock, stop, std::chrono::seconds(1), [&] { return stop.stop_requested(); })) {
        if (awake_since_.load() > Clock::now() - longest_frame) continue;
        fmt::print(stderr,
                   "klens: {}. The display has stopped with it. The next start restores your work and runs "
                   "the kernel again, so mend it first.\n",
                   cause_);
        std::_Exit(1);
    }
}

}  // namespace klens
