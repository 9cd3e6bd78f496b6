#pragma once

#include "app/viewer.hpp"
#include "model/model.hpp"

namespace klens {

/// Unset if this run keeps no state.
std::optional<std::filesystem::path> state_file(const ViewerOptions& options);

/// The last state, overridden by whatever the options give. Throws Error if a named picture cannot be read.
Model initial_model(const ViewerOptions& options);

}  // namespace klens
