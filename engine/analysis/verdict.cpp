#include "analysis/verdict.hpp"

#include <fmt/format.h>

#include <cmath>

namespace klens {
namespace {

/// With fewer, not even the range of all ratios holds the true one with 99% confidence.
constexpr std::size_t enough_pairs = 8;

/// How many sorted samples to leave out at each end, so that the rest hold the median with 99% confidence.
std::size_t samples_to_trim(std::size_t count) {
    const auto n = static_cast<double>(count);
    double chance = std::pow(0.5, n);  // Of exactly `trimmed` samples lying below the median.
    double tail = chance;
    for (std::size_t trimmed = 0;; ++trimmed) {
        chance *= (n - static_cast<double>(trimmed)) / static_cast<double>(trimmed + 1);
        tail += chance;
        if (tail > 0.005) return trimmed;
    }
}

}  // namespace

std::string Speedup::text() const {
    const double percent = std::max(std::ceil(100 * margin), 1.0);
    const double factor = std::max(ratio, 1 / ratio);
    if (is_noise)
        return fmt::format("the same speed, within noise (\u00b1{:.0f}%)",
                           std::ceil(percent + 100 * (factor - 1)));
    const int decimals = factor < 1.5 ? 2 : static_cast<int>(factor < 20);
    return fmt::format("{:.{}f}x {} (\u00b1{:.0f}%)", factor, decimals, ratio > 1 ? "faster" : "slower",
                       percent);
}

Speedup speedup_from(const std::vector<Milliseconds>& baseline, const std::vector<Milliseconds>& candidate) {
    constexpr Milliseconds clock_tick{1e-4};
    std::vector<double> logs;
    logs.reserve(baseline.size());
    for (std::size_t i = 0; i < baseline.size(); ++i)
        logs.push_back(std::log((baseline[i] + clock_tick) / (candidate[i] + clock_tick)));
    std::ranges::sort(logs);
    const std::size_t trimmed = samples_to_trim(logs.size());
    const double low = logs.at(trimmed);
    const double high = logs.at(logs.size() - 1 - trimmed);
    const double middle = median(logs);
    // Where code lies in memory is worth a per cent or two, however often it runs.
    const double least = logs.size() < enough_pairs ? std::log(1.15) : std::log(1.02);
    const bool shown = logs.size() < enough_pairs ? low > least || high < -least : low > 0 || high < 0;
    return {.ratio = std::exp(middle),
            .margin = std::expm1(std::max(high - middle, middle - low)),
            .is_noise = !shown || std::abs(middle) < least,
            .baseline = median(baseline),
            .candidate = median(candidate),
            .pairs = logs.size()};
}

Speedup time_in_turn(StageBenchmark& benchmark, const Stage& baseline, const Stage& candidate,
                     Milliseconds budget) {
    return time_in_turn([&] { return benchmark.time(baseline); }, [&] { return benchmark.time(candidate); },
                        budget);
}

Speedup time_in_turn(const std::function<Milliseconds()>& baseline,
                     const std::function<Milliseconds()>& candidate, Milliseconds budget) {
    constexpr std::size_t most_pairs = 200;
    const Clock::time_point start = Clock::now();
    std::vector<Milliseconds> old_times;
    std::vector<Milliseconds> new_times;
    const auto has_more = [&] {
        const std::size_t pairs = old_times.size();
        const Milliseconds spent = Clock::now() - start;
        if (pairs < enough_pairs) return pairs < 3 || spent < std::chrono::seconds(10);
        return pairs < most_pairs &&
               spent < (speedup_from(old_times, new_times).margin > 0.03 ? 6 * budget : budget);
    };
    while (has_more()) {
        // Each goes first as often as the other.
        const bool baseline_first = old_times.size() % 2 == 0;
        if (baseline_first) old_times.push_back(baseline());
        new_times.push_back(candidate());
        if (!baseline_first) old_times.push_back(baseline());
    }
    return speedup_from(old_times, new_times);
}

Verdict compare_versions(StageBenchmark& benchmark, Stage baseline, Stage candidate, bool with_flip) {
    for (Stage* stage : {&baseline, &candidate}) stage->tuning = stage->tuning.value_or(Tuning{});
    benchmark.run(baseline);
    const Image before = benchmark.result();
    benchmark.run(candidate);
    const Difference difference = difference_between(before, benchmark.result());
    std::optional<double> flip;
    if (with_flip) {
        benchmark.set_reference(before);
        flip = difference.same_size ? benchmark.score({.flip = true}).flip : 1;
    }
    return {time_in_turn(benchmark, baseline, candidate, std::chrono::milliseconds(600)), difference, flip};
}

}  // namespace klens
