#include "pipeline/segments.hpp"

#include <fmt/format.h>

#include "filter/fusion.hpp"

namespace klens {
namespace {

/// With ten arguments each, they fit the 1024 bytes that every device allows.
constexpr std::size_t most_fused = 8;

bool may_map_pixels(const Stage& stage) {
    return std::ranges::any_of(stage.filter->passes, &Pass::maps_pixels);
}

Value value_for(const Argument& argument, const Stage& stage, Size size,
                const Formula::Variables& variables) {
    if (argument.parameter) return stage.values[*argument.parameter];
    if (argument.role == Role::Derived) return variables.at(argument.name);
    if (argument.role == Role::Size)
        return {static_cast<double>(size.width), static_cast<double>(size.height)};
    return argument.role == Role::Width ? size.width : size.height;
}

}  // namespace

std::vector<Segment> Segmenter::divide(const Chain& chain, Shape input, Form form) {
    const auto both = [](const Stage& a, const Stage& b) { return may_map_pixels(a) && may_map_pixels(b); };
    const bool has_pair = std::ranges::adjacent_find(chain, both) != chain.end();
    std::vector<Segment> segments;
    std::vector<Candidate> run;
    const auto close_run = [&](std::size_t end) {
        std::optional<Stage> one = run.size() > 1 ? fused(run) : std::nullopt;
        for (std::size_t i = end - run.size(); !one && i < end; ++i) segments.push_back({i});
        if (one) segments.push_back({end - run.size(), run.size(), std::move(one)});
        run.clear();
    };
    for (std::size_t i = 0; i < chain.size(); ++i) {
        const Stage& stage = chain[i];
        const Shape shape = input;
        if (has_pair) input = result_shape({stage}, shape, form);
        if (has_pair && may_map_pixels(stage) && input == shape) {
            Formula::Variables variables = evaluate_variables(stage, shape, form);
            const std::vector<PlannedPass> passes = plan_stage(stage, shape, variables).passes;
            if (passes.size() == 1 && stage.filter->passes[passes[0].index].maps_pixels) {
                run.push_back({stage, stage.filter->passes[passes[0].index], shape, std::move(variables)});
                if (run.size() == most_fused) close_run(i + 1);
                continue;
            }
        }
        close_run(i);
        segments.push_back({i});
    }
    close_run(chain.size());
    return segments;
}

std::optional<Stage> Segmenter::fused(std::span<const Candidate> run) {
    constexpr std::size_t most_kept = 64;
    std::vector<FusedPart> parts;
    std::vector<Value> values;
    std::string key;
    for (const Candidate& candidate : run) {
        FusedPart& part = parts.emplace_back(FusedPart{*candidate.stage.filter, candidate.pass});
        key += part.filter.source_digest + part.pass.name;
        for (const Argument& argument : part.pass.arguments) {
            if (argument.role == Role::Scratch) {
                part.lengths[argument.name] =
                    static_cast<std::size_t>(std::max(argument.length.value()(candidate.variables), 0.0));
                key += fmt::format(" {} ", part.lengths[argument.name]);
            } else if (!is_mapped(argument)) {
                values.push_back(
                    value_for(argument, candidate.stage, candidate.shape.size, candidate.variables));
            }
        }
    }
    if (filters_.size() > most_kept) filters_.clear();
    const auto [known, is_new] = filters_.try_emplace(key);
    try {
        if (is_new) known->second = std::make_shared<Filter>(fuse(parts));
    } catch (const Error&) {
        known->second = nullptr;  // They run apart.
    }
    if (!known->second || known->second->parameters.size() != values.size()) return std::nullopt;
    Stage stage(known->second);
    stage.values = std::move(values);
    return stage;
}

}  // namespace klens
