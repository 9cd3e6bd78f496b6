#include "filter/fusion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "filter/calls.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

bool is_among(const Token& token, std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [&](std::string_view word) { return token.is(word); });
}

/// Whether it would notice being launched in another shape.
bool knows_its_launch(const Token& token) {
    return token.text.starts_with("get_global_") || token.text.starts_with("get_local_") ||
           is_among(token,
                    {"item_x", "item_y", "get_group_id", "get_num_groups", "local", "__local", "printf"});
}

/// Whether MAP_PIXELS, which the body holds once, stands outside any loop or condition.
bool always_maps(std::span<const Token> code) {
    std::size_t start = std::ranges::find(code, "klens_limit", &Token::text) - code.begin();
    while (start > 0 && (start == code.size() || !code[start].is("do"))) --start;
    int depth = code.front().is("{") ? -1 : 0;
    for (const Token& token : code.first(start)) depth += nesting_change(token);
    return depth <= 0 && (start == 0 || is_among(code[start - 1], {";", "{", "}"}));
}

/// Those of its functions, types, constants and enumerators.
std::set<std::string_view> declared_names(std::span<const Token> tokens) {
    std::vector<Token> code;
    std::ranges::copy_if(tokens, std::back_inserter(code), [](const Token& token) {
        return token.kind <= TokenKind::Symbol && !is_in_klens_h(token);
    });
    std::set<std::string_view> names;
    int depth = 0;
    bool in_enum = false;
    bool in_value = false;
    for (std::size_t i = 0; i + 1 < code.size(); depth += nesting_change(code[i++])) {
        const Token& token = code[i];
        if (token.is("enum")) in_enum = depth == 0;
        if (token.is("}")) in_enum = false;
        if (depth == 0 && is_among(token, {"=", ",", ";"})) in_value = token.is("=");
        if (token.kind != TokenKind::Word ||
            is_among(token, {"struct", "union", "enum", "__attribute__", "_Pragma"}))
            continue;
        const bool named_here =
            depth == 0 && !in_value && is_among(code[i + 1], {"(", "[", "{", "=", ",", ";"});
        if (named_here || (in_enum && depth == 1 && is_among(code[i - 1], {"{", ","})))
            names.insert(token.text);
    }
    return names;
}

std::set<std::string_view> defined_macros(std::span<const Token> tokens) {
    std::set<std::string_view> macros;
    for (const Token& token : tokens) {
        if (token.kind != TokenKind::Directive || is_in_klens_h(token)) continue;
        const std::vector<Token> words = tokenize(token.text, true);
        if (words.size() > 1 && words[0].is("define")) macros.insert(words[1].text);
    }
    return macros;
}

std::string_view text_of(const Filter& filter, TextSpan span) {
    return std::string_view(filter.source).substr(span.begin, span.end - span.begin);
}

/// The part's file, with its kernel as the function klens_part_N and with names that no other part has.
std::string section_for(const FusedPart& part, std::size_t number) {
    const std::vector<Token> tokens = tokenize(part.filter.source);
    for (const Token& token : tokens) {
        const auto mentions = [&](std::string_view prefix) {
            return token.text.find(prefix) != std::string_view::npos;
        };
        if (!is_in_klens_h(token) && (mentions("KLENS_BITS_") || mentions("KLENS_FIXED_")))
            throw Error("a fused kernel's arguments have other names");
    }
    std::string source = part.filter.source;
    const auto blank = [&](TextSpan span) { std::fill_n(&source[span.begin], span.end - span.begin, ' '); };
    for (const Token& token : tokens) {
        if (token.is_comment()) blank({token.begin, token.end});
    }
    for (const TextSpan& span : part.filter.left_out) blank(span);
    for (const Pass& pass : part.filter.passes) {
        if (&pass != &part.pass) blank(pass.text);
    }
    std::string head =
        fmt::format("KLENS_INLINE void klens_part_{}(Pixels* klens_p, int klens_x, int klens_y", number);
    for (const Argument& argument : part.pass.arguments)
        head += fmt::format(", {}", text_of(part.filter, argument.text));
    source.replace(part.pass.text.begin, part.pass.body - part.pass.text.begin, head + ") {");

    std::set<std::string_view> macros = defined_macros(tokens);
    std::string renames;
    for (const std::string_view name : declared_names(tokens)) {
        if (macros.insert(name).second) renames += fmt::format("#define {0} klens_{1}_{0}\n", name, number);
    }
    for (const std::string_view macro : macros) source += fmt::format("\n#undef {}", macro);
    return renames + source + '\n';
}

/// What makes the argument a parameter of the fused kernel.
std::string comment_for(const Argument& argument, const FusedPart& part) {
    if (argument.role == Role::Scratch) return fmt::format("[{}] @zeroed", part.lengths.at(argument.name));
    if (argument.role == Role::Input) return "@picture";
    if (argument.role != Role::Attached)
        return argument.specialization == Specialization::Never ? "0" : "0 @constant";
    return part.filter.parameters[argument.parameter.value()].kind == ParameterKind::Cube ? "@cube"
                                                                                          : "(1;) @matrix";
}

}  // namespace

bool maps_pixels(const Pass& pass, std::span<const Token> code, std::span<const Token> file) {
    const auto count = [&](std::string_view word) { return std::ranges::count(code, word, &Token::text); };
    if (count("klens_map_load") != 1 || count("return") != 0 || !pass.signature_end || pass.size)
        return false;
    if (count("goto") != 0 || !always_maps(code) || std::ranges::count_if(pass.arguments, is_mapped) != 2)
        return false;
    for (const Argument& argument : pass.arguments) {
        if (argument.role == Role::Table || argument.role == Role::Sampler || argument.role == Role::Local ||
            argument.specialization == Specialization::Always || (argument.is_image() && !argument.adapts))
            return false;
        for (std::size_t i = 2; is_mapped(argument) && i < code.size(); ++i) {
            if (code[i].is(argument.name) && !code[i - 2].text.starts_with("klens_map_") &&
                !code[i - 2].is("get_image_dim"))
                return false;
        }
    }
    return !reaches(code, file, knows_its_launch);
}

std::string fused_argument_name(std::size_t part, const Argument& argument) {
    return fmt::format("part{}_{}", part, argument.name);
}

Filter fuse(std::span<const FusedPart> parts) {
    std::string text = "#include \"klens_fused.h\"\n";
    std::string arguments = "Input src, Output dst\n";
    std::string body;
    std::vector<std::string> names;
    bool keeps_opaque = true;
    for (std::size_t number = 0; number < parts.size(); ++number) {
        const FusedPart& part = parts[number];
        text += section_for(part, number);
        std::vector<std::string> passed;
        for (const Argument& argument : part.pass.arguments) {
            if (is_mapped(argument)) {
                passed.emplace_back(argument.role == Role::Input ? "src" : "dst");
                continue;
            }
            std::string_view type = text_of(part.filter, argument.text);
            type.remove_suffix(argument.name.size());
            passed.push_back(fused_argument_name(number, argument));
            arguments += fmt::format(", {}{}  //: {}\n", type, passed.back(), comment_for(argument, part));
        }
        body += fmt::format("KLENS_EACH_LANE({}klens_part_{}(p, x, y, {}))\n",
                            number == 0 ? "" : "klens_between_stages(p); ", number, join(passed));
        names.push_back(part.pass.name);
        keeps_opaque = keeps_opaque && part.filter.keeps_opaque;
    }
    text += fmt::format(
        "//: {} @item(cpu ? 2 : 1, cpu ? 1 : 4) @group(cpu ? 64 : 16, cpu ? 1 : 8)\n"
        "kernel void fused({}) {{\nKLENS_LOAD_LANES\n{}KLENS_STORE_LANES\n}}\n",
        keeps_opaque ? "@keeps_opaque" : "", arguments, body);
    Filter filter = parse_filter(text, "fused.cl");
    filter.name = join(names, "+");
    std::vector<std::string> files;
    for (const FusedPart& part : parts) {
        files.push_back(part.filter.file ? part.filter.file->filename().string() : part.filter.name);
        filter.has_users_parts = filter.has_users_parts || !part.filter.is_built_in();
    }
    filter.fused_from = join(files, "+");
    return filter;
}

}  // namespace klens
