#include "analysis/fit.hpp"

#include <fmt/format.h>

#include <cmath>

namespace klens {
namespace {

/// Each trial retraces the search, so their number must stay modest.
constexpr std::size_t most_trials = 2000;

std::vector<double> numbers_in(const std::vector<Value>& values) {
    std::vector<double> numbers;
    for (const Value& value : values)
        numbers.insert(numbers.end(), value.numbers.begin(), value.numbers.end());
    return numbers;
}

}  // namespace

Fit::Fit(Stage start, std::set<std::string> fixed, FitOptions options)
    : start_(std::move(start)), fixed_(std::move(fixed)), options_(options) {
    choose_next();
}

Merit Fit::merit(const Trial& trial) const {
    if (!trial.error.empty()) return {HUGE_VAL, -HUGE_VAL};
    // In steps of 10%, so that noise in the times does not lead the search on.
    const double excess =
        trial.rejected ? std::ceil(std::log(trial.time / options_.most_time.value()) / std::log(1.1)) : 0;
    return {excess, merit_of(trial.scores, options_.metric)};
}

void Fit::add(Trial trial, Milliseconds took) {
    spent_ += took;
    if (trial.scores && !score_of(*trial.scores, options_.metric))
        trial.error = "SSIM needs 11x11 pixels or more";
    trial.rejected = !trial.error.empty() || (options_.most_time && trial.time > *options_.most_time);
    const auto [entry, is_new] = by_numbers_.try_emplace(numbers_in(trial.stage.values), trials_.size());
    if (is_new) trials_.emplace_back();
    trials_[entry->second] = std::move(trial);
    if (!searching_) confirmed_.insert(entry->second);
    choose_next();
}

void Fit::choose_next() {
    wanted_.reset();
    if (searching_) {
        const MeritLookup tried = [this](const std::vector<Value>& values) -> std::optional<Merit> {
            const auto found = by_numbers_.find(numbers_in(values));
            return found == by_numbers_.end() ? std::nullopt : std::optional(merit(trials_[found->second]));
        };
        const auto values =
            next_settings(start_, fixed_, tried, options_.metric == Metric::Psnr ? 1e-3 : 1e-5);
        cut_short_ =
            values && !trials_.empty() && (spent_ >= options_.budget || trials_.size() >= most_trials);
        searching_ = values && !cut_short_;
        if (searching_) {
            Stage stage = start_;
            stage.values = *values;
            wanted_ = {chain_summary({stage}), stage, options_.metric == Metric::Flip, !options_.most_time};
            return;
        }
    }
    // Its full timing may miss the limit, and then the next best has its turn.
    const Trial* leader = best();
    if (leader != nullptr && !confirmed_.contains(leader - trials_.data()))
        wanted_ = {leader->label, leader->stage};
}

const Trial* Fit::best() const {
    const Trial* leader = nullptr;
    for (const Trial& trial : trials_) {
        if (!trial.rejected && (leader == nullptr || merit(trial).beats(merit(*leader)))) leader = &trial;
    }
    return leader;
}

std::string Fit::failure() const {
    const Trial& fastest = *std::ranges::min_element(
        trials_, {}, [](const Trial& trial) { return std::pair(!trial.error.empty(), trial.time); });
    if (!fastest.error.empty()) return fastest.error;
    return fmt::format("no setting of {} ran within {:g} ms; the fastest tried, {}, took {:.3f} ms",
                       start_.filter->name, options_.most_time.value().count(), fastest.label,
                       fastest.time.count());
}

double Fit::progress() const {
    return wanted_ && spent_ < options_.budget ? spent_ / options_.budget : 1;
}

std::vector<std::size_t> pareto_front(std::span<const Trial> trials,
                                      const std::function<double(const Trial&)>& merit) {
    std::vector<std::size_t> order;
    for (std::size_t i = 0; i < trials.size(); ++i) {
        if (trials[i].error.empty()) order.push_back(i);
    }
    std::ranges::sort(order, {}, [&](std::size_t i) { return std::pair(trials[i].time, -merit(trials[i])); });
    std::vector<std::size_t> front;
    for (const std::size_t i : order) {
        if (front.empty() || merit(trials[i]) > merit(trials[front.back()])) front.push_back(i);
    }
    return front;
}

}  // namespace klens
