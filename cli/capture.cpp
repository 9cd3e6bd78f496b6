#include <fmt/format.h>
#include <sys/mman.h>

#include "collector/captured_program.hpp"
#include "commands.hpp"
#include "format/summary.hpp"
#include "recording_flags.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

struct CaptureArguments {
    capture::CaptureOptions options;
    std::string output;
    std::vector<std::string> replacements;
    std::string max_size = "4G";
    bool times_only = false;
};

std::uint64_t parse_byte_count(const std::string& text) {
    std::string number = lowercase(text);
    if (number.ends_with('b')) number.resize(number.size() - (number.ends_with("ib") ? 2 : 1));
    const std::size_t unit = std::string_view("kmgt").find(number.empty() ? ' ' : number.back()) + 1;
    if (unit != 0) number.pop_back();
    const double bytes = parse_number(number).value_or(0) * std::pow(1024.0, unit);
    if (bytes < 4096 || bytes > 1e15)
        throw UsageError(
            fmt::format("--max-size takes a size from 4K up, as in 500M or 20G, not '{}'", text));
    return static_cast<std::uint64_t>(bytes);
}

void tell(const std::string& sentence) {
    std::fprintf(stderr, "klens: %s\n", sentence.c_str());
}

std::string why_no_launch(const CaptureArguments& arguments, const capture::CaptureNotes& notes) {
    const std::string& program = arguments.options.command[0];
    if (notes.processes == 0)
        return fmt::format("{} did not use OpenCL, or its loader has no layers, which ocl-icd has from 2.3",
                           program);
    if (notes.kernels_seen.empty())
        return fmt::format("{} launched no kernel. OpenCV uses a CPU only with OPENCV_OPENCL_DEVICE=:CPU:",
                           program);
    if (notes.matching_launches == 0)
        return "no launch matches --kernel. The kernels were " +
               join({notes.kernels_seen.begin(), notes.kernels_seen.end()});
    return fmt::format("--skip passes over all {}", counted(notes.matching_launches, "launch", "launches"));
}

void report_recording(const CaptureArguments& arguments, const capture::Recording& recording,
                      const capture::CaptureNotes& notes, std::uint64_t bytes) {
    if (recording.launches.empty() && recording.ending == capture::Ending::Finished)
        return tell("nothing was recorded: " + why_no_launch(arguments, notes));
    if (arguments.times_only) std::fputs(capture::summary_table(recording).c_str(), stderr);
    std::map<std::string, std::size_t> remarks;
    for (const capture::RecordedLaunch& launch : recording.launches) {
        if (arguments.times_only) break;
        if (!launch.gap.empty()) {
            ++remarks[fmt::format("of {} cannot be replayed: {}", launch.kernel, launch.gap)];
        } else if (!launch.has_result()) {
            ++remarks[fmt::format("of {} had not ended when the program did", launch.kernel)];
        } else if (recording.build_of(launch).units.empty()) {
            ++remarks
                ["came from a binary with no source. If the program can build it again, add "
                 "--refuse-binaries"];
        }
    }
    for (const auto& [remark, count] : remarks)
        tell(fmt::format("{} {}", counted(count, "launch", "launches"), remark));
    if (!arguments.output.empty())
        tell(fmt::format("wrote {} to {} ({}). Open it with: klens {}",
                         counted(recording.launches.size(), "launch", "launches"), arguments.output,
                         format_bytes(bytes), shell_word(arguments.output)));
}

void report_capture(const CaptureArguments& arguments, const capture::CaptureNotes& notes,
                    const std::optional<capture::Writer>& writer, const std::string& path) {
    for (const capture::Replacement& replacement : arguments.options.replacements) {
        if (!notes.replaced.contains(replacement.kernel))
            tell(fmt::format(
                "warning: nothing was replaced by {}, since the program made no kernel called '{}'",
                replacement.file.string(), replacement.kernel));
    }
    for (const auto& [refusal, count] : notes.refusals)
        tell(fmt::format("the driver refused {} of {} with {}", counted(count, "launch", "launches"),
                         refusal.first, status_name(refusal.second)));
    if (!writer) return;
    if (writer->ending() == capture::Ending::SizeCap)
        tell(fmt::format(
            "recording stopped early, at the size cap of {}; raise --max-size, or choose a part with "
            "--kernel, --skip and --launches",
            arguments.max_size));
    if (writer->ending() == capture::Ending::WriteFailed)
        tell(fmt::format("recording stopped early: cannot write {}: {}", path, writer->failure()));
    if (writer->ending() == capture::Ending::TooManyCommands)
        tell("recording stopped early, at a million launches or transfers");
    try {
        report_recording(arguments, capture::Recording(path), notes, writer->length());
    } catch (const Error& error) {
        tell(error.what());  // The exit status stays the program's.
    }
}

[[noreturn]] void capture_program(CaptureArguments arguments) {
    using capture::message::Mode;
    capture::CaptureOptions& options = arguments.options;
    if (arguments.output.empty() && arguments.replacements.empty() && !arguments.times_only)
        throw UsageError(
            "say what to do: -o FILE records, --times-only profiles, and --replace runs an edit");
    options.replacements = parse_replacements(arguments.replacements);
    options.mode = arguments.output.empty() ? Mode::Off : Mode::Everything;
    if (arguments.times_only) options.mode = Mode::Times;
    const std::uint64_t most_bytes = parse_byte_count(arguments.max_size);

    std::vector<std::string> inputs = options.command;
    for (const capture::Replacement& replacement : options.replacements) inputs.push_back(replacement.file);
    check_output(arguments.output, inputs, "choose another name");
    const Descriptor scratch(::memfd_create("capture", MFD_CLOEXEC), "make", "a temporary file");
    const std::string path =
        arguments.output.empty() ? fmt::format("/proc/self/fd/{}", scratch.get()) : arguments.output;
    std::optional<capture::Writer> writer;
    if (options.mode != Mode::Off) writer.emplace(path, most_bytes);
    const auto [status, notes] = capture::run_captured(options, writer ? &*writer : nullptr);
    report_capture(arguments, notes, writer, path);
    capture::exit_like(status);
}

}  // namespace

void add_capture_command(CLI::App& app) {
    const auto arguments = std::make_shared<CaptureArguments>();
    capture::CaptureOptions& options = arguments->options;
    CLI::App& command = *app.add_subcommand(
        "capture", "Record or profile another program's kernels, or run it with an edited one");
    command.add_option("-o,--output", arguments->output, "The capture to write")->type_name("FILE");
    command
        .add_option("--kernel", options.kernels,
                    "Record only kernels of this name, in which * is any text. Repeatable")
        ->type_name("NAME")
        ->allow_extra_args(false);
    command.add_option("--skip", options.skip, "Leave out the first N of those launches")
        ->check(CLI::Range(0, INT_MAX).description(""))
        ->type_name("N");
    command.add_option("--launches", options.launches, "Record only N of them")
        ->check(CLI::Range(1, INT_MAX).description(""))
        ->type_name("N");
    command
        .add_option("--max-size", arguments->max_size, "Stop recording at this size of file; 4G by default")
        ->type_name("SIZE");
    command.add_flag("--times-only", arguments->times_only, "Record no memory, and print each kernel's time");
    add_replace_option(command, arguments->replacements);
    command.add_flag("--refuse-binaries", options.refuse_binaries,
                     "Have the program's cached binaries fail to load, so that it builds from source");
    command.add_option("PROGRAM", options.command, "The program and its arguments, after --")
        ->required()
        ->type_name("");
    add_examples(command, {"klens capture -o run.klcap -- python3 script.py",
                           "klens capture --replace blur=blur.cl -- python3 script.py",
                           "klens capture --times-only -- python3 script.py"});
    command.callback([arguments, &app] {
        const std::vector<std::string>& exact = dynamic_cast<CommandLine&>(app).after_separator;
        if (!exact.empty() && exact[0] != arguments->options.command[0])
            throw UsageError("put the program after --, with its arguments");
        if (!exact.empty()) arguments->options.command = exact;
        capture_program(*arguments);
    });
}

}  // namespace klens
