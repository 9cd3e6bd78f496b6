#include <fmt/format.h>

#include "analysis/device_choice.hpp"
#include "commands.hpp"
#include "filter/preset.hpp"
#include "image/encode.hpp"
#include "klens/error.hpp"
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

void ChainFlags::add_to(CLI::App& command) {
    command
        .add_option("-f,--filter", specs,
                    "NAME or FILE.cl, then optionally :name=value,... Repeat it for a chain")
        ->type_name("SPEC")
        ->allow_extra_args(false);
    command.add_option("--preset", preset, "A chain saved by the viewer; -f adds to it")->type_name("FILE");
}

Chain ChainFlags::read() const {
    Chain chain = preset.empty() ? Chain{} : load_preset(preset);
    for (const std::string& spec : specs) chain.push_back(parse_spec(spec));
    return chain;
}

void check_output(const std::filesystem::path& output, const std::vector<std::string>& inputs,
                  std::string_view remedy) {
    check_output_format(output);
    std::error_code ignored;
    for (const std::string& input : inputs) {
        if (std::filesystem::equivalent(input, output, ignored))
            throw UsageError(fmt::format("{} is an input; {}", output.string(), remedy));
    }
    if (output.has_parent_path() && !std::filesystem::is_directory(output.parent_path(), ignored)) {
        throw Error(fmt::format("cannot write {}: there is no folder {}", output.string(),
                                output.parent_path().string()));
    }
}

void add_json_flag(CLI::App& command, bool& json) {
    command.add_flag("--json", json, "Report as JSON");
}

void print_json(const Json& json) {
    fmt::print("{}", json_text(json));
}

}  // namespace klens
