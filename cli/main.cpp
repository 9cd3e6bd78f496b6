#include <fmt/format.h>

#include <csignal>

#include "commands.hpp"
#include "klens/error.hpp"
#include "process/crash_report.hpp"
#include "service/session.hpp"
#include "support/os.hpp"

namespace {

constexpr int exit_failure = 1;
constexpr int exit_usage = 2;

int dispatch(int argc, char** argv) {
    klens::CommandLine app(
        "A live workbench for OpenCL image filters. Without a subcommand it opens the viewer.", "klens");
    app.set_version_flag("--version", "klens " KLENS_VERSION);
    app.require_subcommand(0, 1);
    if (char** const separator = std::find(argv, argv + argc, std::string_view("--"));
        separator != argv + argc)
        app.after_separator.assign(separator + 1, argv + argc);
    for (const auto add : klens::command_adders) add(app);
    try {
        app.parse(argc, argv);
    } catch (const CLI::Success& help) {
        app.exit(help);
    } catch (const klens::AlreadyReported&) {
        std::fflush(stdout);
        return exit_failure;
    } catch (const CLI::ParseError& error) {
        throw klens::UsageError(fmt::format("{}. See --help", error.what()));
    }
    klens::flush_standard_output();
    return 0;
}

}  // namespace

int main(int argc, char** argv) {
    try {
        // If the caller ignores it, a worker's exit status is lost.
        std::signal(SIGCHLD, SIG_DFL);
        klens::guard_output();
        klens::provide_driver_cache();
        if (argc == 2 && argv[1] == klens::worker_flag) return klens::run_worker();
        return dispatch(argc, argv);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "klens: %s\n", klens::describe(error).c_str());
        return dynamic_cast<const klens::UsageError*>(&error) != nullptr ? exit_usage : exit_failure;
    }
}
