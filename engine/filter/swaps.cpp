#include "filter/swaps.hpp"

#include <fmt/format.h>

#include "support/text.hpp"

namespace klens {
namespace {

bool writes(std::span<const Pass> passes, const std::string& name) {
    return std::ranges::any_of(passes, [&](const Pass& pass) {
        return std::ranges::any_of(
            pass.arguments, [&](const Argument& a) { return a.is_output() && a.memory_name() == name; });
    });
}

/// Of the last turn, and not of a certain level.
bool reads_latest(const Argument& argument) {
    const auto* picture = argument.as<gets::Picture>();
    return picture != nullptr && (picture->in_place || (!picture->is_output && !picture->level));
}

/// The pictures at the two ends of a loop that it does not pass on by name, as indices of arguments.
struct LooseEnds {
    std::vector<std::size_t> inputs;
    std::vector<std::size_t> outputs;
    bool carries_others = false;
};

LooseEnds loose_ends(std::span<const Pass> run) {
    LooseEnds ends;
    std::vector<std::size_t> chosen_by_user;
    for (std::size_t i = 0; i < run.front().arguments.size(); ++i) {
        const Argument& input = run.front().arguments[i];
        if (!reads_latest(input)) continue;
        if (writes(run, input.memory_name()))
            ends.carries_others = true;
        else
            (input.parameter() && !input.previous() ? chosen_by_user : ends.inputs).push_back(i);
    }
    if (ends.inputs.empty()) ends.inputs = chosen_by_user;
    for (std::size_t i = 0; i < run.back().arguments.size(); ++i) {
        const Argument& output = run.back().arguments[i];
        const auto reads_it = [&](const Pass& pass) {
            return std::ranges::any_of(pass.arguments, [&](const Argument& a) {
                return reads_latest(a) && a.memory_name() == output.memory_name();
            });
        };
        if (output.is_output() && std::ranges::none_of(run, reads_it)) ends.outputs.push_back(i);
    }
    return ends;
}

/// What an earlier pass or frame has left is more likely the loop's state than the filter's input is.
std::vector<Loop::Swap> likely_swaps(const Filter& filter, const Loop& loop, LooseEnds ends) {
    const Pass& first = filter.passes[loop.first];
    const Pass& last = filter.passes[loop.last.value()];
    const auto is_no_state = [&](std::size_t input) {
        const std::optional<std::string> previous = first.arguments[input].previous();
        return previous ? !previous->empty() && !writes(filter.passes, *previous)
                        : !writes(std::span(filter.passes).first(loop.first),
                                  first.arguments[input].memory_name());
    };
    if (ends.inputs.size() > ends.outputs.size() && !std::ranges::all_of(ends.inputs, is_no_state))
        std::erase_if(ends.inputs, is_no_state);
    if (ends.inputs.size() != ends.outputs.size())
        std::erase_if(ends.outputs, [&](std::size_t i) { return &last.arguments[i] != last.result(); });
    std::vector<Loop::Swap> swaps;
    swaps.reserve(ends.outputs.size());
    for (std::size_t i = 0; i < ends.outputs.size(); ++i) swaps.push_back({ends.inputs[i], ends.outputs[i]});
    return swaps;
}

void note_guess(Filter& filter, const Loop& loop) {
    const auto note = std::ranges::find(filter.notes, loop.first, &BindingNote::launch);
    if (note == filter.notes.end()) return;
    std::vector<std::string> phrases;
    for (const Loop::Swap& swap : loop.swaps) {
        const std::string& input = filter.passes[loop.first].arguments[swap.input].name;
        const std::string& output = filter.passes[loop.last.value()].arguments[swap.output].name;
        phrases.push_back(fmt::format("'{}' back into '{}'", output, input));
        note->declaration += fmt::format(" @swap({}, {})", input, output);
    }
    if (phrases.empty()) note->declaration += " @swap(none)";
    note->declaration = std::string(trim(note->declaration));
    note->gets = (note->source == Provenance::Guessed ? note->gets + ", and " : "") +
                 (phrases.empty() ? "feeds back only what it reads and writes under one name"
                                  : fmt::format("feeds {} after each turn", join(phrases, " and ")));
    note->source = Provenance::Guessed;
}

std::optional<std::size_t> find_picture(const Pass& pass, const std::string& name, bool is_output) {
    const auto found = std::ranges::find(pass.arguments, name, &Argument::name);
    if (found == pass.arguments.end() || !(is_output ? found->is_output() : reads_latest(*found)))
        return std::nullopt;
    return found - pass.arguments.begin();
}

/// It goes to each loop that starts there and ends with that output.
void declare_swap(Filter& filter, std::size_t pass, const std::string& input, const std::string& output) {
    bool fits = false;
    const std::optional<std::size_t> to = find_picture(filter.passes[pass], input, false);
    for (Loop& loop : filter.loops) {
        const std::optional<std::size_t> from = find_picture(filter.passes[loop.last.value()], output, true);
        if (loop.first != pass || !to || !from) continue;
        std::erase_if(loop.swaps, [&](const Loop::Swap& s) { return s.input == *to || s.output == *from; });
        loop.swaps.push_back({*to, *from});
        fits = true;
    }
    if (!fits)
        throw Error(fmt::format(
            "@swap({}, {}) needs a loop here, an input of its first kernel, and an output of its last", input,
            output));
}

}  // namespace

void settle_swaps(Filter& filter, std::size_t pass) {
    const auto& declared = filter.passes[pass].swaps;
    for (const auto& [input, output] : declared) {
        if (!output.empty()) declare_swap(filter, pass, input, output);
    }
    const bool swaps_none = std::ranges::any_of(declared, [](const auto& s) { return s.second.empty(); });
    for (Loop& loop : filter.loops) {
        if (loop.first != pass || !loop.swaps.empty() || swaps_none) continue;
        const LooseEnds ends =
            loose_ends(std::span(filter.passes).subspan(pass, loop.last.value() + 1 - pass));
        if (ends.inputs.empty() || ends.outputs.empty()) continue;
        if (!ends.carries_others) loop.swaps = likely_swaps(filter, loop, ends);
        if (ends.carries_others || ends.inputs.size() + ends.outputs.size() > 2) note_guess(filter, loop);
    }
}

}  // namespace klens
