#pragma once

#include "model/model.hpp"
#include "viewer.hpp"

namespace klens {

/// Empty if this run keeps no state.
std::filesystem::path state_file(const ViewerOptions& options);

/// The last state, overridden by whatever the options give. Throws Error if a named picture cannot be read.
Model initial_model(const ViewerOptions& options);

}  // namespace klens
