#include "plan/evaluation.hpp"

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

void choose_passes(const std::vector<Pass>& passes, Evaluation& evaluation) {
    const Formula::Variables& variables = evaluation.variables;
    const Shape input = evaluation.result = evaluation.input;
    for (std::size_t i = 0; i < passes.size(); ++i) {
        const Pass& pass = passes[i];
        if (pass.when && (*pass.when)(variables) == 0) continue;
        evaluation.passes.push_back({i, pass.size ? evaluate_size(*pass.size, variables) : input.size});
    }
    if (evaluation.passes.empty()) return;
    const Pass& last = passes[evaluation.passes.back().index];
    // The engine's own kernels may write only the buffers that it supplies.
    if (last.output_count() != 1 && std::ranges::count(last.arguments, Role::Buffer, &Argument::role) == 0)
        throw Error(
            fmt::format("with these settings {} runs last, so it needs exactly one output", last.name));
    evaluation.result = {evaluation.passes.back().size,
                         last.depth ? evaluate_depth(*last.depth, variables) : input.depth};
}

}  // namespace

Evaluation evaluate_stage(const Stage& stage, Shape input, Form form) {
    if (stage.filter->fault) throw Error(*stage.filter->fault);
    try {
        Evaluation evaluation{input, evaluate_variables(stage, input, form)};
        choose_passes(stage.filter->passes, evaluation);
        return evaluation;
    } catch (const Error& error) {
        throw Error(fmt::format("{}: {}", stage.filter->name, error.what()));
    }
}

Shape result_shape(const Chain& chain, Shape input, Form form) {
    for (const Stage& stage : chain) input = evaluate_stage(stage, input, form).result;
    return input;
}

std::size_t buffer_bytes(const Argument& buffer, const Formula::Variables& variables) {
    const double length = buffer.length.value()(variables);
    if (length < 1 || length > std::numeric_limits<std::int32_t>::max())
        throw Error(fmt::format("the buffer '{}' cannot have {} entries", buffer.name, length));
    return static_cast<std::size_t>(length) * buffer.entry_bytes;
}

std::vector<float> table_entries(const Argument& argument, const Formula::Variables& variables) {
    const double length = argument.length.value()(variables);
    if (length < 1 || length > max_table_length) {
        throw Error(fmt::format("the table '{}' must have 1 to {} entries, not {}", argument.name,
                                max_table_length, length));
    }
    std::vector<float> entries(static_cast<std::size_t>(length));
    Formula::Variables with_index = variables;
    for (std::size_t i = 0; i < entries.size(); ++i) {
        with_index["i"] = static_cast<double>(i);
        entries[i] = static_cast<float>(argument.formula.value()(with_index));
    }
    return entries;
}

Size evaluate_shape(const FormulaPair& shape, const Formula::Variables& variables) {
    const auto side = [&](const Formula& formula) {
        const double value = formula(variables);
        if (value < 1 || value > 4096) {
            throw Error(
                fmt::format("@item and @group take 1 to 4096, but '{}' gives {}", formula.text(), value));
        }
        return static_cast<int>(value);
    };
    return {side(shape.x), side(shape.y)};
}

Value argument_value(const Argument& argument, const Stage& stage, const Evaluation& evaluation) {
    if (argument.parameter) return stage.values[*argument.parameter];
    if (argument.role == Role::Derived) return evaluation.variables.at(argument.name);
    const auto [width, height] = evaluation.input.size;
    if (argument.role == Role::Size) return {static_cast<double>(width), static_cast<double>(height)};
    return argument.role == Role::Width ? width : height;
}

}  // namespace klens
