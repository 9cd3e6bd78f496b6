#pragma once

#include "analysis/metric.hpp"
#include "analysis/parameter_search.hpp"
#include "analysis/trial.hpp"

namespace klens {

struct FitOptions {
    Metric metric = Metric::Psnr;
    /// No new settings are tried after this much work, builds included.
    std::chrono::duration<double> budget{30};
    /// Slower settings are rejected.
    std::optional<Milliseconds> most_time;
};

/// Searches for a stage's best settings. It only asks for trials and takes them in, so they can run anywhere.
class Fit {
public:
    Fit(Stage start, std::set<std::string> fixed, FitOptions options);

    /// Unset at the end, by when the best trial has all its scores and a full timing.
    [[nodiscard]] const std::optional<Candidate>& wanted() const { return wanted_; }
    /// The trial of wanted(), and the time that getting it took.
    void add(Trial trial, Milliseconds took);
    /// Ends the search with what has been found.
    void stop() { options_.budget = {}; }

    [[nodiscard]] const Stage& start() const { return start_; }
    [[nodiscard]] const std::vector<Trial>& trials() const { return trials_; }
    /// Null if all were rejected.
    [[nodiscard]] const Trial* best() const;
    /// Why there is no best.
    [[nodiscard]] std::string failure() const;
    [[nodiscard]] bool was_cut_short() const { return cut_short_; }
    /// Of its budget; 1 at the end.
    [[nodiscard]] double progress() const;

private:
    [[nodiscard]] Merit merit(const Trial& trial) const;
    void choose_next();

    Stage start_;
    std::set<std::string> fixed_;
    FitOptions options_;
    std::vector<Trial> trials_;
    std::map<std::vector<double>, std::size_t> by_numbers_;
    std::set<std::size_t> confirmed_;
    std::optional<Candidate> wanted_;
    Milliseconds spent_{};
    bool searching_ = true;
    bool cut_short_ = false;
};

/// The trials that no other beats in both time and merit, fastest first. Failed ones are left out.
std::vector<std::size_t> pareto_front(std::span<const Trial> trials,
                                      const std::function<double(const Trial&)>& merit);

}  // namespace klens
