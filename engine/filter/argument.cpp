#include "filter/argument.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "filter/annotation.hpp"
#include "filter/binding_heuristics.hpp"
#include "klens/error.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

/// An argument's type, taken apart.
struct Declared {
    std::string space;  ///< "global", "constant" or "local" for a pointer.
    std::string base;   ///< Such as "uchar4", or "write_only image2d_t".
    bool is_const = false;

    [[nodiscard]] std::string text() const {
        return space.empty() ? base : fmt::format("{} {} *", space, base);
    }
};

Declared declared_type(const ArgumentOutline& outline) {
    Declared type;
    std::vector<std::string> words;
    bool pointer = false;
    for (std::size_t i = 0; i + 1 < outline.code.size(); ++i) {
        const std::string_view word = outline.code[i].text;
        const std::string bare(word.starts_with("__") ? word.substr(2) : word);
        pointer = pointer || bare == "*";
        type.is_const = type.is_const || (!pointer && (bare == "const" || bare == "constant"));
        if (bare == "global" || bare == "constant" || bare == "local") {
            type.space = bare;
        } else if (!pointer && bare != "const" && bare != "volatile" && bare != "private") {
            words.push_back(bare);
        }
    }
    if (!words.empty() && words[0] == "unsigned")
        words = {fmt::format("u{}", words.size() > 1 ? words[1] : "int")};
    type.base = join(words, " ");
    return type;
}

const std::map<std::string, int> channel_attributes{{"rgba", 4}, {"rgb", 3}, {"gray", 1}};

bool holds_whole_pixels(const Declared& type) {
    return type.space == "global" && (type.base == "uchar4" || type.base == "float4" || type.base == "uint");
}

bool is_table_entry(const Declared& type) {
    return type.base == "float" || type.base == "int";
}

/// With up to `most_components`.
std::optional<NumberType> number_type(std::string_view name, int most_components = 4) {
    for (const Scalar scalar : {Scalar::Int, Scalar::Uint, Scalar::Float}) {
        for (const int bytes : {4, 8, 2, 1}) {
            for (const int components : {1, 2, 3, 4, 8, 16}) {
                const NumberType candidate{scalar, components, bytes};
                if (components <= most_components && candidate.name() == name) return candidate;
            }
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
        parameter.undeclared = true;
        if (argument.name == "index" || argument.name == "frame") parameter.counter = Counter::Frames;
        if (argument.name == "time") parameter.counter = Counter::Seconds;
        // 1 is harmless as a factor, a divisor and a radius. A position in time starts at 0.
        parameter.default_value = parameter.parse(parameter.counter == Counter::None ? "1" : "0");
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
    if (take_attribute(annotation, "specialize")) argument.specialization = Specialization::Optional;
    if (take_attribute(annotation, "constant")) argument.specialization = Specialization::Always;
    if (argument.specialization != Specialization::Never && !whole_scalar)
        throw Error("only an int can have @specialize or @constant");
    if (!annotation.formula.empty()) {
        if (argument.type.components != 1) throw Error("a formula gives one number, not a vector");
        argument.role = Role::Derived;
        argument.formula.emplace(annotation.formula);
    } else {
        add_parameter(argument, declare_parameter(argument, annotation), filter);
    }
}

/// What the comments of the kernel's arrays say that a pixel has.
std::string annotated_channels(const KernelOutline& kernel) {
    for (const ArgumentOutline& outline : kernel.arguments) {
        for (const Attribute& attribute : parse_annotation(outline.annotation).attributes) {
            if (channel_attributes.contains(attribute.name))
                return std::to_string(channel_attributes.at(attribute.name));
        }
    }
    const bool has_colour = std::ranges::any_of(kernel.arguments, [&](const ArgumentOutline& outline) {
        return holds_whole_pixels(declared_type(outline)) ||
               channels_of(kernel, outline.code.back().text) != 1;
    });
    return has_colour ? "4" : "1";
}

/// Gives it the picture's width, height or both, or the number of pixels, if its name asks for that.
bool bind_measure(Argument& argument, const KernelOutline& kernel, Dialect dialect) {
    const bool exact = argument.name == "width" || argument.name == "height";
    if (!exact && (dialect == Dialect::Engine || argument.type.scalar == Scalar::Float)) return false;
    const bool has_arrays = std::ranges::any_of(kernel.arguments, [](const ArgumentOutline& other) {
        return declared_type(other).space == "global";
    });
    switch (measure_named(argument.name, argument.type.components)) {
        case Measure::Width: argument.role = Role::Width; return true;
        case Measure::Height: argument.role = Role::Height; return true;
        case Measure::Size: argument.role = Role::Size; return true;
        case Measure::Area:
            // To a kernel over images, or in two dimensions, a size is more likely that of a window.
            if (!has_arrays || coverage_of(kernel, {}) != Coverage::Pixels) return false;
            argument.role = Role::Derived;
            argument.formula.emplace("input_width * input_height");
            return true;
        case Measure::Channels:
            if (!has_arrays) return false;
            argument.role = Role::Derived;
            argument.formula.emplace(annotated_channels(kernel));
            return true;
        case Measure::None: break;
    }
    return false;
}

void bind_table(Argument& argument, const Annotation& annotation) {
    if (annotation.bounds.size() != 1 || annotation.formula.empty()) {
        throw Error(
            "add //: (1 2 1; 2 4 2; 1 2 1) @matrix for weights that the user sets. Otherwise a table needs "
            "its length and the formula for entry i, as in //: [16] = exp(-i)");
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

/// Of a pointer to numbers or vectors.
void bind_buffer(Argument& argument, Annotation& annotation, const Declared& type) {
    if (annotation.bounds.size() != 1 || !annotation.formula.empty()) {
        if (type.space == "local")
            throw Error("add its length, as in //: [16 * 16], and put //: @group(16, 16) above the kernel");
        std::vector<std::string> choices;
        if (type.base == "float" || type.base == "uchar")
            choices.emplace_back("//: @gray, //: @rgb or //: @rgba for a picture");
        if (type.base == "int") choices.emplace_back("//: @rgba for a picture with a pixel to each entry");
        if (is_table_entry(type)) choices.emplace_back("//: (1 2 1; 2 4 2; 1 2 1) @matrix for weights");
        choices.emplace_back("//: [width * height] for a buffer of that length between passes");
        throw Error(fmt::format("say what it holds: directly after it, end the line with {}",
                                join(choices, ", or ")));
    }
    const NumberType entry = number_type(type.base, 16).value();
    argument.length.emplace(annotation.bounds[0]);
    argument.entry_bytes = entry.bytes * (entry.components == 3 ? 4 : entry.components);
    argument.zeroed = type.space == "global" && take_attribute(annotation, "zeroed");
}

/// Whether pictures of no other kind leave room for an array of single numbers to be one.
bool lacks_a_picture(const KernelOutline& kernel) {
    return std::ranges::count_if(kernel.arguments, [](const ArgumentOutline& outline) {
               const Declared type = declared_type(outline);
               return holds_whole_pixels(type) || type.base.ends_with("image2d_t") || type.base == "Input" ||
                      type.base == "Output";
           }) < 2;
}

/// Makes it an Input or Output if it is an array of pixels.
bool bind_pixels(Argument& argument, Annotation& annotation, const Declared& type,
                 const KernelOutline& kernel) {
    if (!annotation.bounds.empty()) return false;
    std::optional<int> channels = holds_whole_pixels(type) ? std::optional(4) : std::nullopt;
    if (type.base == "uchar" || type.base == "float") {
        if (annotation.attributes.empty() && lacks_a_picture(kernel) &&
            names_picture(argument.name, type.base == "uchar"))
            channels = channels_of(kernel, argument.name);
        for (const auto& [name, count] : channel_attributes) {
            if (take_attribute(annotation, name)) channels = count;
        }
    }
    if (type.base == "int" &&
        (take_attribute(annotation, "rgba") ||
         (annotation.attributes.empty() && unpacks_bytes(kernel) && names_picture(argument.name, true))))
        channels = 4;
    if (!channels) return false;
    argument.channels = *channels;
    argument.packed = type.base.starts_with("float") ? Depth::F32 : Depth::U8;
    argument.role = !type.is_const && writes_through(kernel, argument.name) ? Role::Output : Role::Input;
    return true;
}

Role role_of_type(const Declared& type, Dialect dialect) {
    if (type.space.empty()) {
        if (type.base == "Input" || type.base == "image2d_t" || type.base == "read_only image2d_t")
            return Role::Input;
        if (type.base == "Output" || type.base == "write_only image2d_t") return Role::Output;
        if (type.base == "sampler_t") return Role::Sampler;
        if (number_type(type.base)) return Role::Parameter;
        if (type.base == "size_t" || type.base == "bool")
            throw Error(fmt::format("OpenCL forbids a {} as a kernel's argument; make it a uint", type.base));
    } else if (type.space == "constant") {
        if (is_table_entry(type)) return Role::Table;
    } else if (dialect == Dialect::Engine) {
        return Role::Buffer;
    } else if (number_type(type.base, 16)) {
        return type.space == "local" ? Role::Local : Role::Scratch;
    }
    throw Error(fmt::format(
        "klens cannot supply a '{}'. It supplies image2d_t to read or to write, sampler_t, numbers with up "
        "to 4 components, constant float* or int* tables, and global or local arrays of numbers",
        type.text()));
}

/// Whether a later pass may name the earlier argument with this type.
bool same_type(const Argument& earlier, const Argument& later) {
    if (earlier.role == Role::Attached)
        return earlier.type == later.type && (later.role == Role::Table || later.role == Role::Scratch);
    return earlier.type == later.type &&
           (earlier.role == Role::Derived ? Role::Parameter : earlier.role) == later.role;
}

}  // namespace

Argument bind_argument(const ArgumentOutline& outline, const KernelOutline& kernel, Filter& filter,
                       Dialect dialect) {
    const Declared type = declared_type(outline);
    Argument argument{
        .name = std::string(outline.code.back().text),
        .role = role_of_type(type, dialect),
        .type =
            number_type(type.space.empty() || is_table_entry(type) ? type.base : "").value_or(NumberType{}),
        .text = {outline.code.front().begin, outline.code.back().end},
        .adapts = type.base == "Input" || type.base == "Output"};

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
    if (argument.role == Role::Scratch && !bind_pixels(argument, annotation, type, kernel) &&
        !(type.base == "float" && attach(ParameterKind::Cube)) &&
        !(is_table_entry(type) && attach(ParameterKind::Matrix)))
        bind_buffer(argument, annotation, type);
    if (argument.role == Role::Local) bind_buffer(argument, annotation, type);
    if (argument.role == Role::Input) attach(ParameterKind::Picture);
    if (argument.role == Role::Output) argument.compact = take_attribute(annotation, "compact");
    if (argument.role == Role::Table && !attach(ParameterKind::Matrix)) bind_table(argument, annotation);
    if (argument.role == Role::Parameter &&
        !(annotation.value.empty() && annotation.formula.empty() && bind_measure(argument, kernel, dialect)))
        bind_number(argument, annotation, filter);
    if (!annotation.attributes.empty()) {
        throw Error(fmt::format("@{} means nothing here", annotation.attributes.front().name));
    }
    return argument;
}

}  // namespace klens
