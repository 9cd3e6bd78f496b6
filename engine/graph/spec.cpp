// Reading and writing SPECs.
#include <fmt/format.h>

#include "filter/library.hpp"
#include "graph/graph_text.hpp"
#include "graph/preset.hpp"
#include "graph/wiring.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

/// A path may hold colons of its own, so its settings start after ".cl:".
std::size_t settings_separator(std::string_view spec) {
    if (is_filter_path(spec)) return std::string_view::npos;
    if (is_preset_name(spec) && lowercase(spec).find(".cl:") == std::string::npos &&
        spec.find('=') == std::string_view::npos)
        return std::string_view::npos;
    // A built-in's settings may name a file of any name.
    if (is_built_in(spec.substr(0, spec.find(':')))) return spec.find(':');
    const std::string lower = lowercase(spec);
    for (const std::string_view end : {".launch:", ".cl:", ".json:"}) {
        if (const std::size_t at = lower.rfind(end); at != std::string::npos) return at + end.size() - 1;
    }
    return spec.find(':');
}

/// Up to the comma before the next `name=`. Any other comma belongs to the value, so that neither
/// `centre=0.2,0.8` nor a path needs quotes.
std::size_t value_length(std::string_view text) {
    constexpr std::string_view name_letters =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_ ";
    for (std::size_t comma = text.find(','); comma != std::string_view::npos;
         comma = text.find(',', comma + 1)) {
        const std::size_t end = text.find_first_not_of(name_letters, comma + 1);
        if (end != std::string_view::npos && text[end] == '=') return comma;
        // A struct's field, as in `params.knots[2]=`.
        const std::size_t after_field = text.find_first_not_of(std::string(name_letters) + ".[]", comma + 1);
        if (after_field != std::string_view::npos && text[after_field] == '=' &&
            std::isdigit(text[comma + 1]) == 0)
            return comma;
    }
    return text.find_last_not_of(", ") + 1;
}

/// Removes the value that `rest` starts with. Inside double quotes, two stand for one.
std::string take_value(std::string_view& rest) {
    rest = trim(rest);
    std::string value;
    if (!rest.starts_with('"')) {
        const std::size_t length = value_length(rest);
        value = trim(rest.substr(0, length));
        rest.remove_prefix(length);
        return value;
    }
    for (;; value += '"') {
        const std::size_t closing = rest.find('"', 1);
        if (closing == std::string_view::npos)
            throw UsageError(fmt::format("{} lacks its closing quote", rest));
        value += rest.substr(1, closing - 1);
        rest.remove_prefix(closing + 1);
        if (!rest.starts_with('"')) return value;
    }
}

std::vector<std::pair<std::string, std::string>> split_settings(std::string_view rest) {
    std::vector<std::pair<std::string, std::string>> settings;
    for (;;) {
        rest.remove_prefix(std::min(rest.find_first_not_of(", "), rest.size()));
        if (rest.empty()) return settings;
        const std::size_t end = rest.find_first_of("=,");
        const std::string_view name = trim(rest.substr(0, end));
        if (end == std::string_view::npos || rest[end] != '=')
            throw UsageError(fmt::format("'{}' has no value; write settings as name=value", name));
        rest.remove_prefix(end + 1);
        settings.emplace_back(name, take_value(rest));
    }
}

std::string spelled_value(const std::string& text) {
    if (value_length(text) == text.size() && trim(text) == text && !text.starts_with('"')) return text;
    std::string quoted = "\"";
    for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
    return quoted + '"';
}

}  // namespace

std::string_view file_in(std::string_view spec) {
    return spec.substr(0, settings_separator(spec));
}

std::vector<std::pair<std::string, std::string>> settings_in(std::string_view spec) {
    const std::size_t separator = settings_separator(spec);
    return split_settings(separator == std::string_view::npos ? "" : spec.substr(separator + 1));
}

Stage parse_spec(std::string_view spec, const HostSetup& given, BrokenFiles broken) {
    const std::string_view file = file_in(spec);
    const auto settings = settings_in(spec);
    // No parameter can have this name, which is a keyword.
    const auto chosen = std::ranges::find(settings, "kernel", &std::pair<std::string, std::string>::first);
    const std::string kernel = chosen == settings.end() ? "" : chosen->second;
    Stage stage;
    try {
        stage = Stage(load_filter(file, kernel, given));
    } catch (const BindingError& error) {
        const bool lacks_binding =
            std::ranges::count(error.draft->notes, Provenance::Missing, &BindingNote::source) != 0;
        if (broken == BrokenFiles::Refuse || !lacks_binding || !error.has_all_notes) throw;
        stage = Stage(load_filter_or_placeholder(file, kernel, given));
    }
    for (const auto& [name, value] : settings) {
        if (name != "kernel")
            stage.filter->fault ? set_from_json(stage, name, value) : stage.set(name, value);
    }
    return stage;
}

Chain parse_stages(std::string_view spec, const HostSetup& given, BrokenFiles broken) {
    const std::string_view file = file_in(spec);
    if (!is_preset_name(file)) return {parse_spec(spec, given, broken)};
    Chain chain = load_preset(file, BrokenFiles::Refuse, given);
    for (const auto& [name, value] : settings_in(spec)) {
        const Outlet setting = name.find('.') == std::string::npos ? Outlet{} : parse_outlet(chain, name);
        if (!setting.stage || setting.tap.empty())
            throw UsageError(
                fmt::format("{}: write a preset's settings as STAGE.PARAMETER=VALUE, not '{}'. It is {}",
                            file, name, chain_summary(chain)));
        chain[*setting.stage].set(setting.tap, value);
    }
    return chain;
}

Chain with_spec(Chain chain, std::string_view spec, const HostSetup& given, BrokenFiles broken) {
    if (is_preset_name(file_in(spec)))
        return followed_by(std::move(chain), parse_stages(spec, given, broken));
    return followed_by(std::move(chain), parse_spec(spec, given, broken));
}

std::string format_spec(const Stage& stage) {
    const Filter& filter = *stage.filter;
    std::vector<std::string> settings;
    if (!filter.kernel.empty()) settings.push_back("kernel=" + filter.kernel);
    for (const auto& [name, text] : changed_settings(stage))
        settings.push_back(fmt::format("{}={}", name, spelled_value(text)));
    const std::string name = filter.spec_name();
    return settings.empty() ? name : fmt::format("{}:{}", name, join(settings, ","));
}

std::string chain_summary(const Chain& chain) {
    if (chain.size() > 1 && is_graph(chain)) return format_graph(chain, true);
    std::vector<std::string> specs;
    for (const Stage& stage : chain)
        specs.push_back(stage.filter->name + format_spec(stage).substr(stage.filter->spec_name().size()));
    return specs.empty() ? "no filter" : join(specs, " + ");
}

}  // namespace klens
