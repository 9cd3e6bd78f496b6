#include <fmt/format.h>

#include "commands.hpp"
#include "filter/binding_notes.hpp"
#include "filter/launch_file.hpp"
#include "filter/library.hpp"
#include "support/os.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

struct ImportArguments {
    std::string spec;
    std::string output;
    KernelFlags kernels;
    DeviceFlags device;
    bool force = false;
};

/// However little of it can be bound yet.
Filter draft_of(const std::string& file, const std::string& kernel, const HostSetup& given) {
    try {
        return *load_filter(file, kernel, given);
    } catch (const SeveralKernels& several) {
        return draft_of(file, several.names.front(), given);
    } catch (const BindingError& error) {
        if (!error.has_all_notes && error.draft->undefined_names().empty()) throw;
        const bool is_marked =
            !error.draft->undefined_names().empty() || !missing_bindings_text(*error.draft).empty();
        if (!is_marked) fmt::print(stderr, "klens: it will not run as it is: {}\n", error.what());
        return *error.draft;
    }
}

void import_kernels(const ImportArguments& arguments) {
    const std::string file(file_in(arguments.spec));
    if (!is_filter_path(file) || is_launch_path(file))
        throw UsageError(fmt::format("import takes a .cl file, not '{}'", file));
    std::string kernel;
    for (const auto& [name, value] : settings_in(arguments.spec)) {
        if (name != "kernel")
            throw UsageError(fmt::format("import takes no settings; give a default with --bind {}",
                                         shell_word(Bind{"", name, value}.text())));
        kernel = value;
    }
    Filter filter = draft_of(file, kernel, arguments.kernels.setup);
    if (filter.notes.empty()) {
        filter.recipe.launches = {filter.kernel.empty() ? filter.outline().kernels.front().name
                                                        : filter.kernel};
    } else {
        arguments.kernels.check_binds({Stage(std::make_shared<const Filter>(filter))});
    }

    const bool to_file = arguments.output != "-";
    const std::filesystem::path path = arguments.output.empty() ? filter.name + ".launch" : arguments.output;
    std::string text = launch_file_text(filter, std::filesystem::absolute(path).parent_path());
    std::erase(filter.kernels, filter.kernel);
    if (!filter.kernels.empty()) text += "\n# Its other kernels:\n";
    for (const std::string& other : filter.kernels) text += fmt::format("# launch {}\n", other);
    if (!to_file) {
        fmt::print("{}", text);
        return;
    }
    if (!is_launch_path(path.string()))
        throw UsageError(fmt::format("a launch file's name ends in .launch, unlike {}", path.string()));
    if (std::error_code ignored;
        !arguments.force && std::filesystem::exists(std::filesystem::symlink_status(path, ignored)))
        throw Error(
            fmt::format("{} exists already; choose another name with -o, or add --force", path.string()));
    write_file(path, text);
    const auto count = [&](Provenance source) {
        return std::ranges::count(filter.notes, source, &BindingNote::source);
    };
    fmt::print("Wrote {}, with {} marked NEEDED and {} marked GUESS. Run it with -f.\n", path.string(),
               count(Provenance::Missing) + std::ssize(filter.undefined_names()), count(Provenance::Guessed));
}

}  // namespace

void add_import_command(CLI::App& app) {
    const auto arguments = std::make_shared<ImportArguments>();
    CLI::App& command =
        *app.add_subcommand("import", "Write a first launch file for another program's kernel");
    command
        .add_option("SPEC", arguments->spec, "FILE.cl, then optionally :kernel=NAME; by default its first")
        ->required()
        ->type_name("");
    command.add_option("-o,--output", arguments->output, "FILE.launch by default; - is standard output")
        ->type_name("FILE");
    command.add_flag("--force", arguments->force, "Replace a file of that name");
    arguments->kernels.add_to(command);
    arguments->device.add_to(*command.add_option_group(""));
    add_examples(command, {"klens import mine.cl", "klens import mine.cl -D RADIUS=3 -o -"});
    command.callback([arguments] { import_kernels(*arguments); });
}

}  // namespace klens
