#include "analysis/plot_axis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace klens {

PlotAxis::PlotAxis(std::vector<double> values, bool logarithmic) : logarithmic_(logarithmic) {
    if (logarithmic)
        std::ranges::transform(values, values.begin(), [](double value) { return std::log10(value); });
    std::erase_if(values, [](double value) { return !std::isfinite(value); });
    if (values.empty()) return;
    auto [low, high] = std::ranges::minmax(values);
    if (!logarithmic && low == 0 && high == 0) high = 1;  // An error of 0 gets no negative ticks.
    const double flat = logarithmic ? 0.1 : 0.01 * std::abs(high);
    const double margin = high - low > 1e-6 * std::abs(high) ? 0.08 * (high - low) : flat;
    least_ = low - margin;
    most_ = high + margin;
}

double PlotAxis::place(double value) const {
    const double share = ((logarithmic_ ? std::log10(value) : value) - least_) / (most_ - least_);
    return share > 0 ? std::min(share, 1.0) : 0;
}

std::vector<PlotAxis::Tick> PlotAxis::ticks(double count) const {
    count = std::max(count, 2.0);
    const double low = logarithmic_ ? std::pow(10, least_) : least_;
    const double high = logarithmic_ ? std::pow(10, most_) : most_;
    std::vector<Tick> ticks;
    const auto add = [&](double value) {
        const bool has_room = ticks.empty() || place(value) - ticks.back().place > 0.6 / count;
        if (value >= low && value <= high && has_room)
            ticks.push_back({place(value), fmt::format("{:.6g}", value + 0.0)});
    };
    if (logarithmic_ && most_ - least_ > 0.7) {
        const bool dense = 3 * (most_ - least_) <= count;
        for (auto power = static_cast<int>(std::floor(least_)); power <= most_; ++power) {
            for (const int factor : dense ? std::vector{1, 2, 5} : std::vector{1, 3})
                add(factor * std::pow(10, power));
        }
        return ticks;
    }
    double step = std::pow(10, std::floor(std::log10((high - low) / count)));
    for (const double factor : {2.0, 2.5, 2.0}) step *= (high - low) / step > count + 1 ? factor : 1;
    for (auto i = static_cast<long long>(std::ceil(low / step)); static_cast<double>(i) * step <= high; ++i)
        add(static_cast<double>(i) * step);
    return ticks;
}

PlotAxis time_axis(std::span<const Trial> trials) {
    std::vector<double> times;
    for (const Trial& trial : trials) {
        if (trial.error.empty()) times.push_back(trial.time.count());
    }
    return {times, true};
}

PlotAxis quality_axis(std::span<const Trial> trials, std::size_t shown, const TrialFigure& merit,
                      const TrialFigure& score) {
    std::vector<double> merits;
    for (const Trial& trial : trials) {
        if (trial.error.empty() && std::isfinite(merit(trial))) merits.push_back(merit(trial));
    }
    double least = quantile(merits, 0.25);
    const auto is_unusable = [&](const Trial& trial) { return !std::isfinite(merit(trial)); };
    if (const auto first = trials.first(shown); shown > 1 && std::ranges::none_of(first, is_unusable))
        least = std::max(least, merit(*std::ranges::min_element(first, {}, merit)));
    std::vector<double> scores;
    for (std::size_t i = 0; i < trials.size(); ++i) {
        if (trials[i].error.empty() && (i < shown || merit(trials[i]) >= least))
            scores.push_back(score(trials[i]));
    }
    return {scores, false};
}

std::string axis_title(Metric metric) {
    return fmt::format("{}{} ({} is better)", metric_name(metric), metric == Metric::Psnr ? ", dB" : "",
                       metric == Metric::Flip ? "lower" : "higher");
}

}  // namespace klens
