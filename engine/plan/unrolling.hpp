#pragma once

#include "plan/evaluation.hpp"

namespace klens {

/// The most launches that one stage's loops may come to.
inline constexpr std::size_t most_launches = 10'000;

/// Sets the evaluation's `passes` and `pictures`: the launches in order, with the loops written out and each
/// input's picture found. Throws Error.
void unroll_passes(const Filter& filter, Evaluation& evaluation);

}  // namespace klens
