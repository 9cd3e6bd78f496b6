#include <fmt/format.h>

#include "commands.hpp"
#include "debug_report.hpp"
#include "debugger/stage_debugger.hpp"
#include "graph/wiring.hpp"
#include "image/difference.hpp"
#include "pipeline/tiles.hpp"
#include "recording_flags.hpp"
#include "replay/launch_debugger.hpp"
#include "run.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

using Purpose = Instrumentation::Purpose;

struct DebugArguments {
    std::string input;
    ChainFlags chain;
    LaunchFlags launches;
    DeviceFlags device;
    debug::Question question;
    std::string stage;
    std::string against;
    std::string against_device;
    std::string output;
    std::int64_t frames = 1;
    std::optional<TimeLimit> timeout;
    bool json = false;

    [[nodiscard]] bool compares() const { return !against.empty() || !against_device.empty(); }
    [[nodiscard]] DeviceFlags other_device() const {
        return {against_device.empty() ? device.device : against_device, device.form, device.worker};
    }
};

std::optional<int> whole_number(std::string_view text) {
    const std::optional<double> number = parse_number(trim(text));
    return number && *number == std::floor(*number) && std::abs(*number) < 1e9
               ? std::optional(static_cast<int>(*number))
               : std::nullopt;
}

debug::Pixel parse_pixel(const std::string& text) {
    const std::vector<std::string_view> parts = split(text, ',');
    if (parts.size() != 2 || !whole_number(parts[0]) || !whole_number(parts[1]))
        throw UsageError(fmt::format("--at takes X,Y, as in 120,45, and not '{}'", text));
    return {whole_number(parts[0]).value(), whole_number(parts[1]).value()};
}

/// `[FILE:]LINE`, and for a watch `:EXPRESSION`.
Instrumentation parse_line(Purpose purpose, const std::string& flag, std::string_view text) {
    Instrumentation wanted{purpose};
    for (std::size_t start = 0; start <= text.size();) {
        const std::size_t end = std::min(text.find(':', start), text.size());
        const std::optional<int> line = whole_number(text.substr(start, end - start));
        const std::string_view rest = trim(text.substr(std::min(end + 1, text.size())));
        if (line && *line > 0 && rest.empty() == (purpose != Purpose::Watch))
            return {purpose,
                    {std::string(text.substr(0, std::max<std::size_t>(start, 1) - 1)), *line},
                    std::string(rest)};
        start = end + 1;
    }
    if (purpose == Purpose::Branches && text == "all") return wanted;
    throw UsageError(
        fmt::format("{} takes {}, and not '{}'", flag,
                    purpose == Purpose::Watch ? "LINE:EXPRESSION, as in 12:sum" : "a line's number", text));
}

/// Up to the stage that is debugged: the one that is named, or else the last that is a file, or else the
/// last.
Chain chain_to_debug(const DebugArguments& arguments) {
    const Chain chain = arguments.chain.read();
    if (applied_stages(chain).empty()) throw UsageError("name the filter to debug with -f");
    Outlet outlet = result_of(chain);
    const std::vector<bool> used = stages_in_use(chain);
    for (std::size_t i = 0; i < chain.size(); ++i) {
        if (used[i] && !chain[i].bypassed && !chain[i].filter->is_built_in()) outlet.stage = i;
    }
    if (!arguments.stage.empty()) outlet = parse_outlet(chain, arguments.stage);
    Chain cut = applied_stages(showing(chain, {outlet.stage}));
    if (cut.empty()) throw UsageError("--stage names no stage that runs");
    cut.back().shown.reset();
    return cut;
}

/// The stage's view on one device.
struct DebuggedSide {
    DebuggedSide(const DeviceFlags& device, const std::shared_ptr<const Image>& picture, const Chain& chain,
                 std::int64_t frames)
        : kernels(std::make_shared<KernelCache>(device.open())),
          view{picture, at_frame(chain, {frames - 1}), advance_still(kernels, *picture, chain, frames - 1)} {}

    std::shared_ptr<KernelCache> kernels;
    View view;
};

debug::Answer debug_stage(const DebugArguments& arguments, std::string& source) {
    Chain chain = chain_to_debug(arguments);
    source = chain.back().filter->source;
    const auto picture = std::make_shared<const Image>(load_image(arguments.input));
    const DebuggedSide own(arguments.device, picture, chain, arguments.frames);
    debug::Question question = arguments.question;
    if (!arguments.compares()) return debug::StageDebugger(own.kernels).ask(own.view, question);

    if (!arguments.against.empty()) {
        Stage rival = arguments.chain.kernels.read(arguments.against);
        rival.take_place_of(chain.back());
        chain.back() = rival;
    }
    const DebuggedSide other(arguments.other_device(), picture, chain, arguments.frames);
    if (!question.at) {
        const Difference difference = difference_between(render(own.kernels, own.view).picture,
                                                         render(other.kernels, other.view).picture);
        if (difference.pixels == 0) return {.notes = {"The two results are the same."}};
        question.at = {difference.x, difference.y};
    }
    debug::Answer answer = debug::StageDebugger(own.kernels).ask(own.view, question);
    debug::compare_traces(
        answer,
        debug::StageDebugger(other.kernels).ask(other.view, {.at = question.at, .pass = question.pass}),
        arguments.against.empty() ? "on " + other.kernels->context().device.name
                                  : "in " + chain_summary({chain.back()}));
    return answer;
}

debug::Answer debug_launch(const DebugArguments& arguments, std::string& source) {
    const OpenCapture opened = arguments.launches.open(arguments.input);
    if (opened.launches.size() != 1)
        throw UsageError("name one launch with --launch, by its number or its kernel");
    if (arguments.compares() && !arguments.question.at)
        throw UsageError("with a capture, --against-device needs --at");
    capture::DebuggedLaunch wanted{opened.launches[0], opened.edits};
    source =
        capture::placed_source(*opened.recording, opened.recording->launches[wanted.launch], wanted.edits);
    capture::Replayer replayer = opened.replayer(arguments.device);
    debug::Answer answer = capture::LaunchDebugger(replayer).ask(wanted, arguments.question);
    if (!arguments.question.at || (!arguments.compares() && wanted.edits.sources.empty())) return answer;
    if (!arguments.compares()) wanted.edits = {};
    capture::Replayer other = opened.replayer(arguments.other_device());
    debug::compare_traces(
        answer, capture::LaunchDebugger(other).ask(wanted, {.at = arguments.question.at}),
        arguments.compares() ? "on " + other.context().device.name : "in the recorded kernel");
    return answer;
}

void run_debugger(const DebugArguments& arguments, bool is_capture) {
    std::string source;
    debug::Answer answer;
    {
        // What the plain kernels print would spoil the report.
        const OutputCapture muted([](std::string_view) {});
        answer = is_capture ? debug_launch(arguments, source) : debug_stage(arguments, source);
    }
    if (answer.picture) write_file(arguments.output, encoded_values(*answer.picture, arguments.output));
    const bool is_clean = arguments.question.faults && answer.faults.empty();
    fmt::print("{}", arguments.json ? json_text(debug_json(answer))
                                    : debug_text(answer, source) + (is_clean ? "No fault found.\n" : ""));
    if (arguments.question.faults && !is_clean) throw AlreadyReported();
}

void add_picture_options(CLI::App& command, DebugArguments& arguments) {
    CLI::Option* output =
        command
            .add_option("-o,--output", arguments.output,
                        "The picture of those: .exr or .tif for the values, or .png in false colour")
            ->type_name("FILE");
    const auto add = [&](Purpose purpose, const std::string& flag, const std::string& shape,
                         const std::string& help) {
        const auto take = [&arguments, purpose, flag](const std::string& text) {
            if (arguments.question.picture)
                throw UsageError("give only one of --watch, --count and --branches");
            arguments.question.picture = parse_line(purpose, flag, text);
        };
        command.add_option_function<std::string>(flag, take, help)->type_name(shape)->needs(output);
    };
    add(Purpose::Watch, "--watch", "[FILE:]LINE:EXPRESSION", "For each pixel, that value after that line");
    add(Purpose::Count, "--count", "[FILE:]LINE", "For each pixel, how often that line ran");
    add(Purpose::Branches, "--branches", "[FILE:]LINE|all",
        "For each pixel, the share of its neighbours that took other branches");
}

}  // namespace

void add_debug_command(CLI::App& app) {
    const auto arguments = std::make_shared<DebugArguments>();
    CLI::App& command =
        *app.add_subcommand("debug", "Trace one pixel, make a picture of a variable, or find a fault's line");
    command.add_option("IMAGE", arguments->input, "A picture, or a capture")->required()->type_name("");
    arguments->chain.add_to(command);
    command
        .add_option_function<std::string>(
            "--at", [arguments](const std::string& text) { arguments->question.at = parse_pixel(text); },
            "Print each line's values, for the work-item that writes this pixel")
        ->type_name("X,Y");
    add_picture_options(command, *arguments);
    command.add_flag("--faults", arguments->question.faults,
                     "Look for faults. It is what happens if nothing else is asked");
    command
        .add_option("--stage", arguments->stage,
                    "A label, a filter or a number; by default the last that is a file")
        ->type_name("STAGE");
    command
        .add_option("--pass", arguments->question.pass,
                    "Only that pass, at that turn or level; by default each, at its last")
        ->type_name("NAME[N]");
    command
        .add_option("--against", arguments->against,
                    "Find the first line whose values differ from that filter's")
        ->type_name("SPEC");
    command.add_option("--against-device", arguments->against_device, "Or from those on that device")
        ->type_name("DEVICE");
    add_frames_option(command, arguments->frames, "Advance a still N times, and debug the last frame");
    arguments->launches.add_to(command);
    add_timeout_option(command, arguments->timeout);
    arguments->device.add_to(command);
    add_json_flag(command, arguments->json);
    add_examples(command, {"klens debug photo.jpg -f mine.cl --at 20,10",
                           "klens debug photo.jpg -f mine.cl --branches all -o out.png",
                           "klens debug run.klcap --launch add"});
    command.callback([arguments, &command] {
        const bool is_capture = LaunchFlags::apply_to(
            command, arguments->input,
            {"--at", "--watch", "--count", "--branches", "--output", "--faults", "--against-device"});
        debug::Question& question = arguments->question;
        if (!arguments->output.empty() && !question.picture)
            throw UsageError("-o is for --watch, --count or --branches");
        if (question.picture) check_picture_output(arguments->output, {arguments->input});
        question.faults = question.faults || !(question.at || question.picture || arguments->compares());
        arguments->device.in_worker(arguments->timeout, [&] { run_debugger(*arguments, is_capture); });
    });
}

}  // namespace klens
