#include "filter/pass_checks.hpp"

#include <fmt/format.h>

#include <functional>
#include <set>

#include "filter/pass_binder.hpp"
#include "filter/swaps.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

using NameSet = std::set<std::string>;

NameSet filter_names(const Filter& filter) {
    NameSet known{"cpu", "depth", "width", "height", "input_width", "input_height"};
    for (const auto& macro : filter.outline().macro_values) known.insert(macro.first);
    for (const Tunable& tunable : filter.tunables) known.insert(tunable.name);
    for (const Parameter& parameter : filter.parameters) {
        if (parameter.is_numeric() && parameter.type.components == 1) known.insert(parameter.name);
        if (parameter.kind != ParameterKind::Matrix && parameter.kind != ParameterKind::Table) continue;
        for (const char* fact :
             {"_width", "_height", parameter.kind == ParameterKind::Matrix ? "_sum" : "_length"})
            known.insert(parameter.name + fact);
    }
    return known;
}

void check_names(const Formula& formula, const NameSet& known, std::string_view also = "") {
    for (const std::string& name : formula.names()) {
        if (name == also || known.contains(name)) continue;
        throw Error(fmt::format("the formula '{}' uses '{}', but only knows {}", formula.text(), name,
                                join({known.begin(), known.end()})));
    }
}

void check_all(const std::vector<Formula>& formulas, const NameSet& known) {
    for (const Formula& formula : formulas) check_names(formula, known);
}

/// `known` gains the values that later passes may use. Returns the names that the launch itself knows.
NameSet check_numbers(Pass& pass, NameSet& known, NameSet in_launch) {
    in_launch.insert({"output_width", "output_height"});
    for (const Argument& picture : pass.arguments) {
        if (!picture.is_picture()) continue;
        for (const char* fact : {".width", ".height", ".channels", ".pitch", ".stride", ".offset"})
            in_launch.insert(picture.name + fact);
    }
    for (Argument& argument : pass.arguments) {
        auto* numbers = std::get_if<gets::Numbers>(&argument.binding);
        if (numbers == nullptr) continue;
        for (Field& field : numbers->fields) {
            check_all(field.formulas, in_launch);
            if (field.formulas.size() != 1) continue;
            field.per_launch = field.per_launch ||
                               !std::ranges::all_of(field.formulas[0].names(), [&](const std::string& name) {
                                   return known.contains(name);
                               });
            in_launch.insert(field.name);
            if (!field.per_launch) known.insert(field.name);
        }
    }
    return in_launch;
}

void check_result_formulas(const Filter& filter, std::size_t index, const NameSet& known) {
    const Pass& pass = filter.passes[index];
    if (pass.depth) check_names(*pass.depth, known);
    if (pass.makes_gray) check_names(*pass.makes_gray, known);
    if (filter.keeps_gray && index + 1 == filter.passes.size()) check_names(*filter.keeps_gray, known);
}

void check_formulas(Filter& filter, std::size_t index, NameSet& known) {
    Pass& pass = filter.passes[index];
    const std::vector<std::string> of_loops = filter.loop_variables(index);
    const auto with_loops = [&](NameSet names) {
        names.insert(of_loops.begin(), of_loops.end());
        return names;
    };
    const NameSet in_launch = check_numbers(pass, known, with_loops(known));
    const NameSet in_turn = with_loops(known);
    for (const Loop& loop : filter.loops) {
        if (loop.first == index) check_names(loop.count, in_turn);
    }
    for (const Argument& argument : pass.arguments) {
        if (const auto* table = argument.as<gets::Table>()) {
            check_all(table->lengths, in_launch);
            check_names(table->entry, in_launch, "i");
        }
        if (const auto* buffer = argument.as<gets::Buffer>(); buffer != nullptr && !buffer->previous)
            check_all(buffer->lengths, in_launch);
        if (const auto* local = argument.as<gets::Local>()) check_all(local->lengths, in_launch);
        if (const auto* picture = argument.as<gets::Picture>()) {
            if (picture->level) check_names(*picture->level, in_turn);
            NameSet with_own = known;
            with_own.insert({argument.name + ".width", argument.name + ".height"});
            for (const auto& formula :
                 {picture->format.pitch, picture->format.stride, picture->format.offset}) {
                if (formula) check_names(*formula, with_own);
            }
        }
    }
    if (pass.when) check_names(*pass.when, in_turn, "opaque");
    check_result_formulas(filter, index, known);
    if (pass.size) check_all({pass.size->x, pass.size->y}, in_turn);
    for (const auto& shape : {pass.item, pass.group}) {
        if (shape) check_all({shape->x, shape->y}, in_turn);
    }
    check_all(pass.global, in_launch);
    check_all(pass.local, in_launch);
}

/// One that a later pass takes is not shown unasked.
void hide_working_buffers(Filter& filter) {
    std::map<std::string, int> uses;
    for (const bool counts : {true, false}) {
        for (Pass& pass : filter.passes) {
            for (Argument& argument : pass.arguments) {
                auto* buffer = std::get_if<gets::Buffer>(&argument.binding);
                if (buffer != nullptr && counts) ++uses[buffer->name];
                if (buffer != nullptr && !counts && uses[buffer->name] > 1 &&
                    buffer->shown == gets::Buffer::Shown::IfSmall)
                    buffer->shown = gets::Buffer::Shown::Never;
            }
        }
    }
}

const Argument* find_argument(const Filter& filter, const std::function<bool(const Argument&)>& is_it) {
    for (const Pass& pass : filter.passes) {
        const auto found = std::ranges::find_if(pass.arguments, is_it);
        if (found != pass.arguments.end()) return &*found;
    }
    return nullptr;
}

/// A buffer gets the lengths of the one that it follows.
void settle_previous(const Filter& filter, Argument& argument) {
    const std::optional<std::string> name = argument.previous();
    if (!name || (name->empty() && argument.is_picture())) return;
    std::set<std::string> others;
    const Argument* followed = find_argument(filter, [&](const Argument& other) {
        if (other.memory_name().empty() || other.previous() || other.is_picture() != argument.is_picture())
            return false;
        others.insert(other.memory_name());
        return other.memory_name() == *name;
    });
    if (followed == nullptr)
        throw Error(fmt::format("argument '{}': @previous({}) names no {}; there is {}", argument.name, *name,
                                argument.is_picture() ? "picture or buffer" : "buffer",
                                others.empty() ? "none" : join({others.begin(), others.end()})));
    auto* buffer = std::get_if<gets::Buffer>(&argument.binding);
    if (buffer == nullptr) return;
    const auto is_image = [](const Argument& one) { return one.type.kind == ArgumentType::Kind::Image; };
    if (is_image(argument) != is_image(*followed) || argument.type.image != followed->type.image)
        throw Error(fmt::format("argument '{}': it must be of the same kind as '{}', a {}", argument.name,
                                *name, followed->type.text));
    buffer->lengths = followed->as<gets::Buffer>()->lengths;
    argument.type.record = followed->type.record;
}

void check_loops(const Filter& filter, std::size_t index) {
    const bool has_pyramid =
        std::ranges::any_of(filter.loops, [](const Loop& loop) { return loop.kind != Loop::Kind::Repeat; });
    for (const Argument& argument : filter.passes[index].arguments) {
        if (!has_pyramid && argument.is_picture() && argument.as<gets::Picture>()->level)
            throw Error(fmt::format("argument '{}': @level needs a pyramid, by @down or @up", argument.name));
    }
    for (auto loop = filter.loops.begin(); loop != filter.loops.end(); ++loop) {
        if (loop->first != index) continue;
        if (!loop->last)
            throw Error(
                fmt::format("its loop ends at '{}', which is not this pass or a later one", loop->last_name));
        for (const Loop& outer : std::span(filter.loops.begin(), loop)) {
            if (outer.holds(index) && !outer.holds(*loop->last))
                throw Error(fmt::format("its loop ends at {}, beyond the one around it, which ends at {}",
                                        loop->last_name, outer.last_name));
        }
    }
}

void check_outputs(const Filter& filter, std::size_t index) {
    const Pass& pass = filter.passes[index];
    const auto later = std::span(filter.passes).subspan(index + 1);
    const bool leaves_buffer = std::ranges::any_of(
        pass.arguments, [](const Argument& a) { return a.as<gets::Buffer>() != nullptr; });
    if (pass.result() == nullptr && !(later.empty() ? pass.shows_array() : leaves_buffer))
        throw Error(
            fmt::format("{} needs an output: a write_only image2d_t, an Output, or an array that it writes. "
                        "If it has one, "
                        "say so, as with --bind 'NAME=@output @rgba' or --bind 'NAME=[256] @output'",
                        pass.name));
    if (!filter.loop_variables(index).empty() ||
        std::ranges::all_of(later, [](const Pass& next) { return next.when || next.result() == nullptr; }))
        return;
    for (const Argument& output : pass.arguments) {
        const auto* picture = output.as<gets::Picture>();
        if (!output.is_output() || picture->format.plane || picture->exported ||
            find_argument(filter, [&](const Argument& a) { return a.previous() == picture->name; }) !=
                nullptr ||
            std::ranges::any_of(later, [&](const Pass& next) { return next.reads(picture->name); }))
            continue;
        throw Error(
            fmt::format("no later pass reads '{0}'; give that name to one of its inputs, or declare one as "
                        "@as({0}). For a graph to use it, declare it as an @export",
                        picture->name));
    }
}

}  // namespace

void check_passes(Filter& filter, std::span<const std::string> places, Dialect dialect) {
    hide_working_buffers(filter);
    for (std::size_t i = 0; i < places.size(); ++i) {
        reporting_at(places[i], [&] {
            check_loops(filter, i);
            for (Argument& argument : filter.passes[i].arguments) settle_previous(filter, argument);
        });
    }
    NameSet known = filter_names(filter);
    for (std::size_t i = 0; i < places.size(); ++i) {
        reporting_at(places[i], [&] {
            settle_swaps(filter, i);
            check_formulas(filter, i, known);
            if (i + 1 == places.size() && filter.reach) check_names(*filter.reach, known);
            for (const auto& [name, formula] : filter.on_planes.value_or(std::map<std::string, Formula>())) {
                if (!filter.find_parameter(name))
                    throw Error(fmt::format("@on_planes: there is no setting '{}'", name));
                if (i + 1 == places.size()) check_names(formula, known);
            }
            if (dialect == Dialect::Filter) check_outputs(filter, i);
        });
    }
}

}  // namespace klens
