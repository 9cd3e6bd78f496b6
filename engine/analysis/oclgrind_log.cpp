#include "analysis/oclgrind_log.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "device/build_log.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

struct Heading {
    std::string_view start;
    Check check;
    std::string_view meaning;  ///< {} is the address space.
};

constexpr std::array headings{
    Heading{"Invalid read outside an image", Check::Access,
            "It reads outside an image, with no sampler to catch that"},
    Heading{"Invalid write outside an image", Check::Access, "It writes outside an image"},
    Heading{"Invalid read", Check::Access, "It reads outside an array in {} memory"},
    Heading{"Invalid write", Check::Access, "It writes outside an array in {} memory"},
    Heading{"Invalid memory", Check::Access, "It reaches memory at an address that is not aligned"},
    Heading{"Unaligned", Check::Access, "It reaches memory at an address that is not aligned"},
    Heading{"Index (", Check::Access, "An index is beyond the end of its array"},
    Heading{"Read-write data race", Check::Race,
            "Work-items race: one reads {} memory that another writes, with no barrier between"},
    Heading{"Write-write data race", Check::Race, "Work-items race: two write the same place in {} memory"},
    Heading{"Work-group divergence", Check::Race, "Only some work-items of a group reach a barrier"},
};

std::string_view address_space(std::string_view heading) {
    for (const std::string_view space : {"local", "private", "constant"}) {
        if (heading.find(fmt::format(" {} memory", space)) != std::string_view::npos) return space;
    }
    return "global";
}

/// Of "At line 6 (column 8) of mine.cl:".
std::pair<std::string, long> place_in(std::string_view message) {
    std::string_view file = message.substr(message.find(") of ") + 5);
    file.remove_suffix(1);
    return {std::filesystem::path(file).filename().string(),
            std::lround(parse_number(words_of(message, " ").at(2)).value_or(0))};
}

}  // namespace

void OclgrindLog::add(std::string_view line) {
    constexpr std::size_t most_reports = 2000;
    gave_up_ = gave_up_ || line.starts_with("OCLGRIND FATAL ERROR");
    if (line.starts_with("\tAt line ") && line.find(") of ") != std::string_view::npos &&
        line.ends_with(':') && in_report_)
        reports_.back().places.insert(place_in(line));
    if (line.empty() || line.starts_with('\t')) return;
    const auto* heading =
        std::ranges::find_if(headings, [&](const Heading& h) { return line.starts_with(h.start); });
    in_report_ = heading != headings.end() && reports_.size() < most_reports;
    if (in_report_)
        reports_.push_back(
            {heading->check, fmt::format(fmt::runtime(heading->meaning), address_space(line))});
}

std::vector<Finding> OclgrindLog::findings(bool complete) const {
    constexpr std::ptrdiff_t most_of_a_check = 4;
    std::vector<Finding> findings;
    for (const Report& report : reports_) {
        // Its two streams may cut into each other, which parts a heading from its place.
        const auto is_placed = [&](const Report& other) {
            return other.what == report.what && !other.places.empty();
        };
        if (report.places.empty() && std::ranges::any_of(reports_, is_placed)) continue;
        std::vector<std::string> places;
        std::string quoted;  // Oclgrind's own quotation ignores #line.
        for (const auto& [file, line] : report.places) {
            places.push_back(fmt::format("{}:{}", file, line));
            quoted += fmt::format("\n    {}", source_line(source_, file, line));
        }
        const std::string sentence = fmt::format("{}{}{}.{}", report.what, places.empty() ? "" : ", at ",
                                                 join(places, " and "), quoted);
        if (std::ranges::count(findings, sentence, &Finding::sentence) == 0 &&
            std::ranges::count(findings, report.check, &Finding::check) < most_of_a_check)
            findings.push_back({report.check, Finding::Outcome::Fault, sentence});
    }
    for (const auto& [check, if_passed] : {std::pair(Check::Access, "Oclgrind finds no bad access."),
                                           {Check::Race, "Oclgrind finds no race."}}) {
        if (complete && std::ranges::count(findings, check, &Finding::check) == 0)
            findings.push_back({check, Finding::Outcome::Passed, if_passed});
    }
    return findings;
}

}  // namespace klens
