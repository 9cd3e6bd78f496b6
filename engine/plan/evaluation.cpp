#include "plan/evaluation.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "graph/wiring.hpp"
#include "image/allocation.hpp"
#include "image/pixels.hpp"
#include "klens/error.hpp"
#include "plan/taps.hpp"
#include "plan/unrolling.hpp"

namespace klens {
namespace {

Depth evaluate_depth(const Formula& formula, const Formula::Variables& variables) {
    const double bits = formula(variables);
    for (const Depth depth : {Depth::U8, Depth::U16, Depth::F32}) {
        if (bits == channel_bits(depth)) return depth;
    }
    throw Error(fmt::format("@depth takes 8, 16 or 32, but '{}' gives {}", formula.text(), bits));
}

Value field_value(const Field& field, const Stage& stage, const Formula::Variables& variables) {
    if (field.parameter) return stage.values[*field.parameter];
    if (const auto set = stage.overrides.find(field.name); set != stage.overrides.end()) return set->second;
    Value value;
    for (std::size_t i = 0; i < field.formulas.size(); ++i) {
        value[i] = field.formulas[i](variables);
        if (field.type.scalar != Scalar::Float) value[i] = std::trunc(value[i]);
    }
    return value;
}

/// Those of the pass's formulas that are of one kind, in order.
void add_derived(const Pass& pass, bool per_launch, const Stage& stage, Formula::Variables& variables) {
    for (const Argument& argument : pass.arguments) {
        const auto* numbers = argument.as<gets::Numbers>();
        for (const Field& field :
             numbers != nullptr ? std::span(numbers->fields) : std::span<const Field>()) {
            if (field.formulas.size() == 1 && field.per_launch == per_launch)
                variables[field.name] = field_value(field, stage, variables)[0];
        }
    }
}

Formula::Variables evaluate_variables(const Stage& stage, Shape input, Form form) {
    Formula::Variables variables{{"cpu", form == Form::Cpu},        {"depth", channel_bits(input.depth)},
                                 {"width", input.size.width},       {"height", input.size.height},
                                 {"input_width", input.size.width}, {"input_height", input.size.height}};
    const std::map<std::string, double>& macros = stage.filter->outline().macro_values;
    variables.insert(macros.begin(), macros.end());
    for (const auto& [name, value] : stage.overrides) {
        if (macros.contains(name)) variables[name] = value[0];
    }
    for (const Tunable& tunable : stage.filter->tunables) variables[tunable.name] = tunable.value;
    for (std::size_t i = 0; i < stage.values.size(); ++i) {
        const std::string& name = stage.filter->parameters[i].name;
        const Value& value = stage.values[i];
        if (stage.filter->parameters[i].is_numeric()) variables[name] = value[0];
        if (!value.attachment && stage.filter->parameters[i].kind == ParameterKind::Table)
            throw Error(fmt::format(
                "'{0}' needs its table: set {0}=FILE, a .npy file or one of numbers as text", name));
        if (!value.attachment) continue;
        for (const auto& [fact, number] : value.attachment->facts)
            variables[fmt::format("{}_{}", name, fact)] = number;
    }
    for (const Pass& pass : stage.filter->passes) add_derived(pass, false, stage, variables);
    return variables;
}

bool asks_opacity(const Pass& pass) {
    return pass.when && std::ranges::count(pass.when->names(), "opaque") != 0;
}

void choose_passes(const Filter& filter, Evaluation& evaluation) {
    const std::vector<Pass>& passes = filter.passes;
    const Formula::Variables& variables = evaluation.variables;
    const Shape input = evaluation.result = evaluation.input;
    unroll_passes(filter, evaluation);
    for (std::size_t i = 0; i < evaluation.passes.size(); ++i) {
        if (passes[evaluation.passes[i].index].result() != nullptr) evaluation.result_pass = i;
    }
    if (evaluation.passes.empty()) return;
    const Pass& last = passes[evaluation.passes.back().index];
    // The engine's own kernels may write only the buffers that it supplies.
    const auto is_supplied = [](const Argument& argument) {
        return argument.as<gets::Supplied>() != nullptr;
    };
    if (last.result() == nullptr && !last.shows_array() && std::ranges::none_of(last.arguments, is_supplied))
        throw Error(fmt::format("with these settings {} runs last, so it needs an output", last.name));
    if (!evaluation.result_pass) return;
    const ActivePass& writer = evaluation.passes[*evaluation.result_pass];
    const std::optional<Formula>& depth = passes[writer.index].depth;
    evaluation.result = {writer.size, depth ? evaluate_depth(*depth, variables) : input.depth};
}

}  // namespace

std::string ActivePass::name(const Filter& filter) const {
    const std::string& own = filter.passes[index].name;
    return level ? fmt::format("{}[{}]", own, *level) : own;
}

bool ActivePass::is_named(std::string_view text, const std::string& own) const {
    return text == own || text == fmt::format("{}[{}]", own, level.value_or(turn.value_or(0)));
}

Formula::Variables ActivePass::facts() const {
    Formula::Variables known;
    if (turn) known["turn"] = *turn;
    if (level) known["level"] = *level;
    return known;
}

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

Evaluation evaluate_stage(const Stage& stage, Shape input, Form form, bool opaque) {
    if (stage.filter->fault) throw Error(*stage.filter->fault);
    try {
        Evaluation evaluation{input, evaluate_variables(stage, input, form)};
        const Filter& filter = *stage.filter;
        evaluation.keeps_gray = filter.keeps_gray && (*filter.keeps_gray)(evaluation.variables) != 0;
        // A setting's name wins.
        const bool is_free = evaluation.variables.try_emplace("opaque", 0).second;
        choose_passes(filter, evaluation);
        if (!opaque || !is_free || !filter.keeps_opaque || std::ranges::none_of(filter.passes, asks_opacity))
            return evaluation;
        Evaluation special{
            .input = input, .variables = evaluation.variables, .keeps_gray = evaluation.keeps_gray};
        special.variables["opaque"] = 1;
        choose_passes(filter, special);
        if (special.result != evaluation.result)
            throw Error("its result's size or depth must not depend on 'opaque'");
        return special;
    } catch (const Error& error) {
        throw Error(fmt::format("{}: {}", stage.filter->name, error.what()));
    }
}

Shape result_shape(const Chain& chain, Shape input, Form form) {
    const Chain applied = applied_stages(chain);
    check_wires(applied);
    std::vector<Evaluation> evaluations;
    const auto shape_of = [&](const Outlet& outlet) {
        if (!outlet.stage) return input;
        const Stage& stage = applied[*outlet.stage];
        const Evaluation& evaluation = evaluations[*outlet.stage];
        if (outlet.tap.empty()) return evaluation.result;
        // It may be of a pass that only opaque pictures get.
        const Evaluation with_tap = has_tap(stage, evaluation, outlet.tap)
                                        ? evaluation
                                        : evaluate_stage(stage, evaluation.input, form, true);
        return Shape{find_tap(stage, with_tap, outlet.tap).value().size, Depth::F32};
    };
    for (std::size_t i = 0; i < applied.size(); ++i)
        evaluations.push_back(evaluate_stage(applied[i], shape_of(find_source(applied, i).value()), form));
    return shape_of(result_of(applied));
}

std::vector<std::size_t> evaluate_lengths(const std::string& name, const std::vector<Formula>& lengths,
                                          const Formula::Variables& variables) {
    std::vector<std::size_t> sides;
    double count = 1;
    for (const Formula& formula : lengths) {
        const double length = formula(variables);
        if ((count *= length) > std::numeric_limits<std::int32_t>::max() || length < 1)
            throw Error(fmt::format("'{}' cannot have {} entries", name, count));
        sides.push_back(static_cast<std::size_t>(length));
    }
    return sides;
}

std::size_t product_of(std::span<const std::size_t> lengths) {
    return std::reduce(lengths.begin(), lengths.end(), std::size_t{1}, std::multiplies());
}

std::vector<double> table_entries(const Argument& argument, const Formula::Variables& variables) {
    const auto& table = std::get<gets::Table>(argument.binding);
    const bool is_image = argument.type.kind == ArgumentType::Kind::Image;
    const std::size_t length = product_of(evaluate_lengths(argument.name, table.lengths, variables)) *
                               (is_image ? 1 : argument.type.record.number_count());
    if (length > max_table_length)
        throw Error(fmt::format("the table '{}' must have 1 to {} numbers, not {}", argument.name,
                                max_table_length, length));
    std::vector<double> entries(length);
    Formula::Variables with_index = variables;
    for (std::size_t i = 0; i < entries.size(); ++i) {
        with_index["i"] = static_cast<double>(i);
        entries[i] = table.entry(with_index);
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

Formula::Variables launch_variables(const Pass& pass, const Stage& stage, const Evaluation& evaluation,
                                    Formula::Variables facts) {
    // A setting's name wins over a fact's.
    Formula::Variables variables = evaluation.variables;
    variables.merge(facts);
    add_derived(pass, true, stage, variables);
    return variables;
}

std::vector<double> argument_numbers(const Argument& argument, const Stage& stage,
                                     const Formula::Variables& variables) {
    std::vector<double> numbers;
    for (const Field& field : std::get<gets::Numbers>(argument.binding).fields) {
        const Value value =
            field.formulas.size() == 1 ? variables.at(field.name) : field_value(field, stage, variables);
        numbers.insert(numbers.end(), value.numbers.begin(), value.numbers.begin() + field.type.components);
    }
    return numbers;
}

}  // namespace klens
