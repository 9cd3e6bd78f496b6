#include <fmt/format.h>

#include "analysis/device_choice.hpp"
#include "commands.hpp"
#include "support/os.hpp"

namespace klens {

void DeviceFlags::add_to(CLI::App& command) {
    command.add_option("--device", device, "An index from 'klens devices', gpu, cpu, or part of a name")
        ->type_name("DEVICE");
    command.add_option("--form", form, "Compile kernels as for this kind of device, whichever runs them")
        ->check(CLI::IsMember({"auto", "gpu", "cpu"}))
        ->type_name("FORM");
}

ContextOptions DeviceFlags::context_options() const {
    ContextOptions options{.cache_directory = cache_directory()};
    if (form == "gpu") options.form = Form::Gpu;
    if (form == "cpu") options.form = Form::Cpu;
    return options;
}

Context DeviceFlags::open() const {
    const ContextOptions options = context_options();
    return {fastest_device(match_devices(list_devices(), device), options), options};
}

CLI::Option* add_filter_option(CLI::App& command, std::vector<std::string>& specs) {
    return command
        .add_option("-f,--filter", specs,
                    "NAME or FILE.cl, then optionally :name=value,... Repeat it for a chain")
        ->type_name("SPEC")
        ->allow_extra_args(false);
}

void add_json_flag(CLI::App& command, bool& json) {
    command.add_flag("--json", json, "Report as JSON");
}

void print_json(const Json& json) {
    // Paths and drivers' strings need not be UTF-8.
    fmt::print("{}\n", json.dump(2, ' ', false, Json::error_handler_t::replace));
}

}  // namespace klens
