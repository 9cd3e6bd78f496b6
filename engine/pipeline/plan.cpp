#include "pipeline/plan.hpp"

#include <fmt/format.h>

#include <cmath>

#include "image/decode.hpp"
#include "image/pixels.hpp"
#include "klens/error.hpp"

namespace klens {
namespace {

Size evaluate_size(const FormulaPair& size, const Formula::Variables& variables) {
    const double width = std::trunc(size.x(variables));
    const double height = std::trunc(size.y(variables));
    if (width < 1 || height < 1 || width * height > max_pixels) {
        throw Error(
            fmt::format("these settings call for a size of {}x{}; it must be from 1 pixel to {} megapixels",
                        width, height, max_pixels / 1'000'000));
    }
    return {static_cast<int>(width), static_cast<int>(height)};
}

Depth evaluate_depth(const Formula& formula, const Formula::Variables& variables) {
    const double bits = formula(variables);
    for (const Depth depth : {Depth::U8, Depth::U16, Depth::F32}) {
        if (bits == channel_bits(depth)) return depth;
    }
    throw Error(fmt::format("@depth takes 8, 16 or 32, but '{}' gives {}", formula.text(), bits));
}

}  // namespace

Formula::Variables evaluate_variables(const Stage& stage, Shape input, Form form) {
    Formula::Variables variables{{"cpu", form == Form::Cpu},        {"depth", channel_bits(input.depth)},
                                 {"width", input.size.width},       {"height", input.size.height},
                                 {"input_width", input.size.width}, {"input_height", input.size.height}};
    for (const Tunable& tunable : stage.filter->tunables) variables[tunable.name] = tunable.value;
    for (std::size_t i = 0; i < stage.values.size(); ++i) {
        const std::string& name = stage.filter->parameters[i].name;
        const Value& value = stage.values[i];
        if (stage.filter->parameters[i].is_numeric()) variables[name] = value[0];
        if (!value.attachment) continue;
        for (const auto& [fact, number] : value.attachment->facts)
            variables[fmt::format("{}_{}", name, fact)] = number;
    }
    for (const Pass& pass : stage.filter->passes) {
        for (const Argument& argument : pass.arguments) {
            if (argument.role != Role::Derived) continue;
            const double value = argument.formula.value()(variables);
            variables[argument.name] = argument.type.scalar == Scalar::Float ? value : std::trunc(value);
        }
    }
    return variables;
}

StagePlan plan_stage(const Stage& stage, Shape input, const Formula::Variables& variables) {
    const std::vector<Pass>& passes = stage.filter->passes;
    StagePlan plan{.result = input};
    for (std::size_t i = 0; i < passes.size(); ++i) {
        const Pass& pass = passes[i];
        if (pass.when && (*pass.when)(variables) == 0) continue;
        plan.passes.push_back({i, pass.size ? evaluate_size(*pass.size, variables) : input.size});
    }
    if (plan.passes.empty()) return plan;
    const Pass& last = passes[plan.passes.back().index];
    if (last.output_count() != 1)
        throw Error(
            fmt::format("with these settings {} runs last, so it needs exactly one output", last.name));
    plan.result = {plan.passes.back().size,
                   last.depth ? evaluate_depth(*last.depth, variables) : input.depth};
    return plan;
}

Shape result_shape(const Chain& chain, Shape input, Form form) {
    for (const Stage& stage : chain) {
        try {
            input = plan_stage(stage, input, evaluate_variables(stage, input, form)).result;
        } catch (const Error& error) {
            throw Error(fmt::format("{}: {}", stage.filter->name, error.what()));
        }
    }
    return input;
}

}  // namespace klens
