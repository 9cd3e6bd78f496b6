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

Tunable read_tunable(const Token& directive, const Token& comment, std::string_view source) {
    const std::vector<std::string_view> words = words_of(directive.text, " \t");
    const std::vector<std::string> listed = parse_annotation(comment.text).attributes.at(0).arguments;
    if (directive.kind != TokenKind::Directive || directive.line != comment.line || words.size() != 3 ||
        words[0] != "define" || listed.empty())
        throw Error("write a tunable constant on one line, as in: #define ROWS 4  //: @tune(1, 2, 4, 8)");
    const auto begin = static_cast<std::size_t>(words[2].data() - source.data());
    Tunable tunable{std::string(words[1]), constant_from(words[2]), {}, {begin, begin + words[2].size()}};
    for (const std::string& choice : listed) tunable.choices.push_back(constant_from(choice));
    if (std::ranges::count(tunable.choices, tunable.value) == 0) tunable.choices.push_back(tunable.value);
    return tunable;
}

}  // namespace

std::string Tuning::text() const {
    std::vector<std::string> parts;
    for (const auto& [name, value] : constants) parts.push_back(fmt::format("{}={}", name, value));
    for (const auto& [name, shape] : groups)
        parts.push_back(fmt::format("{} {}x{}", name, shape.width, shape.height));
    return parts.empty() ? "as written" : join(parts);
}

std::vector<Tunable> take_tunables(std::vector<Token>& tokens, std::string_view source) {
    const auto declares = [](const Token& token) {
        return token.kind == TokenKind::Annotation && token.text.starts_with("@tune");
    };
    std::vector<Tunable> tunables;
    for (std::size_t i = 1; i < tokens.size(); ++i) {
        if (!declares(tokens[i])) continue;
        try {
            Tunable next = read_tunable(tokens[i - 1], tokens[i], source);
            // A header may have been included twice.
            const auto earlier = std::ranges::find(tunables, next.name, &Tunable::name);
            if (earlier != tunables.end() &&
                (earlier->value != next.value || earlier->choices != next.choices))
                throw Error(fmt::format("{} is declared tunable twice", next.name));
            tunables.push_back(std::move(next));
        } catch (const Error& error) {
            throw Error(fmt::format("{}: {}", tokens[i].place(), error.what()));
        }
    }
    std::erase_if(tokens, declares);
    return tunables;
}

}  // namespace klens
