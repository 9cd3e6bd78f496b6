#include "filter/table_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "filter/cube.hpp"
#include "support/os.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

/// As C or a spreadsheet writes it.
std::optional<double> table_number(std::string_view word) {
    if (lowercase(word).starts_with("0x")) {
        std::uint64_t whole = 0;
        const auto [end, error] = std::from_chars(word.data() + 2, word.data() + word.size(), whole, 16);
        return error == std::errc() && end == word.data() + word.size() ? std::optional<double>(whole)
                                                                        : std::nullopt;
    }
    return parse_number(word.ends_with('f') ? word.substr(0, word.size() - 1) : word);
}

/// Without its comment. Throws Error for what would shift or split the numbers unnoticed.
std::string_view checked_row(std::string_view line, std::size_t number) {
    const std::string_view comment = line.substr(std::min({line.find('#'), line.find("//"), line.size()}));
    for (const char* error : {"#DIV/0", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"}) {
        if (comment.starts_with(error))
            throw Error(fmt::format("line {} holds the spreadsheet error {}", number, error));
    }
    const std::string_view row = trim(line.substr(0, line.size() - comment.size()));
    const bool is_blank = row.find_first_not_of(",; \t") == std::string_view::npos;
    if (!is_blank && (row.find_first_of(",;") == 0 || row.find(",,") != std::string_view::npos ||
                      row.find(";;") != std::string_view::npos))
        throw Error(fmt::format("line {} has an empty cell", number));
    const std::vector<std::string_view> cells = words_of(row, ";\t");
    const auto has_decimal_comma = [](std::string_view cell) {
        return words_of(cell, ",").size() == 2 && cell.find(", ") == std::string_view::npos;
    };
    if (cells.size() > 1 && std::ranges::any_of(cells, has_decimal_comma))
        throw Error(fmt::format("line {} has decimal commas; write decimals with a point", number));
    return row;
}

NumberArray parse_rows(const std::string& text) {
    NumberArray table{{Scalar::Float, 1, 8}};
    std::size_t line_number = 0;
    std::size_t columns = 0;
    bool is_ragged = false;
    for (std::string_view line : lines_of(text)) {
        ++line_number;
        line = checked_row(line, line_number);
        const std::vector<std::string_view> words = words_of(line, " \t,;\"[]{}");
        for (const std::string_view word : words) {
            const std::optional<double> number = table_number(word);
            if (!number)
                throw Error(fmt::format("line {}: '{}' is not a number; start a heading with #", line_number,
                                        word.substr(0, 40)));
            table.numbers.push_back(*number);
        }
        if (table.numbers.size() > max_array_length)
            throw Error(fmt::format("it holds over {} numbers", max_array_length));
        if (columns == 0) columns = words.size();
        is_ragged = is_ragged || (!words.empty() && words.size() != columns);
    }
    if (table.numbers.empty()) throw Error("it holds no numbers");
    table.shape = {table.numbers.size()};
    if (!is_ragged && columns > 1 && columns < table.numbers.size())
        table.shape = {table.numbers.size() / columns, columns};
    return table;
}

NumberArray lattice_of(const std::vector<float>& cube) {
    const auto side = static_cast<std::size_t>(cube.at(1));
    if (side == 0 || cube[0] != 0) throw Error("only a .cube file with a 3D table alone can be a table");
    return {{},
            {side, side, side, 3},
            {cube.end() - static_cast<std::ptrdiff_t>(3 * side * side * side), cube.end()}};
}

}  // namespace

NumberArray parse_table(std::string_view content) {
    return is_npy(content) ? decode_npy(content) : parse_rows(plain_text(content));
}

AttachmentRef load_table(const std::filesystem::path& path) {
    const std::string content = read_file(path, 16 * max_array_length);
    NumberArray table;
    try {
        table = lowercase(path.extension().string()) == ".cube" ? lattice_of(parse_cube(content))
                                                                : parse_table(content);
    } catch (const Error& error) {
        throw Error(fmt::format("cannot use {}: {}", path.string(), error.what()));
    }
    const std::size_t count = table.numbers.size();
    const std::size_t rows = table.shape.size() > 1 ? table.shape[0] : 1;
    return std::make_shared<const Attachment>(
        Attachment{.text = std::filesystem::absolute(path).string(),
                   .digest = digest(content),
                   .numbers = std::move(table.numbers),
                   .shape = std::move(table.shape),
                   .facts = {{"length", count}, {"height", rows}, {"width", count / rows}}});
}

}  // namespace klens
