#include "model/source_listing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "support/text.hpp"

namespace klens {
namespace {

using WordKind = SourceWord::Kind;

bool continues_name(char c) {
    return c > 0 && (std::isalnum(c) != 0 || c == '_');
}

bool is_among(std::string_view word, std::string_view words) {
    return std::ranges::count(words_of(words, " "), word) != 0;
}

bool is_keyword(std::string_view word) {
    if (word.starts_with("__")) word.remove_prefix(2);
    return number_type(word) || word.ends_with("_t") ||
           is_among(word,
                    "if else for while do switch case default break continue return goto sizeof typedef "
                    "struct union enum const "
                    "volatile restrict static inline extern void bool unsigned signed true false kernel "
                    "global local constant "
                    "private read_only write_only read_write attribute__ lane lane_int lane_uint Pixels "
                    "Input Output KLENS_INLINE");
}

/// The word that `rest` starts with.
SourceWord first_word(std::string_view rest, bool& in_comment) {
    const auto up_to = [&](WordKind kind, std::size_t end) {
        return SourceWord{kind, std::string(rest.substr(0, end))};
    };
    if (in_comment || rest.starts_with("/*")) {
        const std::size_t end = rest.find("*/", in_comment ? 0 : 2);
        in_comment = end == std::string_view::npos;
        return up_to(WordKind::Comment, in_comment ? end : end + 2);
    }
    if (rest.starts_with("//"))
        return up_to(rest.starts_with("//:") ? WordKind::Directive : WordKind::Comment, rest.size());
    if (rest[0] == '"') return up_to(WordKind::Number, std::min(rest.find('"', 1), rest.size() - 1) + 1);
    const bool is_number = rest[0] >= '0' && rest[0] <= '9';
    const bool is_word = continues_name(rest[0]) || rest[0] == '#';
    const auto goes_on = [&](char c) {
        return is_word ? continues_name(c) || (is_number && c == '.')
                       : !continues_name(c) && c != '/' && c != '"' && c != '#';
    };
    const auto end =
        static_cast<std::size_t>(std::find_if_not(rest.begin() + 1, rest.end(), goes_on) - rest.begin());
    if (!is_word || is_number || rest[0] == '#')
        return up_to(!is_word ? WordKind::Plain : is_number ? WordKind::Number : WordKind::Directive, end);
    if (is_keyword(rest.substr(0, end))) return up_to(WordKind::Keyword, end);
    return up_to(trim(rest.substr(end)).starts_with('(') ? WordKind::Function : WordKind::Name, end);
}

}  // namespace

std::vector<std::vector<SourceWord>> highlighted(std::string_view text) {
    constexpr std::size_t longest = 1000;
    std::vector<std::vector<SourceWord>> lines;
    bool in_comment = false;
    for (const std::string_view raw : lines_of(text)) {
        std::string line;
        for (const char c : raw.substr(0, longest))
            line.append(c == '\t' ? 4 - line.size() % 4 : 1, c == '\t' ? ' ' : c);
        std::vector<SourceWord>& words = lines.emplace_back();
        for (std::size_t at = 0; at < line.size(); at += words.back().text.size()) {
            SourceWord word = first_word(std::string_view(line).substr(at), in_comment);
            const bool is_field =
                words.size() >= 2 && (words.back().text == "." || words.back().text == "->");
            if (word.kind == WordKind::Name)
                word.expression =
                    is_field ? words[words.size() - 2].expression + words.back().text + word.text : word.text;
            if (!words.empty() && !is_field && words.back().text.ends_with('.')) word.expression.clear();
            words.push_back(std::move(word));
        }
    }
    return lines;
}

void add_line_messages(std::string_view log, const std::string& file,
                       std::multimap<int, LineMessage>& messages) {
    const std::string start = std::filesystem::path(file).filename().string() + ':';
    for (const std::string_view line : lines_of(log)) {
        const std::size_t at = line.find(start);
        if (at == std::string_view::npos || (at > 0 && continues_name(line[at - 1]))) continue;
        std::string_view rest = line.substr(at + start.size());
        const std::optional<double> number =
            parse_number(rest.substr(0, rest.find_first_not_of("0123456789")));
        rest.remove_prefix(std::min(rest.find(": "), rest.size()));
        for (const std::string_view word : {": ", "error: ", "warning: "})
            rest.remove_prefix(rest.starts_with(word) ? word.size() : 0);
        if (!number || *number > 1e9 || rest.empty()) continue;
        const std::pair<const int, LineMessage> found{
            static_cast<int>(*number), {std::string(rest), line.find("warning: ") != std::string_view::npos}};
        if (std::ranges::count(messages, found) == 0) messages.insert(found);
    }
}

std::vector<std::string> editor_command(const SourceLine& place) {
    const auto setting = [](const char* name) {
        return trim(std::getenv(name) != nullptr ? std::getenv(name) : "");
    };
    const std::string_view editor = setting("VISUAL").empty() ? setting("EDITOR") : setting("VISUAL");
    std::error_code ignored;
    const std::vector<std::string_view> words =
        words_of(editor, std::filesystem::is_regular_file(editor, ignored) ? "" : " ");
    if (words.empty()) return {"xdg-open", place.file};
    std::vector<std::string> command(words.begin(), words.end());
    const std::string name = std::filesystem::path(command[0]).filename().string();
    if (is_among(name, "code codium cursor")) command.emplace_back("--goto");
    if (is_among(name, "code codium cursor subl zed hx")) {
        command.push_back(fmt::format("{}:{}", place.file, place.line));
    } else if (is_among(name, "kate kwrite clion")) {
        command.insert(command.end(), {"--line", std::to_string(place.line), place.file});
    } else {
        command.insert(command.end(), {fmt::format("+{}", place.line), place.file});
    }
    if (is_among(name, "vi vim nvim nano pico micro hx kak joe mcedit"))
        command.insert(
            command.begin(),
            {std::string(setting("TERMINAL").empty() ? "x-terminal-emulator" : setting("TERMINAL")), "-e"});
    return command;
}

}  // namespace klens
