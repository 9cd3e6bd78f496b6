#include "filter/binding_heuristics.hpp"

#include <algorithm>
#include <initializer_list>

#include "filter/calls.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

using Code = std::span<const Token>;
using Names = std::initializer_list<std::string_view>;

bool starts_with(Code code, Names words) {
    return code.size() >= words.size() &&
           std::equal(words.begin(), words.end(), code.begin(),
                      [](std::string_view word, const Token& token) { return token.is(word); });
}

bool holds(Code code, Names words) {
    for (; !code.empty(); code = code.subspan(1)) {
        if (starts_with(code, words)) return true;
    }
    return false;
}

/// Whether it is one of `stems`, perhaps after the likes of `uiImage`, `src_` and `num`.
bool is_called(std::string_view name, Names stems) {
    std::string plain = lowercase(name);
    std::erase(plain, '_');
    for (const std::string_view type : {"", "i", "n", "u", "ui", "num"}) {
        for (const std::string_view owner : {"", "image", "img", "im", "frame", "src", "source", "dst",
                                             "dest", "in", "out", "input", "output"}) {
            for (const std::string_view stem : stems) {
                if (plain == std::string(type).append(owner).append(stem)) return true;
            }
        }
    }
    return false;
}

/// Whether `<`, `>` or `>=` is followed by something that holds the measure.
bool compares_with(Code code, Measure measure) {
    for (std::size_t i = 1; i < code.size(); ++i) {
        const bool compared = code[i - 1].is("<") || code[i - 1].is(">") ||
                              (i > 1 && starts_with(code.subspan(i - 2), {">", "="}));
        const bool queried = code[i].is(measure == Measure::Width ? "get_image_width" : "get_image_height");
        if (compared && (queried || measure_named(code[i].text, 1) == measure)) return true;
    }
    return false;
}

bool loops_over(Code code, Measure measure) {
    for (; !code.empty(); code = code.subspan(1)) {
        if (!code[0].is("for")) continue;
        const auto end = std::ranges::find_if(code, [](const Token& token) { return token.is(")"); });
        if (compares_with({code.begin(), end}, measure)) return true;
    }
    return false;
}

/// The bracket that `code` starts with, up to its partner; empty if it starts with another token.
Code bracketed(Code code, std::string_view open, std::string_view close) {
    if (!starts_with(code, {open})) return {};
    std::size_t i = 0;
    for (int depth = 0; i < code.size() && (i == 0 || depth > 0); ++i)
        depth += static_cast<int>(code[i].is(open)) - static_cast<int>(code[i].is(close));
    return code.first(i);
}

bool is_one_of(const Token& token, Names words) {
    return std::ranges::any_of(words, [&](std::string_view word) { return token.is(word); });
}

/// Whether the pointer has a subscript that ends in one of `offsets`, as in `[i + 2]`.
bool has_offset(Code code, std::string_view pointer, Names offsets) {
    for (; !code.empty(); code = code.subspan(1)) {
        const Code subscript = code[0].is(pointer) ? bracketed(code.subspan(1), "[", "]") : Code();
        if (subscript.size() > 3 && subscript.last(3)[0].is("+") && is_one_of(subscript.last(2)[0], offsets))
            return true;
    }
    return false;
}

/// Whether the pointer is the last argument of one of `functions`.
bool is_passed_to(Code code, std::string_view pointer, Names functions) {
    for (; !code.empty(); code = code.subspan(1)) {
        if (is_one_of(code[0], functions) && holds(bracketed(code.subspan(1), "(", ")"), {pointer}))
            return true;
    }
    return false;
}

bool has_part(std::string_view name, Names parts) {
    return std::ranges::any_of(parts,
                               [&](std::string_view part) { return contains_ignoring_case(name, part); });
}

/// `rest` follows a pointer's name, as in `[i].x += 1`.
bool is_assignment(Code rest) {
    std::size_t i = bracketed(rest, "[", "]").size();
    if (i == 0) return false;
    if (i + 1 < rest.size() && rest[i].is(".")) i += 2;
    if (i < rest.size() && std::string_view("+-*/&|^").find(rest[i].text) != std::string_view::npos) ++i;
    return starts_with(rest.subspan(i), {"="}) && !starts_with(rest.subspan(i), {"=", "="});
}

/// The variable that gets the likes of get_global_id(0), perhaps through a cast; empty if there is none.
std::string_view holder_of(Code code, std::string_view function, std::string_view axis) {
    for (std::size_t i = 1; i < code.size(); ++i) {
        if (!code[i].is("=")) continue;
        Code value = code.subspan(i + 1);
        value = value.subspan(bracketed(value, "(", ")").size());
        if (starts_with(value, {function, "(", axis})) return code[i - 1].text;
    }
    return "";
}

bool counts_rows_first(Code code) {
    const std::string_view first = holder_of(code, "get_global_id", "0");
    const std::string_view second = holder_of(code, "get_global_id", "1");
    if (first.empty() || second.empty()) return false;
    const auto times_width = [&](std::string_view name) {
        for (std::size_t i = 1; i + 1 < code.size(); ++i) {
            const auto pairs = [&](const Token& a, const Token& b) {
                return a.is(name) && measure_named(b.text, 1) == Measure::Width;
            };
            if (code[i].is("*") && (pairs(code[i - 1], code[i + 1]) || pairs(code[i + 1], code[i - 1])))
                return true;
        }
        return false;
    };
    // How they are used counts for more than what they are called.
    if (times_width(first) != times_width(second)) return times_width(first);
    const auto is_coordinate_pair = [&](std::string_view x, std::string_view y) {
        return holds(code, {"int2", ")", "(", x, ",", y}) || holds(code, {"{", x, ",", y, "}"});
    };
    if (is_coordinate_pair(first, second) != is_coordinate_pair(second, first))
        return is_coordinate_pair(second, first);
    return measure_named(holder_of(code, "get_global_size", "0"), 1) == Measure::Height ||
           (is_called(first, {"y", "row"}) && is_called(second, {"x", "col", "column"}));
}

}  // namespace

Measure measure_named(std::string_view name, int components) {
    if (components == 2 && is_called(name, {"size", "dim", "dims", "dimensions", "resolution"}))
        return Measure::Size;
    if (components != 1) return Measure::None;
    if (is_called(name, {"width", "w", "ww", "cols", "columns", "pitch", "stride"})) return Measure::Width;
    if (is_called(name, {"height", "h", "hh", "rows"})) return Measure::Height;
    if (is_called(name, {"channels", "chans", "cn", "components", "bpp", "bytesperpixel"}))
        return Measure::Channels;
    return is_called(name, {"n", "size", "length", "count", "pixels", "pixelcount", "totalpixels"})
               ? Measure::Area
               : Measure::None;
}

bool writes_through(const KernelOutline& kernel, std::string_view pointer) {
    const Code code = kernel.code;
    for (std::size_t i = 0; i < code.size(); ++i) {
        if (code[i].is(pointer) && is_assignment(code.subspan(i + 1))) return true;
    }
    return has_part(pointer, {"out", "dst", "dest", "result"});
}

bool names_picture(std::string_view name, bool of_bytes) {
    if (has_part(name,
                 {"mask", "kern", "weight", "coef", "matrix", "lut", "table", "hist", "sum", "temp", "tmp"}))
        return false;
    return of_bytes || lowercase(name).starts_with("in") || lowercase(name).ends_with("in") ||
           has_part(name,
                    {"input", "src", "source", "image", "img", "pixel", "out", "dst", "dest", "result"});
}

int channels_of(const KernelOutline& kernel, std::string_view pointer) {
    const Code code = kernel.code;
    if (is_passed_to(code, pointer, {"vload4", "vstore4"})) return 4;
    if (is_passed_to(code, pointer, {"vload3", "vstore3"})) return 3;
    const bool is_told = std::ranges::any_of(kernel.arguments, [](const ArgumentOutline& argument) {
        return measure_named(argument.code.back().text, 1) == Measure::Channels;
    });
    if (!has_offset(code, pointer, {"2", "c", "ch", "chan", "channel", "color", "colour"}) &&
        !(is_told && has_offset(code, pointer, {"i", "k"})))
        return 1;
    const auto multiplies_by = [&](std::string_view n) {
        return holds(code, {"*", n}) || holds(code, {"*", "=", n}) || holds(code, {n, "*"});
    };
    const bool by_four = multiplies_by("4") || holds(code, {"<", "<", "2"});
    if (is_told || (by_four && (!multiplies_by("3") || has_offset(code, pointer, {"3"})))) return 4;
    return multiplies_by("3") ? 3 : 1;
}

bool unpacks_bytes(const KernelOutline& kernel) {
    const Code code = kernel.code;
    return holds(code, {">", ">", "16"}) || holds(code, {"<", "<", "16"}) || holds(code, {"as_uchar4"});
}

bool knows_groups(const KernelOutline& kernel, std::span<const Token> file) {
    const auto tells = [](const Token& token) {
        return is_one_of(token,
                         {"get_local_id", "get_local_size", "get_group_id", "get_num_groups", "barrier"});
    };
    const auto shares = [](const Token& token) {
        return is_one_of(token, {"local", "__local", "reqd_work_group_size"});
    };
    return std::ranges::any_of(kernel.head, shares) || std::ranges::any_of(kernel.code, shares) ||
           reaches(kernel.code, file, tells);
}

bool is_named_again(const KernelOutline& kernel, std::span<const Token> file) {
    int count = 0;
    for (; !file.empty(); file = file.subspan(1))
        count += static_cast<int>(starts_with(file, {kernel.name.text, "("}));
    return count > 1;
}

Coverage coverage_of(const KernelOutline& kernel, std::span<const Token> file) {
    const auto asks_for = [](Code code, std::string_view axis) {
        return holds(code, {"get_global_id", "(", axis}) || holds(code, {"get_group_id", "(", axis});
    };
    const Code code = asks_for(kernel.code, "0") ? Code(kernel.code) : file;
    if (counts_rows_first(code)) return Coverage::Transposed;
    if (!asks_for(code, "0") || asks_for(code, "1")) return Coverage::Grid;
    if (holds(kernel.code, {"%"})) return Coverage::Pixels;
    if (loops_over(kernel.code, Measure::Width)) return Coverage::Rows;
    return loops_over(kernel.code, Measure::Height) ? Coverage::Columns : Coverage::Pixels;
}

bool checks_bounds(const KernelOutline& kernel) {
    return compares_with(kernel.code, Measure::Height);
}

std::optional<Size> required_group(const KernelOutline& kernel) {
    for (Code rest = kernel.head; rest.size() > 4; rest = rest.subspan(1)) {
        const auto side = [&](std::size_t i) {
            return static_cast<int>(std::clamp(parse_number(rest[i].text).value_or(1), 1.0, 4096.0));
        };
        if (rest[0].is("reqd_work_group_size")) return Size{side(2), side(4)};
    }
    return std::nullopt;
}

}  // namespace klens
