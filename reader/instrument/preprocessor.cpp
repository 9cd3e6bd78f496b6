// libclang has no call that only preprocesses. So the code between two #defines becomes the argument of a
// macro that expands it and makes a string of it, with a marker at the start of each line.
#include "instrument/preprocessor.hpp"

#include <fmt/format.h>

#include <set>

#include "klens/error.hpp"
#include "support/text.hpp"
#include "unit.hpp"

namespace klens::instrument {
namespace {

constexpr std::string_view line_marker = "klens_line_";
constexpr std::string_view pragma_marker = "klens_pragma";
constexpr std::string_view expression_marker = "klens_expression";

std::string unquoted(std::string_view literal) {
    return std::string(literal.substr(1, literal.size() - 2));
}

/// Spaces keep tokens apart that a macro puts side by side, as in -NEGATIVE.
std::string spaced(std::span<const Token> words) {
    std::string text;
    for (const Token& word : words) text.append(" ").append(word.text);
    return text;
}

std::string checked_expression(const std::string& expression) {
    std::vector<Token> words = tokenize(expression);
    std::erase_if(words, [](const Token& word) { return word.kind == CXToken_Comment; });
    int depth = 0;
    for (const Token& word : words) {
        depth += static_cast<int>(word.text == "(") - static_cast<int>(word.text == ")");
        if (depth < 0 || word.text.find_first_of("#;{}\"'\\") != std::string_view::npos) depth = -1000;
    }
    if (depth != 0 || words.empty()) throw Error(fmt::format("'{}' is not an expression", expression));
    return spaced(words);
}

class Quoter {
public:
    explicit Quoter(const InstrumentRequest& request)
        : request_(request),
          tokens_(tokenize(request.source)),
          directives_(directives_in(tokens_, request.source)) {
        for (const Directive& directive : directives_) {
            if (directive.word(0) == "define") macros_.insert(directive.word(1));
        }
    }

    std::string run() {
        text_ =
            "#define KLENS_QUOTE(...) #__VA_ARGS__\n#define KLENS_EXPAND(...) KLENS_QUOTE(__VA_ARGS__)\n"
            "#define _Pragma(text) klens_pragma text\n";
        for (const auto& [name, value] : request_.device) {
            const bool is_number = value && !value->empty() && std::isdigit(value->front() & 0x7F) != 0;
            if (value) text_ += fmt::format("#define {} {}\n", name, is_number ? *value : name);
        }
        open_string();
        auto directive = directives_.begin();
        std::size_t done = 0;
        for (const Token& token : tokens_) {
            if (token.span.begin < done || token.kind == CXToken_Comment) continue;
            count_lines_to(token.span.begin);
            if (directive != directives_.end() && token.span.begin == directive->span.begin) {
                done = directive->span.end;
                add_directive(*directive++);
            } else {
                add_token(token.text);
            }
        }
        return text_ + "\n);\n";
    }

    std::vector<SourceLine> lines;  ///< By marker.

private:
    struct Nesting {
        int parentheses = 0;
        std::optional<int> macro_at;  ///< The depth around the arguments of a macro that are open.
        bool may_call_macro = false;
    };

    void open_string() { text_ += fmt::format("\nconst char* klens_{} = KLENS_EXPAND(\n", text_.size()); }

    void count_lines_to(std::size_t offset) {
        for (; counted_ < offset; ++counted_)
            place_.line += static_cast<int>(request_.source[counted_] == '\n');
    }

    void add_token(std::string_view word) {
        Nesting& now = nesting_;
        if (word == "(" && now.may_call_macro && !now.macro_at) now.macro_at = now.parentheses;
        // Among a macro's arguments, a marker might be pasted to something.
        if (!now.macro_at && (lines.empty() || lines.back() != place_)) mark_line();
        text_.append(" ").append(word);
        now.parentheses += static_cast<int>(word == "(") - static_cast<int>(word == ")");
        const bool ends_call = now.macro_at == now.parentheses;
        if (ends_call) now.macro_at.reset();
        now.may_call_macro = ends_call || macros_.contains(word);
    }

    void mark_line() {
        const Instrumentation& wanted = request_.wanted;
        text_ += fmt::format("\n{}{}", line_marker, lines.size());
        // The last of these that the preprocessor keeps counts.
        if (wanted.purpose == Instrumentation::Purpose::Watch && place_.file == wanted.line.file &&
            place_.line <= wanted.line.line && place_.line + 100 > wanted.line.line) {
            if (expression_.empty()) expression_ = checked_expression(wanted.expression);
            text_ += fmt::format(" {0} {1} {0}", expression_marker, expression_);
        }
        lines.push_back(place_);
    }

    void add_directive(const Directive& directive) {
        const std::string_view command = directive.word(0);
        const std::span<const Token> words = directive.words;
        if (command == "line") {
            count_lines_to(directive.span.end);
            place_.line = static_cast<int>(parse_number(directive.word(1)).value_or(1)) - 1;
            if (directive.word(2).starts_with('"')) place_.file = unquoted(directive.word(2));
            return;
        }
        if (command == "pragma") {
            const std::string rest = spaced(words.subspan(1));
            if (rest.find_first_of("\"\\") == std::string::npos)
                text_ += fmt::format(" {} \"{}\"", pragma_marker, rest);
            return;
        }
        if (command.starts_with("if")) conditionals_.push_back(nesting_);
        if (command.starts_with("el") && !conditionals_.empty()) nesting_ = conditionals_.back();
        if (command == "endif" && !conditionals_.empty()) conditionals_.pop_back();

        const bool splits = (command == "define" || command == "undef") && nesting_.parentheses == 0;
        const bool has_parameters = command == "define" && words.size() > 2 && words[2].text == "(" &&
                                    words[2].span.begin == words[1].span.end;
        text_ += splits ? "\n);\n#" : "\n#";
        text_ += has_parameters ? spaced(words.first(2)) + '(' + spaced(words.subspan(3)) : spaced(words);
        text_ += '\n';
        if (splits) open_string();
    }

    const InstrumentRequest& request_;
    std::vector<Token> tokens_;
    std::vector<Directive> directives_;
    std::set<std::string_view> macros_;
    std::string expression_;
    std::string text_;
    SourceLine place_{"", 1};
    std::size_t counted_ = 0;
    Nesting nesting_;
    std::vector<Nesting> conditionals_;
};

/// Unrolled, the copy would take far longer to build.
bool is_kept(std::string_view pragma) {
    return pragma.starts_with("OPENCL") || pragma.starts_with("STDC") || pragma.starts_with("clang fp") ||
           pragma.starts_with("pack");
}

}  // namespace

void Expanded::insert(std::size_t offset, const std::string& more) {
    text.insert(offset, more);
    std::map<std::size_t, SourceLine> moved;
    for (auto& [start, line] : lines) moved[start > offset ? start + more.size() : start] = std::move(line);
    lines = std::move(moved);
}

Expanded expand_macros(const InstrumentRequest& request) {
    Quoter quoter(request);
    const std::string marked = string_constants_in(quoter.run());
    const std::vector<Token> words = tokenize(marked);
    Expanded result{.lines = {{0, {}}}};
    bool in_expression = false;
    for (auto word = words.begin(); word != words.end(); ++word) {
        if (word->text == expression_marker) {
            in_expression = !in_expression;
            if (in_expression) result.expression.clear();
        } else if (word->text.starts_with(line_marker)) {
            result.text += '\n';
            result.lines[result.text.size()] =
                quoter.lines.at(std::stoul(std::string(word->text.substr(line_marker.size()))));
        } else if (word->text == pragma_marker && word + 1 != words.end()) {
            const std::string pragma(trim(unquoted((++word)->text)));
            if (is_kept(pragma)) result.text += "\n#pragma " + pragma + '\n';
        } else {
            (in_expression ? result.expression : result.text).append(word->text).append(" ");
        }
    }
    return result;
}

}  // namespace klens::instrument
