#pragma once

#include <CLI/CLI.hpp>

#include "analysis/metric.hpp"
#include "client/supervisor.hpp"
#include "device/context.hpp"
#include "graph/chain.hpp"
#include "image/raw_format.hpp"
#include "kernel_flags.hpp"
#include "support/json.hpp"

// What several subcommands take.
namespace klens {

/// `--device` and `--form`.
struct DeviceFlags {
    std::string device;
    std::string form;
    CommandWorker* worker = nullptr;  ///< Set inside in_worker().
    bool native_images = false;

    void add_to(CLI::App& command);
    [[nodiscard]] ContextOptions context_options() const;
    /// The fastest of the devices that `--device` names.
    [[nodiscard]] Context open() const;
    /// As run_in_worker(). The contexts that these flags give there report their kernels to this process.
    void in_worker(const std::optional<TimeLimit>& limit, const std::function<void()>& command);
};

/// `--preset`, `--graph`, `-f`, `--linear` and the kernel flags.
struct ChainFlags {
    std::string preset;
    std::optional<std::string> graph;
    std::vector<std::string> specs;
    bool linear = false;
    KernelFlags kernels;

    void add_to(CLI::App& command);
    [[nodiscard]] bool given() const { return !preset.empty() || graph || !specs.empty(); }
    /// The preset's stages, then the graph's, then those of `-f`, reviewed. `broken` is as for parse_spec().
    [[nodiscard]] Chain read(BrokenFiles broken = BrokenFiles::Refuse) const;
};

/// `--out-format`, `--matrix` and `--range`.
struct RawFlags {
    std::string out_format;
    ColourMatrix matrix = ColourMatrix::Bt601;
    ColourRange range = ColourRange::Full;

    void add_to(CLI::App& command);
    /// Nothing for an empty name.
    [[nodiscard]] std::optional<RawFormat> format(const std::string& layout) const;
};

/// An option that takes one of `names`, which are in the enum's order.
template <typename Enum>
void add_choice(CLI::App& command, const std::string& flag, Enum& value,
                const std::vector<std::string>& names, const std::string& help) {
    const auto choose = [&value, names](const std::string& name) {
        value = static_cast<Enum>(std::ranges::find(names, name) - names.begin());
    };
    command.add_option_function<std::string>(flag, choose, help)->check(CLI::IsMember(names))->type_name("");
}

/// Reads `WIDTHxHEIGHT`. Throws UsageError, naming `flag`.
Size parse_size(std::string_view text, std::string_view flag);

/// A number, or a fraction such as 2/255. Unset for empty text. Throws UsageError, naming `flag`.
std::optional<double> parse_threshold(std::string_view flag, std::string_view text);
/// For that. It refuses an empty value, which would turn a script's check off.
CLI::Option& add_threshold_option(CLI::App& command, const std::string& flag, std::string& text,
                                  const std::string& help);

/// `--max-diff`, on the 0 to 1 scale.
struct MaxDiffFlag {
    std::string text;

    CLI::Option& add_to(CLI::App& command, const std::string& help);
    /// With room for rounding. Unset if it was not given. Throws UsageError.
    [[nodiscard]] std::optional<double> limit() const;
    [[nodiscard]] bool is_exceeded_by(double difference) const { return limit() && difference > limit(); }
    /// A phrase, if no two pictures of such depths could exceed it.
    [[nodiscard]] std::optional<std::string> why_unreachable(Depth a, Depth b) const;
    void warn_if_unreachable(Depth a, Depth b) const;
};

/// `--max-flip`, for the mean.
struct MaxFlipFlag {
    std::string text;

    CLI::Option& add_to(CLI::App& command, const std::string& help);
    /// Unset if it was not given. Throws UsageError, also for a limit that could never be missed.
    [[nodiscard]] std::optional<double> limit() const;
    /// A phrase, if `flip` is above it.
    [[nodiscard]] std::optional<std::string> miss(std::optional<double> flip) const;
};

void add_graph_option(CLI::App& command, std::optional<std::string>& graph);

/// `--frames`, which is 1 unless it is given.
void add_frames_option(CLI::App& command, std::int64_t& frames, const std::string& help);

/// `--region`.
void add_region_option(CLI::App& command, std::optional<Rect>& region);

/// `--report`.
void add_report_option(CLI::App& command, std::string& report);

/// The keys `psnr`, `ssim` and `flip`.
Json scores_json(const Metrics& metrics);

/// `--timeout`, which has no default.
void add_timeout_option(CLI::App& command, std::optional<TimeLimit>& limit);

/// For a search without that. One run that outlasts the whole budget leaves nothing to search with, and may
/// never end.
inline TimeLimit limit_for_budget(double seconds) {
    return {std::chrono::duration<double>(seconds + 5), false, "raise --budget or --timeout"};
}

/// Finds what would stop a file's write before any time goes into making it. `remedy` is what to
/// tell a user whose output is one of the inputs.
void check_output(const std::filesystem::path& output, const std::vector<std::string>& inputs,
                  std::string_view remedy);
/// The same for a picture, whose name must also give a format.
void check_picture_output(const std::filesystem::path& output, const std::vector<std::string>& inputs);

void add_spec_argument(CLI::App& command, std::string& spec, bool or_capture = false);
/// `seconds` holds the default.
void add_seconds_option(CLI::App& command, const std::string& flag, double& seconds, const std::string& help);
void add_json_flag(CLI::App& command, bool& json);
/// Commands, one a line, for the end of --help and for the man page.
void add_examples(CLI::App& command, const std::vector<std::string>& examples);

void print_json(const Json& json);

}  // namespace klens
