#include <fmt/format.h>

#include "commands.hpp"
#include "filter/library.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

std::string roff(std::string_view text) {
    std::string escaped = "\\&";
    for (const char c : text) {
        if (c == '-' || c == '\\') escaped += '\\';
        escaped += c == '\'' ? "\\(aq" : std::string(1, c);
    }
    return escaped;
}

void print_item(std::string_view term, std::string_view text) {
    fmt::print(".TP\n\\fB{}\\fR\n{}\n", roff(term), roff(text));
}

std::string synopsis(const CLI::App& command) {
    std::string text = command.get_parent() != nullptr ? "klens " + command.get_name() : "klens";
    for (const CLI::Option* option : command.get_options()) {
        const std::string name = option->get_name() + (option->get_expected_max() > 1 ? "..." : "");
        if (option->get_positional()) text += option->get_required() ? " " + name : " [" + name + "]";
    }
    return text + " [OPTIONS]";
}

void print_command(const CLI::App& command) {
    for (const CLI::Option* option : command.get_options()) {
        if (option->get_group().empty() ||
            (option == command.get_help_ptr() && command.get_parent() != nullptr))
            continue;
        std::string type = option->get_type_size() == 0 ? "" : option->get_type_name();
        std::ranges::replace(type, ':', ' ');
        const std::string name =
            option->get_positional() ? option->get_name() : option->get_name(false, true);
        print_item(trim(fmt::format("{} {}", name, trim(type))), option->get_description());
    }
    const std::string footer = command.get_footer();
    const std::vector<std::string_view> lines = lines_of(footer);
    fmt::print(".PP\n{}\n.RS\n", lines.front());
    for (const std::string_view example : std::span(lines).subspan(1))
        fmt::print("{}\n.br\n", roff(trim(example)));
    fmt::print(".RE\n");
}

void print_man_page(const CLI::App& app) {
    const std::vector<const CLI::App*> commands =
        app.get_subcommands([](const CLI::App* command) { return !command->get_group().empty(); });
    fmt::print(
        ".TH KLENS 1 \"\" \"{}\"\n.nh\n.ad l\n.SH NAME\nklens \\- a live workbench for OpenCL image "
        "filters\n",
        app.version());
    fmt::print(".SH SYNOPSIS\n.nf\n{}\n", roff(synopsis(app)));
    for (const CLI::App* command : commands) fmt::print("{}\n", roff(synopsis(*command)));
    fmt::print(".fi\n.SH DESCRIPTION\n{} Press H there for its keys.\n.PP\n{}\n.SH THE VIEWER\n",
               roff(app.get_description()),
               roff("A SPEC is a built-in filter's name or a .cl path, then optional settings, as in "
                    "bilateral:radius=5,sigma_range=0.1. Several -f form a chain. sample:portrait and "
                    "sample:chart can stand for any picture."));
    print_command(app);
    fmt::print(".SH COMMANDS\n");
    for (const CLI::App* command : commands) {
        fmt::print(".SS {}\n{}.\n", command->get_name(), roff(command->get_description()));
        print_command(*command);
    }
    fmt::print(".SH FILTERS\n");
    for (const std::shared_ptr<const Filter>& filter : built_in_filters())
        print_item(filter->name, filter->description);
    fmt::print(
        ".SH EXIT STATUS\n0 for success, 1 for a failure or a missed threshold, and 2 for wrong usage.\n.SH "
        "FILES\n");
    print_item("$XDG_CONFIG_HOME/klens/", "The viewer's state, and tunings. By default under ~/.config.");
    print_item("$XDG_CACHE_HOME/klens/",
               "Compiled kernels and measurements, which may be deleted. By default under ~/.cache.");
    fmt::print(
        ".SH SEE ALSO\nThe tutorial and the reference, in share/doc/klens under the installation's "
        "prefix.\n");
}

}  // namespace

void add_man_page_command(CLI::App& app) {
    app.add_subcommand("__man", "For the build: print the man page")->group("")->callback([&app] {
        print_man_page(app);
    });
}

}  // namespace klens
