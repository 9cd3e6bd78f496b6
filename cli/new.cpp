#include <fmt/format.h>

#include "commands.hpp"
#include "filter/launch_file.hpp"
#include "filter/library.hpp"
#include "klens/error.hpp"
#include "support/os.hpp"

namespace klens {
namespace {

struct NewArguments {
    std::string name;
    std::string from;
    KernelFlags kernels;
    DeviceFlags device;
};

void write_filter(const NewArguments& arguments) {
    const std::filesystem::path path =
        is_filter_path(arguments.name) ? arguments.name : arguments.name + ".cl";
    if (is_launch_path(arguments.name)) throw UsageError("'klens import FILE.cl' writes a launch file");
    if (path.stem().string().starts_with('.'))
        throw UsageError("give the filter a name, as in: klens new mine");
    if (std::error_code ignored; std::filesystem::exists(std::filesystem::symlink_status(path, ignored)))
        throw Error(fmt::format("{} exists already; choose another name", path.string()));
    const bool namesake = is_built_in(path.stem().string());
    const std::string from = arguments.from.empty() && namesake ? path.stem().string() : arguments.from;
    write_file(path, from.empty() ? starter_filter(path.stem().string()) : standalone_copy(from));
    fmt::print("Wrote {}{}. Open it with -f, and save it to see each change.\n", path.string(),
               from.empty() ? "" : ", a copy of " + from);
}

}  // namespace

void add_new_command(CLI::App& app) {
    const auto arguments = std::make_shared<NewArguments>();
    CLI::App& command = *app.add_subcommand("new", "Write a filter file to start from");
    command.add_option("NAME", arguments->name, "Writes NAME.cl; a built-in's name gives a copy of it")
        ->required()
        ->type_name("");
    command.add_option("--from", arguments->from, "Copy this built-in")->type_name("FILTER");
    arguments->device.add_to(*command.add_option_group(""));
    arguments->kernels.add_to(*command.add_option_group(""));
    add_examples(command, {"klens new fresh", "klens new my_blur --from gaussian"});
    command.callback([arguments] { write_filter(*arguments); });
}

}  // namespace klens
