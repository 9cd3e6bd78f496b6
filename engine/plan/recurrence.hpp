#pragma once

#include "plan/lowering.hpp"

// What a filter remembers from one frame to the next. An empty name stands for its result.
namespace klens {

/// The launch and the argument that last write that picture; unset if none does, and it is an input.
std::optional<PictureSource> last_writer(const Filter& filter, const Evaluation& evaluation,
                                         const std::string& name);

Size remembered_size(const Filter& filter, const Evaluation& evaluation, const std::string& name);

/// Whether a launch takes the last frame of the picture that is the stage's result.
bool remembers_result(const Filter& filter, const Evaluation& evaluation);

/// Adds the picture for a @previous, and the launch that makes it a copy of `first` where there is no last
/// frame. It is zeros then if `first` is unset, or of another size.
ResourceId add_previous(Plan& plan, Resource previous, std::optional<ResourceId> first,
                        std::vector<QueueCommand>& commands);

/// This frame's picture for the next one's `previous`: `current` itself if it can be kept as it is, or else a
/// copy.
ResourceId keep_for_next(Plan& plan, ResourceId previous, ResourceId current, bool is_own,
                         std::vector<QueueCommand>& commands);

}  // namespace klens
