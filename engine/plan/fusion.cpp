#include "plan/fusion.hpp"

#include <fmt/format.h>

#include <utility>

#include "filter/fusion.hpp"
#include "plan/lowering.hpp"

namespace klens {
namespace {

/// With ten arguments each, they fit the 1024 bytes that every device allows.
constexpr std::size_t most_fused = 8;

const Pass& last_pass(const Stage& stage, const Evaluation& evaluation) {
    return stage.filter->passes[evaluation.passes.back().index];
}

/// Whether it does more than map pixels.
bool keeps_passes(const Stage& stage, const Evaluation& evaluation) {
    return evaluation.passes.size() > 1 || !last_pass(stage, evaluation).maps_pixels ||
           evaluation.input != evaluation.result;
}

Formula::Variables part_variables(const Stage& stage, const Evaluation& evaluation) {
    const Pass& pass = last_pass(stage, evaluation);
    return launch_variables(
        pass, stage, evaluation,
        {{"output_width", evaluation.input.size.width}, {"output_height", evaluation.input.size.height}});
}

std::optional<Fusion> obstacle(const Plan& plan, const Segment& segment) {
    if (segment.stages.empty()) return Fusion::NoStage;
    const Evaluation& evaluation = segment.stages.front();
    if (segment.converts_light) return Fusion::ConvertsLight;
    if (evaluation.passes.size() > 1) return Fusion::SeveralPasses;
    if (evaluation.passes.empty() || !last_pass(plan.stages_of(segment).front(), evaluation).maps_pixels)
        return Fusion::NotPerPixel;
    if (evaluation.input != evaluation.result) return Fusion::ChangesShape;
    if (!segment.taps.empty()) return Fusion::Branches;
    return std::nullopt;
}

/// Whether per-pixel stages could be fused into its last pass.
bool can_lead(const Plan& plan, const Segment& segment) {
    if (segment.stages.empty() || segment.stages.front().passes.empty() || !segment.taps.empty())
        return false;
    const Evaluation& evaluation = segment.stages.front();
    return last_pass(plan.stages_of(segment).front(), evaluation).takes_tail &&
           segment.commands.size() == evaluation.passes.size();
}

/// Whether `next` is the stage after `segment`, and alone reads its result.
bool feeds_only(const Segment& segment, const Segment& next, const std::map<ResourceId, int>& readers) {
    return next.task == segment.task && next.first_stage == segment.first_stage + 1 &&
           next.input == segment.result && readers.at(segment.result) == 1;
}

std::vector<FusedPart> parts_of(std::span<const Stage> stages, std::span<const Evaluation> evaluations) {
    std::vector<FusedPart> parts;
    for (std::size_t i = 0; i < stages.size(); ++i) {
        FusedPart& part =
            parts.emplace_back(FusedPart{*stages[i].filter, last_pass(stages[i], evaluations[i])});
        part.keeps_passes = keeps_passes(stages[i], evaluations[i]);
        if (part.keeps_passes) continue;
        for (const Argument& argument : part.pass.arguments) {
            if (const auto* buffer = argument.as<gets::Buffer>())
                part.lengths[argument.name] = product_of(evaluate_lengths(
                    argument.name, buffer->lengths, part_variables(stages[i], evaluations[i])));
        }
    }
    return parts;
}

std::shared_ptr<const Filter> fused_filter(const Plan& plan, const Segment& segment, FusedFilters& known) {
    constexpr std::size_t most_kept = 64;
    if (known.size() > most_kept) known.clear();
    const auto [entry, is_new] = known.try_emplace(fusion_key(plan.stages_of(segment), segment.stages));
    try {
        if (is_new)
            entry->second = std::make_shared<Filter>(fuse(parts_of(plan.stages_of(segment), segment.stages)));
    } catch (const Error&) {
        entry->second = nullptr;
    }
    return entry->second;
}

/// Its `fusion` says why, if they cannot be joined.
Segment join_segments(Plan& plan, std::span<const Segment> run, FusedFilters& known) {
    Segment joined = run.front();
    joined.result = run.back().result;
    joined.commands.clear();
    for (const Segment& part : run.subspan(1)) joined.stages.push_back(part.stages.front());
    const bool has_head = keeps_passes(plan.stages_of(run[0]).front(), run[0].stages.front());
    if (!has_head) joined.wired.clear();
    for (std::size_t i = has_head ? 1 : 0; i < run.size(); ++i) {
        const Stage& part = plan.stages_of(run[i]).front();
        for (const Argument& argument : last_pass(part, run[i].stages.front()).arguments) {
            const std::optional<std::size_t> side = argument.parameter();
            const auto wire =
                side ? run[i].wired.find(part.filter->parameters[*side].name) : run[i].wired.end();
            if (wire != run[i].wired.end()) joined.wired[fused_argument_name(i, argument)] = wire->second;
        }
    }
    joined.fused = fused_filter(plan, joined, known);
    joined.fusion = Fusion::Incompatible;
    if (!joined.fused) return joined;
    if (fused_stage(plan, joined).values.size() != joined.fused->parameters.size()) return joined;
    joined.fusion = Fusion::NotBuilt;
    if (plan.options.unavailable_fusions.contains(joined.fused->source_digest)) return joined;

    joined.fusion = Fusion::Fused;
    const ResourceId written = lower_segment(plan, joined, joined.input, joined.stages.front().input.size);
    replace_resource(joined.commands, written, joined.result);
    return joined;
}

/// How many of `rest` could be fused. The first is taken to allow it.
std::size_t run_length(const Plan& plan, std::span<const Segment> rest,
                       const std::map<ResourceId, int>& readers) {
    std::size_t count = 1;
    while (count < std::min(rest.size(), most_fused) && !obstacle(plan, rest[count]) &&
           feeds_only(rest[count - 1], rest[count], readers))
        ++count;
    return count;
}

/// Joins the first of `rest`, which does more than map pixels, with those after it, and takes them off.
/// Otherwise it says why not.
Fusion fuse_into_first(Plan& plan, std::span<Segment>& rest, const std::map<ResourceId, int>& readers,
                       FusedFilters& known) {
    const Fusion apart = obstacle(plan, rest[0]).value();
    if (!can_lead(plan, rest[0])) return apart;
    std::size_t count = run_length(plan, rest, readers);
    // The first would have to reckon with alpha, if a later one may bring some.
    const bool is_opaque = rest[0].opaque && plan.stages_of(rest[0]).front().filter->keeps_opaque;
    for (std::size_t i = 1; i < count && is_opaque; ++i) {
        if (!plan.stages_of(rest[i]).front().filter->keeps_opaque) count = i;
    }
    if (count == 1)
        return readers.contains(rest[0].result) && readers.at(rest[0].result) > 1 ? Fusion::Branches
                                                                                  : Fusion::NoNeighbour;
    if (!plan.options.fuse_into_filters) return Fusion::KeepsResult;
    Segment joined = join_segments(plan, rest.first(count), known);
    if (joined.fusion != Fusion::Fused) return joined.fusion;
    plan.segments.push_back(std::move(joined));
    rest = rest.subspan(count);
    return Fusion::Fused;
}

}  // namespace

Plan fuse_stages(Plan plan, FusedFilters& known) {
    std::vector<Segment> apart = std::exchange(plan.segments, {});
    std::map<ResourceId, int> readers;
    for (const Segment& segment : apart) {
        for (const ResourceId id : segment.inputs()) ++readers[id];
    }
    bool follows_full_run = false;
    for (std::span<Segment> rest = apart; !rest.empty();) {
        if (obstacle(plan, rest[0])) {
            const Fusion outcome = fuse_into_first(plan, rest, readers, known);
            follows_full_run = outcome == Fusion::Fused && plan.segments.back().stages.size() == most_fused;
            if (outcome == Fusion::Fused) continue;
            plan.segments.emplace_back(std::move(rest[0])).fusion = outcome;
            rest = rest.subspan(1);
            continue;
        }
        const std::size_t count = run_length(plan, rest, readers);
        const std::span<Segment> run = rest.first(count);
        rest = rest.subspan(run.size());
        const Fusion alone = readers[run[0].result] > 1 ? Fusion::Branches : Fusion::NoNeighbour;
        Fusion outcome = follows_full_run ? Fusion::RunIsFull : alone;
        follows_full_run = count == most_fused && !rest.empty() && rest[0].task == run[0].task;
        if (count > 1) {
            Segment joined = join_segments(plan, run, known);
            outcome = joined.fusion;
            if (outcome == Fusion::Fused) plan.segments.push_back(std::move(joined));
        }
        if (outcome == Fusion::Fused) continue;
        for (Segment& segment : run) plan.segments.emplace_back(std::move(segment)).fusion = outcome;
    }
    return plan;
}

Stage fused_stage(const Plan& plan, const Segment& segment) {
    Stage fused(segment.fused);
    fused.values.clear();
    const std::span<const Stage> stages = plan.stages_of(segment);
    const bool has_head = keeps_passes(stages[0], segment.stages[0]);
    if (has_head)
        std::tie(fused.values, fused.overrides, fused.tuning) =
            std::tie(stages[0].values, stages[0].overrides, stages[0].tuning);
    for (std::size_t i = has_head ? 1 : 0; i < stages.size(); ++i) {
        const Formula::Variables variables = part_variables(stages[i], segment.stages[i]);
        for (const Argument& argument : last_pass(stages[i], segment.stages[i]).arguments) {
            if (const std::optional<std::size_t> parameter = argument.parameter()) {
                fused.values.push_back(stages[i].values[*parameter]);
            } else if (argument.number() != nullptr) {
                std::ranges::copy(argument_numbers(argument, stages[i], variables),
                                  fused.values.emplace_back().numbers.begin());
            }
        }
    }
    return fused;
}

ResourceId lower_segment(Plan& plan, Segment& segment, ResourceId input, Size size) {
    const Stage stage = segment.fused ? fused_stage(plan, segment) : plan.stages_of(segment).front();
    const Layout result = plan.resources[segment.result].layout();
    const ResourceId written = lower_stage(
        plan, stage,
        evaluate_stage(stage, {size, segment.stages.front().input.depth}, plan.device.form, segment.opaque),
        {input,
         plan.task_resources[segment.task].original,
         segment.opaque,
         {},
         segment.wired,
         result.channels},
        result.depth, Launch::Purpose::Stage, segment.commands);
    if (segment.fused) std::get<Launch>(segment.commands.back()).name = segment.fused->name;
    return written;
}

std::string fusion_key(std::span<const Stage> stages, std::span<const Evaluation> evaluations) {
    std::string key;
    for (const FusedPart& part : parts_of(stages, evaluations)) {
        key += part.filter.source_digest + part.pass.name + (part.keeps_passes ? "+" : "");
        for (const auto& length : part.lengths) key += fmt::format(" {} ", length.second);
    }
    return key;
}

}  // namespace klens
