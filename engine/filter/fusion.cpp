#include "filter/fusion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "filter/launch_context.hpp"
#include "support/embedded.hpp"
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

/// The part's file, with its kernel as the function klens_part_N and with names that no other part has. It
/// gets the result in place of its input too, since it asks only for their size.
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
        head += ", " + (is_mapped(argument)
                            ? "Output " + argument.name
                            : source.substr(argument.text.begin, argument.text.end - argument.text.begin));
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

/// Moves all that lies after `at`.
void insert_text(Filter& filter, std::size_t at, const std::string& text) {
    filter.source.insert(at, text);
    const auto move = [&](std::size_t& place) { place += place > at ? text.size() : 0; };
    const auto move_span = [&](TextSpan& span) { move(span.begin), move(span.end); };
    std::ranges::for_each(filter.left_out, move_span);
    for (Pass& pass : filter.passes) {
        move_span(pass.text);
        move(pass.body);
        if (pass.signature_end) move(*pass.signature_end);
        for (Argument& argument : pass.arguments) move_span(argument.text);
    }
}

void append_argument(Filter& fused, Pass& pass, Argument argument) {
    const std::size_t end = pass.signature_end.value();
    const std::string comma = pass.arguments.empty() ? "" : ", ";
    const std::string text = comma + plain_type_text(argument.type) + ' ' + argument.name;
    insert_text(fused, end, text);
    argument.text = {end + comma.size(), end + text.size()};
    pass.signature_end = argument.text.end;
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
    argument.is_of_part = true;
    return argument;
}

/// A kernel that only reads and writes each pixel.
Filter empty_filter() {
    Filter fused{.source = "\nkernel void fused(", .passes = {{.name = "fused"}}};
    fused.outlines = std::make_shared<const std::vector<Outline>>(1);
    Pass& pass = fused.passes[0];
    for (const Attribute& attribute :
         parse_annotation("@item(cpu ? 2 : 1, cpu ? 1 : 4) @group(cpu ? 64 : 16, cpu ? 1 : 8)").attributes)
        bind_launch_attribute(attribute, pass, fused);
    pass.signature_end = fused.source.size();
    fused.source += ") {";
    pass.body = fused.source.size();
    fused.source += "\n}";
    pass.text = {1, fused.source.size()};
    append_argument(fused, pass,
                    {"src", {.kind = ArgumentType::Kind::Image, .adapts = true}, {}, gets::Picture{"src"}});
    append_argument(
        fused, pass,
        {"dst",
         {.kind = ArgumentType::Kind::Image, .may_read = false, .may_write = true, .adapts = true},
         {},
         gets::Picture{"dst", true}});
    return fused;
}

/// Adds the part's arguments to the pass, and returns a statement that applies it to `*klens_p`.
std::string call_of(const FusedPart& part, std::size_t number, std::string_view result, Filter& fused,
                    Pass& pass) {
    std::vector<std::string> passed;
    for (const Argument& argument : part.pass.arguments) {
        passed.emplace_back(is_mapped(argument) ? result : fused_argument_name(number, argument));
        if (!is_mapped(argument))
            append_argument(fused, pass, passed_on(argument, part, passed.back(), fused));
    }
    return fmt::format("{}klens_part_{}(klens_p, klens_x, klens_y, {})",
                       number == 0 ? "" : "klens_between_stages(klens_p); ", number, join(passed));
}

void name_after(std::span<const FusedPart> parts, Filter& fused) {
    Outline outline = fused.outline();
    std::vector<std::string> names;
    std::vector<std::string> files;
    fused.keeps_opaque = true;
    for (const FusedPart& part : parts) {
        const Filter& filter = part.filter;
        names.push_back(part.pass.name);
        files.push_back(filter.file ? filter.file->filename().string() : filter.name);
        fused.keeps_opaque = fused.keeps_opaque && filter.keeps_opaque;
        fused.has_users_parts = fused.has_users_parts || !filter.is_built_in();
        outline.integer_images = outline.integer_images || filter.outline().integer_images;
    }
    fused.name = join(names, "+");
    fused.fused_from = join(files, "+");
    fused.outlines = std::make_shared<const std::vector<Outline>>(1, outline);
}

}  // namespace

bool takes_tail(const Filter& filter, std::size_t index, const KernelCode& code) {
    const Pass& pass = filter.passes[index];
    const Argument* result = pass.result();
    if (result == nullptr || !result->type.adapts || result->as<gets::Picture>()->in_place ||
        !pass.signature_end || pass.stores_gray || pass.depth || pass.shows_array() ||
        std::ranges::count_if(pass.arguments, &Argument::is_output) != 1)
        return false;
    // In a branch for another compiler, the tokens may be others.
    if (!filter.is_built_in() && !filter.outline().options.empty()) return false;
    if (std::ranges::any_of(filter.loops, [&](const Loop& loop) { return loop.holds(index); })) return false;
    for (std::size_t i = 2; i < code.own.size(); ++i) {
        if (code.own[i] == result->name &&
            !is_among(code.own[i - 2],
                      {"store", "klens_store_inside", "klens_map_store", "klens_map_limit", "get_image_dim"}))
            return false;
    }
    return std::ranges::any_of(code.own, [](std::string_view token) {
        return token == "store" || token.starts_with("klens_map_store");
    });
}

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
    const bool has_head = parts.front().keeps_passes;
    Filter fused = has_head ? parts.front().filter : empty_filter();
    Pass& pass = fused.passes[has_head ? &parts.front().pass - parts.front().filter.passes.data() : 0];
    name_after(parts, fused);
    const std::string result = pass.result()->name;
    std::string functions = built_in_source("include/klens_fused.h").source.text;
    std::string calls;
    for (std::size_t number = has_head ? 1 : 0; number < parts.size(); ++number) {
        functions += section_for(parts[number], number);
        const std::string call =
            call_of(parts[number], number, has_head ? "klens_result" : result, fused, pass);
        calls += has_head ? call + "; " : fmt::format("KLENS_EACH_LANE({})\n", call);
    }
    if (has_head) {
        functions +=
            "#undef KLENS_PART\n#undef MAP_PIXELS\n#define MAP_PIXELS KLENS_MAP_PICTURE\n#undef "
            "KLENS_GRAY\n#define KLENS_GRAY KLENS_OWN_GRAY\n";
        const auto tail_header = [&](std::string_view end) {
            return fmt::format("\n#define KLENS_TAIL_{}\n{}", end,
                               find_embedded(embedded_kernels(), "include/klens_tail.h").value());
        };
        insert_text(fused, pass.text.end, fmt::format("\n#undef {}{}", result, tail_header("ENDS")));
        insert_text(fused, pass.body,
                    fmt::format("\n#define KLENS_TAIL {0}\n#define KLENS_RESULT {1}{2}\n#if "
                                "KLENS_CPU\n#define {1} klens_result_size\n#endif\n",
                                calls, result, tail_header("STARTS")));
    } else {
        insert_text(fused, pass.body, fmt::format("\nKLENS_LOAD_LANES\n{}KLENS_STORE_LANES", calls));
    }
    insert_text(fused, 0, functions);
    fused.source_digest = digest(fused.source);
    return fused;
}

}  // namespace klens
