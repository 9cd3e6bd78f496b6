#include "filter/tunable.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "filter/annotation.hpp"
#include "klens/error.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

int constant_from(std::string_view text) {
    const std::optional<double> number = parse_number(text);
    if (!number || *number != std::floor(*number) || std::abs(*number) > 1e9)
        throw Error(fmt::format("@tune takes whole numbers, not '{}'", text));
    return static_cast<int>(*number);
}

}  // namespace

std::string Tuning::text() const {
    std::vector<std::string> parts;
    for (const auto& [name, value] : constants) parts.push_back(fmt::format("{}={}", name, value));
    for (const auto& [name, shape] : groups)
        parts.push_back(fmt::format("{} {}x{}", name, shape.width, shape.height));
    return parts.empty() ? "as written" : join(parts);
}

void add_tunable(std::vector<Tunable>& tunables, const std::string& name, std::string_view value,
                 std::string_view comment) {
    const std::vector<std::string> listed = parse_annotation(comment).attributes.at(0).arguments;
    if (name.empty() || listed.empty())
        throw Error("write a tunable constant on one line, as in: #define ROWS 4  //: @tune(1, 2, 4, 8)");
    Tunable next{name, constant_from(value)};
    for (const std::string& choice : listed) next.choices.push_back(constant_from(choice));
    if (std::ranges::count(next.choices, next.value) == 0) next.choices.push_back(next.value);
    // A header may have been included twice.
    const auto earlier = std::ranges::find(tunables, name, &Tunable::name);
    if (earlier == tunables.end()) {
        tunables.push_back(std::move(next));
    } else if (earlier->value != next.value || earlier->choices != next.choices) {
        throw Error(fmt::format("{} is declared tunable twice", name));
    }
}

}  // namespace klens
