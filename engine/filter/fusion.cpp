#include "filter/fusion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "filter/launch_context.hpp"
#include "support/text.hpp"
#include "syntax/reader.hpp"

namespace klens {
namespace {

/// Whether it would notice being launched in another shape.
bool knows_its_launch(std::string_view token) {
    return token.starts_with("get_global_") || token.starts_with("get_local_") ||
           is_among(token, {"item_x", "item_y", "get_group_id", "get_num_groups", "__local", "printf"});
}

/// Whether MAP_PIXELS, which the body holds once, stands outside any loop or condition.
bool always_maps(TokenSpan code) {
    std::size_t start = std::ranges::find(code, "klens_limit") - code.begin();
    while (start > 0 && (start == code.size() || code[start] != "do")) --start;
    const TokenSpan before = code.first(start);
    return std::ranges::count(before, "{") - std::ranges::count(before, "}") == 1 &&
           is_among(before.back(), {";", "{", "}"});
}

/// Whether a fused kernel can take it in the part's place.
bool can_be_passed_on(const Argument& argument) {
    if (argument.is_picture()) return argument.type.adapts && !argument.as<gets::Picture>()->in_place;
    const auto knows_pictures = [](const Formula& formula) {
        return std::ranges::any_of(
            formula.names(), [](const std::string& name) { return name.find('.') != std::string::npos; });
    };
    if (const Field* number = argument.number())
        return argument.specialization() != Specialization::Always &&
               std::ranges::none_of(number->formulas, knows_pictures);
    const auto* buffer = argument.as<gets::Buffer>();
    const bool is_array = argument.type.kind != ArgumentType::Kind::Image && argument.type.record.plain();
    return is_array && (argument.as<gets::Attached>() != nullptr ||
                        (buffer != nullptr && buffer->shown == gets::Buffer::Shown::Never &&
                         std::ranges::none_of(buffer->lengths, knows_pictures)));
}

/// The part's file, with its kernel as the function klens_part_N and with names that no other part has.
std::string section_for(const FusedPart& part, std::size_t number) {
    const Outline& outline = part.filter.outline();
    if (outline.names_its_arguments) throw Error("a fused kernel's arguments have other names");
    std::string source = part.filter.source;
    const auto blank = [&](TextSpan span) { std::fill_n(&source[span.begin], span.end - span.begin, ' '); };
    for (const TextSpan& span : part.filter.left_out) blank(span);
    for (const Pass& pass : part.filter.passes) {
        if (pass.text.begin != part.pass.text.begin) blank(pass.text);
    }
    std::string head =
        fmt::format("KLENS_INLINE void klens_part_{}(Pixels* klens_p, int klens_x, int klens_y", number);
    for (const Argument& argument : part.pass.arguments)
        head += ", " + source.substr(argument.text.begin, argument.text.end - argument.text.begin);
    source.replace(part.pass.text.begin, part.pass.body - part.pass.text.begin, head + ") {");

    std::set<std::string> macros(outline.macro_names.begin(), outline.macro_names.end());
    std::string renames;
    for (const std::string& name : outline.declared_names) {
        if (macros.insert(name).second) renames += fmt::format("#define {0} klens_{1}_{0}\n", name, number);
    }
    for (const std::string& macro : macros) source += fmt::format("\n#undef {}", macro);
    return renames + source + '\n';
}

/// With no name of the part's own file.
std::string plain_type_text(const ArgumentType& type) {
    if (type.adapts) return type.may_write ? "Output" : "Input";
    std::string entry = type.record.plain().value().name();
    if (type.kind == ArgumentType::Kind::Value) return entry;
    if (type.kind == ArgumentType::Kind::Constant) return fmt::format("constant {}*", entry);
    return fmt::format("global {}{}*", type.may_write ? "" : "const ", entry);
}

void append_argument(Filter& fused, Argument argument) {
    Pass& pass = fused.passes[0];
    fused.source += pass.arguments.empty() ? "" : ", ";
    argument.text.begin = fused.source.size();
    fused.source += plain_type_text(argument.type) + ' ' + argument.name;
    argument.text.end = fused.source.size();
    pass.arguments.push_back(std::move(argument));
}

/// A part's argument, as the fused kernel takes it.
Argument passed_on(Argument argument, const FusedPart& part, std::string name, Filter& fused) {
    if (auto* buffer = std::get_if<gets::Buffer>(&argument.binding)) {
        *buffer = {name, {Formula(std::to_string(part.lengths.at(argument.name)))}, true};
    } else {
        const std::size_t index = fused.parameters.size();
        const std::optional<std::size_t> own = argument.parameter();
        Parameter& parameter = fused.parameters.emplace_back(
            own ? part.filter.parameters[*own] : Parameter{.type = argument.number()->type});
        parameter.name = name;
        if (auto* picture = std::get_if<gets::Picture>(&argument.binding)) picture->parameter = index;
        if (auto* attached = std::get_if<gets::Attached>(&argument.binding)) attached->parameter = index;
        if (auto* numbers = std::get_if<gets::Numbers>(&argument.binding))
            *numbers = {{{name, parameter.type, index}},
                        numbers->specialization == Specialization::Never ? Specialization::Never
                                                                         : Specialization::Always};
    }
    argument.name = std::move(name);
    return argument;
}

}  // namespace

bool maps_pixels(const Pass& pass, const KernelCode& code) {
    const auto count = [&](std::string_view word) { return std::ranges::count(code.own, word); };
    if (count("klens_map_load") != 1 || count("return") != 0 || !pass.signature_end || pass.size ||
        !pass.global.empty())
        return false;
    if (count("goto") != 0 || !always_maps(code.own) || std::ranges::count_if(pass.arguments, is_mapped) != 2)
        return false;
    for (const Argument& argument : pass.arguments) {
        for (std::size_t i = 2; is_mapped(argument) && i < code.own.size(); ++i) {
            if (code.own[i] == argument.name && !code.own[i - 2].starts_with("klens_map_") &&
                code.own[i - 2] != "get_image_dim")
                return false;
        }
    }
    return std::ranges::all_of(pass.arguments, can_be_passed_on) &&
           std::ranges::none_of(code.all, knows_its_launch);
}

std::string fused_argument_name(std::size_t part, const Argument& argument) {
    return fmt::format("part{}_{}", part, argument.name);
}

Filter fuse(std::span<const FusedPart> parts) {
    Filter fused{.source = built_in_source("include/klens_fused.h").source.text,
                 .passes = {{.name = "fused"}},
                 .keeps_opaque = true};
    Outline outline;
    std::vector<std::string> names;
    std::vector<std::string> files;
    for (std::size_t number = 0; number < parts.size(); ++number) {
        const Filter& filter = parts[number].filter;
        fused.source += section_for(parts[number], number);
        names.push_back(parts[number].pass.name);
        files.push_back(filter.file ? filter.file->filename().string() : filter.name);
        fused.keeps_opaque = fused.keeps_opaque && filter.keeps_opaque;
        fused.has_users_parts = fused.has_users_parts || !filter.is_built_in();
        outline.integer_images = outline.integer_images || filter.outline().integer_images;
    }
    fused.name = join(names, "+");
    fused.fused_from = join(files, "+");
    fused.outlines = std::make_shared<const std::vector<Outline>>(1, outline);

    Pass& pass = fused.passes[0];
    for (const Attribute& attribute :
         parse_annotation("@item(cpu ? 2 : 1, cpu ? 1 : 4) @group(cpu ? 64 : 16, cpu ? 1 : 8)").attributes)
        bind_launch_attribute(attribute, pass, fused);
    pass.text.begin = fused.source.size();
    fused.source += "kernel void fused(";
    append_argument(fused,
                    {"src", {.kind = ArgumentType::Kind::Image, .adapts = true}, {}, gets::Picture{"src"}});
    append_argument(
        fused, {"dst",
                {.kind = ArgumentType::Kind::Image, .may_read = false, .may_write = true, .adapts = true},
                {},
                gets::Picture{"dst", true}});
    std::string body;
    for (std::size_t number = 0; number < parts.size(); ++number) {
        std::vector<std::string> passed;
        for (const Argument& argument : parts[number].pass.arguments) {
            passed.push_back(!is_mapped(argument)   ? fused_argument_name(number, argument)
                             : argument.is_output() ? "dst"
                                                    : "src");
            if (!is_mapped(argument))
                append_argument(fused, passed_on(argument, parts[number], passed.back(), fused));
        }
        body += fmt::format("KLENS_EACH_LANE({}klens_part_{}(p, x, y, {}))\n",
                            number == 0 ? "" : "klens_between_stages(p); ", number, join(passed));
    }
    fused.source += ") {";
    pass.body = fused.source.size();
    fused.source += fmt::format("\nKLENS_LOAD_LANES\n{}KLENS_STORE_LANES\n}}\n", body);
    pass.text.end = fused.source.size();
    fused.source_digest = digest(fused.source);
    return fused;
}

}  // namespace klens
