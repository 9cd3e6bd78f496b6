// From one work-item's log to its steps.
#include <fmt/format.h>

#include "debugger/instrumented_launch.hpp"

namespace klens::debug {
namespace {

class TraceReader {
public:
    TraceReader(const InstrumentedLaunch& launch, Trace& trace)
        : source_(launch.source()), subject_(launch.subject()), trace_(trace) {
        for (std::size_t i = 0; i < subject_.parameters.size(); ++i) {
            if (!subject_.parameters[i].picture) continue;
            pictures_[i + 1] = trace.pictures.size();
            trace.pictures.push_back({source_.arrays[i].name, subject_.parameters[i].picture.value().size});
        }
    }

    void take(const Event& event) {
        const Site& site = source_.sites[event.site];
        switch (event.kind) {
            case Event::Kind::Step:
                return site.kind == Site::Kind::PixelTurn ? end_turn() : static_cast<void>(step_for(event));
            case Event::Kind::Value:
                return add(event, value_from(site.text, site.record, event.bytes, trace_.lane));
            case Event::Kind::Stored: return add_stored(event);
            case Event::Kind::Pointer: return add_pointer(event);
            case Event::Kind::WrotePixels: return note_write(event);
            case Event::Kind::ReadPixels:
            case Event::Kind::ReadLanes:
            case Event::Kind::ReadBytes: return add_read(event);
            default: return;
        }
    }

    void end_turn() {
        for (std::size_t i = turn_start_; i < trace_.steps.size() && is_in_turn_; ++i)
            trace_.steps[i].other_pixel = wrote_other_ && !wrote_own_;
        is_in_turn_ = true;
        wrote_own_ = wrote_other_ = false;
        turn_start_ = trace_.steps.size();
    }

private:
    /// The last one, as long as its line goes on and has not begun again.
    Step& step_for(const Event& event, const std::string& name = "") {
        const Site& site = source_.sites[event.site];
        const bool goes_on = !trace_.steps.empty() && trace_.steps.back().place == site.place &&
                             trace_.steps.back().function == site.function && !sites_.contains(event.site) &&
                             std::ranges::count(trace_.steps.back().values, name, &Value::name) == 0 &&
                             !(trace_.steps.size() == turn_start_ && is_in_turn_ && has_written_);
        if (!goes_on) {
            trace_.steps.push_back({site.place, site.last_line, site.function});
            sites_.clear();
            has_written_ = false;
        }
        sites_.insert(event.site);
        trace_.steps.back().last_line = std::max(trace_.steps.back().last_line, site.last_line);
        return trace_.steps.back();
    }

    void add(const Event& event, Value value) {
        Step& step = step_for(event, value.name);
        step.values.push_back(std::move(value));
    }

    void add_stored(const Event& event) {
        const NumberType lane{Scalar::Float, source_.has_lanes ? cpu_lanes : 1};
        Record pixels;
        for (const char* channel : {".r", ".g", ".b", ".a"})
            pixels.members.push_back(
                {channel, lane, std::exchange(pixels.bytes, pixels.bytes + lane.size())});
        add(event, value_from(source_.sites[event.site].text, pixels, event.bytes, trace_.lane));
    }

    void add_pointer(const Event& event) {
        const auto details = event.details();
        if (details[0] < 1 || details[0] > std::ssize(source_.arrays)) return;
        const NamedArray& array = source_.arrays[details[0] - 1];
        add(event, {source_.sites[event.site].text,
                    Record({Scalar::Float, 1, 8}),
                    {static_cast<double>(details[1]) / static_cast<double>(array.entry_bytes)},
                    array.name});
    }

    void note_write(const Event& event) {
        const auto details = event.details();
        const bool is_own = details[1] == trace_.pixel.y && trace_.pixel.x >= details[0] &&
                            trace_.pixel.x < details[0] + details[2];
        (is_own ? wrote_own_ : wrote_other_) = has_written_ = true;
        if (is_own && !trace_.steps.empty()) trace_.writing_step = trace_.steps.size() - 1;
    }

    void add_read(const Event& event) {
        const auto details = event.details();
        const auto lanes = event.details<std::int32_t, 1 + cpu_lanes>();
        const std::size_t number = event.kind == Event::Kind::ReadLanes ? lanes[0] : details[0];
        if (!pictures_.contains(number) || trace_.steps.empty() || trace_.reads.size() >= most_steps) return;
        const Geometry& picture = subject_.parameters[number - 1].picture.value();
        Rect read{static_cast<int>(details[1]), static_cast<int>(details[2]), static_cast<int>(details[3]),
                  static_cast<int>(details[3])};
        if (event.kind == Event::Kind::ReadLanes) {
            const int pixel = lanes.at(1 + trace_.lane.value_or(0));
            read = {pixel % picture.size.width, pixel / picture.size.width, 1, 1};
        } else if (event.kind == Event::Kind::ReadBytes) {
            const std::uint64_t place =
                (details[1] - picture.offset) % (picture.planes > 1 ? picture.plane_bytes : UINT64_MAX);
            if (place / picture.pitch >= static_cast<std::uint64_t>(picture.size.height)) return;
            const std::uint64_t column = place % picture.pitch;
            read = {static_cast<int>(column / picture.step), static_cast<int>(place / picture.pitch),
                    static_cast<int>(divide_up(column % picture.step + details[2], picture.step)), 1};
        }
        const Read found{pictures_[number], read.within(picture.size), trace_.steps.size() - 1};
        const bool repeats = !trace_.reads.empty() && trace_.reads.back().pixels == found.pixels &&
                             trace_.reads.back().step == found.step &&
                             trace_.reads.back().picture == found.picture;
        if (found.pixels.size().area() != 0 && !repeats) trace_.reads.push_back(found);
    }

    const InstrumentedSource& source_;
    const Subject& subject_;
    Trace& trace_;
    std::map<std::size_t, std::size_t> pictures_;  ///< By the array's number.
    std::set<std::uint32_t> sites_;                ///< Of the last step.
    bool has_written_ = false;                     ///< Likewise.
    std::size_t turn_start_ = 0;
    bool is_in_turn_ = false;
    bool wrote_own_ = false;
    bool wrote_other_ = false;
};

}  // namespace

Value value_from(std::string name, const Record& record, std::string_view bytes, std::optional<int> lane) {
    Value value{std::move(name), record};
    for (Member& member : value.record.members) {
        if (!lane || member.type.components != cpu_lanes) continue;
        member = {member.path, member.type.component(), member.offset + *lane * member.type.bytes};
        value.is_lane = true;
    }
    std::string whole(bytes);
    whole.resize(record.bytes);
    value.numbers = decode_records(value.record, whole);
    return value;
}

void read_trace(InstrumentedLaunch& launch, Trace& trace) {
    if (launch.source().has_lanes) trace.lane = launch.subject().target ? trace.pixel.x % cpu_lanes : 0;
    TraceReader reader(launch, trace);
    trace.cut_short = launch.log_is_full();
    for (const Event& event : launch.log()) {
        trace.cut_short =
            trace.cut_short || event.kind == Event::Kind::Spun || trace.steps.size() >= most_steps;
        if (trace.steps.size() >= most_steps) break;
        reader.take(event);
    }
    reader.end_turn();
}

}  // namespace klens::debug
