#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/time.hpp"

namespace klens {

std::string_view trim(std::string_view text);
std::string lowercase(std::string_view text);
/// To start a sentence with.
std::string capitalised(std::string text);
bool contains_ignoring_case(std::string_view text, std::string_view part);

/// The trimmed pieces of `text` between the separators that stand outside parentheses.
std::vector<std::string_view> split(std::string_view text, char separator);

/// The pieces of `text` that hold none of the `separators`; never an empty one.
std::vector<std::string_view> words_of(std::string_view text, std::string_view separators);

/// A text file's content without a byte-order mark, and with newlines alone to end its lines.
/// Throws Error if it cannot be UTF-8.
std::string plain_text(std::string_view content);

/// The pieces between newlines; always at least one.
std::vector<std::string_view> lines_of(std::string_view text);

/// The whole of `text` as a finite number with a decimal point, whatever the locale.
std::optional<double> parse_number(std::string_view text);

/// The likes of "30000/1001"; unset unless both parts are positive.
std::optional<double> parse_ratio(std::string_view text, char separator);

std::string join(const std::vector<std::string>& items, std::string_view separator = ", ");

/// `text` broken between words into indented lines of at most `width` columns, each with its newline.
std::string wrap(std::string_view text, std::size_t indent, std::size_t width);

/// `text`, with an ellipsis in place of its middle if it is longer than `most` bytes.
std::string abridged(std::string_view text, std::size_t most = 200);

/// For example "1 launch" and "2 launches".
std::string counted(std::size_t count, std::string_view one, std::string_view several);

/// For example "1.5 GiB".
std::string format_bytes(std::uint64_t bytes);

/// For example "12.5 GB/s", for the unit "B/s".
std::string format_rate(double amount, std::string_view unit);

/// Three significant digits, as in "0.412 ms".
std::string format_time(Milliseconds time);

/// A quoted cell, which a spreadsheet will not take for a formula.
std::string csv_text(std::string_view text);

/// `word`, quoted if a POSIX shell would not take it as it is.
std::string shell_word(std::string_view word);

/// 32 hexadecimal digits that identify `data`. Not for security.
std::string digest(std::string_view data);

}  // namespace klens
