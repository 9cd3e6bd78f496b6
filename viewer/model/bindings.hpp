#pragma once

#include "analysis/output_array.hpp"
#include "model/model.hpp"

// Other programs' kernels: changing what their arguments get, and what they give besides a picture.
namespace klens {

// These change the selected stage, which must be a file's. What is refused becomes a notice.
void declare(Model& model, const BindingNote& note, const std::string& declaration);
void add_build_options(Model& model, const std::string& options);
/// Back to what its file says.
void forget_setup(Model& model);

/// The stage as a launch file in `folder`. Settings that settle a guess or name a table become declarations.
std::string launch_file_for(const Stage& stage, const std::filesystem::path& folder);

/// Those of the last pane on screen.
OutputArrays shown_arrays(const Model& model);

/// Whether two views have one picture and the same filters, whatever their settings.
bool has_same_code(const View& a, const View& b);

/// The view on screen, if a user's kernel in it is new, or had a warning and has other settings now.
std::optional<View> view_to_audit(const Model& model);

}  // namespace klens
