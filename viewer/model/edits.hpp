#pragma once

#include "graph/wiring.hpp"
#include "model/model.hpp"

// Changes to the model that must keep several of its parts in step. Stage numbers are those of the
// edited chain, and ones that are out of range are ignored.
namespace klens {

/// Zoom and pan stay if the size is the same.
void show_picture(Model& model, Picture picture);
void compare_with_file(Model& model, Picture picture);

void use_as_reference(Model& model, Picture picture);

void add_stage(Model& model, const std::shared_ptr<const Filter>& filter);
/// They filter the chain's result.
void add_stages(Model& model, Chain stages);
void remove_stage(Model& model, std::size_t stage);
/// In a graph the wires stay, so it only moves as far as they allow.
void move_stage(Model& model, std::size_t from, std::size_t to);
/// Feeds an input of that stage from `from`, or cuts its wire. A cycle is refused with a notice.
void connect_stage(Model& model, std::size_t stage, const std::string& port,
                   const std::optional<Outlet>& from);
void set_result(Model& model, const Outlet& from);
void replace_chain(Model& model, Chain chain);
/// Chain B starts as a copy of A. The chain is brought on screen if it is not there.
void edit_chain(Model& model, std::size_t index);
void undo_edit(Model& model);
void redo_edit(Model& model);

/// Adds the chains' filter files to the library, in place of older versions.
void remember_filters(Model& model);

/// For its tile in the grid.
void remember_settings(Model& model, const Stage& stage);

/// Shows the stage's result or a picture inside it on the right, or the whole chain's again if it already
/// does.
void toggle_stage_view(Model& model, std::size_t stage, const std::string& tap = "");
/// Freezes the right side, and puts it on the left.
void pin_snapshot(Model& model);

/// Walks through the stages and their parameters, as the editor lists them.
void move_selection(Model& model, int direction);
/// Null if only a stage is selected.
const Parameter* selected_parameter(const Model& model);

/// Sweeps this parameter of the selected stage, over a span around its present value.
void sweep_parameter(Model& model, std::size_t parameter);
/// Puts `stage` in the selected one's place, or in an empty chain.
void adopt_settings(Model& model, Stage stage);
/// Takes the grid's tile as the selected stage, and leaves the grid.
void adopt_tile(Model& model, std::size_t tile);

void jump_to_worst_pixel(Model& model);

void switch_device(Model& model, int index);
/// Keeps the device, and changes how its results reach the screen.
void switch_transport(Model& model, bool shared);
void switch_route(Model& model, Route route);

/// Takes in what the back end computed.
void accept_frame(Model& model, std::shared_ptr<const Frame> frame);

}  // namespace klens
