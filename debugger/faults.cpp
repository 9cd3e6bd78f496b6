// From what an instrumented kernel reports to sentences.
#include <fmt/format.h>

#include "debugger/instrumented_launch.hpp"
#include "device/build_log.hpp"
#include "support/text.hpp"

namespace klens::debug {
namespace {

using Kind = Event::Kind;

/// `before` and `after` go around the place.
struct Wording {
    Check check = Check::Access;
    std::string before;
    std::string after;
    bool ends_kernel = false;
};

NamedArray array_in(const InstrumentedSource& source, std::int64_t number) {
    return number >= 1 && number <= std::ssize(source.arrays) ? source.arrays[number - 1]
                                                              : NamedArray{"memory"};
}

std::int64_t floor_divide(std::int64_t number, std::size_t by) {
    const auto unit = static_cast<std::int64_t>(by);
    return (number - (number < 0 ? unit - 1 : 0)) / unit;
}

Wording of_array(const Event& event, const InstrumentedSource& source) {
    const auto [number, offset, size, extra, how] = event.details();
    const NamedArray array = array_in(source, number);
    const char* verb = (how & access_writes) != 0 ? "writes" : "reads";
    const std::int64_t index = floor_divide(offset, array.entry_bytes);
    if (event.kind == Kind::Unwritten)
        return {Check::Unwritten, "It reads local memory that nothing has written",
                array.entry_bytes == static_cast<std::size_t>(size)
                    ? fmt::format("'{}'", array.name)
                    : fmt::format("index {} of '{}', whose size is {}", index, array.name,
                                  floor_divide(size, array.entry_bytes))};
    if (event.kind == Kind::Misaligned)
        return {
            Check::Access, fmt::format("It {} at an address that is not aligned", verb),
            fmt::format("byte {} of '{}', for a type that needs a multiple of {}", offset, array.name, extra),
            true};
    const std::int64_t last = floor_divide(offset + extra - 1, array.entry_bytes);
    return {
        Check::Access, fmt::format("It {} outside '{}'", verb, array.name),
        fmt::format("index {}{}, and its size is {}", index, last != index ? fmt::format(" to {}", last) : "",
                    floor_divide(size, array.entry_bytes)),
        true};
}

Wording of_image(const Event& event, const InstrumentedSource& source) {
    const auto words = event.details<std::int32_t, 10>();
    const bool has_layers = words[8] > 1 || words[6] != 0;
    const bool writes = (words[0] >> 16 & access_writes) != 0;
    return {
        Check::Access,
        fmt::format("It {} outside the image '{}'{}", writes ? "writes" : "reads",
                    array_in(source, words[0] & 0xFFFF).name, writes ? "" : " with no sampler to catch that"),
        fmt::format("pixel ({}, {}{}), and its size is {}x{}{}", words[2], words[3],
                    has_layers ? fmt::format(", {}", words[6]) : "", words[4], words[5],
                    has_layers ? fmt::format("x{}", words[8]) : ""),
        true};
}

/// Its operands are the events before it.
std::string operands_text(std::span<const Event> before, const Site& site, std::optional<int> lane) {
    std::vector<std::string> parts;
    if (before.size() < site.operands.size()) return "";
    for (std::size_t i = 0; i < site.operands.size(); ++i) {
        const auto& [name, type] = site.operands[i];
        const Value value = value_from(name, Record(type), before.last(site.operands.size())[i].bytes, lane);
        if (const std::string part = name + " = " + value.text(); std::ranges::count(parts, part) == 0)
            parts.push_back(part);
    }
    return join(parts);
}

/// Of the last event.
Wording wording_of(std::span<const Event> events, const InstrumentedSource& source) {
    const Event& event = events.back();
    const Site& site = source.sites[event.site];
    const auto details = event.details();
    const bool has_lane = source.has_lanes && event.kind == Kind::Born;
    const std::string operands = operands_text(events.first(events.size() - 1), site,
                                               has_lane ? std::optional<int>(details[0]) : std::nullopt);
    constexpr std::array misuses{"a linear sampler, as integers",
                                 "a linear sampler, at whole-number coordinates",
                                 "a sampler for normalized coordinates, at whole-number ones",
                                 "a repeating sampler, at coordinates that are not normalized"};
    constexpr std::string_view undefined = ". The specification leaves that undefined, and drivers differ";
    switch (event.kind) {
        case Kind::OutsideImage: return of_image(event, source);
        case Kind::Spun:
            return {Check::Hang, "It spins in the loop",
                    fmt::format("that had not ended after {} turns, so the debugger left it", details[0]),
                    true};
        case Kind::BadSampler:
            return {Check::Undefined,
                    fmt::format("It reads '{}' with {}", array_in(source, details[0]).name,
                                misuses.at((details[1] - 1) & 3)),
                    std::string(undefined)};
        case Kind::Born:
            return {Check::Nan, fmt::format("{} is born", details[1] != 0 ? "NaN" : "Infinity"),
                    operands.empty() ? site.text : site.text + ", with " + operands};
        case Kind::Undefined: return {Check::Undefined, site.text, operands + std::string(undefined)};
        default: return of_array(event, source);
    }
}

Fault fault_at(const Subject& subject, const SourceLine& place, const Wording& wording,
               const std::string& who) {
    const std::string_view code =
        source_line(subject.source, place.file.substr(place.file.find_last_of('/') + 1), place.line);
    const bool has_details = !wording.after.empty() && !wording.after.starts_with('.');
    return {wording.check, place, subject.pass,
            fmt::format("{} at {}{}{}. {} of {}.\n    {}", wording.before, place.text(),
                        has_details ? ": " : "", wording.after, who, subject.pass, code),
            wording.ends_kernel};
}

}  // namespace

std::vector<Fault> describe_faults(InstrumentedLaunch& launch) {
    constexpr std::size_t most_runs = 12;
    const std::set<std::pair<std::uint32_t, std::uint32_t>> sites = launch.faulty_sites();
    std::vector<Fault> faults;
    std::uint32_t traced = no_item;
    std::vector<Event> log;
    std::size_t runs = 0;
    for (const auto& [item, site] : sites) {
        if (std::exchange(traced, item) != item) {
            if (++runs > most_runs) break;
            launch.run_around(item, true);
            log = launch.log();
        }
        const auto found = std::ranges::find_if(
            log, [site = site](const Event& event) { return event.is_fault() && event.site == site; });
        const Wording unclear{Check::Access, "It strays or spins",
                              "but not when its work-group runs alone, or only after too many steps to trace",
                              true};
        faults.push_back(
            fault_at(launch.subject(), launch.source().sites[site].place,
                     found != log.end() ? wording_of({log.begin(), found + 1}, launch.source()) : unclear,
                     "First in work-item " + place_text(launch.place_of(item))));
    }
    return faults;
}

std::optional<Fault> divergent_barrier(const InstrumentedLaunch& launch, std::size_t first,
                                       std::size_t count) {
    const std::vector<std::size_t>& barriers = launch.source().barriers;
    std::vector<std::uint32_t> arrivals(count * barriers.size());
    launch.read_map(0, std::as_writable_bytes(std::span(arrivals)));
    const Subject& subject = launch.subject();
    for (std::size_t i = 0; i < arrivals.size() && launch.faulty_sites().empty(); ++i) {
        const Extent group = launch.group_at(first + i / barriers.size());
        std::size_t members = 1;
        for (std::size_t axis = 0; axis < 3; ++axis)
            members *= std::min(launch.group().at(axis),
                                subject.items.at(axis) - group.at(axis) * launch.group().at(axis));
        if (arrivals[i] >> 31U != 0 || arrivals[i] % members == 0) continue;
        const Wording wording{
            Check::Race, "Only some work-items reach the barrier",
            fmt::format(
                "{} in a work-group of {}. The specification leaves that undefined, and drivers differ",
                counted(arrivals[i], "arrival", "arrivals"), members),
            true};
        return fault_at(subject, launch.source().sites[barriers[i % barriers.size()]].place, wording,
                        "First in work-group " + place_text(std::span(group).first(subject.axes)));
    }
    return std::nullopt;
}

}  // namespace klens::debug
