#include "graph/chain.hpp"

#include <fmt/format.h>

#include <atomic>
#include <cmath>

#include "filter/library.hpp"
#include "filter/reading.hpp"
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
    const std::string lower = lowercase(spec);
    for (const std::string_view end : {".launch:", ".cl:"}) {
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

/// Sets all of a struct's array from a list, as in `params.knots=1,2,3`. False if there is no such array.
bool set_elements(Stage& stage, std::string_view name, std::string_view text) {
    std::vector<const Parameter*> elements;
    std::size_t count = 0;
    for (const Parameter& parameter : stage.filter->parameters) {
        if (parameter.name.starts_with(std::string(name) + '['))
            count += elements.emplace_back(&parameter)->type.components;
    }
    if (elements.empty()) return false;
    const std::vector<std::string_view> numbers = words_of(text, "()[],; ");
    if (numbers.size() != count && numbers.size() != 1)
        throw UsageError(
            fmt::format("{}: {} must be {} numbers, not '{}'", stage.filter->name, name, count, text));
    std::size_t next = 0;
    for (const Parameter* element : elements) {
        std::vector<std::string> own(element->type.components);
        for (std::string& number : own) number = numbers[next++ % numbers.size()];
        stage.set(element->name, join(own, ","));
    }
    return true;
}

/// By name, as text. One at its default counts if it settles a guess.
std::vector<std::pair<std::string, std::string>> changed_settings(const Stage& stage) {
    std::vector<std::pair<std::string, std::string>> settings;
    for (std::size_t i = 0; i < stage.values.size(); ++i) {
        const Parameter& parameter = stage.filter->parameters[i];
        if (stage.values[i] != parameter.default_value ||
            (parameter.undeclared && stage.given.contains(parameter.name)))
            settings.emplace_back(parameter.name, parameter.format(stage.values[i]));
    }
    for (const auto& [name, value] : stage.overrides)
        settings.emplace_back(name, overridable_number(*stage.filter, name).value().format(value));
    return settings;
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
    const std::optional<Parameter> number = index ? std::nullopt : overridable_number(*filter, name);
    if (!index && !number) {
        if (set_elements(*this, name, text)) return;
        std::vector<std::string> names;
        for (const Parameter& parameter : filter->parameters) names.push_back(parameter.name);
        throw UsageError(fmt::format("{} has no parameter '{}'; it has {}", filter->name, name,
                                     names.empty() ? "none" : join(names)));
    }
    try {
        const Value value = index ? filter->parameters[*index].parse(text, base) : number->parse(text);
        (index ? values[*index] : overrides[number->name]) = value;
        given.emplace(name);
    } catch (const UsageError& error) {
        throw UsageError(fmt::format("{}: {}", filter->name, error.what()));
    }
}

bool Stage::is_set(const std::string& name) const {
    const std::optional<std::size_t> index = filter->find_parameter(name);
    return given.contains(name) || (index && values[*index] != filter->parameters[*index].default_value);
}

std::vector<const BindingNote*> Stage::guesses() const {
    std::vector<const BindingNote*> open;
    for (const BindingNote& note : filter->notes) {
        if (note.source == Provenance::Guessed && !is_set(note.setting)) open.push_back(&note);
    }
    return open;
}

Stage Stage::with_filter(std::shared_ptr<const Filter> other) const {
    Stage next(std::move(other));
    next.id = id;
    next.bypassed = bypassed;
    next.given = given;
    if (next.filter->fault) next.stored_values = stored_values;
    for (const auto& [name, text] : changed_settings(*this)) {
        if (next.filter->fault)
            next.stored_values[name] = Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
        // It may have been a parameter and be a formula's number now, or the other way round.
        if (next.filter->fault || (!overrides.contains(name) && next.filter->find_parameter(name))) continue;
        try {
            next.set(name, text);
        } catch (const Error&) {
            continue;  // It no longer fits.
        }
    }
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
           overrides == other.overrides && bypassed == other.bypassed && tuning == other.tuning;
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

bool may_print(std::span<const Stage> chain) {
    return std::ranges::any_of(chain, [](const Stage& stage) {
        return !stage.filter->is_built_in() && stage.filter->source.find("printf") != std::string::npos;
    });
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

std::string_view file_in(std::string_view spec) {
    return spec.substr(0, settings_separator(spec));
}

std::vector<std::pair<std::string, std::string>> settings_in(std::string_view spec) {
    const std::size_t separator = settings_separator(spec);
    return split_settings(separator == std::string_view::npos ? "" : spec.substr(separator + 1));
}

std::vector<Define> macro_settings(const Stage& stage) {
    std::vector<Define> defines = stage.filter->recipe.setup.defines;
    for (Define& define : defines) {
        const std::optional<std::size_t> index = stage.filter->find_parameter(define.name);
        if (index ? stage.values[*index] == stage.filter->parameters[*index].default_value
                  : !stage.overrides.contains(define.name))
            continue;
        const Parameter parameter =
            index ? stage.filter->parameters[*index] : overridable_number(*stage.filter, define.name).value();
        const Value& value = index ? stage.values[*index] : stage.overrides.at(define.name);
        if (parameter.kind == ParameterKind::Choice) {
            define.value = parameter.format(value);
        } else {
            const bool is_real = parameter.type.scalar == Scalar::Float;
            define.value =
                is_real ? fmt::format("{:#}{}", value[0], lowercase(define.value).ends_with('f') ? "f" : "")
                        : std::to_string(std::llround(value[0]));
        }
    }
    return defines;
}

std::shared_ptr<const Filter> with_macro_settings(const Stage& stage, const Macros& device) {
    std::vector<Define> defines = macro_settings(stage);
    if (stage.filter->fault || (device.empty() && defines == stage.filter->recipe.setup.defines))
        return stage.filter;
    Filter edited = *stage.filter;
    edited.recipe.setup.defines = std::move(defines);
    return std::make_shared<const Filter>(read_filter(std::move(edited), device));
}

std::optional<Parameter> overridable_number(const Filter& filter, std::string_view name) {
    if (filter.is_built_in()) return std::nullopt;
    for (const Pass& pass : filter.passes) {
        for (const Argument& argument : pass.arguments) {
            const auto* numbers = argument.as<gets::Numbers>();
            if (numbers == nullptr) continue;
            const auto field = std::ranges::find(numbers->fields, name, &Field::name);
            if (field != numbers->fields.end() && !field->parameter)
                return Parameter{.name = field->name, .type = field->type};
        }
    }
    for (const Define& define : filter.recipe.setup.defines) {
        const bool is_real = define.value.find_first_of(".eE") != std::string::npos;
        if (define.name == name && define.declaration.empty() &&
            parse_number(define.value.substr(0, define.value.find_first_of("fF"))))
            return Parameter{
                .name = define.name, .type = {is_real ? Scalar::Float : Scalar::Int}, .is_macro = true};
    }
    return std::nullopt;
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
    std::vector<std::string> specs;
    for (const Stage& stage : chain)
        specs.push_back(stage.filter->name + format_spec(stage).substr(stage.filter->spec_name().size()));
    return specs.empty() ? "no filter" : join(specs, " + ");
}

}  // namespace klens
