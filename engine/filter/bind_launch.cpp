#include <fmt/format.h>

#include <functional>

#include "filter/launch_context.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

std::string read_text(const Attribute& attribute) {
    if (attribute.arguments.empty()) throw Error(fmt::format("write @{}(...)", attribute.name));
    return join(attribute.arguments, ",");
}

/// With no formula, it always holds.
Formula read_condition(const Attribute& attribute) {
    return Formula(attribute.arguments.empty() ? "1" : read_text(attribute));
}

std::map<std::string, Formula> read_assignments(const Attribute& attribute) {
    std::map<std::string, Formula> formulas;
    for (const std::string& text : attribute.arguments) {
        const std::size_t equals = text.find('=');
        if (equals == std::string::npos)
            throw Error(fmt::format("write @{}(SETTING = FORMULA, ...)", attribute.name));
        formulas.emplace(trim(std::string_view(text).substr(0, equals)), text.substr(equals + 1));
    }
    return formulas;
}

std::vector<Formula> read_axes(const Attribute& attribute) {
    if (attribute.arguments.empty() || attribute.arguments.size() > 3)
        throw Error(fmt::format("write @{0}(X), @{0}(X, Y) or @{0}(X, Y, Z)", attribute.name));
    return {attribute.arguments.begin(), attribute.arguments.end()};
}

void add_loop(Loop::Kind kind, const Attribute& attribute, const Pass& pass, Filter& filter) {
    const std::vector<std::string>& arguments = attribute.arguments;
    if (arguments.empty() || arguments.size() > 2 || arguments[0].empty())
        throw Error(fmt::format("write @{0}(COUNT), or for a run of passes @{0}(COUNT, LAST_KERNEL)",
                                attribute.name));
    if (kind != Loop::Kind::Repeat && filter.is_in_pyramid(filter.passes.size()))
        throw Error(fmt::format("@{} stands inside another pyramid", attribute.name));
    filter.loops.push_back({kind, Formula(arguments[0]), filter.passes.size(),
                            arguments.size() == 2 ? arguments[1] : pass.name});
}

std::pair<std::string, std::string> read_swap(const Attribute& attribute) {
    if (attribute.text == "none") return {};
    if (attribute.arguments.size() != 2 || attribute.arguments[1].empty())
        throw Error("write @swap(INPUT, OUTPUT), or @swap(none)");
    return {attribute.arguments[0], attribute.arguments[1]};
}

}  // namespace

FormulaPair read_shape(const Attribute& attribute) {
    if (attribute.arguments.size() != 2) throw Error(fmt::format("write @{}(ACROSS, DOWN)", attribute.name));
    return {Formula(attribute.arguments[0]), Formula(attribute.arguments[1])};
}

void bind_launch_attribute(const Attribute& attribute, Pass& pass, Filter& filter) {
    const std::map<std::string, std::function<void()>> known{
        {"pass", [] {}},
        {"when", [&] { pass.when.emplace(read_text(attribute)); }},
        {"size", [&] { pass.size = read_shape(attribute); }},
        {"depth", [&] { pass.depth.emplace(read_text(attribute)); }},
        {"item", [&] { pass.item = read_shape(attribute); }},
        {"group", [&] { pass.group = read_shape(attribute); }},
        {"global", [&] { pass.global = read_axes(attribute); }},
        {"local", [&] { pass.local = read_axes(attribute); }},
        {"padded", [&] { pass.padded = true; }},
        {"repeat", [&] { add_loop(Loop::Kind::Repeat, attribute, pass, filter); }},
        {"down", [&] { add_loop(Loop::Kind::Down, attribute, pass, filter); }},
        {"up", [&] { add_loop(Loop::Kind::Up, attribute, pass, filter); }},
        {"swap", [&] { pass.swaps.push_back(read_swap(attribute)); }},
        {"reach", [&] { filter.reach.emplace(read_text(attribute)); }},
        {"on_planes", [&] { filter.on_planes = read_assignments(attribute); }},
        {"keeps_opaque", [&] { filter.keeps_opaque = true; }},
        {"keeps_gray", [&] { filter.keeps_gray = read_condition(attribute); }},
        {"makes_gray", [&] { pass.makes_gray = read_condition(attribute); }},
        {"native_images", [&] { pass.native_images = true; }},
        {"category", [&] { filter.category = read_text(attribute); }},
        {"example", [&] { filter.example = read_text(attribute); }}};
    if (!known.contains(attribute.name)) {
        std::vector<std::string> names;
        names.reserve(known.size());
        for (const auto& entry : known) names.push_back('@' + entry.first);
        throw Error(fmt::format("unknown attribute @{}; a kernel takes {}", attribute.name, join(names)));
    }
    known.at(attribute.name)();
}

}  // namespace klens
