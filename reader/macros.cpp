#include "macros.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "kernels.hpp"
#include "support/text.hpp"
#include "types.hpp"

namespace klens {
namespace {

constexpr std::string_view probe_prefix = "klens_value_";

bool may_be_of_device(std::string_view name) {
    return name == "KLENS_CPU" || name.starts_with("__") || name.starts_with("cl_") ||
           name.starts_with("CL_VERSION") || name.starts_with("FP_FAST_") || name.starts_with("POCL");
}

void add_names(std::string_view text, std::set<std::string>& names) {
    for (const std::string_view word : words_of(text, " \t\n()[]{},;+-*/^<>=!&|?:")) {
        const bool is_name = std::ranges::all_of(
            word, [](unsigned char c) { return c < 128 && (std::isalnum(c) != 0 || c == '_'); });
        if (is_name && (word[0] < '0' || word[0] > '9')) names.emplace(word);
    }
}

CommentedMacro commented_macro(const Token& comment, std::span<const Directive> directives) {
    CommentedMacro macro{.comment = {std::string(annotation_in(comment).value())}, .text = comment.span};
    const auto directive =
        std::ranges::find(directives, comment.span.begin, [](const Directive& d) { return d.span.end; });
    if (directive == directives.end() || directive->word(0) != "define" || directive->words.size() < 3)
        return macro;
    macro.name = directive->word(1);
    macro.text.begin = directive->words[2].span.begin;
    for (const Token& word : std::span(directive->words).subspan(2)) macro.value += word.text;
    return macro;
}

void add_asked_names(const Directive& conditional, MacroSurvey& survey) {
    for (const Token& word : std::span(conditional.words).subspan(1)) {
        if (word.kind == CXToken_Identifier && word.text != "defined")
            (may_be_of_device(word.text) ? survey.of_device : survey.options).emplace(word.text);
    }
}

void add_from_tokens(std::span<const Token> tokens, std::span<const Directive> directives,
                     MacroSurvey& survey) {
    for (const Token& token : tokens) {
        if (token.text.starts_with("KLENS_FIXED_") || token.text.starts_with("KLENS_BITS_"))
            survey.of_arguments.emplace(token.text);
        const auto text = annotation_in(token);
        if (text) add_names(*text, survey.mentioned);
        if (text && text->starts_with("@tune")) survey.tuned.push_back(commented_macro(token, directives));
    }
}

}  // namespace

MacroSurvey::MacroSurvey(const OutlineRequest& request, std::span<const Token> tokens) {
    const std::vector<Directive> directives = directives_in(tokens, request.source);
    std::vector<TextSpan> own{{0, request.source.size()}};
    bool in_klens_header = false;
    for (const Directive& directive : directives) {
        const std::string_view command = directive.word(0);
        if (const std::string_view file = directive.word(2); command == "line" && file.size() > 2) {
            if (!in_klens_header) own.back().end = directive.span.begin;
            in_klens_header = is_klens_header(file.substr(1, file.size() - 2));
            if (!in_klens_header) own.push_back({directive.span.begin, request.source.size()});
        }
        if (in_klens_header) continue;
        if (command == "define") defined.emplace(directive.word(1));
        if (command.starts_with("if") || command.starts_with("elif")) add_asked_names(directive, *this);
    }
    const auto is_settled = [&](const std::string& name) {
        return defined.contains(name) || name.starts_with("__has_") ||
               request.definitions.find("#define " + name + ' ') != std::string::npos;
    };
    std::erase_if(of_device, is_settled);
    std::erase_if(options, [&](const std::string& name) {
        return is_settled(name) || name.starts_with("KLENS_") || name == "LANES";
    });
    add_names(request.declarations, mentioned);
    for (const TextSpan& span : own) add_from_tokens(tokens_within(tokens, span), directives, *this);
}

std::string prelude_for(const OutlineRequest& request, const MacroSurvey& survey, bool opposite) {
    std::string text = fmt::format(
        "#undef __SPIR__\n#undef __SPIR64__\n#define __OPENCL_VERSION__ 120\n"
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
        "typedef read_only image2d_t {};\ntypedef write_only image2d_t {};\n",
        input_type, output_type);
    if (request.source.find("KLENS_") != std::string::npos) {
        text +=
            "#define KLENS_CPU 0\n#define KLENS_DEPTH 8\n#define KLENS_OPAQUE 0\n#define KLENS_ITEM_X 1\n"
            "#define KLENS_ITEM_Y 1\n#define KLENS_WRITES_BYTES 1\n"
            "#define KLENS_READS_COLOUR 1\n#define KLENS_READS_GRAY 0\n#define KLENS_OWN_GRAY 0\n"
            "#define KLENS_WRITES_COLOUR 1\n#define KLENS_SAME_SIZES 0\n";
    }
    // Their values are not known yet. As enumerators they compile, and still count as undefined.
    for (const std::string& name : survey.of_arguments) text += fmt::format("enum {{ {} = 8 }};\n", name);
    for (const std::string& name : survey.of_device) {
        if (name.starts_with("cl_khr_")) text += fmt::format("#ifndef {0}\n#define {0} 1\n#endif\n", name);
        if (!opposite) continue;
        text += name == "KLENS_CPU" || name.ends_with("_VERSION__")
                    ? fmt::format("#undef {0}\n#define {0} {1}\n", name, name == "KLENS_CPU" ? 1 : 300)
                    : fmt::format("#ifdef {0}\n#undef {0}\n#else\n#define {0} 1\n#endif\n", name);
    }
    for (const auto& [name, value] : request.device)
        text += fmt::format("#undef {}\n{}", name, value ? fmt::format("#define {} {}\n", name, *value) : "");
    return text + request.definitions;
}

std::string value_probes(const MacroSurvey& survey) {
    std::string text;
    for (const std::string& name : survey.mentioned)
        text += fmt::format("\n#ifdef {1}\nconstant double {0}{1} = ({1});\n#endif", probe_prefix, name);
    return text;
}

std::map<std::string, double> macro_values(const Unit& unit) {
    std::map<std::string, double> values;
    for (const CXCursor& cursor : unit.declarations()) {
        const std::string name = cursor.kind == CXCursor_VarDecl ? name_of(cursor) : "";
        if (!name.starts_with(probe_prefix)) continue;
        CXEvalResult result = clang_Cursor_Evaluate(cursor);
        if (result != nullptr && clang_EvalResult_getKind(result) == CXEval_Float)
            values[name.substr(probe_prefix.size())] = clang_EvalResult_getAsDouble(result);
        clang_EvalResult_dispose(result);
    }
    return values;
}

}  // namespace klens
