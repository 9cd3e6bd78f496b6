#include "plan/patch.hpp"

#include <fmt/format.h>

#include "plan/planner.hpp"
#include "plan/stand_ins.hpp"
#include "plan/taps.hpp"
#include "plan/values.hpp"

namespace klens {
namespace {

/// Whether a setting may move a picture's rows.
bool places_rows(const Pass& pass) {
    return std::ranges::any_of(pass.arguments, [](const Argument& argument) {
        const auto* picture = argument.as<gets::Picture>();
        return picture != nullptr &&
               (picture->format.pitch || picture->format.stride || picture->format.offset);
    });
}

bool same_but_for_numbers(const Stage& a, const Stage& b) {
    if (a.wires != b.wires || a.labels != b.labels || a.shown != b.shown || a.linear != b.linear ||
        (a.id != b.id && a.filter->remembers()))
        return false;
    if (a.overrides != b.overrides ||
        (a.values != b.values && std::ranges::any_of(a.filter->passes, places_rows)))
        return false;
    if (a.filter->source_digest != b.filter->source_digest || a.filter->file != b.filter->file ||
        a.filter->name != b.filter->name || a.tuning != b.tuning)
        return false;
    for (std::size_t i = 0; i < a.values.size(); ++i) {
        if (a.filter->parameters[i].kind == ParameterKind::Picture && a.values[i] != b.values[i])
            return false;
    }
    return true;
}

bool same_but_for_values(const Task& a, const Task& b) {
    return a.source == b.source && a.depth == b.depth && a.opaque == b.opaque &&
           a.source_format == b.source_format && a.target_form == b.target_form &&
           a.gray_target == b.gray_target && a.target_format == b.target_format && a.measured == b.measured &&
           a.transfer == b.transfer && std::ranges::equal(a.chain, b.chain, same_but_for_numbers);
}

/// Unset if the segment's launches would be others.
std::optional<std::vector<Evaluation>> evaluate_again(const Plan& plan, const Segment& segment,
                                                      std::span<const Stage> stages) {
    if (segment.in_strips) return std::nullopt;
    // A buffer's size is only in its launch, and that of its picture follows from it.
    const auto is_of_buffer = [&](const auto& entry) {
        const Tap tap =
            find_tap(plan.stages_of(segment).front(), segment.stages.front(), entry.first).value();
        return !stages.front()
                    .filter->passes[segment.stages.front().passes[tap.position].index]
                    .arguments[tap.argument]
                    .is_picture();
    };
    if (std::ranges::any_of(segment.taps, is_of_buffer)) return std::nullopt;
    const bool has_gray =
        std::ranges::any_of(segment.stages,
                            [](const Evaluation& stage) {
                                return std::ranges::any_of(stage.passes, &ActivePass::makes_gray);
                            }) ||
        std::ranges::any_of(plan.resources, [](const Resource& resource) {
            const auto* picture = std::get_if<Layout>(&resource.shape);
            return picture != nullptr && picture->is_gray();
        });
    std::vector<Evaluation> evaluations;
    for (std::size_t i = 0; i < stages.size(); ++i) {
        const Evaluation& before = segment.stages[i];
        const Evaluation& now = evaluations.emplace_back(
            evaluate_stage(stages[i], before.input, plan.device.form, segment.opaque));
        if (now.passes != before.passes || now.result != before.result) return std::nullopt;
        if (now.keeps_gray != before.keeps_gray && has_gray) return std::nullopt;
    }
    if (segment.fused &&
        fusion_key(stages, evaluations) != fusion_key(plan.stages_of(segment), segment.stages))
        return std::nullopt;
    return evaluations;
}

void rebind(Plan& plan, Segment& segment, const Stage& stage, const Evaluation& evaluation) {
    try {
        for_each_launch(segment, [&](Launch& launch) {
            if (launch.purpose != Launch::Purpose::Stage) return;
            bind_values(plan, stage, evaluation, launch);
            update_stand_ins(launch, stage, evaluation);
        });
    } catch (const Error& error) {
        throw Error(fmt::format("{}: {}", stage.filter->name, error.what()));
    }
}

}  // namespace

bool patch_plan(Plan& plan, const std::vector<Task>& tasks) {
    if (!std::ranges::equal(plan.tasks, tasks, same_but_for_values)) return false;
    std::vector<std::pair<Segment*, std::vector<Evaluation>>> changes;
    for (Segment& segment : plan.segments) {
        const auto stages =
            std::span(tasks[segment.task].chain).subspan(segment.first_stage, segment.stages.size());
        if (std::ranges::equal(stages, plan.stages_of(segment), {}, &Stage::values, &Stage::values)) continue;
        std::optional<std::vector<Evaluation>> evaluations = evaluate_again(plan, segment, stages);
        if (!evaluations) return false;
        changes.emplace_back(&segment, std::move(*evaluations));
    }
    if (changes.empty() && std::ranges::equal(plan.tasks, tasks, {}, &Task::content, &Task::content) &&
        std::ranges::equal(plan.tasks, tasks, {}, &Task::moment, &Task::moment))
        return true;

    plan.tasks = tasks;
    for (auto& [segment, evaluations] : changes) {
        segment->stages = std::move(evaluations);
        if (segment->fused) {
            const Stage stage = fused_stage(plan, *segment);
            rebind(plan, *segment, stage,
                   evaluate_stage(stage, segment->stages.front().input, plan.device.form, segment->opaque));
        } else {
            rebind(plan, *segment, plan.stages_of(*segment).front(), segment->stages.front());
        }
    }
    assign_keys(plan);
    return true;
}

}  // namespace klens
