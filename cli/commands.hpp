#pragma once

#include <array>

#include "flags.hpp"

namespace klens {

/// The program's `app`.
class CommandLine : public CLI::App {
public:
    using CLI::App::App;

    /// Word for word. CLI11 would take the likes of [1,2] apart.
    std::vector<std::string> after_separator;
};

// Each adds its options to `app`, with a callback that does the work. One file holds each.
void add_run_command(CLI::App& app);
void add_bench_command(CLI::App& app);
void add_explain_command(CLI::App& app);
void add_filters_command(CLI::App& app);
void add_compare_command(CLI::App& app);
void add_fit_command(CLI::App& app);
void add_devices_command(CLI::App& app);
void add_new_command(CLI::App& app);
void add_import_command(CLI::App& app);
void add_check_command(CLI::App& app);
void add_debug_command(CLI::App& app);
void add_tune_command(CLI::App& app);
void add_export_command(CLI::App& app);
void add_capture_command(CLI::App& app);
void add_replay_command(CLI::App& app);
void add_completion_command(CLI::App& app);
void add_man_page_command(CLI::App& app);
void add_viewer_command(CLI::App& app);

/// In the order of --help, the man page and completion, which all follow from these. The viewer comes last.
inline constexpr std::array command_adders{add_run_command,        add_bench_command,    add_explain_command,
                                           add_filters_command,    add_compare_command,  add_fit_command,
                                           add_devices_command,    add_new_command,      add_import_command,
                                           add_check_command,      add_debug_command,    add_tune_command,
                                           add_export_command,     add_capture_command,  add_replay_command,
                                           add_completion_command, add_man_page_command, add_viewer_command};

}  // namespace klens
