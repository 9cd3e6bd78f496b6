#include <fmt/format.h>

#include "commands.hpp"
#include "image/decode.hpp"
#include "image/encode.hpp"
#include "pipeline/runner.hpp"

namespace klens {
namespace {

struct RunArguments {
    std::string input;
    std::string output;
    ChainFlags chain;
    DeviceFlags device;
    bool force = false;
    bool timings = false;
    bool json = false;
};

void report_run(const RunArguments& arguments, const Image& image, const std::optional<std::string>& device,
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
        fmt::print("{}: {}x{}, {}\n", arguments.output, image.size().width, image.size().height,
                   device ? "filtered on " + *device : "converted only");
        for (const PassTiming& pass : report.passes)
            fmt::print("  {:<20} {:9.3f} ms\n", pass.name, pass.duration().count());
        if (report.times_suspect) fmt::print("The driver's times disagree with the host's clock.\n");
    }
}

void run_filters(const RunArguments& arguments) {
    check_output(arguments.output,
                 arguments.force ? std::vector<std::string>{} : std::vector{arguments.input},
                 "add --force to overwrite it");
    const Chain chain = applied_stages(arguments.chain.read());
    const Image image = load_image(arguments.input);
    if (chain.empty()) {
        if (!arguments.device.device.empty()) match_devices(list_devices(), arguments.device.device);
        save_image(image, arguments.output);
        report_run(arguments, image, std::nullopt, {});
        return;
    }
    const Context context = arguments.device.open();
    Runner runner(context);
    runner.load(image);
    const RunReport report = runner.run(chain);
    save_image(runner.result(), arguments.output);
    report_run(arguments, image, context.device.name, report);
}

}  // namespace

void add_run_command(CLI::App& app) {
    const auto arguments = std::make_shared<RunArguments>();
    CLI::App& command = *app.add_subcommand("run", "Filter a picture and write the result");
    command.add_option("INPUT", arguments->input, "A picture, sample:portrait or sample:chart")
        ->required()
        ->type_name("");
    arguments->chain.add_to(command);
    command.add_option("-o,--output", arguments->output, "A .png, .jpg, .bmp or .hdr file")
        ->required()
        ->type_name("FILE");
    command.add_flag("--force", arguments->force, "Allow the output to replace the input");
    command.add_flag("--timings", arguments->timings, "Print each pass's time");
    arguments->device.add_to(command);
    add_json_flag(command, arguments->json);
    command.callback([arguments] { run_filters(*arguments); });
}

}  // namespace klens
