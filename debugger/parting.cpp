// Two builds have other lines, so values are paired by their function, their name, and how many of that name
// came before.
#include <fmt/format.h>

#include <cmath>

#include "debugger/answer.hpp"

namespace klens::debug {
namespace {

enum class Likeness : std::uint8_t { Equal, Rounding, Unlike };

Likeness likeness(const Value& a, const Value& b) {
    if (a.numbers.size() != b.numbers.size()) return Likeness::Equal;
    const bool has_floats =
        std::ranges::any_of(a.record.members, [](const Member& m) { return m.type.scalar == Scalar::Float; });
    Likeness found = Likeness::Equal;
    for (std::size_t i = 0; i < a.numbers.size(); ++i) {
        const double x = a.numbers[i];
        const double y = b.numbers[i];
        if (x == y || (std::isnan(x) && std::isnan(y))) continue;
        const bool is_close =
            std::isfinite(x - y) && std::abs(x - y) <= 1e-6 + 2e-5 * std::max(std::abs(x), std::abs(y));
        found = std::max(found, has_floats && is_close ? Likeness::Rounding : Likeness::Unlike);
    }
    return found;
}

struct Mismatch {
    std::size_t trace = 0;
    std::size_t step = 0;
    const Value* own = nullptr;
    const Value* other = nullptr;
};

/// The first of each likeness.
void find_mismatches(std::size_t index, const Trace& own, const Trace& other,
                     std::map<Likeness, Mismatch>& found) {
    std::map<std::pair<std::string, std::string>, std::vector<const Value*>> theirs;
    for (const Step& step : other.steps) {
        for (const Value& value : step.values) {
            if (!step.other_pixel) theirs[{step.function, value.name}].push_back(&value);
        }
    }
    std::map<std::pair<std::string, std::string>, std::size_t> seen;
    for (std::size_t i = 0; i < own.steps.size(); ++i) {
        const Step& step = own.steps[i];
        for (const Value& value : step.other_pixel ? std::span<const Value>() : step.values) {
            const std::pair key(step.function, value.name);
            if (seen[key] >= theirs[key].size()) continue;
            const Value& partner = *theirs[key][seen[key]++];
            // Between the two forms, only the pixel's own floats mean the same.
            const bool is_comparable =
                own.lane.has_value() == other.lane.has_value() ||
                ((value.is_lane || partner.is_lane) && value.record.members[0].type.scalar == Scalar::Float);
            if (is_comparable)
                found.try_emplace(likeness(value, partner), Mismatch{index, i, &value, &partner});
        }
    }
}

}  // namespace

void compare_traces(Answer& first, const Answer& second, std::string_view other) {
    std::map<Likeness, Mismatch> found;
    for (std::size_t i = 0; i < first.traces.size(); ++i) {
        auto partner = std::ranges::find(second.traces, first.traces[i].pass, &Trace::pass);
        if (partner == second.traces.end() && i + 1 == first.traces.size() && !second.traces.empty())
            --partner;
        if (partner != second.traces.end()) find_mismatches(i, first.traces[i], *partner, found);
    }
    found.erase(Likeness::Equal);
    if (found.empty())
        return first.note(fmt::format("Each value that also occurs {} is the same there.", other));
    const auto place_of = [&](const Mismatch& at) { return first.traces[at.trace].steps[at.step].place; };
    const auto& [how, chosen] = *found.rbegin();
    std::string sentence =
        fmt::format("The values part at {}{}: {} is {}, and {} {}.", place_of(chosen).text(),
                    how == Likeness::Rounding ? ", by rounding alone" : "", chosen.own->name,
                    chosen.own->text(), chosen.other->text(), other);
    if (const Mismatch& rounded = found.begin()->second;
        std::tie(rounded.trace, rounded.step) < std::tie(chosen.trace, chosen.step))
        sentence +=
            fmt::format(" Before that they differ only by rounding, first at {}.", place_of(rounded).text());
    first.parting = {place_of(chosen), sentence};
}

}  // namespace klens::debug
