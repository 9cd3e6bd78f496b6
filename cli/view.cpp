#include <fmt/format.h>

#include "app/viewer.hpp"
#include "commands.hpp"
#include "klens/error.hpp"
#include "recording_flags.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

struct ViewArguments {
    std::vector<std::string> pictures;
    std::vector<std::string> replacements;
    ChainFlags chain;
    DeviceFlags device;
    std::string transport = "auto";
    std::string sharing = "auto";
    std::string window;
    std::vector<std::string> keys;
    float scale = 0;
    bool egl = false;
    int frames = 0;
    std::string screenshot;
    bool json = false;
};

Size parse_window_size(std::string_view text) {
    const Size size = parse_size(text, "--window");
    if (std::min(size.width, size.height) < 200 || std::max(size.width, size.height) > 16384)
        throw UsageError(fmt::format("--window takes WIDTHxHEIGHT, each from 200 to 16384, not '{}'", text));
    return size;
}

/// A mistyped subcommand arrives here as the name of a picture.
void check_is_not_a_typo(const std::string& first) {
    std::error_code ignored;
    if (first.find_first_of("./:") != std::string::npos || std::filesystem::exists(first, ignored)) return;
    throw UsageError(fmt::format("'{}' is neither a subcommand nor a file. See --help", first));
}

/// Those that both flags allow.
Routes allowed_routes(const ViewArguments& arguments) {
    Routes routes = arguments.transport == "shared" ? any_sharing_route() : any_route();
    if (arguments.transport == "copy") routes = {Route::Copy};
    std::erase_if(routes, [&](Route route) {
        return arguments.sharing != "auto" && arguments.sharing != route_name(route) &&
               arguments.sharing != sharing_name(route);
    });
    if (routes.empty())
        throw UsageError(fmt::format("--transport {} and --sharing {} contradict each other",
                                     arguments.transport, arguments.sharing));
    return routes;
}

ViewerOptions viewer_options(const ViewArguments& arguments) {
    if (!arguments.pictures.empty()) check_is_not_a_typo(arguments.pictures.front());
    ViewerOptions options{.pictures = {arguments.pictures.begin(), arguments.pictures.end()},
                          .link = {arguments.device.device, allowed_routes(arguments)},
                          .context = arguments.device.context_options(),
                          .window = {.egl = arguments.egl},
                          .keys = arguments.keys,
                          .screenshot = arguments.screenshot};
    const auto captures = std::ranges::count_if(options.pictures, capture::is_capture);
    if (captures != 0 && (options.pictures.size() > 1 || arguments.chain.given() || arguments.json))
        throw UsageError("a capture opens alone, with no other file, filter or --json; see 'klens replay'");
    if (captures == 0 && !arguments.replacements.empty()) throw UsageError("--replace needs a capture");
    options.replacements = parse_replacements(arguments.replacements);
    if (Chain chain = arguments.chain.read(BrokenFiles::Keep); arguments.chain.given())
        options.chain = std::move(chain);
    if (!arguments.window.empty()) options.window.size = parse_window_size(arguments.window);
    if (arguments.scale != 0) options.scale = arguments.scale;
    if (!arguments.screenshot.empty()) check_picture_output(arguments.screenshot, arguments.pictures);
    if (arguments.frames != 0 || !arguments.screenshot.empty())
        options.frames = std::max(arguments.frames, 1);
    options.window.vsync = !options.frames;
    return options;
}

void view(const ViewArguments& arguments) {
    const ViewerOptions options = viewer_options(arguments);
    const ViewerReport report = run_viewer(options);
    const char* transport = report.link.is_shared() ? "shared" : "copy";
    if (arguments.json) {
        print_json({{"device", report.link.device.name},
                    {"transport", transport},
                    {"transport_reason", report.link.reason},
                    {"isolated", report.link.is_isolated()},
                    {"sharing", sharing_name(report.link.route)},
                    {"frames", report.frames},
                    {"kernel_ms", report.kernels.count()},
                    {"update_ms", report.update.count()},
                    {"host_copy_bytes", static_cast<std::uint64_t>(report.host_copy_bytes)},
                    {"times_suspect", report.times_suspect}});
    } else if (arguments.frames != 0 && report.frames != 0) {
        fmt::print(
            "{}, transport {}, {}. {}\nMedians of {} frames: kernels {:.3f} ms{}, update {:.3f} ms, {:.0f} "
            "bytes "
            "through the host\n",
            report.link.device.name, transport, report.link.is_isolated() ? "isolated" : "not isolated",
            report.link.reason, report.frames, report.kernels.count(),
            report.times_suspect ? " (the driver's clock is suspect)" : "", report.update.count(),
            report.host_copy_bytes);
    }
    if (report.kernel_stuck) std::_Exit(std::fflush(stdout) == 0 ? 0 : 1);
}

}  // namespace

void add_viewer_command(CLI::App& app) {
    const auto arguments = std::make_shared<ViewArguments>();
    app.add_option("IMAGE", arguments->pictures,
                   "One picture to filter, two to compare, more to step through; or a capture")
        ->type_name("");
    add_replace_option(app, arguments->replacements);
    arguments->chain.add_to(app);
    arguments->device.add_to(app);
    app.add_option("--transport", arguments->transport,
                   "How results reach the screen; shared fails rather than copies")
        ->check(CLI::IsMember({"auto", "shared", "copy"}))
        ->type_name("");
    app.add_option("--sharing", arguments->sharing,
                   "The route to the screen; one that is named fails rather than gives way")
        ->check(CLI::IsMember({"auto", "external-memory", "gl-sharing", "in-process", "none"}))
        ->type_name("");
    app.add_flag("--egl", arguments->egl, "Make the window's GL context through EGL");
    app.add_option("--window", arguments->window, "The window's size")->type_name("WxH");
    app.add_option("--scale", arguments->scale, "Of text and controls: 2 is 200%. By default the screen's")
        ->check(CLI::Range(0.5, 4.0).description(""))
        ->type_name("FACTOR");
    app.add_option("--press", arguments->keys,
                   "Press a key, as the help overlay spells it, at the start. Repeatable")
        ->type_name("KEY")
        ->allow_extra_args(false);
    app.add_option("--frames", arguments->frames, "Recompute and draw N frames, then exit")
        ->check(CLI::Range(1, 1'000'000).description(""))
        ->type_name("N");
    app.add_option("--screenshot", arguments->screenshot, "Write the window's last frame, then exit")
        ->type_name("FILE");
    add_json_flag(app, arguments->json);

    // CLI11 calls a subcommand's callback even if the viewer's options came before its name.
    for (CLI::App* subcommand : app.get_subcommands({})) {
        subcommand->preparse_callback([&app, subcommand](std::size_t) {
            if (app.parse_order().empty()) return;
            throw UsageError(
                fmt::format("put '{}' first, and its arguments after it", subcommand->get_name()));
        });
    }
    add_examples(app,
                 {"klens", "klens photo.jpg -f bilateral:radius=8",
                  "klens run photo.jpg -f gray -f gaussian:sigma=1.5 -o out.png", "klens check mine.cl"});
    app.callback([&app, arguments] {
        if (app.get_subcommands().empty()) view(*arguments);
    });
}

}  // namespace klens
