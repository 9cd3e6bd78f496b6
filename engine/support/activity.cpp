#include "support/activity.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

namespace klens {
namespace {

void store_text(std::span<std::atomic<char>> into, std::string_view text) {
    text = text.substr(0, into.size() - 1);
    for (std::size_t i = 0; i < text.size(); ++i) into[i].store(text[i], std::memory_order_relaxed);
    into[text.size()].store('\0', std::memory_order_relaxed);
}

std::string load_text(std::span<const std::atomic<char>> from) {
    std::string text;
    for (const std::atomic<char>& letter : from) {
        const char c = letter.load(std::memory_order_relaxed);
        if (c == '\0') break;
        text += c;
    }
    return text;
}

}  // namespace

std::string KernelName::text() const {
    return kernel == file ? fmt::format("the kernel '{}'", kernel)
                          : fmt::format("the kernel '{}' of {}", kernel, file);
}

void ActivityBoard::Slot::write(Phase now, const KernelName& name) {
    store_text(kernel, name.kernel);
    store_text(file, name.file);
    is_users = name.is_users;
    since = Clock::now().time_since_epoch().count();
    phase = now;
}

Activity ActivityBoard::Slot::read() const {
    return {phase, {load_text(kernel), load_text(file), is_users}, Clock::time_point(Clock::duration(since))};
}

std::vector<Activity> ActivityBoard::current() const {
    std::vector<Activity> activities;
    for (const Slot& slot : slots_) {
        if (Activity activity = slot.read(); activity.phase != Phase::Idle)
            activities.push_back(std::move(activity));
    }
    std::ranges::sort(activities, {}, [](const Activity& activity) {
        return std::tuple(!activity.name.is_users, activity.phase == Phase::Building, activity.since);
    });
    return activities;
}

std::optional<KernelName> ActivityBoard::last_users_kernel() const {
    const Activity last = last_users_.read();
    return last.phase == Phase::Idle ? std::nullopt : std::optional(last.name);
}

ActivityReporter::ActivityReporter(ActivityBoard* board) : board_(board) {
    if (board == nullptr) return;
    for (ActivityBoard::Slot& slot : board->slots_) {
        if (slot.claimed.exchange(true)) continue;
        slot_ = &slot;
        return;
    }
}

ActivityReporter::~ActivityReporter() {
    if (slot_ == nullptr) return;
    slot_->phase = Phase::Idle;
    slot_->claimed = false;
}

void ActivityReporter::report(Phase phase, const KernelName& name) {
    if (slot_ == nullptr) return;
    slot_->write(phase, name);
    if (name.is_users && phase != Phase::Building) board_->last_users_.write(phase, name);
}

}  // namespace klens
