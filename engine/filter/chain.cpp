#include "filter/chain.hpp"

#include <fmt/format.h>

#include "filter/library.hpp"
#include "klens/error.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

/// A path may hold colons of its own, so its settings start after ".cl:".
std::size_t settings_separator(std::string_view spec) {
    if (is_filter_path(spec)) return std::string_view::npos;
    const std::size_t after_path = lowercase(spec).rfind(".cl:");
    return after_path != std::string::npos ? after_path + 3 : spec.find(':');
}

/// A piece with no `=` continues the value before it, so that `centre=0.2,0.8` needs no parentheses.
std::vector<std::string> split_settings(std::string_view text) {
    std::vector<std::string> settings;
    for (const std::string_view piece : split(text, ',')) {
        if (piece.empty()) continue;
        if (!settings.empty() && parse_number(piece)) {
            settings.back() += fmt::format(",{}", piece);
        } else {
            settings.emplace_back(piece);
        }
    }
    return settings;
}

}  // namespace

Stage::Stage(std::shared_ptr<const Filter> chosen) : filter(std::move(chosen)) {
    for (const Parameter& parameter : filter->parameters) values.push_back(parameter.default_value);
}

void Stage::set(std::string_view name, std::string_view text) {
    const std::optional<std::size_t> index = filter->find_parameter(name);
    if (!index) {
        std::vector<std::string> names;
        for (const Parameter& parameter : filter->parameters) names.push_back(parameter.name);
        throw UsageError(fmt::format("{} has no parameter '{}'; it has {}", filter->name, name,
                                     names.empty() ? "none" : join(names)));
    }
    try {
        values[*index] = filter->parameters[*index].parse(text);
    } catch (const UsageError& error) {
        throw UsageError(fmt::format("{}: {}", filter->name, error.what()));
    }
}

bool Stage::operator==(const Stage& other) const {
    return filter->source_digest == other.filter->source_digest && values == other.values &&
           bypassed == other.bypassed;
}

Chain applied_stages(Chain chain) {
    std::erase_if(chain, [](const Stage& stage) { return stage.bypassed; });
    return chain;
}

Stage parse_spec(std::string_view spec) {
    const std::size_t separator = settings_separator(spec);
    Stage stage(load_filter(spec.substr(0, separator)));
    if (separator == std::string_view::npos) return stage;
    for (const std::string_view setting : split_settings(spec.substr(separator + 1))) {
        const std::size_t equals = setting.find('=');
        if (equals == std::string_view::npos) {
            throw UsageError(
                fmt::format("'{}' in '{}' has no value; write settings as name=value", setting, spec));
        }
        stage.set(trim(setting.substr(0, equals)), setting.substr(equals + 1));
    }
    return stage;
}

std::string format_spec(const Stage& stage) {
    const Filter& filter = *stage.filter;
    std::vector<std::string> settings;
    for (std::size_t i = 0; i < stage.values.size(); ++i) {
        const Parameter& parameter = filter.parameters[i];
        if (stage.values[i] == parameter.default_value) continue;
        settings.push_back(fmt::format("{}={}", parameter.name, parameter.format(stage.values[i])));
    }
    const std::string name = filter.path.empty() ? filter.name : filter.path.string();
    return settings.empty() ? name : fmt::format("{}:{}", name, join(settings, ","));
}

}  // namespace klens
