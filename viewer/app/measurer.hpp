#pragma once

#include "backend/backend.hpp"
#include "model/model.hpp"

namespace klens {

/// Gets verdicts, scores, fits, studies and compiled code while the back end has nothing else to do. Any new
/// request comes first.
class Measurer {
public:
    Measurer(Model& model, Backend& backend) : model_(model), backend_(backend) {}

    /// Starts the next piece of work, if the last has ended.
    void poll();
    [[nodiscard]] bool is_waiting() const { return waiting_; }
    /// Whether what it waits for is a part of the view: a tile's score, or code.
    [[nodiscard]] bool is_completing_view() const { return waiting_ && completes_view_; }

private:
    void measure_verdict(const PendingVerdict& pending);
    bool ask_debugger();
    bool audit_view();
    bool fetch_code();
    bool score_tile();
    void advance_fit();
    void advance_study();
    /// A failure goes into the trial.
    void score(const std::shared_ptr<const ScoringSetup>& setup, const Candidate& candidate,
               std::function<void(Trial)> on_trial);
    /// `on_reply` is not called if it is cancelled: the model still asks for it then.
    void submit(Message job, std::function<void(const Message&)> on_reply);

    Model& model_;
    Backend& backend_;
    bool waiting_ = false;
    bool completes_view_ = false;
};

}  // namespace klens
