#pragma once

#include <clang-c/Index.h>

#include <memory>
#include <span>

#include "syntax/outline.hpp"

namespace klens {

struct Token {
    CXTokenKind kind = CXToken_Punctuation;
    std::string_view text;
    TextSpan span;
};

/// One text, as libclang has compiled it.
class Unit {
public:
    enum class Bodies : std::uint8_t { Read, Skipped };

    /// As OpenCL C of that standard, after `prelude`. Throws Error.
    Unit(std::string source, const std::string& prelude, const std::string& standard, Bodies bodies,
         const std::vector<const char*>& options = {});

    [[nodiscard]] CXTranslationUnit handle() const { return handle_.get(); }
    [[nodiscard]] const std::string& source() const { return source_; }
    /// The source's own, at file scope and in order.
    [[nodiscard]] const std::vector<CXCursor>& declarations() const { return declarations_; }
    /// What a macro makes has the span of its whole use.
    [[nodiscard]] TextSpan span_of(CXCursor cursor) const;
    /// Where the token at `location` is written, even inside a macro's definition. Unset outside the source.
    [[nodiscard]] std::optional<std::size_t> spelled_at(CXSourceLocation location) const;
    /// "file:line"
    [[nodiscard]] std::string place_of(std::size_t offset) const;
    /// Whether it lies in a branch of a conditional that was not taken.
    [[nodiscard]] bool is_skipped(std::size_t offset) const;

private:
    std::string source_;
    std::unique_ptr<CXTranslationUnitImpl, void (*)(CXTranslationUnit)> handle_;
    CXFile file_ = nullptr;
    std::vector<CXCursor> declarations_;
    std::vector<TextSpan> macro_uses_;
    std::vector<TextSpan> skipped_;
};

/// Every token and comment, whatever the preprocessor would do with it. They point into `text`.
std::vector<Token> tokenize(std::string_view text);

/// The text of the string constants that a source in plain C declares, joined. Throws Error.
std::string string_constants_in(std::string_view source);

/// The tokens from a `#` to the end of its line, without comments.
struct Directive {
    std::vector<Token> words;  ///< After the `#`.
    TextSpan span;             ///< Up to the line's end, or a `//` comment.

    [[nodiscard]] std::string_view word(std::size_t index) const {
        return index < words.size() ? words[index].text : "";
    }
};
std::vector<Directive> directives_in(std::span<const Token> tokens, std::string_view text);

/// Those that start inside `span`.
std::span<const Token> tokens_within(std::span<const Token> tokens, TextSpan span);

struct CompileError {
    std::size_t offset = 0;
    std::string text;
};
std::vector<CompileError> errors_in(CXTranslationUnit unit);

/// Takes the string over.
std::string text_from(CXString string);
std::string name_of(CXCursor cursor);
std::vector<CXCursor> children_of(CXCursor cursor);
std::size_t offset_of(CXSourceLocation location);
/// As the compiler prints it, and so with macros expanded.
std::string printed(CXCursor declaration, Unit::Bodies bodies);

bool is_in_klens_header(CXCursor cursor);

}  // namespace klens
