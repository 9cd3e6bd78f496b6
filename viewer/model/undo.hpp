#pragma once

#include <deque>
#include <utility>

namespace klens {

/// Undo and redo over whole states.
template <typename State>
class UndoHistory {
public:
    explicit UndoHistory(State initial = {}) : states_{std::move(initial)} {}

    /// Makes `state` a step of its own, unless nothing has changed. Call it when an edit is complete.
    void commit(const State& state) {
        constexpr std::size_t most_steps = 1000;
        if (state == states_[at_]) return;
        states_.resize(at_ + 1);
        states_.push_back(state);
        if (states_.size() > most_steps) states_.pop_front();
        at_ = states_.size() - 1;
    }

    /// Applies `change` to every step, past and future.
    template <typename Change>
    void amend(const Change& change) {
        for (State& state : states_) change(state);
    }

    [[nodiscard]] bool can_undo() const { return at_ > 0; }
    [[nodiscard]] bool can_redo() const { return at_ + 1 < states_.size(); }

    void undo(State& state) {
        commit(state);
        if (can_undo()) state = states_[--at_];
    }

    void redo(State& state) {
        commit(state);
        if (can_redo()) state = states_[++at_];
    }

private:
    std::deque<State> states_;
    std::size_t at_ = 0;
};

}  // namespace klens
