#pragma once

#include "pipeline/runner.hpp"

namespace klens {

/// Runs each stage of a user's file again, with its result in floats and its memory filled beforehand, and
/// returns a sentence for each that leaves pixels unwritten, gives NaN, is heavily clipped, or is all black
/// or red. `runner` must have a picture loaded, and its result is lost. A picture too large for that is not
/// examined. Throws as Runner::run() does.
std::vector<std::string> audit_results(Runner& runner, const Chain& chain, Depth picture);

}  // namespace klens
