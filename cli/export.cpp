#include <fmt/format.h>

#include "commands.hpp"
#include "pipeline/runner.hpp"
#include "plan/ffmpeg_export.hpp"
#include "recording_flags.hpp"
#include "replay/extraction.hpp"
#include "support/os.hpp"
#include "support/text.hpp"
#include "video_flags.hpp"

namespace klens {
namespace {

struct ExportArguments {
    std::string spec;
    KernelFlags kernels;
    std::string target;
    std::string output;
    std::string rate;
    DeviceFlags device;
    LaunchFlags launches;
};

void export_filter(const ExportArguments& arguments) {
    const Stage stage = arguments.kernels.read(arguments.spec);
    check_output(arguments.output, files_read_by({stage}), "choose another name");
    const FfmpegKernel kernel = export_for_ffmpeg(
        stage, arguments.rate.empty() ? FrameTime{}.rate : parse_rate(arguments.rate).value());
    // A kernel that does not build is better reported here, with the lines of the user's own files.
    Runner(arguments.device.open()).apply(Image({16, 16}, Depth::U8), {stage});
    write_file(arguments.output, kernel.source);
    if (arguments.rate.empty() &&
        std::ranges::count(stage.filter->parameters, Counter::Seconds, &Parameter::counter) != 0)
        fmt::print(stderr,
                   "klens: FFmpeg gives a kernel no timestamps, so time is counted at 25 frames a second; "
                   "--rate sets another\n");
    fmt::print("ffmpeg -init_hw_device opencl=d -filter_hw_device d -i INPUT -vf {} OUTPUT\n",
               shell_word(ffmpeg_filter_graph(kernel, arguments.output)));
}

void export_captured_launch(const ExportArguments& arguments) {
    const OpenCapture opened = arguments.launches.open(arguments.spec);
    if (opened.launches.size() > 1)
        throw UsageError(fmt::format("{} has several kernels; choose with --launch", arguments.spec));
    const std::size_t launch = opened.launches[0];
    const capture::Recording& recording = *opened.recording;
    const auto [file, picture] = capture::export_launch(
        recording, launch, opened.edits, capture::Signatures(recording).describe(recording.launches[launch]),
        arguments.output);
    fmt::print("klens {} -f {}\n", shell_word(picture), shell_word(file.string()));
}

}  // namespace

void add_export_command(CLI::App& app) {
    const auto arguments = std::make_shared<ExportArguments>();
    CLI::App& command = *app.add_subcommand(
        "export", "Write a single-pass filter as FFmpeg's kernel, or a captured launch as a launch file");
    add_spec_argument(command, arguments->spec, true);
    arguments->kernels.add_to(command);
    command.add_option("--to", arguments->target, "The first is for a filter, and the second for a capture")
        ->required()
        ->check(CLI::IsMember({"ffmpeg", "launch"}))
        ->type_name("");
    command
        .add_option("-o,--output", arguments->output, "The .cl file to write, or the launch file's folder")
        ->required()
        ->type_name("FILE");
    command
        .add_option("--rate", arguments->rate,
                    "Frames a second, for a kernel that takes the time; 25 by default")
        ->type_name("FPS");
    arguments->launches.add_to(command);
    arguments->device.add_to(command);
    add_examples(command, {"klens export mine.cl --to ffmpeg -o for_ffmpeg.cl",
                           "klens export run.klcap --launch 1 --to launch -o first"});
    command.callback([arguments, &command] {
        const bool is_capture = LaunchFlags::apply_to(command, arguments->spec, {"--to", "--output"});
        if (is_capture != (arguments->target == "launch"))
            throw UsageError(is_capture ? "a capture is exported --to launch"
                                        : "--to launch is for a capture; for a .cl file, see 'klens import'");
        if (is_capture) return export_captured_launch(*arguments);
        arguments->device.in_worker({}, [&] { export_filter(*arguments); });
    });
}

}  // namespace klens
