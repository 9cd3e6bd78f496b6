#include "includes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>

#include "klens/error.hpp"
#include "support/embedded.hpp"
#include "support/os.hpp"
#include "support/text.hpp"
#include "unit.hpp"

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

/// A directive that resolving touches.
struct Marker {
    enum class Kind : std::uint8_t { Include, Once, BranchEnd };

    Kind kind = Kind::Include;
    TextSpan span;
    std::string name;
};

std::vector<Marker> markers_in(const std::string& text) {
    // Most files of a program stay the same from one save to the next.
    constexpr std::size_t most_kept = 256;
    static std::map<std::string, std::vector<Marker>> known;
    if (known.size() > most_kept) known.clear();
    const auto [entry, is_new] = known.try_emplace(digest(text));
    if (!is_new || text.find('#') == std::string::npos) return entry->second;
    for (const Directive& directive : directives_in(tokenize(text), text)) {
        const std::string_view command = directive.word(0);
        if (command == "include" && directive.word(1).find_first_of("\"<") == 0) {
            const std::size_t start = directive.words[1].span.begin + 1;
            const std::size_t end = std::min(text.find_first_of("\">", start), directive.span.end);
            entry->second.push_back({Marker::Kind::Include, directive.span, text.substr(start, end - start)});
        } else if (command == "pragma" && directive.word(1) == "once") {
            entry->second.push_back({Marker::Kind::Once, directive.span});
        } else if (command.starts_with("el") || command == "endif") {
            // A branch that is not taken may hide a header's lines, and the #line after them too.
            entry->second.push_back({Marker::Kind::BranchEnd, directive.span});
        }
    }
    return entry->second;
}

class IncludeResolver {
public:
    IncludeResolver(const SourceRequest& request, std::vector<std::string>& sought)
        : folders_(request.folders), headers_(request.headers), sought_(sought) {}

    std::string expand(std::string_view raw, const std::filesystem::path& path) {
        const std::string text = normalized_text(raw, path);
        const auto line_directive = [&](std::ptrdiff_t line) {
            return fmt::format("#line {} {}", line, harmless_literal(path.string()));
        };
        std::string result = line_directive(1) + '\n';
        std::size_t copied = 0;
        bool once = false;
        open_.insert(path);
        std::ptrdiff_t lines_before = 0;
        for (const auto& [kind, span, name] : markers_in(text)) {
            result.append(text, copied, (kind == Marker::Kind::BranchEnd ? span.end : span.begin) - copied);
            lines_before +=
                std::ranges::count(std::string_view(text).substr(copied, span.end - copied), '\n');
            copied = span.end;
            once = once || kind == Marker::Kind::Once;
            result += (kind == Marker::Kind::Include ? include(name, path) : "") + '\n' +
                      line_directive(lines_before + 2);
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
        if (const auto given = std::ranges::find(headers_, name, &SourceFile::path); given != headers_.end())
            return open_.contains("./" + name) ? "" : expand(given->text, "./" + name);
        std::vector<std::filesystem::path> folders{from.parent_path()};
        if (from.has_parent_path()) folders.insert(folders.end(), folders_.begin(), folders_.end());
        for (const std::filesystem::path& folder : folders) {
            const std::filesystem::path place = (folder / name).lexically_normal();
            if (open_.contains(place)) return "";
            if (folder.empty()) continue;
            if (std::ranges::count(sought_, place.string()) == 0) sought_.push_back(place.string());
            std::error_code ignored;
            if (!std::filesystem::is_regular_file(place, ignored)) continue;
            const std::string text = read_file(place, max_text_bytes);
            if ((bytes_ += text.size()) > max_text_bytes)
                throw Error(fmt::format("{}: the included files come to over {} MiB", from.string(),
                                        max_text_bytes >> 20U));
            return expand(text, place);
        }
        if (const auto built_in = find_embedded(embedded_kernels(), "include/" + name))
            return expand(*built_in, name);
        // Only a fault if the preprocessor gets here.
        return "#error cannot find the included file " + harmless_literal(name);
    }

    const std::vector<std::string>& folders_;
    const std::vector<SourceFile>& headers_;
    std::vector<std::string>& sought_;
    std::set<std::filesystem::path> open_;
    int count_ = 0;
    std::size_t bytes_ = 0;
};

}  // namespace

void resolve_includes(const SourceRequest& request, ResolvedSource& result) {
    IncludeResolver resolver(request, result.sought);
    for (const SourceFile& file : request.files) result.text += resolver.expand(file.text, file.path);
}

}  // namespace klens
