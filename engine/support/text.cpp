#include "support/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <xxhash.h>

#include <array>
#include <charconv>
#include <cmath>

#include "klens/error.hpp"

namespace klens {

std::string_view trim(std::string_view text) {
    constexpr std::string_view blanks(" \t\r\n\0", 5);
    const auto first = text.find_first_not_of(blanks);
    if (first == std::string_view::npos) return {};
    return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string lowercase(std::string_view text) {
    std::string result(text);
    for (char& c : result) {
        if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
    }
    return result;
}

std::string capitalised(std::string text) {
    if (!text.empty() && text[0] >= 'a' && text[0] <= 'z') text[0] = static_cast<char>(text[0] - 'a' + 'A');
    return text;
}

bool contains_ignoring_case(std::string_view text, std::string_view part) {
    return lowercase(text).find(lowercase(part)) != std::string::npos;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> pieces;
    std::size_t start = 0;
    int depth = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
        if (text[i] == '(') ++depth;
        if (text[i] == ')') --depth;
        if (text[i] == separator && depth <= 0) {
            pieces.push_back(trim(text.substr(start, i - start)));
            start = i + 1;
        }
    }
    pieces.push_back(trim(text.substr(start)));
    return pieces;
}

std::vector<std::string_view> words_of(std::string_view text, std::string_view separators) {
    std::vector<std::string_view> words;
    for (std::size_t start = text.find_first_not_of(separators); start != std::string_view::npos;) {
        const std::size_t end = text.find_first_of(separators, start);
        words.push_back(text.substr(start, end - start));
        start = text.find_first_not_of(separators, end);
    }
    return words;
}

std::string plain_text(std::string_view content) {
    if (content.find('\0') != std::string_view::npos)
        throw Error("it is binary, not text; if it is UTF-16, save it as UTF-8");
    if (content.starts_with("\xEF\xBB\xBF")) content.remove_prefix(3);
    std::string text;
    for (std::size_t i = 0; i < content.size(); ++i) {
        if (!content.substr(i).starts_with("\r\n")) text += content[i] == '\r' ? '\n' : content[i];
    }
    return text;
}

std::vector<std::string_view> lines_of(std::string_view text) {
    std::vector<std::string_view> lines;
    for (std::size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
        lines.push_back(text.substr(0, end));
        text.remove_prefix(end + 1);
    }
    lines.push_back(text);
    return lines;
}

std::optional<double> parse_number(std::string_view text) {
    text = trim(text);
    if (text.starts_with('+')) text.remove_prefix(1);
    double value = 0;
    const char* end = text.data() + text.size();
    const auto result = std::from_chars(text.data(), end, value);
    if (result.ec != std::errc() || result.ptr != end || !std::isfinite(value)) return std::nullopt;
    return value;
}

std::optional<double> parse_ratio(std::string_view text, char separator) {
    const std::vector<std::string_view> parts = split(text, separator);
    const double top = parse_number(parts.front()).value_or(0);
    const double bottom = parse_number(parts.back()).value_or(0);
    return parts.size() == 2 && top > 0 && bottom > 0 && std::isnormal(top / bottom)
               ? std::optional(top / bottom)
               : std::nullopt;
}

std::string join(const std::vector<std::string>& items, std::string_view separator) {
    return fmt::format("{}", fmt::join(items, separator));
}

std::string wrap(std::string_view text, std::size_t indent, std::size_t width) {
    std::string lines;
    std::size_t column = 0;
    for (const std::string_view word : split(text, ' ')) {
        if (word.empty()) continue;
        if (column != 0 && column + 1 + word.size() > width) {
            lines += '\n';
            column = 0;
        }
        const std::size_t gap = column == 0 ? indent : 1;
        lines.append(gap, ' ').append(word);
        column += gap + word.size();
    }
    if (column != 0) lines += '\n';
    return lines;
}

std::string abridged(std::string_view text, std::size_t most) {
    if (text.size() <= most) return std::string(text);
    const auto character_at = [&](std::size_t at) {
        while (at > 0 && (text[at] & 0xc0) == 0x80) --at;
        return at;
    };
    return fmt::format("{}...{}", text.substr(0, character_at(most / 2)),
                       text.substr(character_at(text.size() - most / 2)));
}

std::string counted(std::size_t count, std::string_view one, std::string_view several) {
    return fmt::format("{} {}", count, count == 1 ? one : several);
}

std::string format_bytes(std::uint64_t bytes) {
    constexpr std::array units{"bytes", "KiB", "MiB", "GiB", "TiB"};
    auto amount = static_cast<double>(bytes);
    std::size_t unit = 0;
    for (; amount >= 1024 && unit + 1 < units.size(); ++unit) amount /= 1024;
    return fmt::format("{:.4g} {}", amount, units.at(unit));
}

std::string shell_word(std::string_view word) {
    constexpr std::string_view safe =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=:,./";
    if (word.find_first_not_of(safe) == std::string_view::npos) return std::string(word);
    std::string quoted = "'";
    for (const char c : word) quoted += c == '\'' ? "'\\''" : std::string(1, c);
    return quoted + "'";
}

std::string digest(std::string_view data) {
    const XXH128_hash_t hash = XXH3_128bits(data.data(), data.size());
    return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string format_time(Milliseconds time) {
    const double ms = time.count();
    if (ms >= 999.5) return fmt::format("{:.2f} s", ms / 1000);
    const int decimals =
        3 - static_cast<int>(ms >= 0.9995) - static_cast<int>(ms >= 9.995) - static_cast<int>(ms >= 99.95);
    return fmt::format("{:.{}f} ms", ms, decimals);
}

std::string csv_text(std::string_view text) {
    const bool like_formula =
        !text.empty() && std::string_view("=+-@\t\r").find(text[0]) != std::string_view::npos;
    std::string cell = like_formula ? "\"'" : "\"";
    for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
    return cell + '"';
}

std::string format_rate(double amount, std::string_view unit) {
    std::string_view prefixes = "MGT";
    for (amount /= 1e6; amount >= 999.5 && prefixes.size() > 1; amount /= 1000) prefixes.remove_prefix(1);
    return fmt::format("{:.3g} {}{}", amount, prefixes.front(), unit);
}

}  // namespace klens
