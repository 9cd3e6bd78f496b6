#pragma once

#include "model/model.hpp"

// From the model to the pictures that it needs computed.
namespace klens {

/// The position of the stage after which a side stops; unset if it shows a whole chain, or no chain.
std::optional<std::size_t> stage_shown(const Model& model, const Side& side);
/// The picture and the applied stages that a side shows.
Snapshot side_content(const Model& model, const Side& side);
std::string side_label(const Model& model, const Side& side);
/// Everything that a side can be set to at present.
std::vector<Side> side_choices(const Model& model);

struct GridTile {
    std::string label;
    Stage stage;  ///< In the selected one's place.
    Chain chain;  ///< The edited chain with that.
};

/// Whatever its version.
bool is_same_filter(const Filter& a, const Filter& b);

bool can_sweep(const Parameter& parameter);
/// Null if the grid compares filters.
const Parameter* swept_parameter(const Model& model);
/// The user's choice, or else the user's own files and the built-ins of the selected stage's category.
std::vector<std::shared_ptr<const Filter>> grid_filters(const Model& model);
std::vector<GridTile> grid_variations(const Model& model);

/// The chain's applied stages, at the picture's frame.
View view_of(const Snapshot& content);

/// With the stages bypassed whose files cannot be read, which the picture on screen skips too.
Chain runnable(Chain chain);
View runnable_view(Snapshot content);

/// Of the edited chain.
Moment edited_moment(const Model& model);

Request request_for(const Model& model);

/// Whether the right side shows a stage or a picture inside one. Save then writes that, and not the edited
/// chain's result.
bool saves_right_side(const Model& model);
Snapshot content_to_save(const Model& model);

/// A name for the saved result, such as "photo-gaussian.png".
std::string result_file_name(const Model& model);
/// The same for all of a video.
std::string clip_file_name(const Model& model);

/// A shell command that writes what Save would.
std::string as_command(const Model& model);

}  // namespace klens
