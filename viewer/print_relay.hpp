#pragma once

#include "mailbox.hpp"
#include "model/model.hpp"
#include "support/os.hpp"

namespace klens {

/// Brings what kernels print from standard output into the model.
class PrintRelay {
public:
    PrintRelay(Model& model, Mailbox& mailbox) : model_(model), mailbox_(mailbox) {}

    /// While it lives, what is printed is dropped: a measurement would repeat it hundreds of times.
    struct Hush {
        Hush() { signal(hush_begins); }
        Hush(const Hush&) = delete;
        Hush& operator=(const Hush&) = delete;
        ~Hush() { signal(hush_ends); }
    };

    /// Whatever is printed next replaces what is there. Cached stages print nothing, so it is not cleared at
    /// once.
    void start_afresh() {
        const std::lock_guard lock(mutex_);
        stale_ = true;
    }

private:
    // These go through standard output too, so that they arrive in order.
    static constexpr char hush_begins = '\x0e';
    static constexpr char hush_ends = '\x0f';

    static void signal(char code) {
        std::fputc(code, stdout);
        std::fflush(stdout);
    }

    void receive(std::string_view all) {
        std::string text;
        for (const char c : all) {
            if (c == hush_begins || c == hush_ends) hushed_ = c == hush_begins;
            if (!hushed_ && c != hush_ends) text += c;
        }
        if (text.empty()) return;
        const std::lock_guard lock(mutex_);
        if (std::exchange(stale_, false)) printed_ = {};
        printed_.add(text);
        if (!std::exchange(posted_, true)) mailbox_.post([this] { deliver(); });
    }

    void deliver() {
        const std::lock_guard lock(mutex_);
        posted_ = false;
        if (model_.results.printed.lines.empty() && model_.view.drawer == Drawer::Closed)
            model_.view.drawer = Drawer::Output;
        model_.results.printed = printed_;
    }

    Model& model_;
    Mailbox& mailbox_;
    std::mutex mutex_;
    Printed printed_;
    bool stale_ = false;
    bool posted_ = false;
    bool hushed_ = false;
    OutputCapture capture_{[this](std::string_view text) { receive(text); }};
};

}  // namespace klens
