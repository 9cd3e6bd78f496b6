#include "analysis/fit.hpp"

#include <fmt/format.h>

#include "analysis/score_report.hpp"
#include "commands.hpp"
#include "graph/graph_text.hpp"
#include "graph/wiring.hpp"
#include "klens/error.hpp"
#include "support/os.hpp"
#include "support/text.hpp"

namespace klens {
namespace {

struct FitArguments {
    std::string input;
    std::string reference;
    std::vector<std::string> specs;
    std::optional<std::string> graph;
    bool each = false;
    Metric metric = Metric::Psnr;
    double budget_seconds = FitOptions{}.budget.count();
    std::string max_ms;
    std::optional<Rect> region;
    std::string report;
    std::optional<TimeLimit> timeout;
    KernelFlags kernels;
    DeviceFlags device;
    bool json = false;
};

Fit start_fit(const Stage& stage, const FitArguments& arguments) {
    FitOptions options{arguments.metric, std::chrono::duration<double>(arguments.budget_seconds)};
    if (const std::optional<double> limit = parse_threshold("--max-ms", arguments.max_ms))
        options.most_time = Milliseconds(*limit);
    return {stage, stage.given, options};
}

void carry_out(Fit& fit, Scorer& scorer, Metric metric) {
    for (std::string shown; fit.wanted();) {
        const Clock::time_point start = Clock::now();
        Trial trial = scorer.score(fit.wanted().value());
        fit.add(std::move(trial), Clock::now() - start);
        const Trial* best = fit.best();
        if (best == nullptr || std::exchange(shown, best->label) == best->label || !errors_go_to_terminal())
            continue;
        fmt::print(stderr, "{:>4} {:>10} {:>10}  {}\n", fit.trials().size(),
                   format_score(best->scores.value(), metric), format_time(best->time), best->label);
    }
}

Json trial_json(const Trial& trial) {
    Json json{{"spec", format_spec(trial.stage)}};
    if (!trial.error.empty()) {
        json["error"] = trial.error;
        return json;
    }
    json.update(scores_json(trial.scores.value()));
    json["kernel_ms"] = trial.time.count();
    return json;
}

Json fit_json(const Fit& fit, Metric metric) {
    const Trial* best = fit.best();
    Json json = trial_json(best != nullptr ? *best : Trial{.stage = fit.start(), .error = fit.failure()});
    json["runs"] = fit.trials().size();
    json["cut_short"] = fit.was_cut_short();
    const auto front =
        pareto_front(fit.trials(), [metric](const Trial& trial) { return merit_of(trial.scores, metric); });
    for (std::size_t i = 0; i < fit.trials().size(); ++i)
        json["candidates"].emplace_back(trial_json(fit.trials()[i]))["front"] =
            std::ranges::count(front, i) != 0;
    return json;
}

void print_fits(const std::vector<Fit>& fits, const FitArguments& arguments, const Context& context) {
    if (arguments.json) {
        Json json{{"device", context.device.name}, {"metric", lowercase(metric_name(arguments.metric))}};
        json.update(fit_json(fits.front(), arguments.metric));
        for (std::size_t i = 0; arguments.each && i < fits.size(); ++i)
            json["ranking"].push_back(fit_json(fits[i], arguments.metric));
        print_json(json);
        return;
    }
    fmt::print("{:>9} {:>7} {:>7} {:>10} {:>5}  {}\n", "PSNR", "SSIM", "FLIP", "time", "runs", "spec");
    for (const Fit& fit : fits) {
        const Trial* best = fit.best();
        if (best == nullptr) {
            fmt::print("{:>42}  {}: {}\n", "failed", fit.start().filter->name, fit.failure());
            continue;
        }
        const Metrics& scores = best->scores.value();
        fmt::print("{:>9} {:>7} {:>7} {:>10} {:>5}  {}{}\n", format_score(scores, Metric::Psnr),
                   format_score(scores, Metric::Ssim), format_score(scores, Metric::Flip),
                   format_time(best->time), fit.trials().size(), shell_word(format_spec(best->stage)),
                   fit.was_cut_short() ? "  (cut short; raise --budget)" : "");
    }
}

void write_fit_report(const std::vector<Fit>& fits, const ScoringSetup& setup, const FitArguments& arguments,
                      const std::shared_ptr<KernelCache>& kernels) {
    const auto name_of_file = [](const std::filesystem::path& path) { return path.filename().string(); };
    ScoreReport report{.title = "Filters on " + name_of_file(arguments.input),
                       .reference = name_of_file(arguments.reference),
                       .region = arguments.region,
                       .metric = arguments.metric};
    std::vector<View> views(fits.size() + 1, {setup.picture, setup.before});
    for (std::size_t i = 0; i < fits.size(); ++i) {
        const Trial* best = fits[i].best();
        const std::string& name = fits[i].start().filter->name;
        report.rows.push_back(best != nullptr ? ScoreRow{name, best->label, best->scores, best->time}
                                              : ScoreRow{.label = name, .error = fits[i].failure()});
        if (best != nullptr) views[i].chain.push_back(best->stage);
        report.candidates.insert(report.candidates.end(), fits[i].trials().begin(), fits[i].trials().end());
    }
    report.rows.push_back({"The input"});
    complete_report(report, setup.reference.value(), views, kernels);
    write_file(arguments.report, report_html(std::move(report)));
}

void fit_filters(const FitArguments& arguments) {
    if (!arguments.report.empty())
        check_output(arguments.report, {arguments.input, arguments.reference}, "choose another name");
    check_chain_length(arguments.specs.size());
    const auto setup = std::make_shared<ScoringSetup>(ScoringSetup{.region = arguments.region});
    std::vector<Fit> fits;
    const HostSetup& given = arguments.kernels.setup;
    Chain stages = arguments.graph ? applied_stages(parse_graph(*arguments.graph, given)) : Chain();
    const std::size_t in_graph = stages.size();
    for (const std::string& spec : arguments.specs)
        stages = arguments.each ? followed_by(std::move(stages), parse_spec(spec, given))
                                : with_spec(std::move(stages), spec, given);
    if (stages.empty()) throw UsageError("name a filter to fit, with -f");
    if (arguments.each && arguments.specs.empty())
        throw UsageError(
            "--each fits each -f in turn, after the graph; give some, or drop --each to fit the graph's last "
            "stage");
    arguments.kernels.review(stages);
    const std::size_t first = arguments.each ? in_graph : stages.size() - 1;
    setup->before.assign(stages.begin(), stages.begin() + static_cast<std::ptrdiff_t>(first));
    for (std::size_t i = first; i < stages.size(); ++i) {
        stages[i].wires = stages[first].wires;
        fits.push_back(start_fit(stages[i], arguments));
    }
    setup->picture = std::make_shared<const Image>(load_image(arguments.input));
    setup->reference = {std::make_shared<const Image>(load_image(arguments.reference))};

    Context context = arguments.device.open();
    context.options.cache_directory
        .reset();  // Most builds will lose, and PoCL would compile each again to store it.
    const auto kernels = std::make_shared<KernelCache>(context);
    Scorer scorer(setup, kernels);
    for (Fit& one : fits) carry_out(one, scorer, arguments.metric);
    std::ranges::stable_sort(fits, std::greater(), [&](const Fit& one) {
        return one.best() != nullptr ? merit_of(one.best()->scores, arguments.metric) : -HUGE_VAL;
    });
    if (fits.front().best() == nullptr) throw Error(fits.front().failure());
    print_fits(fits, arguments, context);
    std::fflush(stdout);
    if (!arguments.report.empty()) write_fit_report(fits, *setup, arguments, kernels);
}

}  // namespace

void add_fit_command(CLI::App& app) {
    const auto arguments = std::make_shared<FitArguments>();
    CLI::App& command =
        *app.add_subcommand("fit", "Find the settings that bring a picture closest to a reference");
    command.add_option("IMAGE", arguments->input, "The picture to filter")->required()->type_name("");
    command.add_option("--reference", arguments->reference, "What the result should look like")
        ->required()
        ->type_name("FILE");
    command
        .add_option("-f,--filter", arguments->specs,
                    "The filter; what its SPEC sets stays fixed. Earlier ones prepare its input")
        ->type_name("SPEC")
        ->allow_extra_args(false);
    add_graph_option(command, arguments->graph);
    command.add_flag("--each", arguments->each, "Fit each filter on its own, and rank them");
    add_choice(command, "--metric", arguments->metric, {"psnr", "ssim", "flip"},
               "What to make best; psnr by default");
    add_seconds_option(command, "--budget", arguments->budget_seconds, "How long to search for each filter");
    add_threshold_option(command, "--max-ms", arguments->max_ms, "Reject settings whose kernels take longer")
        .type_name("MS");
    add_region_option(command, arguments->region);
    add_report_option(command, arguments->report);
    add_timeout_option(command, arguments->timeout);
    arguments->kernels.add_to(command);
    arguments->device.add_to(command);
    add_json_flag(command, arguments->json);
    add_examples(command,
                 {"klens fit photo.jpg --reference photo.jpg -f noise -f gaussian --budget 1",
                  "klens fit a.png --reference b.png --each -f box -f median --budget 1 --report best.html"});
    command.callback([arguments] {
        arguments->device.in_worker(arguments->timeout.value_or(limit_for_budget(arguments->budget_seconds)),
                                    [&] { fit_filters(*arguments); });
    });
}

}  // namespace klens
