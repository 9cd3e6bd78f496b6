#include "filter/filter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "filter/annotation.hpp"
#include "filter/argument.hpp"
#include "filter/includes.hpp"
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
                                         const std::filesystem::path& path) {
    if (kernels.empty())
        throw Error(fmt::format("{} has no kernel; write one as 'kernel void name(...)'", path.string()));
    if (kernels.size() == 1) return kernels;
    const std::size_t count = kernels.size();
    std::erase_if(kernels, [](const KernelOutline& kernel) { return !is_marked_as_pass(kernel); });
    if (kernels.empty()) {
        throw Error(fmt::format("{} has {} kernels; put '//: @pass' above each one that should run",
                                path.string(), count));
    }
    return kernels;
}

FormulaPair read_shape(const Attribute& attribute) {
    if (attribute.arguments.size() != 2) throw Error(fmt::format("write @{}(ACROSS, DOWN)", attribute.name));
    return {Formula(attribute.arguments[0]), Formula(attribute.arguments[1])};
}

void apply_attribute(const Attribute& attribute, Pass& pass, Filter& filter) {
    if (attribute.name == "item") {
        pass.item = read_shape(attribute);
    } else if (attribute.name == "group") {
        pass.group = read_shape(attribute);
    } else if (attribute.name == "keeps_opaque") {
        filter.keeps_opaque = true;
    } else if (attribute.name != "pass") {
        throw Error(fmt::format(
            "unknown attribute @{}; a kernel takes @pass, @item, @group and @keeps_opaque", attribute.name));
    }
}

void read_pass(const KernelOutline& kernel, Filter& filter, Dialect dialect) {
    Pass pass{.name = std::string(kernel.name.text), .text = kernel.text, .body = kernel.body};
    for (const ArgumentOutline& outline : kernel.arguments) {
        const Token& name = outline.code.back();
        reporting_at(fmt::format("{}: argument '{}'", name.place(), name.text), [&] {
            pass.arguments.push_back(bind_argument(outline, filter, dialect));
            if (pass.arguments.back().adapts && filter.source.find("#define KLENS_H") == std::string::npos) {
                throw Error("Input and Output need '#include \"klens.h\"'");
            }
        });
    }
    const std::vector<Attribute> attributes = kernel_attributes(kernel);
    reporting_at(kernel.name.place(), [&] {
        for (const Attribute& attribute : attributes) apply_attribute(attribute, pass, filter);
        if (dialect == Dialect::Filter &&
            std::ranges::count(pass.arguments, Role::Output, &Argument::role) != 1) {
            throw Error(
                fmt::format("{} needs exactly one output: a write_only image2d_t, or an Output", pass.name));
        }
    });
    filter.passes.push_back(std::move(pass));
}

/// A formula may use any scalar parameter, and the derived values that come before it.
void check_formulas(const Pass& pass, std::set<std::string>& known) {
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
    for (const auto& shape : {pass.item, pass.group}) {
        if (!shape) continue;
        check(shape->x);
        check(shape->y);
    }
}

void check_output_is_read(const Filter& filter, std::size_t index) {
    if (index + 1 == filter.passes.size()) return;
    for (const Pass& pass : filter.passes) {
        if (std::ranges::count(pass.arguments, std::optional(index), &Argument::producer) != 0) return;
    }
    throw Error(fmt::format("no later pass reads '{}'; give that name to one of its inputs",
                            filter.passes[index].output().name));
}

}  // namespace

const Argument& Pass::output() const {
    return *std::ranges::find(arguments, Role::Output, &Argument::role);
}

bool Pass::adapts() const {
    if (std::ranges::count(arguments, Role::Output, &Argument::role) != 0) return output().adapts;
    return std::ranges::any_of(arguments, &Argument::adapts);
}

std::optional<std::size_t> Filter::find_parameter(std::string_view parameter_name) const {
    const auto found = std::ranges::find(parameters, parameter_name, &Parameter::name);
    if (found == parameters.end()) return std::nullopt;
    return found - parameters.begin();
}

Filter parse_filter(std::string_view text, const std::filesystem::path& path, Dialect dialect) {
    Filter filter{.name = path.stem().string(), .source = resolve_includes(text, path)};
    if (path.has_parent_path()) filter.path = path;
    filter.source_digest = digest(filter.source);

    const std::vector<KernelOutline> kernels = select_passes(outline_kernels(tokenize(filter.source)), path);
    filter.description = kernels.front().description;
    for (const KernelOutline& kernel : kernels) read_pass(kernel, filter, dialect);

    std::set<std::string> known{"cpu", "width", "height"};
    for (const Parameter& parameter : filter.parameters) {
        if (parameter.type.components == 1) known.insert(parameter.name);
    }
    for (std::size_t i = 0; i < kernels.size(); ++i) {
        reporting_at(kernels[i].name.place(), [&] {
            check_formulas(filter.passes[i], known);
            check_output_is_read(filter, i);
        });
    }
    return filter;
}

}  // namespace klens
