#include "filter/filter.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "filter/binding_notes.hpp"
#include "filter/fusion.hpp"
#include "filter/pass_binder.hpp"
#include "filter/pass_checks.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

using Kernels = std::vector<const KernelOutline*>;

std::string options_hint(const Outline& outline) {
    if (outline.options.empty()) return "";
    return fmt::format(
        "\nIts conditionals ask about {}. If its host program defines some of those, give them too with -D",
        join(outline.options));
}

/// With what to do about the names that it missed.
std::string compiler_errors(const Outline& outline) {
    const bool has_size_t = std::ranges::any_of(outline.errors, [](const std::string& error) {
        return error.ends_with("type of a kernel parameter");
    });
    return join(outline.errors, "\n") +
           (has_size_t ? "\nOpenCL forbids size_t and bool there; make it a uint" : "") +
           (outline.undefined.empty() ? options_hint(outline)
                                      : '\n' + undefined_names_hint(outline.undefined));
}

bool is_marked_as_pass(const KernelOutline& kernel) {
    return std::ranges::count(kernel_attributes(kernel), "pass", &Attribute::name) != 0;
}

/// Also sets Filter::kernels and Filter::left_out.
Kernels select_passes(Filter& filter) {
    const Outline& outline = filter.outline();
    const std::string path = filter.file ? filter.file->string() : filter.name + ".cl";
    std::vector<std::string> names;
    for (const KernelOutline& kernel : outline.kernels) names.push_back(kernel.name);
    if (names.empty())
        throw Error(outline.errors.empty()
                        ? fmt::format("{} has no kernel; write one as 'kernel void name(...)'{}", path,
                                      options_hint(outline))
                        : compiler_errors(outline));

    std::vector<std::string> wanted = filter.recipe.launches;
    if (wanted.empty() && names.size() > 1 && std::ranges::none_of(outline.kernels, is_marked_as_pass))
        filter.kernels = names;
    if (!filter.kernel.empty()) wanted = {filter.kernel};
    if (wanted.empty() && !filter.kernels.empty())
        throw SeveralKernels(
            fmt::format("{} has the kernels {}. Choose one, as in {}:kernel={}, or put '//: @pass' above "
                        "each one that should run",
                        path, join(names), std::filesystem::path(path).filename().string(), names[0]),
            names);
    Kernels chosen;
    for (const std::string& name : wanted) {
        const auto found = std::ranges::find(outline.kernels, name, &KernelOutline::name);
        if (found == outline.kernels.end())
            throw UsageError(fmt::format(
                "{} has no kernel '{}'; it has {}{}", path, name, join(names),
                outline.errors.empty() ? options_hint(outline) : '\n' + compiler_errors(outline)));
        chosen.push_back(&*found);
    }
    for (const KernelOutline& kernel : outline.kernels) {
        if (wanted.empty() && (names.size() == 1 || is_marked_as_pass(kernel))) chosen.push_back(&kernel);
        const bool adapts =
            std::ranges::any_of(kernel.arguments, [](const ArgumentOutline& a) { return a.type.adapts; });
        if (adapts && std::ranges::count(chosen, &kernel) == 0) filter.left_out.push_back(kernel.text);
    }
    return chosen;
}

void declare_macro(Filter& filter, const Define& define) {
    if (define.declaration.starts_with("@tune"))
        return add_tunable(filter.tunables, define.name, define.value, define.declaration);
    Annotation annotation = parse_annotation(define.declaration);
    const bool is_real = annotation.choices.empty() && define.value.find_first_of(".eE") != std::string::npos;
    if (annotation.value == "true" || annotation.value == "false") {
        annotation.value = define.value == "0" ? "false" : "true";
    } else {
        annotation.value = is_real ? define.value.substr(0, define.value.find_first_of("fF")) : define.value;
    }
    Parameter parameter = declare_parameter(define.name, {is_real ? Scalar::Float : Scalar::Int}, annotation);
    if (!annotation.attributes.empty())
        throw Error(fmt::format("@{} means nothing here", annotation.attributes[0].name));
    parameter.is_macro = true;
    filter.parameters.push_back(std::move(parameter));
}

void read_macros(Filter& filter) {
    for (const CommentedMacro& macro : filter.outline().tuned_macros)
        reporting_at(macro.comment.place,
                     [&] { add_tunable(filter.tunables, macro.name, macro.value, macro.comment.text); });
    for (const Define& define : filter.recipe.setup.defines) {
        if (!define.declaration.empty())
            reporting_at("-D " + define.name, [&] { declare_macro(filter, define); });
    }
}

/// Flags may be meant for another stage, and a file's own must fit.
void check_own_binds(const Filter& filter) {
    for (const Bind& bind : filter.recipe.setup.binds) {
        if (std::ranges::count(filter.given.binds, bind) != 0 || !filter.outline().device_macros.empty() ||
            applies_to(bind, filter))
            continue;
        std::vector<std::string> names;
        std::string kernel;
        for (const BindingNote& note : filter.notes) {
            if (std::to_string(note.launch + 1) != bind.launch) continue;
            kernel = note.kernel;
            if (!note.name.empty()) names.push_back(note.name);
        }
        throw Error(fmt::format("{}: {} has no argument '{}'; it has {}", filter.spec_name(), kernel,
                                bind.argument, join(names)));
    }
}

void add_passes(Filter& filter, const Kernels& kernels, Dialect dialect) {
    std::vector<std::string> places;
    read_macros(filter);
    for (const KernelOutline* kernel : kernels) {
        add_pass(filter, *kernel, kernels.size(), dialect);
        places.push_back(filter.recipe.launches.empty()
                             ? kernel->place
                             : fmt::format("{}: launch {}", filter.spec_name(), kernel->name));
    }
    for (const std::string& macro : filter.file ? filter.outline().taken_as_zero : std::vector<std::string>())
        filter.notes.push_back({.launch = kernels.size(),
                                .name = macro,
                                .type = "macro",
                                .source = Provenance::Guessed,
                                .gets = "is 0, since nothing defines it",
                                .declaration = "0",
                                .choices = {{"0", "off"}, {"1", "on"}}});
    check_own_binds(filter);
    if (const std::string missing = missing_bindings_text(filter); !missing.empty()) throw Error(missing);
    check_passes(filter, places, dialect);
    const bool may_fuse = filter.recipe.setup == HostSetup{} && !filter.remembers();
    for (std::size_t i = 0; i < kernels.size() && may_fuse; ++i) {
        const KernelCode code(*kernels[i]);
        filter.passes[i].maps_pixels = filter.loops.empty() && maps_pixels(filter.passes[i], code);
        filter.passes[i].takes_tail = takes_tail(filter, i, code);
    }
}

Filter bind_first_outline(Filter filter, Dialect dialect) {
    const Recipe& recipe = filter.recipe;
    filter.source_digest =
        digest(filter.source + filter.kernel + join(recipe.launches) + recipe.setup.flags());
    const Kernels kernels = select_passes(filter);
    const std::string_view documentation =
        recipe.description.empty() ? kernels.front()->description : recipe.description;
    filter.description = documentation.substr(0, documentation.find('\n'));
    filter.details = trim(documentation.substr(filter.description.size()));
    const Outline& outline = filter.outline();
    if (!std::ranges::all_of(kernels, &KernelOutline::is_valid))
        throw BindingError(compiler_errors(outline), filter, false);
    try {
        add_passes(filter, kernels, dialect);
    } catch (const Error& error) {
        // Code that does not compile says little of its arguments.
        throw BindingError((outline.errors.empty() ? "" : compiler_errors(outline) + '\n') + error.what(),
                           filter, filter.passes.size() == kernels.size());
    }
    return filter;
}

}  // namespace

const Argument* Pass::result() const {
    const auto marked = std::ranges::find_if(
        arguments, [](const Argument& a) { return a.is_output() && a.as<gets::Picture>()->is_result; });
    const auto found =
        marked != arguments.end() ? marked : std::ranges::find_if(arguments, &Argument::is_output);
    return found != arguments.end() ? &*found : nullptr;
}

bool Pass::shows_array() const {
    return std::ranges::any_of(arguments, [](const Argument& a) {
        return a.as<gets::Buffer>() != nullptr && a.as<gets::Buffer>()->shown != gets::Buffer::Shown::Never;
    });
}

bool Pass::is_for_arrays() const {
    return result() == nullptr ? shows_array() : std::ranges::any_of(arguments, [](const Argument& a) {
        return a.as<gets::Buffer>() != nullptr && a.as<gets::Buffer>()->shown == gets::Buffer::Shown::Always;
    });
}

bool Pass::reads(std::string_view picture) const {
    return std::ranges::any_of(arguments, [&](const Argument& a) {
        return a.is_picture() && a.as<gets::Picture>()->name == picture &&
               (a.is_input() || a.as<gets::Picture>()->in_place);
    });
}

bool Pass::adapts() const {
    if (const Argument* output = result()) return output->type.adapts;
    return !size && std::ranges::any_of(arguments, [](const Argument& a) { return a.type.adapts; });
}

std::optional<std::size_t> Filter::find_parameter(std::string_view parameter_name) const {
    const auto found = std::ranges::find(parameters, parameter_name, &Parameter::name);
    if (found == parameters.end()) return std::nullopt;
    return found - parameters.begin();
}

std::vector<std::string> Filter::side_inputs() const {
    std::vector<std::string> names;
    for (const Parameter& parameter : parameters) {
        if (parameter.kind == ParameterKind::Picture) names.push_back(parameter.name);
    }
    return names;
}

std::vector<std::string> Filter::side_outputs() const {
    std::vector<std::string> names;
    for (const Pass& pass : passes) {
        for (const Argument& argument : pass.arguments) {
            const auto* picture = argument.as<gets::Picture>();
            if (!argument.is_output() || picture->format.plane ||
                std::ranges::count(names, picture->name) != 0)
                continue;
            if (&pass == &passes.back() ? &argument != pass.result() : picture->exported)
                names.push_back(picture->name);
        }
    }
    return names;
}

bool Filter::remembers() const {
    return std::ranges::any_of(passes, [](const Pass& pass) {
        return std::ranges::any_of(pass.arguments,
                                   [](const Argument& a) { return a.previous().has_value(); });
    });
}

std::vector<std::string> Filter::loop_variables(std::size_t pass) const {
    std::vector<std::string> names;
    for (const Loop& loop : loops) {
        if (!loop.holds(pass)) continue;
        if (names.empty()) names.emplace_back("turn");
        if (loop.kind != Loop::Kind::Repeat) names.emplace_back("level");
    }
    return names;
}

bool Filter::is_in_pyramid(std::size_t pass) const {
    return std::ranges::any_of(
        loops, [&](const Loop& loop) { return loop.holds(pass) && loop.kind != Loop::Kind::Repeat; });
}

std::string kernel_file_of(const Filter& filter, const Pass& pass) {
    const auto kernel = std::ranges::find(filter.outline().kernels, pass.name, &KernelOutline::name);
    return kernel != filter.outline().kernels.end() ? kernel->place.substr(0, kernel->place.rfind(':'))
                                                    : filter.spec_name();
}

std::string undefined_names_hint(const std::vector<std::string>& names) {
    const bool is_picture_type = names[0] == "Input" || names[0] == "Output";
    if (is_picture_type) return "Input and Output need '#include \"klens.h\"'";
    return fmt::format("If its host program defines {}, give {} too, as in -D {}=VALUE", join(names),
                       names.size() == 1 ? "that" : "those", names[0]);
}

Filter bind_filter(Filter filter, Dialect dialect) {
    if (filter.outlines->size() == 1) return bind_first_outline(std::move(filter), dialect);
    // No device is known yet, so it has the settings of both readings.
    std::optional<Filter> opposite = filter;
    opposite->outlines = std::make_shared<const std::vector<Outline>>(1, filter.outlines->back());
    try {
        opposite = bind_first_outline(std::move(*opposite), dialect);
        opposite->outlines = filter.outlines;
    } catch (const Error&) {
        opposite.reset();
    }
    try {
        filter = bind_first_outline(std::move(filter), dialect);
    } catch (const Error&) {
        if (!opposite) throw;
        return *opposite;
    }
    for (const Parameter& parameter : opposite ? opposite->parameters : std::vector<Parameter>()) {
        if (!filter.find_parameter(parameter.name)) filter.parameters.push_back(parameter);
    }
    return filter;
}

}  // namespace klens
