#pragma once

#include "plan/plan.hpp"

// From one stage to its launches. The planner and the rewrites all make launches through this.
namespace klens {

/// What a stage's passes are given.
struct StageInputs {
    ResourceId current = 0;
    ResourceId original = 0;  ///< For a picture parameter that names no file.
    bool opaque = false;
    std::map<std::string, ResourceId> named;  ///< The arguments of one of the engine's own kernels.
    std::map<std::string, ResourceId> wired;  ///< Side inputs, by name.
    std::optional<Channels> result_channels;  ///< Unset: as few as its filter allows.
};

/// Appends a launch for each pass that runs. Pictures are bound in the form in which they were written, which
/// insert_conversions() mends. Returns the result, which is stored at `result_depth`.
ResourceId lower_stage(Plan& plan, const Stage& stage, const Evaluation& evaluation,
                       const StageInputs& inputs, Depth result_depth, Launch::Purpose purpose,
                       std::vector<QueueCommand>& commands);

/// The same for a stage of a chain. It also sets the segment's recurrences, and the resource of each of its
/// taps.
ResourceId lower_stage(Plan& plan, const Stage& stage, const Evaluation& evaluation,
                       const StageInputs& inputs, Depth result_depth, Segment& segment);

/// Appends a conversion: a kernel of kernels/internal/ over a picture of that shape, with these of its
/// settings. Returns its result, which is stored at `stored` unless `inputs` names it.
ResourceId lower_helper(Plan& plan, Stage stage, const std::map<std::string, Value>& settings, Shape shape,
                        const StageInputs& inputs, Depth stored, std::vector<QueueCommand>& commands);

/// Adds the picture that a setting names.
ResourceId add_upload(Plan& plan, const AttachmentRef& file);

/// A kernel of kernels/internal/, at its defaults. Each is bound once.
Stage helper_stage(const std::string& file, const std::string& kernel = "",
                   Dialect dialect = Dialect::Filter);

}  // namespace klens
