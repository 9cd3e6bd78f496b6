#pragma once

#include "plan/plan.hpp"

// Pictures and buffers inside a stage, taken out as pictures of floats.
namespace klens {

/// An argument of one launch, as that leaves it.
struct Tap {
    std::size_t position = 0;  ///< In Evaluation::passes.
    std::size_t argument = 0;
    Size size;
    std::size_t entries_a_pixel = 1;  ///< Of a buffer.
};

/// Reads PASS, PASS.OUTPUT, or the name of a picture or buffer. PASS[N] or NAME[N] is that of a level, or
/// else of a turn, and otherwise it is the last. Unset for empty text. Throws
/// UsageError, saying what there is.
std::optional<Tap> find_tap(const Stage& stage, const Evaluation& evaluation, std::string_view text);

bool has_tap(const Stage& stage, const Evaluation& evaluation, std::string_view text);

/// PASS.OUTPUT for all that the passes write; of a @repeat, for the last turn.
std::vector<std::string> tap_names(const Stage& stage, const Evaluation& evaluation);

/// Appends the launch that copies the tap out of `launch`. Returns the copy.
ResourceId lower_tap(Plan& plan, const Tap& tap, const Launch& launch, std::vector<QueueCommand>& commands);

}  // namespace klens
