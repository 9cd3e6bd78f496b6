#include <fmt/format.h>

#include "commands.hpp"
#include "image/decode.hpp"
#include "image/pixels.hpp"
#include "pipeline/pipeline.hpp"
#include "plan/explanation.hpp"
#include "plan/planner.hpp"
#include "service/compiled_code.hpp"

namespace klens {
namespace {

struct ExplainArguments {
    std::optional<std::string> input;
    std::string size;
    ChainFlags chain;
    RawFlags raw;
    DeviceFlags device;
    bool apart = false;
    bool code = false;
    bool json = false;
};

void explain(const ExplainArguments& arguments) {
    const Chain chain = applied_stages(arguments.chain.read());
    const std::optional<RawFormat> out_format = arguments.raw.format(arguments.raw.out_format);
    Shape shape{{1920, 1080}};
    Traits traits{.opaque = true};
    if (arguments.input) {
        const Image picture = load_image(*arguments.input);
        shape = {picture.size(), picture.depth()};
        traits = traits_of(picture);
    }
    if (!arguments.size.empty()) shape.size = parse_size(arguments.size, "--size");

    const Context context = arguments.device.open();
    Task task = task_for(context.description, shape, traits, chain);
    task.target_format = out_format;
    const auto kernels = std::make_shared<KernelCache>(context);
    if (arguments.code) {
        const std::string code = compiled_code(kernels, std::move(task));
        fmt::print("{}", arguments.json ? json_text({{"code", code}}) : code);
        return;
    }
    Pipeline pipeline(kernels);
    TiledPlan tiled{pipeline.prepare({std::move(task)}, {.apart = arguments.apart})};
    if (const Size tile = tile_size(tiled.plan); tile != shape.size && !out_format)
        tiled = split_into_tiles(tiled.plan, tile, pipeline.fused_filters());
    fmt::print("{}", arguments.json ? json_text(explain_as_json(tiled)) : explain_as_text(tiled));
}

}  // namespace

void add_explain_command(CLI::App& app) {
    const auto arguments = std::make_shared<ExplainArguments>();
    CLI::App& command =
        *app.add_subcommand("explain", "Print what a chain would launch, and with which arguments");
    command
        .add_option_function<std::string>(
            "IMAGE", [arguments](const std::string& name) { arguments->input = name; },
            "A picture to plan for; by default an opaque 8-bit one of 1920x1080")
        ->type_name("");
    arguments->chain.add_to(command);
    command.add_option("--size", arguments->size, "Plan for this size instead")->type_name("WxH");
    command.add_flag("--apart", arguments->apart, "Do not fuse per-pixel filters");
    command.add_flag("--code", arguments->code, "Print the kernels' compiled code instead");
    arguments->raw.add_to(command);
    arguments->device.add_to(command);
    add_json_flag(command, arguments->json);
    add_examples(command, {"klens explain photo.jpg -f gray -f invert -f gaussian",
                           "klens explain -f mine.cl --json"});
    command.callback([arguments] { arguments->device.in_worker({}, [&] { explain(*arguments); }); });
}

}  // namespace klens
