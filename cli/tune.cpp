#include <fmt/format.h>

#include "analysis/tuner.hpp"
#include "commands.hpp"
#include "image/decode.hpp"
#include "recording_flags.hpp"
#include "support/os.hpp"

namespace klens {
namespace {

struct TuneArguments {
    std::string input;
    ChainFlags chain;
    DeviceFlags device;
    LaunchFlags launches;
    double budget_seconds = TunerOptions{}.budget.count();
    MaxDiffFlag max_diff;
    MaxFlipFlag max_flip;
    std::optional<TimeLimit> timeout;
    std::int64_t frames = 1;
    bool forget = false;
    bool json = false;
};

void print_progress(const Tuner& tuner) {
    const Trial& trial = tuner.trials().back();
    std::string remark =
        tuner.best() != 0 && tuner.best() + 1 == tuner.trials().size() ? "  best so far" : "";
    if (trial.rejected)
        remark = "  rejected: " + (trial.error.empty() ? trial.difference.text() : trial.error);
    if (trial.scores) remark += fmt::format("  FLIP {:.4g}", trial.scores->flip.value());
    fmt::print(stderr, "{:3.0f}% {:>13}  {}{}\n", 100 * tuner.progress(),
               trial.error.empty() ? fmt::format("{:.3f} ms", trial.time.count()) : "", trial.label, remark);
}

Json tuner_json(const Tuner& tuner, const std::string& conclusion) {
    Json trials = Json::array();
    for (const Trial& trial : tuner.trials()) {
        Json& entry = trials.emplace_back(tuning_to_json(trial.stage.tuning.value()));
        entry["rejected"] = trial.rejected;
        entry.update(trial.error.empty()
                         ? Json{{"ms", trial.time.count()}, {"max_diff", trial.difference.largest}}
                         : Json{{"error", trial.error}});
        if (trial.scores) entry["flip"] = trial.scores->flip.value();
    }
    const bool won = tuner.best() != 0;
    return {{"name", tuner.trials()[0].stage.filter->name},
            {"winner", won ? tuning_to_json(tuner.trials()[tuner.best()].stage.tuning.value()) : Json()},
            {"speedup", won ? tuner.verdict().value().speedup.ratio : 1.0},
            {"message", conclusion},
            {"trials", trials}};
}

void tune(const TuneArguments& arguments) {
    const Chain from_start = applied_stages(arguments.chain.read());
    const Chain chain = at_frame(from_start, {arguments.frames - 1});
    if (chain.empty()) throw UsageError("name a filter to tune, as in: klens tune photo.jpg -f mine.cl");
    const TunerOptions options{std::chrono::duration<double>(arguments.budget_seconds),
                               arguments.max_diff.limit().value_or(arguments.max_flip.limit() ? HUGE_VAL : 0),
                               arguments.max_flip.limit()};
    const Image picture = arguments.forget ? Image() : load_image(arguments.input);
    if (!arguments.forget) {
        const Depth depth = result_shape(chain, {picture.size(), picture.depth()}, Form::Gpu).depth;
        arguments.max_diff.warn_if_unreachable(depth, depth);
    }
    Context context = arguments.device.open();
    context.options.cache_directory
        .reset();  // Most builds will lose, and PoCL would compile each again to store it.
    TuningBook book(context);
    const auto kernels = std::make_shared<KernelCache>(context);
    const Moment moment =
        arguments.forget ? Moment{} : advance_still(kernels, picture, from_start, arguments.frames - 1);
    Json filters = Json::array();
    for (auto stage = chain.begin(); stage != chain.end(); ++stage) {
        const std::string& name = stage->filter->name;
        std::string conclusion;
        if (arguments.forget) {
            conclusion =
                book.forget(*stage->filter) ? "Its tuning is forgotten." : "It has no tuning on this device.";
            filters.push_back({{"name", name}, {"message", conclusion}});
        } else {
            fmt::print(stderr, "Tuning {} on {}, for up to {:g} s\n", name, context.device.name,
                       arguments.budget_seconds);
            StageBenchmark benchmark(kernels, picture, {chain.begin(), stage}, {}, moment);
            Tuner tuner(*stage, options, book.remembered(*stage->filter));
            for (std::size_t shown = 0; tuner.step(benchmark); shown = tuner.trials().size()) {
                if (tuner.trials().size() != shown) print_progress(tuner);
            }
            conclusion = tuner.conclude(book);
            filters.push_back(tuner_json(tuner, conclusion));
        }
        if (!arguments.json) fmt::print("{}: {}\n", name, conclusion);
    }
    if (arguments.json) print_json({{"device", context.device.name}, {"filters", filters}});
}

}  // namespace

void add_tune_command(CLI::App& app) {
    const auto arguments = std::make_shared<TuneArguments>();
    CLI::App& command =
        *app.add_subcommand("tune", "Find and remember a filter's fastest work-groups and constants");
    const CLI::Option* image =
        command
            .add_option("IMAGE", arguments->input, "A picture of the size that you care about, or a capture")
            ->type_name("");
    arguments->chain.add_to(command);
    add_seconds_option(command, "--budget", arguments->budget_seconds, "How long to search for each filter");
    arguments->max_diff.add_to(command, "Accept pixels that differ by this much, as in 1/255");
    arguments->max_flip.add_to(command, "Accept a mean FLIP up to this; with --max-diff, both must hold");
    add_frames_option(command, arguments->frames, "Tune on the last of N frames, for filters that remember");
    arguments->launches.add_to(command);
    add_timeout_option(command, arguments->timeout);
    command.add_flag("--forget", arguments->forget, "Run the filter as written from now on");
    arguments->device.add_to(command);
    add_json_flag(command, arguments->json);
    add_examples(command, {"klens tune photo.jpg -f mine.cl --budget 2", "klens tune -f mine.cl --forget"});
    command.callback([arguments, image, &command] {
        steady_cpu_timings();
        if (image->empty() && !arguments->forget) throw CLI::RequiredError("IMAGE");
        const bool is_capture = LaunchFlags::apply_to(command, arguments->input, {"--budget", "--max-diff"});
        arguments->device.in_worker(
            arguments->timeout.value_or(limit_for_budget(arguments->budget_seconds)), [&] {
                if (!is_capture) return tune(*arguments);
                tune_launches(arguments->launches.open(arguments->input), arguments->device,
                              arguments->budget_seconds, arguments->max_diff.limit(), arguments->json);
            });
    });
}

}  // namespace klens
