#include <fmt/format.h>

#include "commands.hpp"
#include "pipeline/runner.hpp"
#include "plan/ffmpeg_export.hpp"
#include "support/os.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

struct ExportArguments {
    std::string spec;
    KernelFlags kernels;
    std::string target;
    std::string output;
    DeviceFlags device;
};

void export_filter(const ExportArguments& arguments) {
    const Stage stage = arguments.kernels.read(arguments.spec);
    check_output(arguments.output, files_read_by({stage}), "choose another name");
    const FfmpegKernel kernel = export_for_ffmpeg(stage);
    // A kernel that does not build is better reported here, with the lines of the user's own files.
    Runner(arguments.device.open()).apply(Image({16, 16}, Depth::U8), {stage});
    write_file(arguments.output, kernel.source);
    fmt::print("ffmpeg -init_hw_device opencl=d -filter_hw_device d -i INPUT -vf {} OUTPUT\n",
               shell_word(ffmpeg_filter_graph(kernel, arguments.output)));
}

}  // namespace

void add_export_command(CLI::App& app) {
    const auto arguments = std::make_shared<ExportArguments>();
    CLI::App& command =
        *app.add_subcommand("export", "Write a single-pass filter as a kernel for another program");
    add_spec_argument(command, arguments->spec);
    arguments->kernels.add_to(command);
    command.add_option("--to", arguments->target, "The program")
        ->required()
        ->check(CLI::IsMember({"ffmpeg"}))
        ->type_name("");
    command.add_option("-o,--output", arguments->output, "The .cl file to write")
        ->required()
        ->type_name("FILE");
    arguments->device.add_to(command);
    add_examples(command, {"klens export mine.cl --to ffmpeg -o for_ffmpeg.cl"});
    command.callback([arguments] { arguments->device.in_worker({}, [&] { export_filter(*arguments); }); });
}

}  // namespace klens
