#include <fmt/format.h>

#include <cmath>

#include "device/program.hpp"
#include "replay/launch_trials.hpp"
#include "support/text.hpp"

namespace klens::capture {
namespace {

constexpr Finding::Outcome passed = Finding::Outcome::Passed;
constexpr Finding::Outcome faulty = Finding::Outcome::Fault;
constexpr double between_devices = 1.0 / 255;

/// The offset of the first number that it has made NaN or infinite.
std::optional<std::size_t> first_new_nan(std::string_view before, std::string_view after,
                                         const Record& record) {
    for (std::size_t entry = 0; entry + record.bytes <= after.size(); entry += record.bytes) {
        for (const Member& member : record.members) {
            for (int c = 0; c < member.type.components && member.type.scalar == Scalar::Float; ++c) {
                const std::size_t at = entry + member.offset + c * member.type.bytes;
                const std::string_view number = after.substr(at, member.type.bytes);
                // Such a number has its exponent's highest bits set.
                if ((number.back() & 0x7C) == 0x7C && number != before.substr(at, member.type.bytes) &&
                    !std::isfinite(decode_records(Record(member.type.component()), number)[0]))
                    return at;
            }
        }
    }
    return std::nullopt;
}

Finding nan_finding(const LaunchInfo& arguments, const Contents& inputs, const Contents& outputs) {
    for (std::size_t i = 0; i < outputs.size(); ++i) {
        if (outputs[i].empty() || outputs[i] == inputs[i]) continue;
        if (const auto at = first_new_nan(inputs[i], outputs[i], numbers_of(arguments[i])))
            return {Check::Nan, faulty,
                    fmt::format("It writes NaN or infinity to '{}', first at {}.", arguments[i].name,
                                place_text(arguments[i], *at))};
    }
    return {Check::Nan, passed, "It writes no NaN or infinity."};
}

Finding repeat_finding(Replayer& replayer, std::size_t launch, DeviceLaunch& prepared,
                       const Contents& outputs) {
    constexpr int runs = 5;
    for (int run = 1; run < runs; ++run) {
        prepared.run();
        const std::vector<Mismatch> mismatches =
            replayer.compare(launch, prepared.inputs(), prepared.outputs(), outputs, {});
        if (!mismatches.empty())
            return {Check::Race, faulty,
                    fmt::format("Two runs from the same inputs disagree: {}.", mismatches[0].text)};
    }
    return {Check::Race, passed, fmt::format("{} runs give the same results.", runs)};
}

Finding device_finding(Replayer& other, std::size_t launch, const Edits& edits, const Contents& expected) {
    const std::string& device = other.context().device.name;
    try {
        DeviceLaunch prepared = other.prepare(launch, edits, true);
        prepared.run();
        const std::vector<Mismatch> mismatches =
            other.compare(launch, prepared.inputs(), prepared.outputs(), expected, between_devices);
        if (mismatches.empty())
            return {Check::Devices, passed, fmt::format("{} agrees, within 1/255.", device)};
        return {Check::Devices, faulty, fmt::format("On {}, {}.", device, mismatches[0].text)};
    } catch (const std::exception& error) {
        return {Check::Devices, faulty, fmt::format("It does not run on {}: {}", device, describe(error))};
    }
}

}  // namespace

void check_launch(std::span<Replayer> replayers, std::size_t launch, const Edits& edits,
                  const CheckListener& listener) {
    Replayer& first = replayers.front();
    const std::string& device = first.context().device.name;
    listener.running("on " + device);
    std::optional<DeviceLaunch> prepared;
    try {
        prepared.emplace(first.prepare(launch, edits, true));
    } catch (const BuildError& error) {
        return listener.found({Check::Build, Finding::Outcome::DoesNotBuild, capitalised(error.what())});
    }
    listener.found({Check::Build, passed, fmt::format("It builds on {}.", device)});
    listener.running("on " + device);
    prepared->run();
    const Contents outputs = prepared->outputs();
    const LaunchInfo arguments = first.describe(launch);

    const std::vector<DeviceLaunch::Overrun> overruns = prepared->overruns();
    for (const auto& [index, offset] : overruns)
        listener.found({Check::Access, faulty,
                        fmt::format("It writes outside '{}', at byte {} of its {}.", arguments[index].name,
                                    offset, outputs[index].size())});
    if (overruns.empty())
        listener.found({Check::Access, passed, "It writes nothing within 256 KiB around its buffers."});
    listener.found(nan_finding(arguments, prepared->inputs(), outputs));
    if (const Contents recorded = first.recorded_outputs(launch); !recorded.empty() && edits == Edits{}) {
        const std::vector<Mismatch> mismatches =
            first.compare(launch, prepared->inputs(), outputs, recorded, between_devices);
        listener.found({Check::Runs, mismatches.empty() ? passed : faulty,
                        mismatches.empty() ? "It gives the recorded results, within 1/255."
                                           : fmt::format("Against the recording, {}.", mismatches[0].text)});
    }
    listener.running("again on " + device);
    listener.found(repeat_finding(first, launch, *prepared, outputs));
    for (Replayer& other : replayers.subspan(1)) {
        listener.running("on " + other.context().device.name);
        listener.found(device_finding(other, launch, edits, outputs));
    }
}

}  // namespace klens::capture
