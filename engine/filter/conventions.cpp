#include "filter/conventions.hpp"

#include <algorithm>
#include <initializer_list>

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

/// `rest` follows a pointer's name, as in `[i].x += 1`.
bool is_assignment(Code rest) {
    if (!starts_with(rest, {"["})) return false;
    std::size_t i = 0;
    for (int depth = 0; i < rest.size() && (i == 0 || depth > 0); ++i)
        depth += static_cast<int>(rest[i].is("[")) - static_cast<int>(rest[i].is("]"));
    if (i + 1 < rest.size() && rest[i].is(".")) i += 2;
    if (i < rest.size() && std::string_view("+-*/&|^").find(rest[i].text) != std::string_view::npos) ++i;
    return starts_with(rest.subspan(i), {"="}) && !starts_with(rest.subspan(i), {"=", "="});
}

}  // namespace

Measure measure_named(std::string_view name, int components) {
    if (components == 2 && is_called(name, {"size", "dim", "dims", "dimensions", "resolution"}))
        return Measure::Size;
    if (components != 1) return Measure::None;
    if (is_called(name, {"width", "w", "cols", "columns", "pitch", "stride"})) return Measure::Width;
    if (is_called(name, {"height", "h", "rows"})) return Measure::Height;
    return is_called(name, {"n", "size", "length", "count", "pixels", "pixelcount", "totalpixels"})
               ? Measure::Area
               : Measure::None;
}

bool writes_through(const KernelOutline& kernel, std::string_view pointer) {
    const Code code = kernel.code;
    for (std::size_t i = 0; i < code.size(); ++i) {
        if (code[i].is(pointer) && is_assignment(code.subspan(i + 1))) return true;
    }
    return std::ranges::any_of(Names{"out", "dst", "dest", "result"},
                               [&](std::string_view part) { return contains_ignoring_case(pointer, part); });
}

Coverage coverage_of(const KernelOutline& kernel, std::span<const Token> file) {
    const auto asks_for = [](Code code, std::string_view axis) {
        return holds(code, {"get_global_id", "(", axis}) || holds(code, {"get_group_id", "(", axis});
    };
    const Code code = asks_for(kernel.code, "0") ? Code(kernel.code) : file;
    if (!asks_for(code, "0") || asks_for(code, "1")) return Coverage::Grid;
    if (holds(kernel.code, {"%"})) return Coverage::Pixels;
    if (loops_over(kernel.code, Measure::Width)) return Coverage::Rows;
    return loops_over(kernel.code, Measure::Height) ? Coverage::Columns : Coverage::Pixels;
}

std::optional<Size> unguarded_group(const KernelOutline& kernel) {
    if (compares_with(kernel.code, Measure::Height)) return std::nullopt;
    for (Code rest = kernel.head; rest.size() > 4; rest = rest.subspan(1)) {
        const auto side = [&](std::size_t i) {
            return static_cast<int>(std::clamp(parse_number(rest[i].text).value_or(1), 1.0, 4096.0));
        };
        if (rest[0].is("reqd_work_group_size")) return Size{side(2), side(4)};
    }
    return std::nullopt;
}

}  // namespace klens
