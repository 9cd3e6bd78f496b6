#pragma once

#include <functional>
#include <mutex>
#include <utility>
#include <vector>

namespace klens {

/// Carries work from other threads to the window's.
class Mailbox {
public:
    using Letter = std::function<void()>;

    /// `wake` rouses the window's thread from any other.
    explicit Mailbox(std::function<void()> wake) : wake_(std::move(wake)) {}

    void post(Letter letter) {
        {
            const std::lock_guard lock(mutex_);
            letters_.push_back(std::move(letter));
        }
        wake_();
    }

    /// Runs what has come, in order. Returns whether anything had.
    bool deliver() {
        std::unique_lock lock(mutex_);
        const std::vector<Letter> letters = std::exchange(letters_, {});
        lock.unlock();
        for (const Letter& letter : letters) letter();
        return !letters.empty();
    }

private:
    std::function<void()> wake_;
    std::mutex mutex_;
    std::vector<Letter> letters_;
};

}  // namespace klens
