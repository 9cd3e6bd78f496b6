// Settings for numbers that are no parameters, and for a -D.
#include <fmt/format.h>

#include <cmath>

#include "filter/reading.hpp"
#include "graph/chain.hpp"
#include "support/text.hpp"

namespace klens {

std::vector<Define> macro_settings(const Stage& stage) {
    std::vector<Define> defines = stage.filter->recipe.setup.defines;
    for (Define& define : defines) {
        const std::optional<std::size_t> index = stage.filter->find_parameter(define.name);
        if (index ? stage.values[*index] == stage.filter->parameters[*index].default_value
                  : !stage.overrides.contains(define.name))
            continue;
        const Parameter parameter =
            index ? stage.filter->parameters[*index] : overridable_number(*stage.filter, define.name).value();
        const Value& value = index ? stage.values[*index] : stage.overrides.at(define.name);
        if (parameter.kind == ParameterKind::Choice) {
            define.value = parameter.format(value);
        } else {
            const bool is_real = parameter.type.scalar == Scalar::Float;
            define.value =
                is_real ? fmt::format("{:#}{}", value[0], lowercase(define.value).ends_with('f') ? "f" : "")
                        : std::to_string(std::llround(value[0]));
        }
    }
    return defines;
}

std::shared_ptr<const Filter> with_macro_settings(const Stage& stage, const Macros& device) {
    std::vector<Define> defines = macro_settings(stage);
    if (stage.filter->fault || (device.empty() && defines == stage.filter->recipe.setup.defines))
        return stage.filter;
    Filter edited = *stage.filter;
    edited.recipe.setup.defines = std::move(defines);
    return std::make_shared<const Filter>(read_filter(std::move(edited), device));
}

std::optional<Parameter> overridable_number(const Filter& filter, std::string_view name) {
    if (filter.is_built_in()) return std::nullopt;
    for (const Pass& pass : filter.passes) {
        for (const Argument& argument : pass.arguments) {
            const auto* numbers = argument.as<gets::Numbers>();
            if (numbers == nullptr) continue;
            const auto field = std::ranges::find(numbers->fields, name, &Field::name);
            if (field != numbers->fields.end() && !field->parameter)
                return Parameter{.name = field->name, .type = field->type};
        }
    }
    for (const Define& define : filter.recipe.setup.defines) {
        const bool is_real = define.value.find_first_of(".eE") != std::string::npos;
        if (define.name == name && define.declaration.empty() &&
            parse_number(define.value.substr(0, define.value.find_first_of("fF"))))
            return Parameter{
                .name = define.name, .type = {is_real ? Scalar::Float : Scalar::Int}, .is_macro = true};
    }
    return std::nullopt;
}

}  // namespace klens
