#include "filter/code_patterns.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace klens {
namespace {

bool starts_with(TokenSpan code, Names words) {
    return code.size() >= words.size() && std::equal(words.begin(), words.end(), code.begin());
}

bool holds(TokenSpan code, Names words) {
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

bool is_across(std::string_view name) {
    return measure_named(name, 1) == Measure::Width || measure_named(name, 1) == Measure::Pitch;
}

/// Whether `<`, `>` or `>=` is followed by something that holds the measure.
bool compares_with(TokenSpan code, Measure measure) {
    for (std::size_t i = 1; i < code.size(); ++i) {
        const bool compared = is_among(code[i - 1], {"<", ">", ">="});
        const bool queried = code[i] == (measure == Measure::Width ? "get_image_width" : "get_image_height");
        if (compared && (queried || (measure == Measure::Width ? is_across(code[i])
                                                               : measure_named(code[i], 1) == measure)))
            return true;
    }
    return false;
}

bool loops_over(TokenSpan code, Measure measure) {
    for (; !code.empty(); code = code.subspan(1)) {
        if (code[0] != "for") continue;
        const auto end = std::ranges::find(code, ")");
        if (compares_with({code.begin(), end}, measure)) return true;
    }
    return false;
}

/// The bracket that `code` starts with, up to its partner; empty if it starts with another token.
TokenSpan bracketed(TokenSpan code, std::string_view open, std::string_view close) {
    if (!starts_with(code, {open})) return {};
    std::size_t i = 0;
    for (int depth = 0; i < code.size() && (i == 0 || depth > 0); ++i)
        depth += static_cast<int>(code[i] == open) - static_cast<int>(code[i] == close);
    return code.first(i);
}

/// Whether the pointer has a subscript that ends in one of `offsets`, as in `[i + 2]`.
bool has_offset(TokenSpan code, std::string_view pointer, Names offsets) {
    for (; !code.empty(); code = code.subspan(1)) {
        const TokenSpan subscript = code[0] == pointer ? bracketed(code.subspan(1), "[", "]") : TokenSpan();
        if (subscript.size() > 3 && subscript.last(3)[0] == "+" && is_among(subscript.last(2)[0], offsets))
            return true;
    }
    return false;
}

/// Whether the pointer is the last argument of one of `functions`.
bool is_passed_to(TokenSpan code, std::string_view pointer, Names functions) {
    for (; !code.empty(); code = code.subspan(1)) {
        if (is_among(code[0], functions) && holds(bracketed(code.subspan(1), "(", ")"), {pointer}))
            return true;
    }
    return false;
}

/// The variable that gets the likes of get_global_id(0), perhaps through a cast; empty if there is none.
std::string_view holder_of(TokenSpan code, std::string_view function, std::string_view axis) {
    for (std::size_t i = 1; i < code.size(); ++i) {
        if (code[i] != "=") continue;
        TokenSpan value = code.subspan(i + 1);
        value = value.subspan(bracketed(value, "(", ")").size());
        if (starts_with(value, {function, "(", axis})) return code[i - 1];
    }
    return "";
}

bool counts_rows_first(TokenSpan code) {
    const std::string_view first = holder_of(code, "get_global_id", "0");
    const std::string_view second = holder_of(code, "get_global_id", "1");
    if (first.empty() || second.empty()) return false;
    const auto times_width = [&](std::string_view name) {
        for (std::size_t i = 1; i + 1 < code.size(); ++i) {
            const auto pairs = [&](std::string_view a, std::string_view b) {
                return a == name && is_across(b);
            };
            if (code[i] == "*" && (pairs(code[i - 1], code[i + 1]) || pairs(code[i + 1], code[i - 1])))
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

/// The whole number that `code` starts with, perhaps in brackets or by way of a variable; or 0.
int constant_at(TokenSpan code, TokenSpan whole) {
    while (starts_with(code, {"("})) code = code.subspan(1);
    if (code.empty()) return 0;
    std::string_view word = code[0];
    for (; whole.size() > 3; whole = whole.subspan(1)) {
        if (starts_with(whole, {code[0], "="}) && is_among(whole[3], {";", ","})) word = whole[2];
    }
    const double number = parse_number(word.substr(0, word.find_first_of("UL"))).value_or(0);
    return number >= 1 && number <= 4096 ? static_cast<int>(number) : 0;
}

/// What get_group_id(axis) is multiplied by, or 1.
int group_factor(TokenSpan code, std::string_view axis) {
    const std::string_view holder = holder_of(code, "get_group_id", axis);
    for (std::size_t i = 2; i + 5 < code.size(); ++i) {
        const bool calls = starts_with(code.subspan(i), {"get_group_id", "(", axis});
        if (!calls && code[i] != holder) continue;
        const TokenSpan after = code.subspan(i + (calls ? 4 : 1));
        const int next = constant_at(after.subspan(1), code);
        const bool in_product = after[0] == "," && is_among(code[i - 2], {"mad24", "mul24"});
        if (next != 0 && (after[0] == "*" || in_product)) return next;
        if (next != 0 && next <= 10 && after[0] == "<<") return 1 << next;
        if (const int before = constant_at(code.subspan(i - 2, 1), code); before != 0 && code[i - 1] == "*")
            return before;
    }
    return 1;
}

}  // namespace

KernelCode::KernelCode(const KernelOutline& kernel) : own(words_of(kernel.code, "\n")), all(own) {
    std::ranges::copy(words_of(kernel.helper_code, "\n"), std::back_inserter(all));
}

bool KernelCode::mentions(Names words) const {
    return std::ranges::find_first_of(all, words) != all.end();
}

bool is_among(std::string_view word, Names words) {
    return std::ranges::find(words, word) != words.end();
}

bool has_part(std::string_view name, Names parts) {
    return std::ranges::any_of(parts,
                               [&](std::string_view part) { return contains_ignoring_case(name, part); });
}

Measure measure_named(std::string_view name, int components) {
    if (components == 2 && is_called(name, {"size", "dim", "dims", "dimensions", "resolution"}))
        return Measure::Size;
    if (components != 1) return Measure::None;
    if (is_called(name, {"width", "w", "ww", "cols", "columns"})) return Measure::Width;
    if (is_called(name, {"pitch", "stride"})) return Measure::Pitch;
    if (is_called(name, {"height", "h", "hh", "rows"})) return Measure::Height;
    if (is_called(name, {"channels", "chans", "cn", "components", "bpp", "bytesperpixel"}))
        return Measure::Channels;
    return is_called(name, {"n", "size", "length", "count", "pixels", "pixelcount", "totalpixels"})
               ? Measure::Area
               : Measure::None;
}

int channels_of(const KernelOutline& kernel, TokenSpan code, std::string_view pointer) {
    if (is_passed_to(code, pointer,
                     {"vload4", "vstore4", "vload_half4", "vstore_half4", "vloada_half4", "vstorea_half4"}))
        return 4;
    if (is_passed_to(code, pointer, {"vload3", "vstore3", "vload_half3", "vstore_half3"})) return 3;
    const bool is_told = std::ranges::any_of(kernel.arguments, [](const ArgumentOutline& argument) {
        return measure_named(argument.name, 1) == Measure::Channels;
    });
    if (!has_offset(code, pointer, {"2", "c", "ch", "chan", "channel", "color", "colour"}) &&
        !(is_told && has_offset(code, pointer, {"i", "k"})))
        return 1;
    const auto multiplies_by = [&](std::string_view n) {
        return holds(code, {"*", n}) || holds(code, {"*=", n}) || holds(code, {n, "*"});
    };
    const bool by_four = multiplies_by("4") || holds(code, {"<<", "2"});
    if (is_told || (by_four && (!multiplies_by("3") || has_offset(code, pointer, {"3"})))) return 4;
    return multiplies_by("3") ? 3 : 1;
}

bool unpacks_bytes(TokenSpan code) {
    // The last is as_uchar4(), which is a macro.
    return holds(code, {">>", "16"}) || holds(code, {"<<", "16"}) || holds(code, {",", "uchar4", ")"});
}

Coverage coverage_of(const KernelCode& kernel) {
    const auto asks_for = [](TokenSpan code, std::string_view axis) {
        return holds(code, {"get_global_id", "(", axis}) || holds(code, {"get_group_id", "(", axis});
    };
    const TokenSpan code = asks_for(kernel.own, "0") ? kernel.own : kernel.all;
    if (counts_rows_first(code)) return Coverage::Transposed;
    if (!asks_for(code, "0") || asks_for(code, "1")) return Coverage::Grid;
    if (holds(kernel.own, {"%"})) return Coverage::Pixels;
    if (loops_over(kernel.own, Measure::Width)) return Coverage::Rows;
    return loops_over(kernel.own, Measure::Height) ? Coverage::Columns : Coverage::Pixels;
}

bool may_check_bounds(const KernelCode& code) {
    return compares_with(code.all, Measure::Height) || compares_with(code.all, Measure::Area) ||
           code.mentions({"get_image_dim"});
}

bool loops_over_half(TokenSpan code, std::string_view name) {
    for (; !code.empty(); code = code.subspan(1)) {
        const TokenSpan head = code[0] == "for" ? bracketed(code.subspan(1), "(", ")") : TokenSpan();
        if (holds(head, {"-", name}) && (holds(head, {name, "/", "2"}) || holds(head, {"=", "-", name})))
            return true;
    }
    return false;
}

bool strides_by_height(TokenSpan code) {
    for (std::size_t i = 1; i + 1 < code.size(); ++i) {
        const auto pairs = [](std::string_view a, std::string_view b) {
            return measure_named(a, 1) == Measure::Height && !is_across(b);
        };
        if (code[i] == "*" && (pairs(code[i - 1], code[i + 1]) || pairs(code[i + 1], code[i - 1])))
            return true;
    }
    return false;
}

bool uses_third_axis(TokenSpan code) {
    return holds(code, {"get_global_id", "(", "2"}) || holds(code, {"get_group_id", "(", "2"});
}

bool checks_bounds(TokenSpan code) {
    return compares_with(code, Measure::Height);
}

std::optional<Size> assumed_group(TokenSpan code) {
    const Size group{group_factor(code, "0"), group_factor(code, "1")};
    constexpr std::size_t largest = 1024;
    return group.area() > 1 && group.area() <= largest ? std::optional(group) : std::nullopt;
}

}  // namespace klens
