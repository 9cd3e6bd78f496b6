#include "filter/outline.hpp"

#include <fmt/format.h>

#include <utility>

#include "klens/error.hpp"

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

class Outliner {
public:
    explicit Outliner(std::span<const Token> tokens) : tokens_(tokens) {}

    std::vector<KernelOutline> run() {
        std::vector<KernelOutline> kernels;
        KernelOutline next;
        std::optional<std::size_t> declaration_begin;
        for (; at_ < tokens_.size(); ++at_) {
            const Token& token = tokens_[at_];
            if (token.kind == TokenKind::Annotation) next.annotations.push_back(token);
            if (token.kind == TokenKind::Doc) append_doc(next.description, token.text);
            if (token.is_comment()) continue;
            if (!declaration_begin) declaration_begin = at_;

            if (token.is("kernel") || token.is("__kernel")) {
                next.text.begin = tokens_[*declaration_begin].begin;
                if (read_kernel(next, *declaration_begin)) kernels.push_back(std::exchange(next, {}));
                next.arguments.clear();
            } else if (token.is("{") || token.is(";")) {
                if (token.is("{")) skip_to_closing("{", "}");
                next.description.clear();  // It described a helper.
            } else {
                continue;
            }
            declaration_begin.reset();
        }
        return kernels;
    }

private:
    /// Stops at the last token if the bracket is never closed; the compiler reports that better.
    void skip_to_closing(std::string_view open, std::string_view close) {
        for (int depth = 0; at_ + 1 < tokens_.size(); ++at_) {
            if (tokens_[at_].is(open)) ++depth;
            if (tokens_[at_].is(close) && --depth == 0) return;
        }
    }

    /// False for a mere prototype.
    bool read_kernel(KernelOutline& kernel, std::size_t first) {
        const Token& keyword = tokens_[at_];
        bool in_signature = false;
        for (++at_; at_ < tokens_.size(); ++at_) {
            const Token& token = tokens_[at_];
            if (token.is(";")) return false;
            if (token.is("__attribute__")) {
                skip_to_closing("(", ")");
            } else if (token.is("(") && !in_signature) {
                kernel.name = tokens_[at_ - 1];
                in_signature = true;
                read_arguments(kernel);
                if (at_ < tokens_.size()) kernel.closing = tokens_[at_];
            } else if (token.kind == TokenKind::Annotation && !kernel.arguments.empty()) {
                append_words(kernel.arguments.back().annotation, token.text);
            } else if (token.is("{") && in_signature) {
                kernel.head = tokens_.subspan(first, at_ - first);
                read_body(kernel);
                return true;
            }
        }
        throw Error(fmt::format("{}: the file ends inside this kernel's signature; is a ')' missing?",
                                keyword.place()));
    }

    void read_arguments(KernelOutline& kernel) {
        bool starts_argument = true;
        for (++at_; at_ < tokens_.size() && !tokens_[at_].is(")"); ++at_) {
            const Token& token = tokens_[at_];
            if (token.is(",")) {
                starts_argument = true;
            } else if (token.is("__attribute__")) {
                skip_to_closing("(", ")");
            } else if (token.kind == TokenKind::Annotation && !kernel.arguments.empty()) {
                append_words(kernel.arguments.back().annotation, token.text);
            } else if (!token.is_comment()) {
                if (std::exchange(starts_argument, false)) kernel.arguments.emplace_back();
                kernel.arguments.back().code.push_back(token);
            }
        }
    }

    void read_body(KernelOutline& kernel) {
        const Token& brace = tokens_[at_];
        kernel.body = brace.end;
        // The last argument's comment may follow the brace, on the same line.
        if (at_ + 1 < tokens_.size() && !kernel.arguments.empty()) {
            const Token& after = tokens_[at_ + 1];
            if (after.kind == TokenKind::Annotation && after.line == brace.line) {
                append_words(kernel.arguments.back().annotation, after.text);
            }
        }
        const std::size_t first = at_;
        skip_to_closing("{", "}");
        kernel.code = tokens_.subspan(first, at_ - first);
        kernel.text.end = tokens_[at_].end;
    }

    std::span<const Token> tokens_;
    std::size_t at_ = 0;
};

}  // namespace

std::vector<KernelOutline> outline_kernels(std::span<const Token> tokens) {
    return Outliner(tokens).run();
}

}  // namespace klens
