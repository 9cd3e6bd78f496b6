#include "kernels.hpp"

#include <algorithm>
#include <utility>

#include "support/text.hpp"
#include "types.hpp"
#include "usage.hpp"

namespace klens {
namespace {

void append_words(std::string& text, std::string_view more) {
    if (!text.empty() && !more.empty()) text += ' ';
    text += more;
}

void append_doc(std::string& text, std::string_view line) {
    if (text.ends_with('\n')) {
        text += line;
    } else if (line.empty() && !text.empty()) {
        text += "\n\n";
    } else {
        append_words(text, line);
    }
}

/// libclang shows neither attribute, except by printing the declaration.
struct KernelAttributes {
    explicit KernelAttributes(CXCursor function) {
        if (function.kind != CXCursor_FunctionDecl || clang_Cursor_hasAttrs(function) == 0) return;
        const std::string text = printed(function, Unit::Bodies::Skipped);
        const std::vector<std::string_view> words = words_of(text, " (),");
        for (std::size_t i = 0; i < words.size(); ++i) {
            is_kernel = is_kernel || words[i] == "kernel" || words[i] == "__kernel";
            const auto side = [&](std::size_t axis) {
                return static_cast<int>(
                    std::clamp(parse_number(words[i + 1 + axis]).value_or(1), 1.0, 4096.0));
            };
            if (words[i] == "reqd_work_group_size" && i + 3 < words.size())
                group = {side(0), side(1), side(2)};
        }
    }

    bool is_kernel = false;
    std::optional<std::array<int, 3>> group;
};

class KernelFinder {
public:
    KernelFinder(const Unit& unit, std::span<const Token> tokens, std::span<const std::size_t> errors)
        : unit_(unit), tokens_(tokens), errors_(errors) {}

    std::vector<FoundKernel> run() {
        std::vector<FoundKernel> kernels;
        KernelOutline next;
        std::size_t read_to = 0;
        for (const CXCursor& cursor : unit_.declarations()) {
            const TextSpan span = unit_.span_of(cursor);
            const KernelAttributes attributes(cursor);
            const std::size_t name = offset_of(clang_getCursorLocation(cursor));
            read_comments({read_to, attributes.is_kernel ? name : span.begin}, next);
            read_to = std::max(read_to, span.end);
            if (!attributes.is_kernel) {
                next.description.clear();  // It described a helper.
            } else if (const auto body = body_of(cursor, span)) {
                next.name = name_of(cursor);
                next.place = unit_.place_of(name);
                next.text = span;
                next.required_group = attributes.group;
                read_signature(cursor, *body, next);
                // A skipped body is no part of the span.
                if (*body >= read_to) read_to = unit_.source().find('\n', *body);
                kernels.push_back({cursor, std::exchange(next, {})});
            }
        }
        return kernels;
    }

private:
    /// Where it starts. Unset for a mere prototype.
    [[nodiscard]] std::optional<std::size_t> body_of(CXCursor function, TextSpan span) const {
        for (const CXCursor& child : children_of(function)) {
            if (child.kind == CXCursor_CompoundStmt) return unit_.span_of(child).begin;
        }
        // Bodies were skipped, or the signature is at fault.
        for (const Token& token : tokens_within(tokens_, {span.end, unit_.source().size()})) {
            if (token.text == ";") break;
            if (token.text == "{") return token.span.begin;
        }
        return std::nullopt;
    }

    void read_comments(TextSpan span, KernelOutline& kernel) const {
        for (const Token& token : tokens_within(tokens_, span)) {
            if (token.kind != CXToken_Comment || unit_.is_skipped(token.span.begin)) continue;
            if (const auto text = annotation_in(token); text && !text->starts_with("@tune"))
                kernel.comments.push_back({std::string(*text), unit_.place_of(token.span.begin)});
            if (token.text.starts_with("///") && !token.text.starts_with("////"))
                append_doc(kernel.description, trim(token.text.substr(3)));
        }
    }

    [[nodiscard]] std::string annotations_within(TextSpan span) const {
        std::string joined;
        for (const Token& token : tokens_within(tokens_, span)) {
            const auto text = annotation_in(token);
            if (text && !text->starts_with("@tune") && !unit_.is_skipped(token.span.begin))
                append_words(joined, *text);
        }
        return joined;
    }

    /// Up to the next declaration. Fields that share a type share the comment.
    [[nodiscard]] std::string field_comment(CXCursor field) const {
        const std::size_t end = unit_.span_of(field).end;
        bool ended = false;
        for (const Token& token : tokens_within(tokens_, {end, unit_.source().size()})) {
            if (ended && token.kind != CXToken_Comment) return annotations_within({end, token.span.begin});
            ended = ended || token.text == ";";
        }
        return "";
    }

    void read_signature(CXCursor function, std::size_t brace, KernelOutline& kernel) const {
        kernel.body = brace + 1;
        kernel.is_valid = std::ranges::none_of(
            errors_, [&](std::size_t at) { return at >= kernel.text.begin && at < brace; });
        for (const CXCursor& parameter : children_of(function)) {
            if (parameter.kind != CXCursor_ParmDecl) continue;
            const auto type = argument_type(clang_getCursorType(parameter),
                                            [&](CXCursor field) { return field_comment(field); });
            kernel.is_valid = kernel.is_valid && type;
            kernel.arguments.push_back({name_of(parameter),
                                        unit_.place_of(offset_of(clang_getCursorLocation(parameter))),
                                        unit_.span_of(parameter), type.value_or(ArgumentType{})});
        }
        // The last argument's comment may follow the brace, on the same line.
        const std::span<const Token> rest =
            tokens_within(tokens_, {kernel.body, unit_.source().find('\n', brace)});
        std::size_t end = !rest.empty() && annotation_in(rest.front()) ? rest.front().span.end : brace;
        for (auto argument = kernel.arguments.rbegin(); argument != kernel.arguments.rend(); ++argument)
            argument->comment =
                annotations_within({argument->text.begin, std::exchange(end, argument->text.begin)});
        if (!kernel.arguments.empty() && unit_.source()[brace] == '{' && !is_named_again(kernel))
            kernel.signature_end = closing_parenthesis({kernel.arguments.back().text.end, brace});
    }

    [[nodiscard]] std::optional<std::size_t> closing_parenthesis(TextSpan span) const {
        int depth = 0;
        for (const Token& token : tokens_within(tokens_, span)) {
            if (unit_.is_skipped(token.span.begin)) continue;
            depth += static_cast<int>(token.text == "(") - static_cast<int>(token.text == ")");
            if (depth < 0) return token.span.begin;
        }
        return std::nullopt;
    }

    [[nodiscard]] bool is_named_again(const KernelOutline& kernel) const {
        for (std::size_t i = 0; i + 1 < tokens_.size(); ++i) {
            const std::size_t at = tokens_[i].span.begin;
            if (tokens_[i].text == kernel.name && tokens_[i + 1].text == "(" &&
                (at < kernel.text.begin || at >= kernel.body) && !unit_.is_skipped(at))
                return true;
        }
        return false;
    }

    const Unit& unit_;
    std::span<const Token> tokens_;
    std::span<const std::size_t> errors_;
};

/// The tokens of each function's body, one to a line.
std::map<unsigned, std::string> expanded_bodies(const Functions& functions) {
    std::string text;
    std::map<unsigned, TextSpan> spans;
    for (const auto& [id, function] : functions) {
        if (is_in_klens_header(function.cursor)) continue;
        const std::string whole = printed(function.cursor, Unit::Bodies::Read);
        const std::size_t begin = text.size();
        text += whole.substr(std::min(whole.find('{'), whole.size()));
        spans[id] = {begin, text.size()};
    }
    const std::vector<Token> tokens = tokenize(text);
    std::map<unsigned, std::string> bodies;
    for (const auto& [id, span] : spans) {
        for (const Token& token : tokens_within(tokens, span)) bodies[id].append(token.text).push_back('\n');
    }
    return bodies;
}

}  // namespace

std::optional<std::string_view> annotation_in(const Token& token) {
    if (!token.text.starts_with("//:")) return std::nullopt;
    return trim(token.text.substr(3));
}

std::vector<FoundKernel> find_kernels(const Unit& unit, std::span<const Token> tokens,
                                      std::span<const std::size_t> errors) {
    return KernelFinder(unit, tokens, errors).run();
}

void read_bodies(std::span<FoundKernel* const> kernels, const Unit& unit, std::span<const Token> tokens) {
    Functions functions;
    std::vector<std::vector<unsigned>> reached;
    for (const FoundKernel* kernel : kernels)
        reached.push_back(add_with_callees(kernel->cursor, unit, tokens, functions));
    std::map<unsigned, std::string> bodies = expanded_bodies(functions);
    for (std::size_t k = 0; k < kernels.size(); ++k) {
        KernelOutline& kernel = kernels[k]->outline;
        kernel.code = bodies[reached[k][0]];
        for (const unsigned helper : std::span(reached[k]).subspan(1)) kernel.helper_code += bodies[helper];
        const std::vector<Usage> usage = usage_of_arguments(functions, reached[k]);
        for (std::size_t i = 0; i < usage.size(); ++i) kernel.arguments.at(i).usage = usage[i];
    }
}

}  // namespace klens
