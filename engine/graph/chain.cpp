#include "graph/chain.hpp"

#include <fmt/format.h>

#include <atomic>

#include "filter/library.hpp"
#include "graph/preset.hpp"
#include "image/samples.hpp"
#include "klens/error.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

/// A path may hold colons of its own, so its settings start after ".cl:".
std::size_t settings_separator(std::string_view spec) {
    if (is_filter_path(spec)) return std::string_view::npos;
    // A built-in's settings may name a file of any name.
    if (is_built_in(spec.substr(0, spec.find(':')))) return spec.find(':');
    const std::size_t after_path = lowercase(spec).rfind(".cl:");
    return after_path != std::string::npos ? after_path + 3 : spec.find(':');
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

StageId new_stage_id() {
    static std::atomic<std::uint64_t> count;
    return StageId{++count};
}

}  // namespace

Stage::Stage(std::shared_ptr<const Filter> chosen) : id(new_stage_id()), filter(std::move(chosen)) {
    for (const Parameter& parameter : filter->parameters) values.push_back(parameter.default_value);
}

void Stage::set(std::string_view name, std::string_view text, const std::filesystem::path& base) {
    const std::optional<std::size_t> index = filter->find_parameter(name);
    if (!index) {
        std::vector<std::string> names;
        for (const Parameter& parameter : filter->parameters) names.push_back(parameter.name);
        throw UsageError(fmt::format("{} has no parameter '{}'; it has {}", filter->name, name,
                                     names.empty() ? "none" : join(names)));
    }
    try {
        values[*index] = filter->parameters[*index].parse(text, base);
    } catch (const UsageError& error) {
        throw UsageError(fmt::format("{}: {}", filter->name, error.what()));
    }
}

Stage Stage::with_filter(std::shared_ptr<const Filter> other) const {
    Stage next(std::move(other));
    next.id = id;
    next.bypassed = bypassed;
    if (next.filter->fault) next.stored_values = stored_values;
    for (const auto& [name, text] : stored_values) {
        try {
            set_from_json(next, name, Json::parse(text));
        } catch (const Error&) {
            continue;  // It no longer fits.
        }
    }
    for (std::size_t i = 0; i < next.values.size(); ++i) {
        const Parameter& parameter = next.filter->parameters[i];
        const std::optional<std::size_t> old = filter->find_parameter(parameter.name);
        // What was never set follows its default.
        if (!old || values[*old] == filter->parameters[*old].default_value) continue;
        const Parameter& before = filter->parameters[*old];
        try {
            if (before.kind == parameter.kind)
                next.values[i] =
                    parameter.is_numeric() ? parameter.parse(before.format(values[*old])) : values[*old];
        } catch (const UsageError&) {
            const bool single = parameter.type.components == 1 && parameter.type == before.type;
            if (single && parameter.range)
                next.values[i] = std::clamp(values[*old][0], parameter.range->min, parameter.range->max);
        }
    }
    return next;
}

bool Stage::operator==(const Stage& other) const {
    return filter->source_digest == other.filter->source_digest && values == other.values &&
           bypassed == other.bypassed && tuning == other.tuning;
}

void check_chain_length(std::size_t stages) {
    constexpr std::size_t longest = 1000;
    if (stages > longest)
        throw UsageError(fmt::format("a chain may have {} stages, not {}", longest, stages));
}

Chain applied_stages(Chain chain) {
    std::erase_if(chain, [](const Stage& stage) { return stage.bypassed; });
    return chain;
}

std::optional<std::size_t> find_stage(const Chain& chain, StageId id) {
    const auto found = std::ranges::find(chain, id, &Stage::id);
    if (found == chain.end()) return std::nullopt;
    return found - chain.begin();
}

Chain at_frame(Chain chain, FrameTime frame, const ParameterNames& fixed) {
    for (Stage& stage : chain) {
        for (std::size_t i = 0; i < stage.values.size(); ++i) {
            const Counter counter = stage.filter->parameters[i].counter;
            if (counter == Counter::None || stage.values[i] != Value(0)) continue;
            if (fixed.contains({stage.id, stage.filter->parameters[i].name})) continue;
            stage.values[i] =
                static_cast<double>(frame.number) / (counter == Counter::Seconds ? frame.rate : 1);
        }
    }
    return chain;
}

std::vector<std::string> files_read_by(const Chain& chain) {
    std::vector<std::string> files;
    for (const Stage& stage : chain) {
        if (stage.filter->file) files.push_back(stage.filter->file->string());
        files.insert(files.end(), stage.filter->headers.begin(), stage.filter->headers.end());
        for (std::size_t i = 0; i < stage.values.size(); ++i) {
            const AttachmentRef& file = stage.values[i].attachment;
            if (file && stage.filter->parameters[i].names_file()) files.push_back(file->text);
        }
    }
    std::erase_if(files, [](const std::string& file) { return file.empty() || is_sample(file); });
    return files;
}

std::vector<std::pair<std::string, std::string>> settings_in(std::string_view spec) {
    const std::size_t separator = settings_separator(spec);
    return split_settings(separator == std::string_view::npos ? "" : spec.substr(separator + 1));
}

Stage parse_spec(std::string_view spec) {
    const std::size_t separator = settings_separator(spec);
    const auto settings = settings_in(spec);
    // No parameter can have this name, which is a keyword.
    const auto kernel = std::ranges::find(settings, "kernel", &std::pair<std::string, std::string>::first);
    Stage stage(load_filter(spec.substr(0, separator), kernel == settings.end() ? "" : kernel->second));
    for (const auto& [name, value] : settings) {
        if (name != "kernel") stage.set(name, value);
    }
    return stage;
}

std::string format_spec(const Stage& stage) {
    const Filter& filter = *stage.filter;
    std::vector<std::string> settings;
    if (!filter.kernel.empty()) settings.push_back("kernel=" + filter.kernel);
    for (std::size_t i = 0; i < stage.values.size(); ++i) {
        const Parameter& parameter = filter.parameters[i];
        if (stage.values[i] == parameter.default_value) continue;
        settings.push_back(
            fmt::format("{}={}", parameter.name, spelled_value(parameter.format(stage.values[i]))));
    }
    const std::string name = filter.spec_name();
    return settings.empty() ? name : fmt::format("{}:{}", name, join(settings, ","));
}

std::string chain_summary(const Chain& chain) {
    std::vector<std::string> specs;
    for (const Stage& stage : chain)
        specs.push_back(stage.filter->name + format_spec(stage).substr(stage.filter->spec_name().size()));
    return specs.empty() ? "no filter" : join(specs, " + ");
}

}  // namespace klens
