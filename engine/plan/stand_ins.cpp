#include "plan/stand_ins.hpp"

#include "plan/lifetimes.hpp"

namespace klens {
namespace {

Program general_program(const Launch& launch) {
    Variant general = launch.program.variant.general();
    general.sliced = launch.slicing.has_value();
    return Program(std::move(general));
}

/// Time may grow with the square of any setting, as it does with a radius. In a user's file, a whole number
/// may switch on anything at all.
Workload workload_of(const Launch& launch, const Stage& stage, const Evaluation& evaluation) {
    const Filter& filter = *stage.filter;
    Workload workload{filter.spec_name() + ' ' + launch.name, filter.source_digest,
                      static_cast<double>(std::max(evaluation.input.size.area(), launch.covers.area()))};
    for (std::size_t i = 0; i < stage.values.size(); ++i) {
        const Parameter& parameter = filter.parameters[i];
        const Value& value = stage.values[i];
        if (parameter.counter != Counter::None) continue;
        if (value.attachment) {
            workload.switches += value.attachment->digest;
        } else if (!filter.is_built_in() && parameter.type.scalar != Scalar::Float) {
            workload.switches.append(reinterpret_cast<const char*>(value.numbers.data()),
                                     sizeof value.numbers);
        } else {
            workload.magnitudes.insert(workload.magnitudes.end(), value.numbers.begin(),
                                       value.numbers.begin() + parameter.type.components);
        }
    }
    for (const auto& [name, value] : stage.overrides) workload.switches += name + std::to_string(value[0]);
    return workload;
}

/// A fused kernel's stand-ins are the kernels of its stages.
bool takes_stand_ins(const Segment& segment, const Launch& launch) {
    return launch.purpose == Launch::Purpose::Stage && !segment.fused;
}

}  // namespace

Plan add_general_programs(Plan plan) {
    for (Segment& segment : plan.segments) {
        for_each_launch(segment, [&](Launch& launch) {
            if (takes_stand_ins(segment, launch) &&
                std::ranges::count(launch.pass().arguments, Specialization::Optional,
                                   &Argument::specialization) != 0)
                launch.general = general_program(launch);
        });
    }
    return plan;
}

Plan add_slicing(Plan plan) {
    for (Segment& segment : plan.segments) {
        const bool last_stage = segment.first_stage + 1 == plan.tasks[segment.task].chain.size();
        for_each_launch(segment, [&](Launch& launch) {
            if (!takes_stand_ins(segment, launch) || !launch.pass().signature_end) return;
            const Evaluation& evaluation = segment.stages.front();
            launch.slicing = Slicing{.may_preview = last_stage && !launch.pass().shows_array() &&
                                                    segment.taps.empty() && segment.recurrences.empty() &&
                                                    launch.position + 1 == evaluation.passes.size()};
            update_stand_ins(launch, plan.stages_of(segment).front(), evaluation);
        });
    }
    return plan;
}

void update_stand_ins(Launch& launch, const Stage& stage, const Evaluation& evaluation) {
    if (launch.general) launch.general = general_program(launch);
    if (!launch.slicing) return;
    Variant sliced = launch.program.variant;
    sliced.sliced = true;
    launch.slicing->program = Program(std::move(sliced));
    launch.slicing->workload = workload_of(launch, stage, evaluation);
}

std::optional<Plan> warm_up_plan(const Plan& plan, const Launch& launch, const Program& program) {
    // What a scratch buffer holds, only the earlier passes know; and only klens.h keeps inside any picture.
    const auto is_risky = [](const Argument& a) {
        return a.as<gets::Buffer>() != nullptr || (a.is_picture() && !a.type.adapts);
    };
    const Filter& filter = *program.variant.filter;
    if (!plan.device.is_cpu || !launch.local || std::ranges::any_of(launch.pass().arguments, is_risky) ||
        (!filter.is_built_in() && filter.source.find("printf") != std::string::npos))
        return std::nullopt;

    Plan scrap{plan.device};
    Launch small{launch.name, launch.purpose, launch.position, program};
    small.items = *(small.local = launch.local);
    small.checks_bounds = launch.checks_bounds;
    small.needs_local = launch.needs_local;
    small.layers = launch.layers;
    small.covers = {small.items.width * program.variant.item.width,
                    small.items.height * program.variant.item.height};
    const std::map<std::string, double> sides{{"input_width", small.covers.width},
                                              {"input_height", small.covers.height},
                                              {"output_width", small.covers.width},
                                              {"output_height", small.covers.height}};
    small.arguments = launch.arguments;
    for (std::size_t i = 0; i < small.arguments.size(); ++i) {
        if (auto* numbers = std::get_if<binding::Numbers>(&small.arguments[i])) {
            const Field* field = launch.pass().arguments[i].number();
            for (std::size_t c = 0; field != nullptr && c < field->formulas.size(); ++c) {
                if (const auto side = sides.find(field->formulas[c].text()); side != sides.end())
                    numbers->values[c] = side->second;
            }
        } else if (auto* memory = std::get_if<binding::Memory>(&small.arguments[i])) {
            Resource resource = plan.resources[memory->resource];
            if (auto* picture = std::get_if<Layout>(&resource.shape)) {
                picture->size = small.covers;
                resource.origin = origin::Temporary{};
            }
            memory->resource = scrap.add(std::move(resource));
        }
    }
    scrap.segments.push_back({.commands = {std::move(small)}});
    return assign_lifetimes(std::move(scrap));
}

}  // namespace klens
