#include "analysis/fit.hpp"

#include <fmt/format.h>

#include "catch.hpp"
#include "filter/slider.hpp"
#include "image/samples.hpp"
#include "support/fixtures.hpp"

namespace klens::test {
namespace {

/// Carries a fit out with no device. `judge` gives the PSNR and the time.
Fit fitted(const Stage& start, const std::set<std::string>& fixed, FitOptions options,
           const std::function<std::pair<double, double>(const Stage&)>& judge) {
    Fit fit(start, fixed, options);
    while (const std::optional<Candidate> wanted = fit.wanted()) {
        const auto [decibels, ms] = judge(wanted->stage);
        fit.add({.label = wanted->label,
                 .stage = wanted->stage,
                 .time = Milliseconds(ms),
                 .scores = Metrics{decibels}},
                Milliseconds(ms));
    }
    return fit;
}

}  // namespace

TEST_CASE("a fit comes within 0.05 dB of an exhaustive search, with a tenth of its runs",
          "[analysis][slow]") {
    Runner runner(test_context());
    const double noise = GENERATE(0.03, 0.1);
    const Image clean = cropped(portrait(), {160, 80, 96, 80});
    runner.load(runner.apply(clean, chain_of({fmt::format("noise:amount={}", noise)})));
    // The general kernel serves every radius with one build.
    const auto score = [&](const Stage& stage) {
        runner.run({stage}, {.interactive = true});
        return difference_between(clean, runner.result()).rms;
    };
    Stage stage = parse_spec("bilateral");
    const Fit fit = fitted(
        stage, {}, {}, [&](const Stage& tried) { return std::pair(-20 * std::log10(score(tried)), 0.0); });

    double least = 1;
    constexpr int runs = 2 * 6 * 12 * 25;
    for (int i = 0; i < runs; ++i) {
        const std::array<double, 6> radii{1, 2, 3, 4, 6, 9};
        const int space = i / 6 % 12;
        const int range = i / 72 % 25 + 1;
        stage.values = {radii.at(i % 6), slider_value(stage.filter->parameters[1], 0.25 + 0.04 * space),
                        range * noise / 4, i < runs / 2 ? 0.0 : 1.0};
        least = std::min(least, score(stage));
    }
    const double found = fit.best()->scores.value().psnr.value();
    fmt::print("{}: {:.3f} dB in {} runs, against {:.3f} dB in {}\n", fit.best()->label, found,
               fit.trials().size(), -20 * std::log10(least), runs);
    CHECK(found > -20 * std::log10(least) - 0.05);
    CHECK(fit.trials().size() <= runs / 10);
}

TEST_CASE("a fit keeps what is fixed, and stays within its time limit and its budget", "[analysis]") {
    // Each step of the radius gains, and costs a millisecond. The best range depends on the mode.
    const auto judge = [](const Stage& stage) {
        const double range = stage.values[2][0];
        const double by_range =
            stage.values[3][0] == 0 ? -10 * std::abs(range - 0.1) : 1 - 10 * std::abs(range - 0.7);
        return std::pair(stage.values[0][0] - std::abs(stage.values[1][0] - 9) + by_range,
                         stage.values[0][0]);
    };
    const Stage start = parse_spec("bilateral:sigma_space=2");
    CHECK(fitted(start, {"sigma_space"}, {}, judge).best()->label ==
          "bilateral:radius=32,sigma_space=2,sigma_range=0.7,mode=channel");
    CHECK(fitted(start, {}, {.most_time = Milliseconds(3.5)}, judge).best()->stage.values[0] == Value(3));

    const Fit hurried = fitted(start, {}, {.budget = Milliseconds(12)}, judge);
    CHECK((hurried.was_cut_short() && hurried.trials().size() == 3));
    const Fit hopeless = fitted(start, {"radius"}, {.most_time = Milliseconds(1)}, judge);
    CHECK(hopeless.best() == nullptr);
    CHECK_THAT(hopeless.failure(), MENTIONS("within 1 ms") && MENTIONS("took 5.000 ms"));
    CHECK(fitted(parse_spec("invert"), {}, {}, [](const Stage&) { return std::pair(1.0, 1.0); })
              .trials()
              .size() == 1);
}

TEST_CASE("the front has the trials that nothing beats in both time and score", "[analysis]") {
    std::vector<Trial> trials;
    for (const auto& [ms, decibels] : {std::pair(5, 30), std::pair(1, 20), std::pair(3, 19), std::pair(5, 31),
                                       std::pair(9, 31), std::pair(2, 99)})
        trials.push_back({.time = Milliseconds(ms), .scores = Metrics{decibels}});
    trials.back().error = "it crashed";
    CHECK(pareto_front(trials, [](const Trial& trial) { return merit_of(trial.scores, Metric::Psnr); }) ==
          std::vector<std::size_t>{1, 3});
}

}  // namespace klens::test
