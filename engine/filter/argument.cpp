#include "filter/argument.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "filter/annotation.hpp"
#include "klens/error.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

/// The words before the name, without `const`, `restrict` or the optional underscores of qualifiers.
std::vector<std::string> type_words(const ArgumentOutline& outline) {
    std::vector<std::string> words;
    for (std::size_t i = 0; i + 1 < outline.code.size(); ++i) {
        std::string_view word = outline.code[i].text;
        if (word.starts_with("__")) word.remove_prefix(2);
        if (word != "const" && word != "restrict" && word != "volatile" && word != "private")
            words.emplace_back(word);
    }
    return words;
}

std::optional<NumberType> number_type(std::string_view type) {
    if (type == "unsigned" || type == "unsigned int") type = "uint";
    for (const Scalar scalar : {Scalar::Int, Scalar::Uint, Scalar::Float}) {
        for (int components = 1; components <= 4; ++components) {
            const NumberType candidate{scalar, components};
            if (candidate.name() == type) return candidate;
        }
    }
    return std::nullopt;
}

/// Removes the attribute, so that whatever is left in the end can be reported as unknown.
bool take_attribute(Annotation& annotation, std::string_view name) {
    return std::erase_if(annotation.attributes, [&](const Attribute& a) { return a.name == name; }) != 0;
}

Range read_range(const std::vector<std::string>& bounds) {
    const std::optional<double> min = parse_number(bounds.front());
    const std::optional<double> max = parse_number(bounds.back());
    if (bounds.size() != 2 || !min || !max || *min > *max) {
        throw Error(fmt::format("the range [{}] must be two numbers, the smaller first", join(bounds)));
    }
    return {*min, *max};
}

ParameterKind parameter_kind(const Annotation& annotation, NumberType type) {
    const bool whole_scalar = type.scalar != Scalar::Float && type.components == 1;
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
        if (type.scalar != Scalar::Float || type.components < 3)
            throw Error("a colour must be a float3 or float4");
        return ParameterKind::Colour;
    }
    return ParameterKind::Number;
}

Parameter declare_parameter(const Argument& argument, Annotation& annotation) {
    Parameter parameter{.name = argument.name,
                        .help = annotation.help,
                        .type = argument.type,
                        .kind = parameter_kind(annotation, argument.type),
                        .choices = annotation.choices};
    if (!annotation.bounds.empty()) parameter.range = read_range(annotation.bounds);
    parameter.logarithmic = take_attribute(annotation, "log");
    if (parameter.logarithmic && !parameter.range) throw Error("@log needs a range, as in: 1 [0.1, 10] @log");
    parameter.point = take_attribute(annotation, "point");
    if (parameter.point && parameter.type != NumberType{Scalar::Float, 2})
        throw Error("a @point must be a float2");
    if (!annotation.value.empty()) {
        parameter.default_value = parameter.parse(annotation.value);
    } else if (parameter.range || !parameter.choices.empty()) {
        throw Error("the default must come first, as in: 0.5 [0, 1]");
    } else {
        // 1 is harmless as a factor, a divisor and a radius. A position in time starts at 0.
        parameter.default_value =
            parameter.parse(argument.name == "index" || argument.name == "time" ? "0" : "1");
    }
    return parameter;
}

/// What an earlier pass said of this name, unless it was a picture between passes.
const Argument* earlier_declaration(const Filter& filter, std::string_view name) {
    for (const Pass& pass : filter.passes) {
        for (const Argument& argument : pass.arguments) {
            const bool declared = argument.parameter || argument.formula || argument.length;
            if (declared && argument.name == name) return &argument;
        }
    }
    return nullptr;
}

void add_parameter(Argument& argument, Parameter parameter, Filter& filter) {
    argument.parameter = filter.parameters.size();
    filter.parameters.push_back(std::move(parameter));
}

void bind_number(Argument& argument, Annotation& annotation, Filter& filter) {
    const bool whole_scalar = argument.type.scalar != Scalar::Float && argument.type.components == 1;
    if (take_attribute(annotation, "specialize")) argument.folding = Folding::Eventually;
    if (take_attribute(annotation, "constant")) argument.folding = Folding::Always;
    if (argument.folding != Folding::Never && !whole_scalar)
        throw Error("only an int can have @specialize or @constant");
    if (!annotation.formula.empty()) {
        if (argument.type.components != 1) throw Error("a formula gives one number, not a vector");
        argument.role = Role::Derived;
        argument.formula.emplace(annotation.formula);
    } else if (annotation.value.empty() && (argument.name == "width" || argument.name == "height")) {
        argument.role = argument.name == "width" ? Role::Width : Role::Height;
    } else {
        add_parameter(argument, declare_parameter(argument, annotation), filter);
    }
}

void bind_table(Argument& argument, const Annotation& annotation) {
    if (annotation.bounds.size() != 1 || annotation.formula.empty()) {
        throw Error("a table needs its length and the formula for entry i, as in: //: [16] = exp(-i)");
    }
    argument.length.emplace(annotation.bounds[0]);
    argument.formula.emplace(annotation.formula);
}

/// Makes the argument a parameter of that kind if its comment has the attribute.
bool bind_attachment(Argument& argument, Annotation& annotation, Filter& filter, ParameterKind kind) {
    Parameter parameter{.name = argument.name, .help = annotation.help, .kind = kind};
    if (!take_attribute(annotation, parameter.type_name())) return false;
    if (parameter.names_file() && !annotation.value.empty()) throw Error("a file has no default; drop it");
    parameter.default_value = parameter.parse(annotation.value);
    add_parameter(argument, std::move(parameter), filter);
    if (argument.role != Role::Input) argument.role = Role::Attached;
    return true;
}

/// The size of what a global pointer points at, if that is a number or a vector.
std::optional<std::size_t> entry_bytes(std::string_view type) {
    const std::map<std::string, std::size_t> scalars{
        {"char", 1}, {"short", 2}, {"int", 4}, {"long", 8}, {"float", 4}};
    for (const auto& [scalar, bytes] : scalars) {
        for (const std::size_t count : {1, 2, 4, 8, 16}) {
            const std::string name = count == 1 ? scalar : scalar + std::to_string(count);
            for (const char* sign : {"", "u", "unsigned "}) {
                if (type == fmt::format("global {}{} *", sign, name)) return bytes * count;
            }
        }
    }
    return std::nullopt;
}

void bind_scratch(Argument& argument, Annotation& annotation, std::string_view type) {
    if (annotation.bounds.size() != 1 || !annotation.formula.empty())
        throw Error("a buffer needs its length, as in: //: [width * height]");
    argument.length.emplace(annotation.bounds[0]);
    argument.entry_bytes = entry_bytes(type).value();
    argument.zeroed = take_attribute(annotation, "zeroed");
}

Role role_of_type(const std::string& type, Dialect dialect) {
    if (dialect == Dialect::Engine && type.starts_with("global ")) return Role::Buffer;
    if (type == "Input" || type == "image2d_t" || type == "read_only image2d_t") return Role::Input;
    if (type == "Output" || type == "write_only image2d_t") return Role::Output;
    if (type == "sampler_t") return Role::Sampler;
    if (type == "constant float *") return Role::Table;
    if (number_type(type)) return Role::Parameter;
    if (entry_bytes(type)) return Role::Scratch;
    throw Error(fmt::format(
        "klens cannot supply a '{}'. It supplies image2d_t, Input, Output, sampler_t, tables "
        "(constant float*), global buffers of numbers, and int, uint and float with up to 4 components",
        type));
}

/// Whether a later pass may name the earlier argument with this type.
bool same_type(const Argument& earlier, const Argument& later) {
    if (earlier.role == Role::Attached) return later.role == Role::Table || later.role == Role::Scratch;
    return earlier.type == later.type &&
           (earlier.role == Role::Derived ? Role::Parameter : earlier.role) == later.role;
}

}  // namespace

Argument bind_argument(const ArgumentOutline& outline, Filter& filter, Dialect dialect) {
    const std::string type = join(type_words(outline), " ");
    Argument argument{.name = std::string(outline.code.back().text),
                      .role = role_of_type(type, dialect),
                      .type = number_type(type).value_or(NumberType{}),
                      .text = {outline.code.front().begin, outline.code.back().end},
                      .adapts = type == "Input" || type == "Output"};

    if (const Argument* earlier = earlier_declaration(filter, argument.name)) {
        if (!same_type(*earlier, argument)) throw Error("an earlier pass gives it another type");
        if (!outline.annotation.empty()) throw Error("an earlier pass declares it; drop the comment here");
        Argument again = *earlier;
        again.text = argument.text;
        again.adapts = argument.adapts;
        return again;
    }

    Annotation annotation = parse_annotation(outline.annotation);
    const auto attach = [&](ParameterKind kind) {
        return bind_attachment(argument, annotation, filter, kind);
    };
    if (argument.role == Role::Input) attach(ParameterKind::Picture);
    if (argument.role == Role::Output) argument.compact = take_attribute(annotation, "compact");
    if (argument.role == Role::Table && !attach(ParameterKind::Matrix)) bind_table(argument, annotation);
    if (argument.role == Role::Scratch && (type != "global float *" || !attach(ParameterKind::Cube)))
        bind_scratch(argument, annotation, type);
    if (argument.role == Role::Parameter) bind_number(argument, annotation, filter);
    if (!annotation.attributes.empty()) {
        throw Error(fmt::format("@{} means nothing here", annotation.attributes.front().name));
    }
    return argument;
}

}  // namespace klens
