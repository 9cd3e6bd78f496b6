#pragma once

#include "mailbox.hpp"
#include "model/model.hpp"
#include "support/os.hpp"

namespace klens {

/// Brings what kernels print from standard output into the model.
class PrintRelay {
public:
    PrintRelay(Model& model, Mailbox& mailbox) : model_(model), mailbox_(mailbox) {}

    /// Whatever is printed next replaces what is there. Cached stages print nothing, so it is not cleared at
    /// once.
    void start_afresh() {
        const std::lock_guard lock(mutex_);
        stale_ = true;
    }

private:
    void receive(std::string_view text) {
        const std::lock_guard lock(mutex_);
        if (std::exchange(stale_, false)) printed_ = {};
        printed_.add(text);
        if (!std::exchange(posted_, true)) mailbox_.post([this] { deliver(); });
    }

    void deliver() {
        const std::lock_guard lock(mutex_);
        posted_ = false;
        if (model_.printed.lines.empty() && model_.drawer == Drawer::Closed) model_.drawer = Drawer::Output;
        model_.printed = printed_;
    }

    Model& model_;
    Mailbox& mailbox_;
    std::mutex mutex_;
    Printed printed_;
    bool stale_ = false;
    bool posted_ = false;
    OutputCapture capture_{[this](std::string_view text) { receive(text); }};
};

}  // namespace klens
