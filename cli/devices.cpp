#include <fmt/format.h>

#include "analysis/device_choice.hpp"
#include "client/worker_client.hpp"
#include "commands.hpp"
#include "device/inspection.hpp"
#include "gui/window.hpp"
#include "image/samples.hpp"
#include "interop/gl.hpp"
#include "klens/error.hpp"
#include "pipeline/runner.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

struct DevicesArguments {
    DeviceFlags device;
    ChainFlags chain;
    std::string search;
    std::string against;
    bool list = false;
    bool summary = false;
    bool check_sharing = false;
    bool egl = false;
    bool json = false;
};

void print_summary(const std::vector<Device>& devices) {
    for (const Device& device : devices)
        fmt::print("{}  {} ({}, {})\n", device.index, device.name, device.kind(), device.platform_name);
}

/// Keeps the properties that match, and of a list only its matching lines.
void narrow(Properties& properties, std::string_view search) {
    Properties kept;
    for (const PropertyPair& match : pair_up(properties, {}, search)) {
        kept.push_back(
            {match.name, match.left, std::ranges::find(properties, match.name, &Property::name)->value});
    }
    properties = std::move(kept);
}

std::vector<PlatformReport> searched_reports(const std::vector<Device>& devices,
                                             const DevicesArguments& arguments) {
    std::vector<PlatformReport> platforms = inspect(devices, arguments.device.device.empty());
    for (PlatformReport& platform : platforms) {
        narrow(platform.properties, arguments.search);
        for (DeviceReport& device : platform.devices) {
            narrow(device.properties, arguments.search);
            narrow(device.image_formats, arguments.search);
        }
    }
    return platforms;
}

DeviceReport report_of(const Device& device) {
    return inspect({&device, 1}, false).at(0).devices.at(0);
}

/// The first GPU in a saved report, or else its first device.
DeviceReport saved_device(const std::string& file) {
    const std::vector<DeviceReport> devices = load_device_reports(file);
    const auto gpu = std::ranges::find_if(devices, [](const DeviceReport& device) {
        return !pair_up(device.properties, {}, "CL_DEVICE_TYPE_GPU").empty();
    });
    return gpu != devices.end() ? *gpu : devices.front();
}

/// A lone one stays, to be refused.
std::vector<Device> without_old_ones(std::vector<Device> devices) {
    if (devices.size() == 1) return devices;
    std::erase_if(devices, [](const Device& device) {
        const std::optional<std::string> why = why_too_old(device);
        if (why) fmt::print(stderr, "klens: {}\n", *why);
        return why.has_value();
    });
    return devices;
}

void report_summaries(const std::vector<Device>& devices, const DevicesArguments& arguments) {
    Json list = Json::array();
    std::string text;
    for (const Device& device : without_old_ones(devices)) {
        const DeviceRates rates = device_rates(open_device(device, arguments.device.context_options()));
        list.push_back({{"index", device.index},
                        {"name", device.name},
                        {"memory_bytes_per_second", rates.memory_bytes_a_second},
                        {"operations_per_second", rates.operations_a_second},
                        {"upload_bytes_per_second", rates.upload_bytes_a_second},
                        {"launch_ms", rates.launch.count()}});
        text += fmt::format("{}{}  {}\n  {:<16} {:<14} {}\n", text.empty() ? "" : "\n", device.index,
                            device.name, "", "measured", "reported");
        for (const SummaryLine& line : summarize_device(report_of(device), rates))
            text += fmt::format("  {:<16} {:<14} {}\n", line.subject, line.measured, line.reported);
    }
    fmt::print("{}", arguments.json ? json_text({{"devices", list}}) : text);
}

/// Lines in one list only are marked with < or >.
void print_differences(const DeviceReport& left, const DeviceReport& right,
                       const DevicesArguments& arguments) {
    Json differences = Json::array();
    std::string text = fmt::format("< {}  {}\n> {}  {}\n", left.index, left.name, right.index, right.name);
    for (const PropertyPair& pair : pair_up(all_properties(left), all_properties(right), arguments.search)) {
        if (!pair.differs()) continue;
        differences.push_back({{"name", pair.name}, {"left", pair.left}, {"right", pair.right}});
        text += fmt::format("\n{}\n", pair.name);
        for (const auto& [sign, own, other] :
             {std::tuple('<', pair.left, pair.right), std::tuple('>', pair.right, pair.left)}) {
            for (const std::string_view line : lines_of(own)) {
                if (!line.empty() && std::ranges::count(lines_of(other), line) == 0)
                    text += fmt::format("  {} {}\n", sign, line);
            }
        }
    }
    fmt::print("{}", arguments.json ? json_text({{"differences", differences}}) : text);
}

/// In a worker, as the viewer would. A driver that crashes on one route does not hide the others.
SharingCheck check_routes(const Device& device, const DevicesArguments& arguments) {
    TexturePool textures;
    std::optional<WorkerClient> worker;
    SharingCheck check{device.summary()};
    for (const Route route : all_routes) {
        try {
            if (!worker)
                worker.emplace(SpawnOptions{})
                    .ask(configuration(arguments.device.context_options(), arguments.egl));
            check.routes.push_back(worker->ask(request::CheckRoute{device.index, route}, {}, &textures));
        } catch (const WorkerLost& loss) {
            worker.reset();
            check.routes.push_back({route, false, capitalised(loss.what()) + "."});
        }
    }
    if (worker) worker->finish(std::chrono::seconds(5));
    return check;
}

/// Throws Error, after the report, if no device can share.
void report_sharing(const std::vector<Device>& devices, const DevicesArguments& arguments) {
    const Window window({.size = Size{64, 64}, .egl = arguments.egl, .visible = false});
    Json report = to_json(searched_reports(devices, arguments));
    report["gl"] = to_json(gl_properties());
    if (!arguments.json) fmt::print("OpenGL\n{}", to_text(gl_properties(), 2));
    bool any = false;
    for (Json& platform : report["platforms"]) {
        for (Json& entry : platform["devices"]) {
            const Device& device = *std::ranges::find(devices, entry["index"].get<int>(), &Device::index);
            const SharingCheck check = check_routes(device, arguments);
            any = any || check.best() != nullptr;
            entry["sharing"] = check.json();
            if (!arguments.json) fmt::print("\n{}", check.text());
        }
    }
    if (arguments.json) print_json(report);
    std::fflush(stdout);
    if (!any) throw Error("no device shares textures with this display, so the viewer will copy");
}

/// What each driver says of the chain's kernels, as built for an opaque 8-bit picture.
void report_kernels(const std::vector<Device>& devices, const DevicesArguments& arguments) {
    const Chain chain = arguments.chain.read();
    Json kernels = Json::array();
    std::string text;
    for (const Device& device : without_old_ones(devices)) {
        Runner runner(open_device(device, arguments.device.context_options()));
        runner.load(test_chart({64, 64}));
        text += fmt::format("{}  {}\n  {:<22} {:>12} {:>9} {:>12} {:>12}\n", device.index, device.name,
                            "kernel", "group limit", "multiple", "local", "private");
        for (const PassTiming& pass : runner.run(chain).passes) {
            const KernelInfo& info = *pass.kernel;
            kernels.push_back({{"device", device.index},
                               {"name", pass.name},
                               {"work_group_limit", info.work_group_limit},
                               {"preferred_multiple", info.preferred_multiple},
                               {"local_bytes", info.local_bytes},
                               {"private_bytes", info.private_bytes},
                               {"registers", info.registers ? Json(*info.registers) : Json()},
                               {"spill_bytes", info.spill_bytes ? Json(*info.spill_bytes) : Json()},
                               {"build_log", info.build_log}});
            text += fmt::format("  {:<22} {:>12} {:>9} {:>12} {:>12}\n", pass.name, info.work_group_limit,
                                info.preferred_multiple, format_bytes(info.local_bytes),
                                format_bytes(info.private_bytes));
            if (info.registers)
                text += fmt::format("    {} registers, {} spilled\n", *info.registers,
                                    format_bytes(info.spill_bytes.value_or(0)));
            if (!info.build_log.empty()) text += info.build_log + '\n';
        }
    }
    fmt::print("{}", arguments.json ? json_text({{"kernels", kernels}}) : text);
}

/// Nothing where there is no display.
Properties gl_properties_if_any(bool egl) {
    try {
        const Window window({.size = Size{64, 64}, .egl = egl, .visible = false});
        return gl_properties();
    } catch (const Error&) {
        return {};
    }
}

void report_properties(const std::vector<Device>& devices, const DevicesArguments& arguments) {
    const std::vector<PlatformReport> platforms = searched_reports(devices, arguments);
    Properties gl = gl_properties_if_any(arguments.egl);
    narrow(gl, arguments.search);
    if (arguments.json) {
        Json report = to_json(platforms);
        report["gl"] = gl.empty() ? Json() : to_json(gl);
        print_json(report);
        return;
    }
    print_summary(devices);
    const auto is_bare = [](const PlatformReport& platform) {
        return platform.properties.empty() &&
               std::ranges::all_of(platform.devices,
                                   [](const DeviceReport& device) { return all_properties(device).empty(); });
    };
    if (gl.empty() && std::ranges::all_of(platforms, is_bare)) {
        fmt::print("\nNo property's name or value matches '{}'.\n", arguments.search);
        return;
    }
    fmt::print("\n{}", to_text(platforms));
    if (!gl.empty()) fmt::print("\nOpenGL\n{}", to_text(gl, 2));
}

void show_devices(const DevicesArguments& arguments) {
    const std::vector<Device> all = list_devices();
    const std::vector<Device> devices = match_devices(all, arguments.device.device);
    if (arguments.check_sharing) {
        report_sharing(devices, arguments);
    } else if (arguments.chain.given()) {
        report_kernels(devices, arguments);
    } else if (!arguments.against.empty()) {
        const bool is_file = lowercase(arguments.against).ends_with(".json");
        print_differences(report_of(devices.front()),
                          is_file ? saved_device(arguments.against)
                                  : report_of(match_devices(all, arguments.against).front()),
                          arguments);
    } else if (arguments.summary) {
        report_summaries(devices, arguments);
    } else if (arguments.list && !arguments.json) {
        print_summary(devices);
    } else {
        report_properties(devices, arguments);
    }
}

}  // namespace

void add_devices_command(CLI::App& app) {
    const auto arguments = std::make_shared<DevicesArguments>();
    CLI::App& command =
        *app.add_subcommand("devices", "Show every OpenCL platform and device, and the GL renderer");
    command.add_flag("--list", arguments->list, "One line for each device");
    command.add_option("--search", arguments->search,
                       "Only the properties whose name or value holds these words");
    command
        .add_option("--against", arguments->against,
                    "Show how this device, or a saved FILE.json, differs from --device (or the first)")
        ->type_name("DEVICE");
    command.add_flag("--summary", arguments->summary, "In plain words, with measured rates");
    command.add_flag("--check-sharing", arguments->check_sharing,
                     "Try each route to the screen in each format, and time them");
    command.add_flag("--egl", arguments->egl, "Make the GL context through EGL");
    arguments->chain.add_to(command);
    arguments->device.add_to(command);
    add_json_flag(command, arguments->json);
    add_examples(command, {"klens devices --list", "klens devices --search local_mem"});
    command.callback([arguments] {
        if (!arguments->chain.given() || arguments->check_sharing) {
            show_devices(*arguments);
        } else {
            arguments->device.in_worker({}, [&] { show_devices(*arguments); });
        }
    });
}

}  // namespace klens
