#include "device/build_log.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "support/text.hpp"

namespace klens {
namespace {

struct PlacedLine {
    std::string_view file;
    long number = 0;
    std::string_view text;
};

/// Each line's place by the #line directives. Those, and the lines before the first, have no file.
std::vector<PlacedLine> placed_lines(std::string_view source) {
    std::vector<PlacedLine> lines;
    PlacedLine next;
    for (const std::string_view text : lines_of(source)) {
        const std::size_t quote = text.find('"');
        if (text.starts_with("#line ") && quote != std::string_view::npos) {
            next = {
                text.substr(quote + 1, text.rfind('"') - quote - 1),
                static_cast<long>(std::clamp(parse_number(text.substr(6, quote - 6)).value_or(1), 1.0, 1e9))};
            lines.emplace_back();
        } else {
            lines.push_back({next.file, next.number++, text});
        }
    }
    return lines;
}

/// NVIDIA's compiler ignores #line, and names places as "<kernel>:LINE".
std::string with_source_location(std::string_view message, const std::vector<PlacedLine>& lines) {
    constexpr std::string_view marker = "<kernel>:";
    const std::size_t at = message.find(marker);
    if (at == std::string_view::npos) return std::string(message);
    const std::string_view rest = message.substr(at + marker.size());
    const std::string_view digits = rest.substr(0, rest.find_first_not_of("0123456789"));
    const double number = parse_number(digits).value_or(0);
    if (number < 1 || number > static_cast<double>(lines.size())) return std::string(message);
    const PlacedLine& line = lines[static_cast<std::size_t>(number) - 1];
    if (line.file.empty()) return std::string(message);
    return fmt::format("{}{}:{}{}", message.substr(0, at), line.file, line.number,
                       rest.substr(digits.size()));
}

/// The line, and under it a caret at the column that starts `rest`, if one does.
std::string quoted_with_caret(std::string_view line, std::string_view rest) {
    const std::string_view shown = trim(line);
    const double column = parse_number(rest.substr(0, rest.find_first_not_of("0123456789"))).value_or(0);
    const double before = column - 1 - static_cast<double>(shown.data() - line.data());
    if (before < 0 || before > static_cast<double>(shown.size())) return fmt::format("    {}", shown);
    std::string indent;
    for (const char c : shown.substr(0, static_cast<std::size_t>(before))) {
        const bool continues_character = (static_cast<unsigned char>(c) & 0xC0U) == 0x80U;
        if (!continues_character) indent += c == '\t' ? '\t' : ' ';
    }
    return fmt::format("    {}\n    {}^", shown, indent);
}

}  // namespace

std::string_view source_line(std::string_view source, std::string_view file_name, long number) {
    for (const PlacedLine& line : placed_lines(source)) {
        const bool named = line.file.substr(line.file.rfind('/') + 1) == file_name;
        if (named && line.number == number && !trim(line.text).empty()) return trim(line.text);
    }
    return "";
}

std::vector<std::string> files_in(std::string_view source) {
    std::vector<std::string> files;
    for (const PlacedLine& line : placed_lines(source)) {
        if (!line.file.empty() && std::ranges::count(files, line.file) == 0) files.emplace_back(line.file);
    }
    return files;
}

std::string file_in_source(std::string_view source, std::string_view file) {
    constexpr long most_lines = 1'000'000;
    std::vector<std::string> lines;
    for (const PlacedLine& line : placed_lines(source)) {
        if (line.file != file || line.number > most_lines || line.text.empty()) continue;
        lines.resize(std::max<std::size_t>(lines.size(), line.number));
        lines[line.number - 1] = line.text;
    }
    return join(lines, "\n");
}

std::string readable_log(std::string_view log, std::string_view source) {
    if (log.empty()) return "";
    const std::vector<PlacedLine> lines = placed_lines(source);
    const std::vector<std::string_view> messages = lines_of(log);
    std::vector<std::string> result;
    for (std::size_t i = 0; i < messages.size(); ++i) {
        const std::string message = result.emplace_back(with_source_location(messages[i], lines));
        const auto named = std::ranges::find_if(lines, [&](const PlacedLine& line) {
            return !line.file.empty() && !trim(line.text).empty() &&
                   message.find(line.file) != std::string::npos &&
                   message.find(fmt::format("{}:{}:", line.file, line.number)) != std::string::npos;
        });
        // Some compilers quote the line themselves.
        if (named == lines.end() || (i + 1 < messages.size() && trim(messages[i + 1]) == trim(named->text)))
            continue;
        const std::string place = fmt::format("{}:{}:", named->file, named->number);
        result.push_back(quoted_with_caret(
            named->text, std::string_view(message).substr(message.find(place) + place.size())));
    }

    return join(result, "\n");
}

AssemblerReport split_assembler_report(std::string_view log, std::string_view kernel) {
    AssemblerReport report;
    std::vector<std::string> rest;
    bool of_kernel = false;
    for (const std::string_view line : lines_of(log)) {
        const auto number_before = [&](std::string_view words, std::optional<std::size_t>& number) {
            const std::size_t at = line.find(words);
            if (!of_kernel || at == std::string_view::npos) return;
            const std::string_view head = line.substr(0, at);
            if (const auto found = parse_number(head.substr(head.rfind(' ') + 1)))
                number = static_cast<std::size_t>(*found);
        };
        if (line.find("Function properties for ") != std::string_view::npos)
            of_kernel = line.ends_with(fmt::format(" {}", kernel));
        number_before(" bytes spill stores", report.spill_bytes);
        number_before(" registers", report.registers);
        // The last is said of every kernel.
        const bool is_report = line.starts_with("ptxas info") ||
                               line.find(" bytes spill stores") != std::string_view::npos ||
                               line.find("so overriding noinline attribute") != std::string_view::npos;
        if (!is_report) rest.emplace_back(line);
    }
    report.rest = trim(join(rest, "\n"));
    return report;
}

}  // namespace klens
