#include "flags.hpp"

#include <fmt/format.h>

#include "analysis/device_choice.hpp"
#include "graph/graph_text.hpp"
#include "graph/preset.hpp"
#include "graph/wiring.hpp"
#include "image/allocation.hpp"
#include "image/encode.hpp"
#include "klens/error.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

Rect parse_region(std::string_view text) {
    std::vector<int> numbers;
    const std::vector<std::string_view> parts = split(text, ',');
    for (const std::string_view part : parts) {
        const double number = parse_number(part).value_or(-1);
        if (number >= 0 && number <= 1e9 && number == std::floor(number))
            numbers.push_back(static_cast<int>(number));
    }
    if (parts.size() != 4 || numbers.size() != 4 || numbers[2] == 0 || numbers[3] == 0)
        throw UsageError(
            fmt::format("--region takes X,Y,WIDTH,HEIGHT in pixels, as in 100,50,64,64, not '{}'", text));
    return {numbers[0], numbers[1], numbers[2], numbers[3]};
}

double parse_seconds(std::string_view flag, std::string_view text) {
    const double seconds = parse_number(text).value_or(0);
    if (seconds < 0.1 || seconds > 1e6)
        throw UsageError(fmt::format("{} takes 0.1 to a million seconds, not '{}'", flag, text));
    return seconds;
}

}  // namespace

void DeviceFlags::add_to(CLI::App& command) {
    command.add_option("--device", device, "An index from 'klens devices', gpu, cpu, or part of a name")
        ->type_name("DEVICE");
    command.add_option("--form", form, "Compile kernels as for this kind of device, whichever runs them")
        ->check(CLI::IsMember({"auto", "gpu", "cpu", "gpu-buffers"}))
        ->type_name("FORM");
    command.add_flag("--native-images", native_images,
                     "On PoCL, give image2d_t kernels the driver's images instead of faster buffers");
}

ContextOptions DeviceFlags::context_options() const {
    ContextOptions options = user_context_options();
    if (worker != nullptr) options.activity = &worker->board();
    options.native_images = native_images;
    if (const auto* named = std::ranges::find(form_names, form); named != form_names.end())
        options.form = static_cast<Form>(named - form_names.begin());
    return options;
}

Context DeviceFlags::open() const {
    return open_fastest(device, context_options());
}

void DeviceFlags::in_worker(const std::optional<TimeLimit>& limit, const std::function<void()>& command) {
    run_in_worker(limit, [&](CommandWorker& own) {
        worker = &own;
        command();
    });
}

void ChainFlags::add_to(CLI::App& command) {
    command
        .add_option(
            "-f,--filter", specs,
            "NAME, FILE.cl, FILE.launch or a preset, then optionally :name=value,... Repeat it for a chain")
        ->type_name("SPEC")
        ->allow_extra_args(false);
    add_graph_option(command, graph);
    command.add_option("--preset", preset, "A chain or graph saved by the viewer; --graph and -f add to it")
        ->type_name("FILE");
    command.add_flag("--linear", linear, "Run the filters in linear light");
    kernels.add_to(command);
}

Chain ChainFlags::read(BrokenFiles broken) const {
    Chain chain = preset.empty() ? Chain{} : load_preset(preset, BrokenFiles::Refuse, kernels.setup);
    check_chain_length(chain.size() + specs.size());
    if (kernels.strict) broken = BrokenFiles::Refuse;
    if (graph)
        chain = chain.empty() ? parse_graph(*graph, kernels.setup, broken)
                              : followed_by(chain, parse_graph(*graph, kernels.setup, broken));
    for (const std::string& spec : specs) chain = with_spec(std::move(chain), spec, kernels.setup, broken);
    set_linear(chain, linear || is_linear(chain));
    kernels.review(chain);
    return chain;
}

void RawFlags::add_to(CLI::App& command) {
    std::vector<std::string> names;
    for (const RawLayout& layout : raw_layouts()) names.emplace_back(layout.name);
    command.add_option("--out-format", out_format, "Make a raw frame: " + join(names))->type_name("LAYOUT");
    add_choice(command, "--matrix", matrix, {"bt601", "bt709", "bt2020"}, "Of YUV frames; bt601 by default");
    add_choice(command, "--range", range, {"full", "limited"}, "Of YUV frames; full by default");
}

std::optional<RawFormat> RawFlags::format(const std::string& layout) const {
    if (layout.empty()) return std::nullopt;
    return RawFormat{raw_layout(layout), matrix, range};
}

Size parse_size(std::string_view text, std::string_view flag) {
    const std::string lower = lowercase(text);
    const std::vector<std::string_view> sides = split(lower, 'x');
    const double width = parse_number(sides.front()).value_or(0);
    const double height = parse_number(sides.back()).value_or(0);
    if (sides.size() != 2 || width < 1 || height < 1 || width != std::floor(width) ||
        height != std::floor(height))
        throw UsageError(fmt::format("{} must be WIDTHxHEIGHT, as in 1920x1080, not '{}'", flag, text));
    if (width * height > max_pixels)
        throw UsageError(
            fmt::format("{} {} is over the limit of {} megapixels", flag, text, max_pixels / 1'000'000));
    return {static_cast<int>(width), static_cast<int>(height)};
}

CLI::Option& add_threshold_option(CLI::App& command, const std::string& flag, std::string& text,
                                  const std::string& help) {
    const CLI::Validator not_empty(
        [](const std::string& value) { return value.empty() ? "needs a number" : ""; }, "");
    return *command.add_option(flag, text, help)->check(not_empty);
}

std::optional<double> parse_threshold(std::string_view flag, std::string_view text) {
    if (text.empty()) return std::nullopt;
    const std::vector<std::string_view> parts = split(text, '/');
    const std::optional<double> top = parse_number(parts.front());
    const std::optional<double> bottom = parts.size() == 2 ? parse_number(parts.back()) : 1.0;
    if (parts.size() > 2 || !top || !bottom || *top < 0 || *bottom <= 0) {
        throw UsageError(
            fmt::format("{} takes a number from 0 up, or a fraction such as 2/255, not '{}'", flag, text));
    }
    return *top / *bottom;
}

CLI::Option& MaxDiffFlag::add_to(CLI::App& command, const std::string& help) {
    return *add_threshold_option(command, "--max-diff", text, help).type_name("D");
}

std::optional<double> MaxDiffFlag::limit() const {
    const std::optional<double> given = parse_threshold("--max-diff", text);
    return given ? std::optional(*given * (1 + 1e-9)) : std::nullopt;
}

std::optional<std::string> MaxDiffFlag::why_unreachable(Depth a, Depth b) const {
    if (limit() < 1 || a == Depth::F32 || b == Depth::F32) return std::nullopt;
    return fmt::format(
        "--max-diff {0} could never be missed, since the scale ends at 1; did you mean {0}/255?", text);
}

void MaxDiffFlag::warn_if_unreachable(Depth a, Depth b) const {
    if (const auto why = why_unreachable(a, b)) fmt::print(stderr, "klens: warning: {}\n", *why);
}

CLI::Option& MaxFlipFlag::add_to(CLI::App& command, const std::string& help) {
    return *add_threshold_option(command, "--max-flip", text, help).type_name("F");
}

std::optional<double> MaxFlipFlag::limit() const {
    const std::optional<double> given = parse_threshold("--max-flip", text);
    if (given >= 1)
        throw UsageError(fmt::format(
            "--max-flip {} could never be missed, since FLIP ends at 1; 0.01 is hard to see", text));
    return given;
}

std::optional<std::string> MaxFlipFlag::miss(std::optional<double> flip) const {
    if (!limit() || flip <= limit()) return std::nullopt;
    return fmt::format("FLIP {:.4g} is above {}", flip.value(), text);
}

void add_graph_option(CLI::App& command, std::optional<std::string>& graph) {
    command
        .add_option_function<std::string>(
            "--graph", [&graph](const std::string& text) { graph = text; },
            "Filters with labels, as in '[in]gaussian[soft];[in][soft]blend'; -f adds to it")
        ->type_name("GRAPH");
}

void add_frames_option(CLI::App& command, std::int64_t& frames, const std::string& help) {
    command.add_option("--frames", frames, help)
        ->check(CLI::Range(1, 1'000'000).description(""))
        ->type_name("N");
}

void add_region_option(CLI::App& command, std::optional<Rect>& region) {
    command
        .add_option_function<std::string>(
            "--region", [&region](const std::string& text) { region = parse_region(text); },
            "Score only these pixels")
        ->type_name("X,Y,W,H");
}

void add_report_option(CLI::App& command, std::string& report) {
    command.add_option("--report", report, "Write one web page with scores, times and wipes")
        ->type_name("FILE.html");
}

Json scores_json(const Metrics& metrics) {
    const auto number = [](std::optional<double> value) { return value ? Json(*value) : Json(); };
    return {{"psnr", number(metrics.psnr)}, {"ssim", number(metrics.ssim)}, {"flip", number(metrics.flip)}};
}

void add_timeout_option(CLI::App& command, std::optional<TimeLimit>& limit) {
    const auto read = [&limit](const std::string& text) {
        limit = {std::chrono::duration<double>(parse_seconds("--timeout", text)), true, "raise --timeout"};
    };
    command
        .add_option_function<std::string>(
            "--timeout", read, "Fail if one kernel takes longer to build, or to run; no limit by default")
        ->type_name("SECONDS");
}

void check_output(const std::filesystem::path& output, const std::vector<std::string>& inputs,
                  std::string_view remedy) {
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

void check_picture_output(const std::filesystem::path& output, const std::vector<std::string>& inputs) {
    check_output_format(output);
    check_output(output, inputs, "choose another name");
}

void add_spec_argument(CLI::App& command, std::string& spec, bool or_capture) {
    const std::string help = "NAME, FILE.cl or FILE.launch, then optionally :name=value,...";
    command.add_option("SPEC", spec, help + (or_capture ? "; or a capture" : ""))->required()->type_name("");
}

void add_seconds_option(CLI::App& command, const std::string& flag, double& seconds,
                        const std::string& help) {
    const auto read = [flag, &seconds](const std::string& text) { seconds = parse_seconds(flag, text); };
    command.add_option_function<std::string>(flag, read, fmt::format("{}; {:g} by default", help, seconds))
        ->type_name("SECONDS");
}

void add_json_flag(CLI::App& command, bool& json) {
    command.add_flag("--json", json, "Report as JSON");
}

void add_examples(CLI::App& command, const std::vector<std::string>& examples) {
    command.footer("Examples:\n  " + join(examples, "\n  "));
}

void print_json(const Json& json) {
    fmt::print("{}", json_text(json));
}

}  // namespace klens
