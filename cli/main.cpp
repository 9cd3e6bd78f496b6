#include <fmt/format.h>

#include "commands.hpp"
#include "klens/error.hpp"

namespace {

constexpr int exit_failure = 1;
constexpr int exit_usage = 2;

constexpr const char* examples = R"(Examples:
  klens                                    open the viewer on a sample
  klens photo.jpg -f bilateral:radius=8    open it on your picture
  klens run photo.jpg -f gray -f gaussian:sigma=1.5 -o out.png
  klens check mine.cl
  klens bench photo.jpg -f mine.cl --against old.cl)";

int dispatch(int argc, char** argv) {
    CLI::App app("A live workbench for OpenCL image filters. Without a subcommand it opens the viewer.",
                 "klens");
    app.set_version_flag("--version", "klens " KLENS_VERSION);
    app.require_subcommand(0, 1);
    klens::add_run_command(app);
    klens::add_bench_command(app);
    klens::add_filters_command(app);
    klens::add_compare_command(app);
    klens::add_devices_command(app);
    klens::add_new_command(app);
    klens::add_check_command(app);
    klens::add_tune_command(app);
    klens::add_export_command(app);
    klens::add_viewer_command(app);
    app.footer(examples);
    try {
        app.parse(argc, argv);
    } catch (const CLI::Success& help) {
        return app.exit(help);
    } catch (const CLI::RuntimeError& reported) {
        return reported.get_exit_code();
    } catch (const CLI::ParseError& error) {
        throw klens::UsageError(fmt::format("{}. See --help", error.what()));
    }
    if (std::fflush(stdout) != 0) throw klens::Error("cannot write to standard output");
    return 0;
}

}  // namespace

int main(int argc, char** argv) {
    try {
        return dispatch(argc, argv);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "klens: %s\n", klens::describe(error).c_str());
        return dynamic_cast<const klens::UsageError*>(&error) != nullptr ? exit_usage : exit_failure;
    }
}
