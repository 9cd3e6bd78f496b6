#pragma once

#include "filter/annotation.hpp"
#include "filter/code_patterns.hpp"

// Binding one launch: each bind_*.cpp reads one kind of declaration, and none of them guesses.
namespace klens {

/// What a comment or a Bind says.
struct Declaration {
    std::string text;
    bool is_bound = false;  ///< It is a Bind's.
};

struct LaunchContext {
    Filter& filter;  ///< With the passes before this one.
    const KernelOutline& kernel;
    KernelCode code;
    Dialect dialect = Dialect::Filter;
    bool is_only = false;
    bool is_last = false;
    std::map<std::string, std::string> binds;  ///< Those for this launch, by argument or field.
    std::string bound_attributes;
    Pass pass;  ///< As far as it is bound.
    /// It has a @size from its own comments, and not from a Bind.
    bool is_sized_in_source = false;

    [[nodiscard]] Declaration declaration_of(const ArgumentOutline& argument) const {
        const auto bound = binds.find(argument.name);
        return bound != binds.end() ? Declaration{bound->second, true} : Declaration{argument.comment};
    }
    /// Its source says nothing of how it works with other kernels.
    [[nodiscard]] bool is_foreign() const { return is_only || !filter.recipe.launches.empty(); }

    [[nodiscard]] bool is_in_loop() const { return !filter.loop_variables(filter.passes.size()).empty(); }
    [[nodiscard]] bool is_in_pyramid() const { return filter.is_in_pyramid(filter.passes.size()); }

    /// Under another name, if an earlier launch has taken its own. Returns its index.
    std::size_t add_parameter(Parameter parameter) {
        if (filter.find_parameter(parameter.name))
            parameter.name += '_' + std::to_string(filter.passes.size() + 1);
        filter.parameters.push_back(std::move(parameter));
        return filter.parameters.size() - 1;
    }
};

/// Beyond this, a struct is better filled from a file.
inline constexpr std::size_t most_fields = 256;

/// Whether a pointer's one entry is set as a value would be.
bool points_at_numbers(const LaunchContext& launch, const ArgumentOutline& outline,
                       const Annotation& declared);
bool has_bound_fields(const LaunchContext& launch, const ArgumentOutline& outline);
/// A field's own Bind, or that of the nearest struct or array around it, or its comment. A list of numbers is
/// shared out.
Declaration field_declaration(const LaunchContext& launch, const ArgumentOutline& outline,
                              const Member& member);

// These take what they understand out of `annotation`, and throw Error.

/// A control, from the default, range and so on.
Parameter declare_parameter(const std::string& name, NumberType type, Annotation& annotation);
Field bind_field(LaunchContext& launch, const std::string& name, NumberType type, Annotation& annotation);
Specialization take_specialization(const ArgumentType& type, Annotation& annotation);

/// Whether it has an attribute that only pictures take.
bool declares_picture(const Annotation& annotation);
/// Whether it says how a picture's pixels are stored.
bool declares_format(const Annotation& annotation);
/// `annotation` must say whether it is an input or an output.
gets::Picture bind_picture(LaunchContext& launch, const ArgumentOutline& argument, const std::string& name,
                           Annotation& annotation);

/// Whether it declares a table, a buffer, or that there is none.
bool declares_memory(const Annotation& annotation);
void bind_memory(LaunchContext& launch, const ArgumentOutline& outline, const std::string& name,
                 Annotation& annotation, Argument& argument);
SamplerMode bind_sampler(Annotation& annotation);

void bind_launch_attribute(const Attribute& attribute, Pass& pass, Filter& filter);
FormulaPair read_shape(const Attribute& attribute);

}  // namespace klens
