#pragma once

#include "debugger/instrumented_launch.hpp"

namespace klens::debug {

/// What the debugger does with one launch. Each call adds to an Answer, and throws Error, or Cancelled once
/// the context's activity board says so.
class Examination {
public:
    Examination(Programs& programs, Subject subject) : programs_(programs), subject_(std::move(subject)) {}
    Examination(const Examination&) = delete;
    Examination& operator=(const Examination&) = delete;

    /// These two run all of it, and return whether the plain kernel is safe to launch.
    bool find_faults(const Question& question, Answer& answer);
    bool vet(Answer& answer);

    /// `pixel` is in a picture of size `whole`, which the launch's own need not have.
    void trace(Pixel pixel, Size whole, Answer& answer);
    /// False if the kernel has no code on that line.
    bool paint(Instrumentation wanted, Answer& answer);
    /// Notes whether the last whole run has left what the plain kernel left.
    void compare_results(Answer& answer) const;

    [[nodiscard]] Subject& subject() { return subject_; }
    /// Of its picture; or else that of its work-items, as the debugger lays them out.
    [[nodiscard]] Size size() { return tracer().size(); }

private:
    InstrumentedLaunch& tracer();
    [[nodiscard]] bool goes_on() const;
    bool run_guarded(InstrumentedLaunch& launch, Answer& answer, std::optional<Milliseconds> patience = {});
    std::optional<std::uint32_t> writer_of(Pixel pixel, Answer& answer);
    void compare_pixel(Pixel pixel, Answer& answer) const;

    Programs& programs_;
    Subject subject_;
    std::optional<InstrumentedLaunch> tracer_;
    bool knows_all_writers_ = false;
};

/// For a loop that was given up, though the plain kernel has shown that it ends.
std::string too_long_text(const Fault& loop);

/// The traces and the picture that the question asks for, from a stage's launches in their order. `size` is
/// that of its result.
void examine(std::span<const std::unique_ptr<Examination>> launches, Size size, const Question& question,
             Answer& answer);

}  // namespace klens::debug
