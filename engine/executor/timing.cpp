#include "executor/timing.hpp"

namespace klens {

Milliseconds time_of_fresh(std::span<const PassTiming> passes) {
    Milliseconds sum{};
    for (const PassTiming& pass : passes) {
        if (!pass.cached) sum += pass.duration();
    }
    return sum;
}

void ClockCheck::observe(const Sample& sample) {
    // Over a long gap the machine may have slept, or the device's counter wrapped.
    constexpr std::chrono::seconds longest_gap{5};
    constexpr Milliseconds slack{1};
    if (!anchor_ || sample.not_before - anchor_->not_after > longest_gap) {
        anchor_ = sample;
        return;
    }
    const Milliseconds on_device = sample.device - anchor_->device;
    const Milliseconds at_least = sample.not_before - anchor_->not_after;
    const Milliseconds at_most = sample.not_after - anchor_->not_before;
    if (on_device < at_least / 2 - slack || on_device > at_most * 2 + slack) {
        wrong_rate_ = true;
    } else if (at_least > at_most / 2 && at_least > 10 * slack) {
        wrong_rate_ = false;  // Only a narrow bracket can clear the clock.
    }
}

bool ClockCheck::trusts(const PassTiming& pass) const {
    return !wrong_rate_ && pass.ended >= pass.started && pass.ended.count() != 0;
}

void add_launch(PassTiming& sum, const PassTiming& later) {
    sum.paused += later.started - sum.ended + later.paused;
    sum.ended = later.ended;
    sum.launches += later.launches;
    sum.pixels += later.pixels;
    sum.bytes += later.bytes;
    sum.provisional = sum.provisional || later.provisional;
    sum.partial = sum.partial || later.partial;
    sum.arrays.insert(sum.arrays.end(), later.arrays.begin(), later.arrays.end());
}

}  // namespace klens
