#include "filter/filter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <set>
#include <span>

#include "filter/annotation.hpp"
#include "filter/argument.hpp"
#include "filter/binding_heuristics.hpp"
#include "filter/fusion.hpp"
#include "filter/includes.hpp"
#include "filter/macros.hpp"
#include "filter/outline.hpp"
#include "klens/error.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

/// Runs `step`, and puts the place in front of any failure. A fault in a file is never a usage error.
template <typename Step>
void reporting_at(const std::string& place, const Step& step) {
    try {
        step();
    } catch (const Error& error) {
        throw Error(fmt::format("{}: {}", place, error.what()));
    }
}

std::vector<Attribute> kernel_attributes(const KernelOutline& kernel) {
    std::vector<Attribute> attributes;
    for (const Token& line : kernel.annotations) {
        // Other lines that start with `//:` are somebody's ordinary comments.
        if (!line.text.starts_with('@')) continue;
        reporting_at(line.place(), [&] {
            for (Attribute& attribute : parse_annotation(line.text).attributes)
                attributes.push_back(std::move(attribute));
        });
    }
    return attributes;
}

bool is_marked_as_pass(const KernelOutline& kernel) {
    return std::ranges::count(kernel_attributes(kernel), "pass", &Attribute::name) != 0;
}

std::vector<KernelOutline> select_passes(std::vector<KernelOutline> kernels,
                                         const std::filesystem::path& path, Filter& filter) {
    if (kernels.empty())
        throw Error(fmt::format("{} has no kernel; write one as 'kernel void name(...)'", path.string()));
    std::vector<std::string> names;
    names.reserve(kernels.size());
    for (const KernelOutline& kernel : kernels) names.emplace_back(kernel.name.text);
    if (names.size() > 1 && std::ranges::none_of(kernels, is_marked_as_pass)) filter.kernels = names;
    const auto keep_only = [&](const auto& wanted) {
        for (const KernelOutline& kernel : kernels) {
            const bool adapts = std::ranges::any_of(
                kernel.head, [](const Token& t) { return t.is("Input") || t.is("Output"); });
            if (adapts && !wanted(kernel)) filter.left_out.push_back(kernel.text);
        }
        std::erase_if(kernels, std::not_fn(wanted));
    };
    if (!filter.kernel.empty()) {
        keep_only([&](const KernelOutline& kernel) { return kernel.name.text == filter.kernel; });
        if (kernels.empty())
            throw UsageError(
                fmt::format("{} has no kernel '{}'; it has {}", path.string(), filter.kernel, join(names)));
    } else if (!filter.kernels.empty()) {
        throw SeveralKernels(
            fmt::format("{} has the kernels {}. Choose one, as in {}:kernel={}, or put '//: @pass' above "
                        "each one that should run",
                        path.string(), join(names), path.filename().string(), names[0]),
            names);
    } else if (kernels.size() > 1) {
        keep_only(is_marked_as_pass);
    }
    return kernels;
}

FormulaPair read_shape(const Attribute& attribute) {
    if (attribute.arguments.size() != 2) throw Error(fmt::format("write @{}(ACROSS, DOWN)", attribute.name));
    return {Formula(attribute.arguments[0]), Formula(attribute.arguments[1])};
}

std::string read_text(const Attribute& attribute) {
    if (attribute.arguments.empty()) throw Error(fmt::format("write @{}(...)", attribute.name));
    return join(attribute.arguments, ",");
}

void apply_attribute(const Attribute& attribute, Pass& pass, Filter& filter) {
    const std::map<std::string, std::function<void()>> known{
        {"pass", [] {}},
        {"when", [&] { pass.when.emplace(read_text(attribute)); }},
        {"size", [&] { pass.size = read_shape(attribute); }},
        {"depth", [&] { pass.depth.emplace(read_text(attribute)); }},
        {"item", [&] { pass.item = read_shape(attribute); }},
        {"group", [&] { pass.group = read_shape(attribute); }},
        {"reach", [&] { filter.reach.emplace(read_text(attribute)); }},
        {"keeps_opaque", [&] { filter.keeps_opaque = true; }},
        {"category", [&] { filter.category = read_text(attribute); }},
        {"example", [&] { filter.example = read_text(attribute); }}};
    if (!known.contains(attribute.name)) {
        std::vector<std::string> names;
        names.reserve(known.size());
        for (const auto& entry : known) names.push_back('@' + entry.first);
        throw Error(fmt::format("unknown attribute @{}; a kernel takes {}", attribute.name, join(names)));
    }
    known.at(attribute.name)();
}

void read_pass(const KernelOutline& kernel, std::span<const Token> file, Filter& filter, Dialect dialect) {
    Pass pass{.name = std::string(kernel.name.text),
              .required_group = required_group(kernel),
              .text = kernel.text,
              .body = kernel.body,
              .knows_groups = knows_groups(kernel, file)};
    const bool as_written =
        filter.source[kernel.closing.begin] == ')' && filter.source[kernel.body - 1] == '{';
    if (as_written && !is_named_again(kernel, file)) pass.signature_end = kernel.closing.begin;
    for (const ArgumentOutline& outline : kernel.arguments) {
        const Token& name = outline.code.back();
        reporting_at(fmt::format("{}: argument '{}'", name.place(), name.text), [&] {
            pass.arguments.push_back(bind_argument(outline, kernel, filter, dialect));
            if (pass.arguments.back().adapts && filter.source.find("#define KLENS_H") == std::string::npos) {
                throw Error("Input and Output need '#include \"klens.h\"'");
            }
        });
    }
    const std::vector<Attribute> attributes = kernel_attributes(kernel);
    reporting_at(kernel.name.place(), [&] {
        for (const Attribute& attribute : attributes) apply_attribute(attribute, pass, filter);
    });
    // Such a pass counts its work-items, and another shape could round their number up.
    if (pass.size && pass.output_count() == 0) pass.knows_groups = true;
    filter.passes.push_back(std::move(pass));
}

/// For a file of one pass: what its author's own host code would have known.
void apply_binding_heuristics(const KernelOutline& kernel, std::span<const Token> file, Filter& filter) {
    Pass& pass = filter.passes.front();
    int inputs = 0;
    for (Argument& argument : pass.arguments) {
        if (argument.role != Role::Input || argument.parameter || inputs++ == 0) continue;
        argument.parameter = filter.parameters.size();
        filter.parameters.push_back({.name = argument.name, .kind = ParameterKind::Picture});
    }
    if (pass.adapts() || pass.size || pass.item) return;
    for (Argument& argument : pass.arguments)
        argument.in_place = argument.role == Role::Output && argument.packed && inputs == 0;
    pass.coverage = coverage_of(kernel, file);
    if (!checks_bounds(kernel)) filter.needs_multiple_of = pass.required_group.value_or(Size{1, 1});
    if (pass.coverage == Coverage::Rows || pass.coverage == Coverage::Transposed)
        std::swap(filter.needs_multiple_of.width, filter.needs_multiple_of.height);
}

/// A formula may use any scalar parameter, and the derived values that come before it.
void check_formulas(const Pass& pass, const std::optional<Formula>& reach, std::set<std::string>& known) {
    const auto check = [&](const Formula& formula, std::string_view also = "") {
        for (const std::string& name : formula.names()) {
            if (name == also || known.contains(name)) continue;
            throw Error(fmt::format("the formula '{}' uses '{}', but only knows {}", formula.text(), name,
                                    join({known.begin(), known.end()})));
        }
    };
    for (const Argument& argument : pass.arguments) {
        if (argument.length) check(*argument.length);
        if (argument.formula) check(*argument.formula, argument.role == Role::Table ? "i" : "");
        if (argument.role == Role::Derived) known.insert(argument.name);
    }
    for (const auto& formula : {pass.when, pass.depth, reach}) {
        if (formula) check(*formula);
    }
    for (const auto& shape : {pass.size, pass.item, pass.group}) {
        if (!shape) continue;
        check(shape->x);
        check(shape->y);
    }
}

std::set<std::string> formula_names(const Filter& filter) {
    std::set<std::string> known{"cpu", "depth", "width", "height", "input_width", "input_height"};
    for (const Tunable& tunable : filter.tunables) known.insert(tunable.name);
    for (const Parameter& parameter : filter.parameters) {
        if (parameter.is_numeric() && parameter.type.components == 1) known.insert(parameter.name);
        if (parameter.kind != ParameterKind::Matrix) continue;
        for (const auto& fact : parameter.default_value.attachment->facts)
            known.insert(parameter.name + '_' + fact.first);
    }
    return known;
}

void check_outputs(const Filter& filter, std::size_t index) {
    const Pass& pass = filter.passes[index];
    const auto later = std::span(filter.passes).subspan(index + 1);
    const bool leaves_buffer = std::ranges::count(pass.arguments, Role::Scratch, &Argument::role) != 0;
    if (later.empty() ? pass.output_count() != 1 : pass.output_count() == 0 && !leaves_buffer) {
        throw Error(
            fmt::format("{} needs exactly one output: a write_only image2d_t, an Output, or a global uchar4* "
                        "or float4* that it writes",
                        pass.name));
    }
    if (std::ranges::all_of(later, [](const Pass& next) { return next.when.has_value(); })) return;
    for (const Argument& output : pass.arguments) {
        const auto reads_it = [&](const Pass& next) { return next.reads(output.name); };
        if (output.role != Role::Output || std::ranges::any_of(later, reads_it)) continue;
        throw Error(
            fmt::format("no later pass reads '{}'; give that name to one of its inputs", output.name));
    }
}

/// Fills in all that follows from its source and its choice of kernel.
void read_source(Filter& filter, Dialect dialect) {
    const std::filesystem::path path = filter.file.value_or(filter.name + ".cl");
    filter.source_digest = digest(filter.source + filter.kernel);
    std::vector<Token> tokens = tokenize(filter.source);
    filter.tunables = take_tunables(tokens, filter.source);

    Expansion code;
    reporting_at(path.string(), [&] { code = expand_macros(tokens); });
    filter.integer_images = std::ranges::any_of(code.tokens, [](const Token& token) {
        return token.is("read_imageui") || token.is("read_imagei") || token.is("write_imageui") ||
               token.is("write_imagei");
    });
    const std::vector<KernelOutline> kernels = select_passes(outline_kernels(code.tokens), path, filter);
    const std::string_view documentation = kernels.front().description;
    filter.description = documentation.substr(0, documentation.find('\n'));
    filter.details = trim(documentation.substr(filter.description.size()));
    for (const KernelOutline& kernel : kernels) read_pass(kernel, code.tokens, filter, dialect);

    if (dialect == Dialect::Filter && kernels.size() == 1)
        apply_binding_heuristics(kernels[0], code.tokens, filter);
    for (std::size_t i = 0; i < kernels.size(); ++i)
        filter.passes[i].maps_pixels = maps_pixels(filter.passes[i], kernels[i].code, code.tokens);

    std::set<std::string> known = formula_names(filter);
    for (std::size_t i = 0; i < kernels.size(); ++i) {
        reporting_at(kernels[i].name.place(), [&] {
            check_formulas(filter.passes[i], i + 1 == kernels.size() ? filter.reach : std::nullopt, known);
            if (dialect == Dialect::Filter) check_outputs(filter, i);
        });
    }
}

}  // namespace

std::size_t Pass::output_count() const {
    return std::ranges::count(arguments, Role::Output, &Argument::role);
}

bool Pass::reads(std::string_view picture) const {
    return std::ranges::any_of(arguments,
                               [&](const Argument& a) { return a.role == Role::Input && a.name == picture; });
}

bool Pass::adapts() const {
    const auto output = std::ranges::find(arguments, Role::Output, &Argument::role);
    if (output != arguments.end()) return output->adapts;
    return !size && std::ranges::any_of(arguments, &Argument::adapts);
}

std::optional<std::size_t> Filter::find_parameter(std::string_view parameter_name) const {
    const auto found = std::ranges::find(parameters, parameter_name, &Parameter::name);
    if (found == parameters.end()) return std::nullopt;
    return found - parameters.begin();
}

Filter parse_filter(std::string_view text, const std::filesystem::path& path, std::string_view kernel_name,
                    Dialect dialect) {
    Filter filter{.name = path.stem().string(), .kernel = std::string(kernel_name)};
    filter.source = resolve_includes(text, path, filter.headers);
    if (path.has_parent_path()) filter.file = path;
    read_source(filter, dialect);
    return filter;
}

Filter with_constants(const Filter& filter, const std::map<std::string, int>& constants) {
    Filter edited{filter.name, filter.file, filter.headers, filter.kernel};
    edited.source = filter.source;
    // From the end, so that the spans still to come stay valid.
    for (auto tunable = filter.tunables.rbegin(); tunable != filter.tunables.rend(); ++tunable) {
        const auto [begin, end] = tunable->text;
        if (const auto wanted = constants.find(tunable->name); wanted != constants.end())
            edited.source.replace(begin, end - begin, std::to_string(wanted->second));
    }
    read_source(edited, Dialect::Filter);
    return edited;
}

}  // namespace klens
