#pragma once

#include <atomic>
#include <cstdio>
#include <mutex>
#include <optional>
#include <utility>

#include "model/printed.hpp"
#include "support/os.hpp"

namespace klens {

/// Collects what kernels print. It takes over standard output, which workers that start later inherit.
class PrintCapture {
public:
    /// While it lives, what is printed is dropped: a measurement would repeat it hundreds of times.
    struct Mute {
        explicit Mute(PrintCapture& capture) {
            ++capture.mutes_sent_;
            signal(mute_begins);
        }
        Mute(const Mute&) = delete;
        Mute& operator=(const Mute&) = delete;
        ~Mute() { signal(mute_ends); }
    };

    /// `on_news` is called on another thread when take() has something.
    void listen(std::function<void()> on_news) {
        const std::lock_guard lock(mutex_);
        on_news_ = std::move(on_news);
    }

    /// Whatever is printed next replaces what is there. Cached stages print nothing, so it is not cleared at
    /// once.
    void begin_run() {
        const std::lock_guard lock(mutex_);
        stale_ = true;
    }

    Printed take() {
        const std::lock_guard lock(mutex_);
        has_news_ = false;
        return printed_;
    }

private:
    // These go through standard output too, so that they arrive in order.
    static constexpr char mute_begins = '\x0e';
    static constexpr char mute_ends = '\x0f';

    static void signal(char code) {
        std::fputc(code, stdout);
        std::fflush(stdout);
    }

    void receive(std::string_view all) {
        std::string text;
        for (const char c : all) {
            // A kernel may print this byte too.
            if (c == mute_begins && !muted_ && mutes_sent_ > 0) {
                --mutes_sent_;
                muted_ = true;
            }
            if (c == mute_ends) muted_ = false;
            if (!muted_ && c != mute_ends) text += c;
        }
        if (text.empty()) return;
        const std::lock_guard lock(mutex_);
        if (std::exchange(stale_, false)) printed_ = {};
        printed_.add(text);
        if (on_news_ && !std::exchange(has_news_, true)) on_news_();
    }

    std::mutex mutex_;
    std::function<void()> on_news_;
    Printed printed_;
    bool stale_ = false;
    bool has_news_ = false;
    bool muted_ = false;
    std::atomic<int> mutes_sent_ = 0;  ///< And not yet received.
    OutputCapture capture_{[this](std::string_view text) { receive(text); }};
};

}  // namespace klens
