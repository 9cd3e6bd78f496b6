#include "graph/chain.hpp"

#include <fmt/format.h>

#include <atomic>

#include "graph/preset.hpp"
#include "image/samples.hpp"
#include "klens/error.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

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

StageId new_stage_id() {
    static std::atomic<std::uint64_t> count;
    return StageId{++count};
}

}  // namespace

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
    next.take_place_of(*this);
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

void Stage::take_place_of(const Stage& other) {
    id = other.id;
    linear = other.linear;
    labels = other.labels;
    wires = other.wires;
    shown = other.shown;
    if (shown && filter->spec_name() != other.filter->spec_name()) shown->clear();
    const std::vector<std::string> sides = filter->side_inputs();
    std::erase_if(wires, [&](const auto& wire) {
        return !filter->fault && !wire.first.empty() && std::ranges::count(sides, wire.first) == 0;
    });
}

bool Stage::operator==(const Stage& other) const {
    return filter->source_digest == other.filter->source_digest && values == other.values &&
           overrides == other.overrides && bypassed == other.bypassed && linear == other.linear &&
           tuning == other.tuning && labels == other.labels && wires == other.wires && shown == other.shown;
}

void check_chain_length(std::size_t stages) {
    constexpr std::size_t longest = 1000;
    if (stages > longest)
        throw UsageError(fmt::format("a chain may have {} stages, not {}", longest, stages));
}

bool is_linear(std::span<const Stage> chain) {
    return std::ranges::any_of(chain, &Stage::linear);
}

void set_linear(Chain& chain, bool linear) {
    for (Stage& stage : chain) stage.linear = linear;
}

bool remembers(std::span<const Stage> chain) {
    return std::ranges::any_of(
        chain, [](const Stage& stage) { return !stage.bypassed && stage.filter->remembers(); });
}

bool changes_with_time(std::span<const Stage> chain) {
    return remembers(chain) || std::ranges::any_of(chain, [](const Stage& stage) {
               return !stage.bypassed &&
                      std::ranges::any_of(stage.filter->parameters, [](const Parameter& parameter) {
                          return parameter.counter != Counter::None;
                      });
           });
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
                counter == Counter::Seconds ? frame.seconds() : static_cast<double>(frame.number);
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

}  // namespace klens
