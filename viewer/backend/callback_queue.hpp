#pragma once

#include <functional>
#include <mutex>
#include <utility>
#include <vector>

namespace klens {

using Callback = std::function<void()>;

/// Carries work from other threads to the window's.
class CallbackQueue {
public:
    /// `wake` rouses the window's thread from any other.
    explicit CallbackQueue(std::function<void()> wake) : wake_(std::move(wake)) {}

    void post(Callback callback) {
        {
            const std::lock_guard lock(mutex_);
            callbacks_.push_back(std::move(callback));
        }
        wake_();
    }

    /// Runs what has come, in order. Returns whether anything had.
    bool run_all() {
        std::unique_lock lock(mutex_);
        const std::vector<Callback> callbacks = std::exchange(callbacks_, {});
        lock.unlock();
        for (const Callback& callback : callbacks) callback();
        return !callbacks.empty();
    }

private:
    std::function<void()> wake_;
    std::mutex mutex_;
    std::vector<Callback> callbacks_;
};

}  // namespace klens
