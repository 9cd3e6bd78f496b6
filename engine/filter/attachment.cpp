#include "filter/attachment.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "image/decode.hpp"
#include "image/samples.hpp"
#include "klens/error.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

using Rows = std::vector<std::vector<double>>;

Rows read_rows(std::string_view text) {
    Rows rows;
    // Closing brackets end rows too, so that [[1, 2], [3, 4]] can be pasted.
    for (const std::string_view line : words_of(text, ";\n])}")) {
        std::vector<double> row;
        for (const std::string_view word : words_of(line, " ,\t\r[({")) {
            const std::size_t slash = word.find('/');
            const double number =
                parse_number(word.substr(0, slash)).value_or(NAN) /
                (slash == std::string_view::npos ? 1 : parse_number(word.substr(slash + 1)).value_or(NAN));
            if (!std::isfinite(static_cast<float>(number)))
                throw UsageError(fmt::format("'{}' is not a number", word));
            row.push_back(number);
        }
        if (!row.empty()) rows.push_back(std::move(row));
    }
    return rows;
}

Rows as_square(const std::vector<double>& numbers) {
    const auto side = std::lround(std::sqrt(numbers.size()));
    if (side * side != std::ssize(numbers)) {
        throw UsageError(
            fmt::format("{} numbers do not fill a square; end each row with ';'", numbers.size()));
    }
    Rows rows;
    for (auto row = numbers.begin(); row != numbers.end(); row += side) rows.emplace_back(row, row + side);
    return rows;
}

}  // namespace

AttachmentRef parse_matrix(std::string_view text) {
    Rows rows = read_rows(text);
    if (rows.empty()) throw UsageError("it has no numbers");
    const bool marks_rows = text.find(';') != std::string_view::npos || std::ranges::count(text, '[') > 1;
    if (rows.size() == 1 && !marks_rows) rows = as_square(rows[0]);

    Attachment matrix;
    std::vector<std::string> lines;
    double sum = 0;
    double magnitude = 0;
    for (const std::vector<double>& row : rows) {
        if (row.size() != rows[0].size()) {
            throw UsageError(fmt::format("row {} has {} numbers, and row 1 has {}", lines.size() + 1,
                                         row.size(), rows[0].size()));
        }
        lines.push_back(fmt::format("{}", fmt::join(row, " ")));
        for (const double number : row) {
            matrix.numbers.push_back(number);
            sum += number;
            magnitude += std::abs(number);
        }
    }
    if (matrix.numbers.size() > max_table_length)
        throw UsageError(fmt::format("it has over {} numbers", max_table_length));
    matrix.text = fmt::format("({}{})", join(lines, "; "), rows.size() == 1 && rows[0].size() > 1 ? ";" : "");
    matrix.digest = digest(matrix.text);
    matrix.shape = {rows.size(), rows[0].size()};
    // 0.1 + 0.2 - 0.3 is meant to be zero, and nobody wants to divide by what it is instead.
    matrix.facts = {{"width", static_cast<double>(rows[0].size())},
                    {"height", static_cast<double>(rows.size())},
                    {"sum", std::abs(sum) < 1e-12 * magnitude ? 0 : sum}};
    return std::make_shared<const Attachment>(std::move(matrix));
}

AttachmentRef load_picture_attachment(const std::filesystem::path& path) {
    Attachment file{.text = (is_sample(path) ? path : std::filesystem::absolute(path)).string(),
                    .picture = load_image(path)};
    const std::span<const std::byte> bytes = file.picture.bytes();
    file.digest = fmt::format("{}x{} {}", file.picture.size().width, file.picture.size().height,
                              digest({reinterpret_cast<const char*>(bytes.data()), bytes.size()}));
    return std::make_shared<const Attachment>(std::move(file));
}

}  // namespace klens
