#include "filter/annotation.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "klens/error.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

std::string take(std::string_view& rest, std::size_t length) {
    length = std::min(length, rest.size());
    std::string taken(trim(rest.substr(0, length)));
    rest = trim(rest.substr(length));
    return taken;
}

/// The comma-separated items in the bracket that `rest` starts with.
std::vector<std::string> take_list(std::string_view& rest, char open, char close) {
    if (!rest.starts_with(open)) return {};
    int depth = 0;
    for (std::size_t i = 0; i < rest.size(); ++i) {
        if (rest[i] == open) ++depth;
        if (rest[i] == close && --depth == 0) {
            const std::vector<std::string_view> items = split(rest.substr(1, i - 1), ',');
            take(rest, i + 1);
            return {items.begin(), items.end()};
        }
    }
    throw Error(fmt::format("'{}' lacks its closing '{}'", rest, close));
}

}  // namespace

Annotation parse_annotation(std::string_view text) {
    Annotation annotation;
    std::string_view rest = trim(text);
    annotation.value = rest.starts_with('(') ? join(take_list(rest, '(', ')'), ",")
                                             : take(rest, rest.find_first_of(" \t[{=@"));
    annotation.bounds = take_list(rest, '[', ']');
    annotation.choices = take_list(rest, '{', '}');
    if (rest.starts_with('=')) {
        take(rest, 1);
        annotation.formula = take(rest, rest.find('@'));
    }
    while (rest.starts_with('@')) {
        const std::size_t name_length = rest.find_first_of(" \t(");
        const bool has_arguments = name_length != std::string_view::npos && rest[name_length] == '(';
        Attribute attribute{.name = take(rest, name_length).substr(1)};
        if (const std::string_view before = rest; has_arguments) {
            attribute.arguments = take_list(rest, '(', ')');
            const std::string_view taken = trim(before.substr(0, before.size() - rest.size()));
            attribute.text = trim(taken.substr(1, taken.size() - 2));
        }
        annotation.attributes.push_back(std::move(attribute));
    }
    annotation.help = rest;
    return annotation;
}

bool Annotation::has(std::string_view attribute) const {
    return std::ranges::count(attributes, attribute, &Attribute::name) != 0;
}

std::optional<Attribute> Annotation::take(std::string_view attribute) {
    std::optional<Attribute> last;
    std::erase_if(attributes, [&](const Attribute& one) {
        if (one.name == attribute) last = one;
        return one.name == attribute;
    });
    return last;
}

}  // namespace klens
