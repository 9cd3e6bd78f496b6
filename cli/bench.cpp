#include <fmt/format.h>

#include "analysis/benchmark.hpp"
#include "analysis/verdict.hpp"
#include "commands.hpp"
#include "diagnosis.hpp"
#include "image/decode.hpp"
#include "image/pixels.hpp"
#include "klens/error.hpp"
#include "recording_flags.hpp"
#include "support/os.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

struct BenchArguments {
    std::string input;
    std::string size;
    ChainFlags chain;
    DeviceFlags device;
    RawFlags raw;
    LaunchFlags launches;
    std::optional<std::string> against;
    MaxDiffFlag max_diff;
    MaxFlipFlag max_flip;
    std::optional<TimeLimit> timeout;
    int runs = 0;
    std::int64_t frames = 1;
    bool apart = false;
    bool all_devices = false;
    bool json = false;
};

/// Repeating keeps the detail that enlarging would smooth away.
Image repeated_to(const Image& picture, Size size) {
    Image result(size, picture.depth());
    const auto [width, height] = picture.size();
    for (int y = 0; y < size.height; y += height) {
        for (int x = 0; x < size.width; x += width)
            copy_part(picture, 0, 0, result, x, y,
                      {std::min(width, size.width - x), std::min(height, size.height - y)});
    }
    return result;
}

Json benchmark_json(const Benchmark& result, const DeviceSummary& device, const Image& image) {
    Json passes = Json::array();
    for (const Benchmark::PassTimes& pass : result.passes) {
        passes.push_back({{"name", pass.name},
                          {"median_ms", pass.median.count()},
                          {"min_ms", pass.min.count()},
                          {"p95_ms", pass.p95.count()},
                          {"tuned", pass.tuned},
                          {"images_as_buffers", pass.images_as_buffers}});
    }
    return {{"device", device.name},
            {"width", image.size().width},
            {"height", image.size().height},
            {"runs", result.runs},
            {"kernel_ms", result.kernels.count()},
            {"host_ms", result.host.count()},
            {"upload_ms", result.upload.count()},
            {"download_ms", result.download.count()},
            {"times_suspect", result.times_suspect},
            {"passes", passes}};
}

void print_benchmark(const Benchmark& result, const DeviceSummary& device, const Image& image) {
    const auto rate = [&](std::size_t pixels, Milliseconds time) {
        return static_cast<double>(pixels) / time.count() / 1000;
    };
    fmt::print("{}x{} {} on {}, {} runs\n\n", image.size().width, image.size().height,
               depth_name(image.depth()), device.name, result.runs);
    std::size_t names = 22;
    for (const Benchmark::PassTimes& pass : result.passes) names = std::max(names, pass.name.size());
    fmt::print("{:<{}} {:>10} {:>10} {:>10} {:>10}\n", "pass", names, "median ms", "min ms", "p95 ms",
               "Mpixel/s");
    for (const Benchmark::PassTimes& pass : result.passes) {
        fmt::print("{:<{}} {:10.3f} {:10.3f} {:10.3f} {:10.0f}\n", pass.name + (pass.tuned ? " (tuned)" : ""),
                   names, pass.median.count(), pass.min.count(), pass.p95.count(),
                   rate(pass.pixels, pass.median));
    }
    fmt::print("{:<{}} {:10.3f} {:32.0f}\n\n", "all kernels", names, result.kernels.count(),
               rate(image.size().area(), result.kernels));
    fmt::print("By the host's clock: kernels {:.3f} ms, upload {:.3f} ms, download {:.3f} ms\n",
               result.host.count(), result.upload.count(), result.download.count());
    if (std::ranges::any_of(result.passes, &Benchmark::PassTimes::images_as_buffers))
        fmt::print("{}\n", images_as_buffers_note);
    if (result.times_suspect)
        fmt::print("The driver's times disagree with that clock; do not rely on the table.\n");
}

void print_ranking(const std::vector<DeviceBenchmark>& ranking, const Image& image, bool json) {
    Json devices = Json::array();
    if (!json)
        fmt::print("{:>12} {:>12} {:>12}  device (medians by the host's clock; fastest first)\n",
                   "kernels ms", "transfers ms", "together ms");
    for (const DeviceBenchmark& entry : ranking) {
        devices.push_back(entry.result ? benchmark_json(*entry.result, entry.device, image)
                                       : Json{{"device", entry.device.name}, {"error", entry.error}});
        devices.back()["index"] = entry.device.index;
        if (json) continue;
        if (const auto& result = entry.result) {
            fmt::print("{:12.3f} {:12.3f} {:12.3f}  {}  {}\n", result->host.count(),
                       (result->upload + result->download).count(), result->with_transfers().count(),
                       entry.device.index, entry.device.name);
        } else {
            fmt::print("{:>38}  {}  {}: {}\n", "failed", entry.device.index, entry.device.name, entry.error);
        }
    }
    if (json) print_json({{"devices", devices}});
    if (!ranking.front().result) throw Error("the chain runs on no device");
}

/// They are an easily missed cause of other pixels.
void warn_of_unequal_settings(const Stage& candidate, const Stage& baseline) {
    std::vector<std::string> unequal;
    for (std::size_t i = 0; i < candidate.values.size(); ++i) {
        const Parameter& parameter = candidate.filter->parameters[i];
        const std::optional<std::size_t> other = baseline.filter->find_parameter(parameter.name);
        if (!other || baseline.values[*other] == candidate.values[i]) continue;
        unequal.push_back(fmt::format("{} is {} against {}", parameter.name,
                                      parameter.format(candidate.values[i]),
                                      baseline.filter->parameters[*other].format(baseline.values[*other])));
    }
    if (!unequal.empty()) fmt::print(stderr, "The two have different settings: {}\n", join(unequal, "; "));
}

void print_verdict(const BenchArguments& arguments, const Chain& chain, const Image& image) {
    if (chain.empty()) throw UsageError("--against needs a filter to compare; name it with -f");
    Stage baseline = parse_spec(arguments.against.value(), arguments.chain.kernels.setup);
    baseline.take_place_of(chain.back());
    KernelFlags{.strict = arguments.chain.kernels.strict}.review({baseline});
    const Chain before(chain.begin(), chain.end() - 1);
    Chain with_baseline = before;
    with_baseline.push_back(baseline);
    const Shape input{image.size(), image.depth()};
    arguments.max_diff.warn_if_unreachable(result_shape(with_baseline, input, Form::Gpu).depth,
                                           result_shape(chain, input, Form::Gpu).depth);
    const bool with_flip = arguments.max_flip.limit().has_value();
    warn_of_unequal_settings(chain.back(), baseline);
    const Context context = arguments.device.open();
    const auto kernels = std::make_shared<KernelCache>(context);
    const FrameTime frame{arguments.frames - 1};
    StageBenchmark benchmark(kernels, image, at_frame(before, frame), {},
                             advance_still(kernels, image, chain, frame.number));
    const Chain versions = at_frame({baseline, chain.back()}, frame);
    const Verdict verdict = compare_versions(benchmark, versions[0], versions[1], with_flip);
    const Speedup& speedup = verdict.speedup;
    if (arguments.json) {
        print_json({{"device", context.device.name},
                    {"kernel_ms", speedup.candidate.count()},
                    {"against_ms", speedup.baseline.count()},
                    {"runs", speedup.pairs},
                    {"speedup", speedup.ratio},
                    {"margin", speedup.margin},
                    {"noise", speedup.is_noise},
                    {"max_diff", verdict.difference.largest},
                    {"differing_pixels", verdict.difference.pixels},
                    {"flip", verdict.flip ? Json(*verdict.flip) : Json()}});
    } else {
        fmt::print("{}\n{:.3f} ms against {:.3f} ms on {}; medians of {} runs each, taken in turn\n",
                   verdict.text(), speedup.candidate.count(), speedup.baseline.count(), context.device.name,
                   speedup.pairs);
        if (verdict.flip) fmt::print("FLIP {:.4f}\n", *verdict.flip);
    }
    std::fflush(stdout);
    if (arguments.max_diff.is_exceeded_by(verdict.difference.largest))
        throw Error(fmt::format("the pixels differ by more than {}", arguments.max_diff.text));
    if (const auto miss = arguments.max_flip.miss(verdict.flip)) throw Error(*miss);
}

void bench(const BenchArguments& arguments) {
    const Chain chain = applied_stages(arguments.chain.read());
    Image image = load_image(arguments.input);
    if (!arguments.size.empty()) image = repeated_to(image, parse_size(arguments.size, "--size"));
    if (arguments.against) {
        print_verdict(arguments, chain, image);
        return;
    }
    BenchmarkOptions options{.out_format = arguments.raw.format(arguments.raw.out_format),
                             .apart = arguments.apart,
                             .frame = arguments.frames - 1};
    if (arguments.runs != 0) options.runs = arguments.runs;
    if (arguments.all_devices) {
        std::vector<DeviceBenchmark> ranking;
        for (const Device& device : match_devices(list_devices(), arguments.device.device))
            ranking.push_back(
                benchmark_device(device, arguments.device.context_options(), image, chain, options));
        rank_fastest_first(ranking);
        print_ranking(ranking, image, arguments.json);
        return;
    }
    const Context context = arguments.device.open();
    const Benchmark result = run_benchmark(context, image, chain, options);
    if (arguments.json) {
        print_json(benchmark_json(result, context.device.summary(), image));
    } else {
        print_benchmark(result, context.device.summary(), image);
    }
}

}  // namespace

void add_bench_command(CLI::App& app) {
    const auto arguments = std::make_shared<BenchArguments>();
    CLI::App& command =
        *app.add_subcommand("bench", "Time each pass of a chain; with no filter, a plain copy");
    command.add_option("IMAGE", arguments->input, "A picture, sample:portrait, sample:chart, or a capture")
        ->required()
        ->type_name("");
    arguments->chain.add_to(command);
    command.add_option("--size", arguments->size, "Crop or repeat the picture to this size first")
        ->type_name("WxH");
    command.add_option("--runs", arguments->runs, "How many runs to time; by default about a second's worth")
        ->check(CLI::Range(1, 1'000'000));
    add_frames_option(command, arguments->frames, "Time the last of N frames, for filters that remember");
    command.add_flag("--apart", arguments->apart, "Time per-pixel filters one by one, instead of fused");
    command.add_flag("--all-devices", arguments->all_devices,
                     "Find the fastest device for this chain, with and without transfers");
    arguments->raw.add_to(command);
    command
        .add_option_function<std::string>(
            "--against", [arguments](const std::string& spec) { arguments->against = spec; },
            "Compare the last filter's speed and pixels with this one's")
        ->type_name("SPEC")
        ->excludes("--runs", "--all-devices", "--out-format");
    arguments->max_diff.add_to(command, "Exit with status 1 if the two differ by more, as in 0 or 1/255");
    arguments->max_flip.add_to(command, "Exit with status 1 if their mean FLIP is higher").needs("--against");
    arguments->launches.add_to(command);
    add_timeout_option(command, arguments->timeout);
    arguments->device.add_to(command);
    add_json_flag(command, arguments->json);
    add_examples(command, {"klens bench photo.jpg -f bilateral:radius=3",
                           "klens bench photo.jpg -f mine.cl --against old.cl --max-diff 1/255",
                           "klens bench sample:portrait --size 1920x1080 --out-format uyvy --all-devices",
                           "klens bench run.klcap --replace add=add.cl"});
    command.callback([arguments, &command] {
        steady_cpu_timings();
        const bool is_capture = LaunchFlags::apply_to(command, arguments->input, {"--runs", "--max-diff"});
        if (!arguments->max_diff.text.empty() && !arguments->against &&
            arguments->launches.replacements.empty())
            throw CLI::RequiresError("--max-diff", is_capture ? "--replace" : "--against");
        const auto work = [&] {
            if (!is_capture) return bench(*arguments);
            bench_launches(arguments->launches.open(arguments->input), arguments->device, arguments->runs,
                           arguments->max_diff.limit(), arguments->json);
        };
        in_diagnosed_worker(
            arguments->device, arguments->timeout, work,
            is_capture
                ? capture_diagnosis(arguments->device, arguments->input, arguments->launches.replacements)
                : chain_diagnosis(arguments->device, arguments->chain, arguments->input));
    });
}

}  // namespace klens
