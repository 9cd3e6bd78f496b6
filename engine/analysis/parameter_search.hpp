#pragma once

#include <functional>

#include "graph/chain.hpp"

namespace klens {

/// How good some settings are.
struct Merit {
    double excess = 0;  ///< By how much they miss a limit. Less is better, whatever the score.
    double score = 0;   ///< More is better.

    [[nodiscard]] bool beats(const Merit& other, double margin = 0) const {
        return excess != other.excess ? excess < other.excess : score > other.score + margin;
    }
};

/// The merit of settings that have been tried; unset for others.
using MeritLookup = std::function<std::optional<Merit>(const std::vector<Value>&)>;

/// Whether a search can vary it.
bool is_searchable(const Parameter& parameter);

/// The next settings that a search from `start` needs tried, or unset once it has ended. It keeps no state:
/// each call retraces the search so far. Gains of up to `margin` are not followed.
///
/// For each combination of choices, a pattern search moves the numbers in ever smaller steps along their
/// sliders, and the worse combinations drop out. Then each whole number is tried one up and one down, with
/// the other numbers fitted again.
std::optional<std::vector<Value>> next_settings(const Stage& start, const std::set<std::string>& fixed,
                                                const MeritLookup& tried, double margin);

}  // namespace klens
