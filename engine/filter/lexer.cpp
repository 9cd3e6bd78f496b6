#include "filter/lexer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "support/text.hpp"

namespace klens {
namespace {

bool is_word_character(char c) {
    return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

// Each of these takes the rest of the source and gives the length of what it starts with.

std::size_t line_length(std::string_view rest) {
    return std::min(rest.find('\n'), rest.size());
}

std::size_t block_comment_length(std::string_view rest) {
    const std::size_t close = rest.find("*/", 2);
    return close == std::string_view::npos ? rest.size() : close + 2;
}

std::size_t literal_length(std::string_view rest) {
    std::size_t i = 1;
    while (i < rest.size() && rest[i] != '\n') {
        if (rest[i] == rest[0]) return i + 1;
        i += rest[i] == '\\' ? 2 : 1;
    }
    return std::min(i, rest.size());
}

std::size_t directive_length(std::string_view rest) {
    std::size_t i = 1;
    while (i < rest.size() && rest[i] != '\n') {
        const std::string_view here = rest.substr(i);
        if (here.starts_with("//")) break;
        if (here.starts_with("/*")) {
            i += block_comment_length(here);
        } else if (here[0] == '"') {
            i += literal_length(here);
        } else {
            i += here.starts_with("\\\n") ? 2 : 1;
        }
    }
    return i;
}

/// Reads `line N "file"` into `next`, whose line is that of the directive itself.
void follow_line_directive(std::string_view directive, Token& next) {
    if (!directive.starts_with("line ")) return;
    const std::string_view rest = trim(directive.substr(5));
    int line = 0;
    if (std::from_chars(rest.data(), rest.data() + rest.size(), line).ec != std::errc() || line < 1) return;
    next.line = std::min(line, 1 << 30) - 1;
    const std::size_t open = rest.find('"');
    const std::size_t close = rest.rfind('"');
    if (open < close) next.file = rest.substr(open + 1, close - open - 1);
}

}  // namespace

std::string Token::place() const {
    return fmt::format("{}:{}", file, line);
}

std::vector<Token> tokenize(std::string_view source, bool inside_directive) {
    std::vector<Token> tokens;
    Token next;
    while (next.begin < source.size()) {
        const std::string_view rest = source.substr(next.begin);
        std::size_t length = 1;
        const auto emit = [&](TokenKind kind, std::size_t marker_length) {
            next.kind = kind;
            next.text = trim(rest.substr(marker_length, length - marker_length));
            next.end = next.begin + length;
            tokens.push_back(next);
        };
        if (rest.starts_with("//")) {
            length = line_length(rest);
            if (rest.starts_with("//:")) emit(TokenKind::Annotation, 3);
            if (rest.starts_with("///") && !rest.starts_with("////")) emit(TokenKind::Doc, 3);
        } else if (rest.starts_with("/*")) {
            length = block_comment_length(rest);
        } else if (rest[0] == '#' && !inside_directive) {
            length = directive_length(rest);
            emit(TokenKind::Directive, 1);
            follow_line_directive(next.text, next);
        } else if (is_word_character(rest[0])) {
            length =
                static_cast<std::size_t>(std::ranges::find_if_not(rest, is_word_character) - rest.begin());
            emit(TokenKind::Word, 0);
        } else if (!trim(rest.substr(0, 1)).empty()) {
            if (rest[0] == '"' || rest[0] == '\'') length = literal_length(rest);
            emit(TokenKind::Symbol, 0);
        }
        next.line += static_cast<int>(std::ranges::count(rest.substr(0, length), '\n'));
        next.begin += length;
    }
    return tokens;
}

}  // namespace klens
