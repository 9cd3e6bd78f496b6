#include <fmt/format.h>

#include <set>

#include "filter/launch_context.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

Range read_range(const std::vector<std::string>& bounds) {
    const std::optional<double> min = parse_number(bounds.front());
    const std::optional<double> max = parse_number(bounds.back());
    if (bounds.size() != 2 || !min || !max || *min > *max) {
        throw Error(fmt::format("the range [{}] must be two numbers, the smaller first", join(bounds)));
    }
    return {*min, *max};
}

ParameterKind parameter_kind(const Annotation& annotation, NumberType type) {
    const bool whole_scalar = type.is_whole_scalar();
    if (!annotation.choices.empty()) {
        if (!whole_scalar) throw Error("only an int can have choices");
        const std::set<std::string> distinct(annotation.choices.begin(), annotation.choices.end());
        if (distinct.size() != annotation.choices.size() || distinct.contains("")) {
            throw Error("each choice needs a name of its own");
        }
        return ParameterKind::Choice;
    }
    if (annotation.value == "true" || annotation.value == "false") {
        if (!whole_scalar) throw Error("only an int can be true or false");
        return ParameterKind::Switch;
    }
    if (annotation.value.starts_with('#')) {
        if (type.scalar != Scalar::Float || type.components < 3 || type.components > 4)
            throw Error("a colour must be a float3 or float4");
        return ParameterKind::Colour;
    }
    return ParameterKind::Number;
}

/// One for each component. A single one stands for all.
std::vector<Formula> component_formulas(std::string_view text, int components) {
    const bool is_list = components > 1 && text.starts_with('(') && text.ends_with(')');
    std::vector<std::string_view> parts =
        is_list ? split(text.substr(1, text.size() - 2), ',') : std::vector{text};
    if (parts.size() == 1) parts.assign(components, text);
    if (std::ssize(parts) != components)
        throw Error(fmt::format("it has {} components, and '{}' gives {}", components, text, parts.size()));
    std::vector<Formula> formulas;
    formulas.reserve(parts.size());
    for (const std::string_view part : parts) formulas.emplace_back(std::string(part));
    return formulas;
}

}  // namespace

Parameter declare_parameter(const std::string& name, NumberType type, Annotation& annotation) {
    Parameter parameter{.name = name,
                        .help = annotation.help,
                        .type = type,
                        .kind = parameter_kind(annotation, type),
                        .choices = annotation.choices};
    if (!annotation.bounds.empty()) parameter.range = read_range(annotation.bounds);
    parameter.logarithmic = annotation.take("log").has_value();
    if (parameter.logarithmic && !parameter.range) throw Error("@log needs a range, as in: 1 [0.1, 10] @log");
    parameter.point = annotation.take("point").has_value();
    if (parameter.point && type != NumberType{Scalar::Float, 2}) throw Error("a @point must be a float2");
    if (annotation.take("frames")) parameter.counter = Counter::Frames;
    if (annotation.take("seconds")) parameter.counter = Counter::Seconds;
    if (annotation.value.empty()) throw Error("the default must come first, as in: 0.5 [0, 1]");
    parameter.default_value = parameter.parse(annotation.value);
    return parameter;
}

Field bind_field(LaunchContext& launch, const std::string& name, NumberType type, Annotation& annotation) {
    if (!annotation.formula.empty())
        return {name, type, std::nullopt, component_formulas(annotation.formula, type.components)};
    const std::size_t parameter = launch.add_parameter(declare_parameter(name, type, annotation));
    return {launch.filter.parameters[parameter].name, type, parameter};
}

Specialization take_specialization(const ArgumentType& type, Annotation& annotation) {
    Specialization specialization =
        annotation.take("specialize") ? Specialization::Optional : Specialization::Never;
    if (annotation.take("constant")) specialization = Specialization::Always;
    const std::optional<NumberType> plain = type.record.plain();
    if (specialization != Specialization::Never &&
        (type.kind != ArgumentType::Kind::Value || !plain || !plain->is_whole_scalar()))
        throw Error("only an int can have @specialize or @constant");
    return specialization;
}

bool points_at_numbers(const LaunchContext& launch, const ArgumentOutline& outline,
                       const Annotation& declared) {
    const Record& record = outline.type.record;
    if (outline.type.kind == ArgumentType::Kind::Local || outline.type.kind == ArgumentType::Kind::Image ||
        outline.usage.written || record.members.empty() || record.members.size() > most_fields)
        return false;
    const bool has_value = !declared.value.empty() || !declared.formula.empty();
    if (declares_memory(declared) && (declared.value.empty() || declared.has("matrix"))) return false;
    if (record.plain()) return !outline.usage.indexed && (has_value || outline.usage.read);
    return has_value || !outline.usage.indexed || has_bound_fields(launch, outline);
}

bool has_bound_fields(const LaunchContext& launch, const ArgumentOutline& outline) {
    const auto field = launch.binds.lower_bound(outline.name + '.');
    return field != launch.binds.end() && field->first.starts_with(outline.name + '.');
}

Declaration field_declaration(const LaunchContext& launch, const ArgumentOutline& outline,
                              const Member& member) {
    std::string path = member.path;
    while (!path.empty() && !launch.binds.contains(outline.name + path)) path.erase(path.find_last_of(".["));
    Declaration declared = path.empty() ? launch.declaration_of(outline)
                                        : Declaration{launch.binds.at(outline.name + path), true};
    if (const auto comment = outline.type.comments.find(member.path);
        path.empty() && comment != outline.type.comments.end()) {
        declared = {comment->second};
        path = member.path.substr(0, member.path.find('[', member.path.rfind('.') + 1));
    }
    if (path == member.path || !declared.text.starts_with('(')) return declared;
    const std::string list = parse_annotation(declared.text).value;
    const std::vector<std::string_view> numbers = words_of(list, ", ;");
    std::size_t before = 0;
    std::size_t all = 0;
    for (const Member& other : outline.type.record.members) {
        if (&other == &member) before = all;
        if (other.path.starts_with(path + '.') || other.path.starts_with(path + '['))
            all += other.type.components;
    }
    if (numbers.size() != all)
        throw Error(fmt::format("{}{} has {} numbers, not {}", outline.name, path, all, numbers.size()));
    const auto own = std::span(numbers).subspan(before, member.type.components);
    declared.text = fmt::format("({}){}", join({own.begin(), own.end()}),
                                declared.text.substr(declared.text.find(')') + 1));
    return declared;
}

}  // namespace klens
