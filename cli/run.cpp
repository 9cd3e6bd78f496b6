#include <fmt/format.h>

#include "commands.hpp"
#include "image/decode.hpp"
#include "image/encode.hpp"
#include "image/pixels.hpp"
#include "klens/error.hpp"
#include "pipeline/runner.hpp"
#include "support/os.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

struct RunArguments {
    std::string input;
    std::string output;
    std::string in_format;
    std::string size;
    RawFlags raw;
    ChainFlags chain;
    DeviceFlags device;
    bool force = false;
    bool timings = false;
    bool json = false;
};

void report_run(const RunArguments& arguments, Size size, const std::optional<std::string>& device,
                const RunReport& report) {
    if (arguments.json) {
        Json passes = Json::array();
        for (const PassTiming& pass : report.passes)
            passes.push_back({{"name", pass.name}, {"ms", pass.duration().count()}});
        print_json({{"device", device ? Json(*device) : Json()},
                    {"kernel_ms", report.kernel_time().count()},
                    {"times_suspect", report.times_suspect},
                    {"passes", passes}});
    } else if (arguments.timings) {
        fmt::print("{}: {}x{}, {}\n", arguments.output, size.width, size.height,
                   device ? "filtered on " + *device : "converted only");
        for (const PassTiming& pass : report.passes)
            fmt::print("  {:<20} {:9.3f} ms\n", pass.name, pass.duration().count());
        if (report.times_suspect) fmt::print("The driver's times disagree with the host's clock.\n");
    }
}

std::string read_frame(const std::string& path, Size size, const RawLayout& layout) {
    const std::size_t wanted = layout.frame_bytes(size);
    const auto check_length = [&](std::size_t length) {
        if (length == wanted) return;
        const std::string remedy = length != 0 && length % wanted == 0
                                       ? fmt::format("That is {} frames, and run takes one", length / wanted)
                                       : "Check --size and --in-format";
        throw Error(fmt::format("{} has {} bytes, but a {}x{} {} frame has {}. {}", path, length, size.width,
                                size.height, layout.name, wanted, remedy));
    };
    std::error_code unknown;  // As for a pipe.
    const std::size_t length = std::filesystem::file_size(path, unknown);
    if (!unknown) check_length(length);
    std::string frame = read_file(path);
    check_length(frame.size());
    return frame;
}

Image load_picture_file(const std::filesystem::path& path) {
    try {
        return load_image(path);
    } catch (const Error& error) {
        if (path.extension() != ".yuv" && path.extension() != ".raw") throw;
        throw Error(fmt::format("{}. For a raw frame, add --in-format and --size", error.what()));
    }
}

void check_output_name(const std::string& output, bool raw) {
    if (raw && names_picture_format(output))
        throw UsageError(
            fmt::format("{} names a picture format, but --out-format writes a raw frame", output));
    try {
        if (!raw) check_output_format(output);
    } catch (const UsageError& error) {
        throw UsageError(fmt::format("{}, or add --out-format for a raw frame", error.what()));
    }
}

void note_guessed_values(const Chain& chain) {
    for (const Stage& stage : chain) {
        std::vector<std::string> guessed;
        for (std::size_t i = 0; i < stage.values.size(); ++i) {
            const Parameter& parameter = stage.filter->parameters[i];
            if (parameter.undeclared && stage.values[i] == parameter.default_value && stage.values[i][0] != 0)
                guessed.push_back(parameter.name);
        }
        if (guessed.empty()) continue;
        fmt::print(stderr, "klens: {} gives no default for {}, so 1 is used. Set a value as in {}:{}=2\n",
                   stage.filter->name, join(guessed), stage.filter->path.filename().string(), guessed[0]);
    }
}

void run_filters(const RunArguments& arguments) {
    const std::optional<RawFormat> in_format = arguments.raw.format(arguments.in_format);
    const std::optional<RawFormat> out_format = arguments.raw.format(arguments.raw.out_format);
    const Size frame_size = in_format ? parse_size(arguments.size, "--size") : Size{};
    check_output_name(arguments.output, out_format.has_value());
    const Chain chain = applied_stages(arguments.chain.read());
    std::vector<std::string> inputs = files_read_by(chain);
    inputs.insert(inputs.end(), {arguments.input, arguments.chain.preset});
    if (arguments.force) inputs.clear();
    check_output(arguments.output, inputs, "add --force to overwrite it");

    const std::string frame = in_format ? read_frame(arguments.input, frame_size, in_format->layout) : "";
    const Image image = in_format ? Image() : load_picture_file(arguments.input);
    if (chain.empty() && !in_format && !out_format) {
        if (!arguments.device.device.empty()) match_devices(list_devices(), arguments.device.device);
        save_image(image, arguments.output);
        report_run(arguments, image.size(), std::nullopt, {});
        return;
    }
    note_guessed_values(chain);
    const Context context = arguments.device.open();
    Runner runner(context);
    std::vector<PassTiming> unpacking;
    if (in_format) {
        unpacking = runner.load(frame, frame_size, *in_format).passes;
    } else {
        runner.load(image);
    }
    RunReport report = runner.run(chain, {}, out_format);
    report.passes.insert(report.passes.begin(), unpacking.begin(), unpacking.end());
    if (out_format) {
        write_file(arguments.output, runner.result_frame());
    } else {
        const Image result = runner.result();
        if (is_invisible(result))
            fmt::print(stderr, "klens: every pixel of the result has an alpha of 0, so it is invisible\n");
        save_image(result, arguments.output);
    }
    report_run(arguments, runner.result_size(), context.device.name, report);
}

}  // namespace

void add_run_command(CLI::App& app) {
    const auto arguments = std::make_shared<RunArguments>();
    CLI::App& command = *app.add_subcommand("run", "Filter a picture and write the result");
    command.add_option("INPUT", arguments->input, "A picture, sample:portrait, sample:chart, or a raw frame")
        ->required()
        ->type_name("");
    arguments->chain.add_to(command);
    command
        .add_option("-o,--output", arguments->output,
                    "A .png, .jpg, .bmp or .hdr file, or with --out-format a raw one")
        ->required()
        ->type_name("FILE");
    CLI::Option* in_format =
        command.add_option("--in-format", arguments->in_format, "The input is a raw frame of this layout")
            ->type_name("LAYOUT");
    CLI::Option* size =
        command.add_option("--size", arguments->size, "The raw input's size")->type_name("WxH");
    in_format->needs(size);
    size->needs(in_format);
    arguments->raw.add_to(command);
    command.add_flag("--force", arguments->force, "Allow the output to replace the input");
    command.add_flag("--timings", arguments->timings, "Print each pass's time");
    arguments->device.add_to(command);
    add_json_flag(command, arguments->json);
    command.callback([arguments, &command] {
        if (command.count("--matrix") + command.count("--range") != 0 && arguments->in_format.empty() &&
            arguments->raw.out_format.empty())
            throw UsageError("--matrix and --range are for raw frames; add --in-format or --out-format");
        run_filters(*arguments);
    });
}

}  // namespace klens
