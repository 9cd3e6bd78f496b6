#include "filter/includes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>

#include "filter/lexer.hpp"
#include "klens/error.hpp"
#include "support/embedded.hpp"
#include "support/os.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

constexpr int max_includes = 1000;

std::string normalized_text(std::string_view text, const std::filesystem::path& path) {
    try {
        return plain_text(text) + '\n';
    } catch (const Error& error) {
        throw Error(fmt::format("cannot use {}: {}", path.string(), error.what()));
    }
}

/// `text` as a string literal that cannot end early, whatever the user's path holds.
std::string harmless_literal(std::string text) {
    std::ranges::replace(text, '\\', '/');
    std::ranges::replace_if(
        text, [](char c) { return c == '"' || c == '\n' || c == '\r'; }, '_');
    return '"' + text + '"';
}

std::optional<std::string> included_name(std::string_view directive) {
    if (!directive.starts_with("include")) return std::nullopt;
    const std::string_view rest = trim(directive.substr(7));
    if (!rest.starts_with('"') && !rest.starts_with('<')) return std::nullopt;
    return std::string(rest.substr(1, rest.find_first_of("\">", 1) - 1));
}

class IncludeResolver {
public:
    explicit IncludeResolver(std::vector<std::filesystem::path>& sought) : sought_(sought) {}

    std::string expand(std::string_view raw, const std::filesystem::path& path) {
        const std::string text = normalized_text(raw, path);
        const auto line_directive = [&](std::ptrdiff_t line) {
            return fmt::format("#line {} {}", line, harmless_literal(path.string()));
        };
        std::string result = line_directive(1) + '\n';
        std::size_t copied = 0;
        bool once = false;
        open_.insert(path);
        for (const Token& token : tokenize(text)) {
            if (token.kind != TokenKind::Directive) continue;
            const std::optional<std::string> name = included_name(token.text);
            // A branch that is not taken may hide a header's lines, and the #line after them too.
            const bool ends_branch = token.text.starts_with("el") || token.text.starts_with("endif");
            const bool is_once = token.text == "pragma once";
            if (!name && !is_once && !ends_branch) continue;
            result.append(text, copied, (ends_branch ? token.end : token.begin) - copied);
            copied = token.end;
            once = once || is_once;
            const auto lines_before = std::ranges::count(std::string_view(text).substr(0, copied), '\n');
            result += (name ? include(*name, path) : "") + '\n' + line_directive(lines_before + 2);
        }
        open_.erase(path);
        result.append(text, copied);
        // The preprocessor decides, since an earlier inclusion may have been in a branch not taken.
        if (once)
            return fmt::format("#ifndef KLENS_{0}\n#define KLENS_{0}\n{1}#endif\n", digest(path.string()),
                               result);
        return result;
    }

private:
    std::string include(const std::string& name, const std::filesystem::path& from) {
        if (++count_ > max_includes)
            throw Error(fmt::format("{}: over {} includes", from.string(), max_includes));
        const std::filesystem::path beside = (from.parent_path() / name).lexically_normal();
        if (open_.contains(beside)) return "";
        if (from.has_parent_path() && std::ranges::count(sought_, beside) == 0) sought_.push_back(beside);
        std::error_code ignored;
        if (from.has_parent_path() && std::filesystem::is_regular_file(beside, ignored)) {
            const std::string text = read_file(beside, max_text_bytes);
            if ((bytes_ += text.size()) > max_text_bytes)
                throw Error(fmt::format("{}: the included files come to over {} MiB", from.string(),
                                        max_text_bytes >> 20U));
            return expand(text, beside);
        }
        if (const auto built_in = find_embedded(embedded_kernels(), "include/" + name))
            return expand(*built_in, name);
        // Only a fault if the preprocessor gets here.
        return "#error cannot find the included file " + harmless_literal(name);
    }

    std::vector<std::filesystem::path>& sought_;
    std::set<std::filesystem::path> open_;
    int count_ = 0;
    std::size_t bytes_ = 0;
};

}  // namespace

std::string resolve_includes(std::string_view text, const std::filesystem::path& path,
                             std::vector<std::filesystem::path>& sought) {
    return IncludeResolver(sought).expand(text, path);
}

}  // namespace klens
