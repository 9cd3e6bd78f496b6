#include "plan/planner.hpp"

#include <fmt/format.h>

#include <utility>

#include "plan/conversions.hpp"
#include "plan/fills.hpp"
#include "plan/lifetimes.hpp"
#include "plan/lowering.hpp"
#include "plan/raw_frames.hpp"
#include "plan/stand_ins.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

/// More precision than the picture has.
Depth depth_between_stages(Depth picture) {
    return picture == Depth::U8 ? Depth::U16 : Depth::F32;
}

/// Adds one task's segments, each reading the result of the one before.
class TaskPlanner {
public:
    TaskPlanner(Plan& plan, std::size_t task) : plan_(plan), index_(task), task_(plan.tasks[task]) {}

    void run() {
        shape_ = {task_.source.size, task_.depth};
        inputs_.opaque = task_.opaque;
        inputs_.current = inputs_.original =
            plan_.add({"the input", task_.source, origin::External{source_slot(index_)}});
        for (std::size_t i = 0; i < task_.chain.size(); ++i) add_stage(i);
        if (task_.chain.empty() && !task_.target_format) {
            Segment segment = begin_segment(0);
            apply(helper_stage("copy"), shape_.depth, Launch::Purpose::Helper, segment);
            plan_.segments.push_back(std::move(segment));
        }
        plan_.task_resources.push_back({inputs_.original, inputs_.current, shape_});
    }

private:
    [[nodiscard]] Segment begin_segment(std::size_t stage) const {
        return {.task = index_,
                .first_stage = stage,
                .opaque = inputs_.opaque,
                .input = inputs_.current,
                .result = inputs_.current};
    }

    void add_stage(std::size_t index) {
        const Stage& stage = task_.chain[index];
        Segment segment = begin_segment(index);
        segment.fusion = Fusion::TurnedOff;
        const Size size = shape_.size;
        const Size padded = round_up(size, stage.filter->needs_multiple_of);
        const Evaluation evaluation = evaluate_stage(stage, {padded, shape_.depth}, plan_.device.form);
        const bool last = index + 1 == task_.chain.size();
        const Depth between = depth_between_stages(evaluation.result.depth);
        const Depth kept = plan_.options.unclipped ? Depth::F32 : evaluation.result.depth;
        const Depth stored = last ? kept : between;

        if (padded != size) reframe(padded, depth_between_stages(shape_.depth), segment);
        apply(stage, evaluation, padded != size ? between : stored, Launch::Purpose::Stage, segment);
        if (padded != size) reframe(size, stored, segment);
        if (last && segment.commands.empty())
            apply(helper_stage("copy"), stored, Launch::Purpose::Helper, segment);
        if (last) shape_.depth = kept;
        segment.stages = {evaluation};
        plan_.segments.push_back(std::move(segment));
    }

    void reframe(Size size, Depth stored, Segment& segment) {
        Stage stage = helper_stage("reframe");
        stage.values = {Value(size.width), Value(size.height)};
        apply(stage, stored, Launch::Purpose::Conversion, segment);
    }

    void apply(const Stage& stage, Depth stored, Launch::Purpose purpose, Segment& segment) {
        apply(stage, evaluate_stage(stage, shape_, plan_.device.form), stored, purpose, segment);
    }

    void apply(const Stage& stage, const Evaluation& evaluation, Depth stored, Launch::Purpose purpose,
               Segment& segment) {
        if (evaluation.passes.empty()) return;
        try {
            segment.result =
                lower_stage(plan_, stage, evaluation, inputs_, stored, purpose, segment.commands);
        } catch (const Error& error) {
            throw Error(fmt::format("{}: {}", stage.filter->name, error.what()));
        }
        inputs_.current = segment.result;
        inputs_.opaque = inputs_.opaque && stage.filter->keeps_opaque;
        shape_ = evaluation.result;
    }

    Plan& plan_;
    std::size_t index_;
    const Task& task_;
    StageInputs inputs_;
    Shape shape_;
};

}  // namespace

Plan plan_stages(std::vector<Task> tasks, DeviceDescription device, PlanOptions options) {
    Plan plan{std::move(device), std::move(options), std::move(tasks)};
    for (std::size_t i = 0; i < plan.tasks.size(); ++i) TaskPlanner(plan, i).run();
    return plan;
}

Plan make_plan(std::vector<Task> tasks, DeviceDescription device, PlanOptions options, FusedFilters& fused) {
    Plan plan = plan_stages(std::move(tasks), std::move(device), std::move(options));
    if (plan.options.fuse) plan = fuse_stages(std::move(plan), fused);
    plan = insert_fills(insert_conversions(add_raw_frames(std::move(plan))));
    if (plan.options.general_programs) plan = add_general_programs(std::move(plan));
    if (plan.options.slicing) plan = add_slicing(std::move(plan));
    plan = assign_lifetimes(std::move(plan));
    assign_keys(plan);
    return plan;
}

Plan plan_kernel(const Stage& stage, Size size,
                 const std::vector<std::pair<std::string, ResourceShape>>& arguments,
                 DeviceDescription device) {
    Plan plan{std::move(device)};
    StageInputs inputs;
    Shape shape{size};
    for (const auto& [name, resource] : arguments) {
        inputs.named[name] = plan.add({name, resource, origin::External{plan.resources.size()}});
        if (const auto* picture = std::get_if<Layout>(&resource))
            shape.depth = std::max(shape.depth, picture->depth);
    }
    Segment segment;
    lower_stage(plan, stage, evaluate_stage(stage, shape, plan.device.form), inputs, shape.depth,
                Launch::Purpose::Helper, segment.commands);
    plan.segments.push_back(std::move(segment));
    return assign_lifetimes(std::move(plan));
}

void assign_keys(Plan& plan) {
    std::string key;
    std::optional<std::size_t> task;
    for (Segment& segment : plan.segments) {
        if (std::exchange(task, segment.task) != segment.task)
            key = std::to_string(plan.tasks[segment.task].content);
        // A last stage's result is rounded, and so is not the same as that stage's in a longer chain.
        const auto* picture = std::get_if<Layout>(&plan.resources[segment.result].shape);
        key += fmt::format(" {} {} ", segment.stages.size(),
                           picture != nullptr ? pixel_bytes(picture->depth) : 0);
        for (const Stage& stage : plan.stages_of(segment)) {
            key += stage.filter->source_digest + (stage.tuning ? stage.tuning->text() : "");
            for (const auto& [name, value] : stage.overrides)
                key.append(name).append(reinterpret_cast<const char*>(value.numbers.data()),
                                        sizeof value.numbers);
            for (const Value& value : stage.values) {
                key.append(reinterpret_cast<const char*>(value.numbers.data()), sizeof value.numbers);
                if (value.attachment) key += value.attachment->digest;
            }
        }
        segment.key = key = digest(key);
    }
}

}  // namespace klens
