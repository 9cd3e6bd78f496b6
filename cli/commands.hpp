#pragma once

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include "device/context.hpp"

namespace klens {

// Each adds its options to `app`, with a callback that does the work. One file holds each.
void add_viewer_command(CLI::App& app);
void add_run_command(CLI::App& app);
void add_filters_command(CLI::App& app);
void add_devices_command(CLI::App& app);
void add_bench_command(CLI::App& app);

/// `--device` and `--form`.
struct DeviceFlags {
    std::string device;
    std::string form;

    void add_to(CLI::App& command);
    [[nodiscard]] ContextOptions context_options() const;
    /// The fastest of the devices that `--device` names.
    [[nodiscard]] Context open() const;
};

/// `-f`, which may be repeated.
CLI::Option* add_filter_option(CLI::App& command, std::vector<std::string>& specs);
void add_json_flag(CLI::App& command, bool& json);

using Json = nlohmann::ordered_json;
void print_json(const Json& json);

}  // namespace klens
