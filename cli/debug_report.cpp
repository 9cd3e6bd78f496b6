#include "debug_report.hpp"

#include <fmt/format.h>

#include <cmath>

#include "device/build_log.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

/// JSON has no NaN and no infinity, so those are text.
Json number_json(double number, NumberType type) {
    if (!std::isfinite(number)) return debug::number_text(number, type);
    if (type.scalar == Scalar::Float) return parse_number(debug::number_text(number, type)).value_or(number);
    return number < 0 ? Json(static_cast<std::int64_t>(number))
                      : Json(static_cast<std::uint64_t>(std::min(number, 0x1.fffffffffffffp63)));
}

/// A struct is there twice: all its numbers under its name, and each field under its own.
void add_value(const debug::Value& value, Json& values) {
    Json all = Json::array();
    auto number = value.numbers.begin();
    for (const Member& member : value.record.members) {
        Json own = Json::array();
        for (int c = 0; c < member.type.components; ++c) own.push_back(number_json(*number++, member.type));
        all.insert(all.end(), own.begin(), own.end());
        if (!member.path.starts_with('[')) values[value.name + member.path] = own.size() == 1 ? own[0] : own;
    }
    if (!value.record.plain()) values[value.name] = all;
}

std::string reads_text(const debug::Trace& trace) {
    std::string text;
    for (std::size_t picture = 0; picture < trace.pictures.size(); ++picture) {
        std::set<std::pair<int, int>> pixels;
        for (const debug::Read& read : trace.reads) {
            for (std::size_t i = 0; read.picture == picture && i < read.pixels.size().area(); ++i)
                pixels.emplace(read.pixels.x + i % read.pixels.width, read.pixels.y + i / read.pixels.width);
        }
        if (pixels.empty()) continue;
        const auto [top, bottom] = std::ranges::minmax(pixels, {}, &std::pair<int, int>::second);
        text += fmt::format(
            "It read {} of '{}', {} ({}, {}){}.\n", counted(pixels.size(), "pixel", "pixels"),
            trace.pictures[picture].name, pixels.size() == 1 ? "at" : "from", pixels.begin()->first,
            top.second,
            pixels.size() == 1 ? "" : fmt::format(" to ({}, {})", pixels.rbegin()->first, bottom.second));
    }
    return text;
}

std::string trace_text(const debug::Trace& trace, std::string_view source) {
    constexpr std::size_t code_width = 56;
    std::string text = fmt::format("{}: pixel ({}, {}) is written by work-item {}{}\n", trace.pass,
                                   trace.pixel.x, trace.pixel.y, debug::place_text(trace.work_item),
                                   trace.lane ? fmt::format(", in lane {}", *trace.lane) : "");
    std::map<std::string, std::vector<std::string>> files;
    std::size_t place_width = 0;
    for (const debug::Step& step : trace.steps) place_width = std::max(place_width, step.place.text().size());
    std::size_t folded = 0;
    const auto unfold = [&] {
        if (folded != 0)
            text += fmt::format("  ... {} for other pixels\n",
                                counted(std::exchange(folded, 0), "step", "steps"));
    };
    for (const debug::Step& step : trace.steps) {
        folded += static_cast<std::size_t>(step.other_pixel);
        if (step.other_pixel) continue;
        unfold();
        std::vector<std::string>& lines = files[step.place.file];
        if (const std::string file = lines.empty() ? file_in_source(source, step.place.file) : "";
            lines.empty()) {
            for (const std::string_view line : lines_of(file)) lines.emplace_back(trim(line));
        }
        std::string code =
            step.place.line >= 1 && step.place.line <= std::ssize(lines) ? lines[step.place.line - 1] : "";
        code = trim(std::string_view(code).substr(0, code.find("//")));
        if (code.size() > code_width)
            code = code.substr(0, code.rfind(' ', code_width - 4) % code_width) + " ...";
        std::vector<std::string> values;
        for (const debug::Value& value : step.values) values.push_back(value.name + " = " + value.text());
        const std::string row =
            fmt::format("{:<{}}  {:<{}}  {}", step.place.text(), place_width, code, code_width, join(values));
        text += fmt::format("  {}\n", trim(row));
    }
    unfold();
    return text + reads_text(trace);
}

}  // namespace

Json debug_json(const debug::Answer& answer) {
    Json report{{"steps", Json::array()},
                {"passes", Json::array()},
                {"reads", Json::array()},
                {"faults", Json::array()},
                {"cut_short", std::ranges::any_of(answer.traces, &debug::Trace::cut_short)},
                {"changes_pixels", answer.largest_change.has_value()},
                {"largest_change", answer.largest_change.value_or(0)},
                {"notes", answer.notes}};
    for (const debug::Trace& trace : answer.traces) {
        const std::size_t first = report["steps"].size();
        report["passes"].push_back({{"name", trace.pass},
                                    {"pixel", {trace.pixel.x, trace.pixel.y}},
                                    {"work_item", trace.work_item.empty() ? Json() : Json(trace.work_item)},
                                    {"lane", trace.lane ? Json(*trace.lane) : Json()}});
        for (const debug::Step& step : trace.steps) {
            Json entry{{"file", step.place.file},
                       {"line", step.place.line},
                       {"pass", trace.pass},
                       {"function", step.function},
                       {"values", Json::object()}};
            for (const debug::Value& value : step.values) add_value(value, entry["values"]);
            if (step.other_pixel) entry["other_pixel"] = true;
            report["steps"].push_back(std::move(entry));
        }
        for (const auto& [picture, pixels, step] : trace.reads)
            report["reads"].push_back({{"argument", trace.pictures[picture].name},
                                       {"x", pixels.x},
                                       {"y", pixels.y},
                                       {"width", pixels.width},
                                       {"height", pixels.height},
                                       {"step", first + step}});
    }
    for (const debug::Fault& fault : answer.faults)
        report["faults"].push_back({{"check", check_key(fault.check)},
                                    {"message", fault.sentence},
                                    {"file", fault.place.file},
                                    {"line", fault.place.line},
                                    {"pass", fault.pass}});
    if (const std::optional<debug::Parting>& parting = answer.parting)
        report["parting"] = {
            {"file", parting->place.file}, {"line", parting->place.line}, {"message", parting->sentence}};
    return report;
}

std::string debug_text(const debug::Answer& answer, std::string_view source) {
    std::vector<std::string> parts;
    for (const debug::Trace& trace : answer.traces) {
        if (!trace.work_item.empty()) parts.push_back(trace_text(trace, source));
    }
    for (const debug::Fault& fault : answer.faults) parts.push_back(fault.sentence + '\n');
    if (answer.parting) parts.push_back(answer.parting->sentence + '\n');
    for (const std::string& note : answer.notes) parts.push_back(note + '\n');
    return join(parts, "\n");
}

}  // namespace klens
