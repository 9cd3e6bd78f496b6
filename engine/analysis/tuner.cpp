#include "analysis/tuner.hpp"

#include <fmt/format.h>

namespace klens {
namespace {

/// The likeliest first, since a budget may cut the list short.
constexpr std::array<Size, 20> group_shapes{
    {{32, 4}, {16, 16}, {64, 1},  {32, 8}, {8, 8},  {256, 1}, {64, 4}, {16, 4}, {1, 4}, {128, 1},
     {16, 8}, {128, 2}, {32, 16}, {8, 32}, {4, 64}, {1, 128}, {16, 1}, {4, 1},  {2, 2}, {1, 1}}};

}  // namespace

Tuner::Tuner(Stage stage, TunerOptions options, const std::optional<Tuning>& earlier)
    : stage_(std::move(stage)), options_(options), has_earlier_(earlier.has_value()) {
    if (earlier) moves_.push_back(*earlier);
    stage_.tuning = Tuning{};
}

void Tuner::resume(std::vector<Trial> trials, std::size_t best, Milliseconds spent) {
    trials_ = std::move(trials);
    best_ = best;
    spent_ = spent;
}

Trial Tuner::measure(StageBenchmark& benchmark, const Stage& stage) const {
    return make_trial(benchmark, stage.tuning.value().text(), stage, [&](Trial& trial) {
        trial.passes = benchmark.run(stage);
        trial.difference = difference_between(reference_, benchmark.result());
        if (options_.max_flip) trial.scores = benchmark.score({.flip = true});
        trial.rejected = trial.difference.largest > options_.tolerated ||
                         (trial.scores && trial.scores->flip > options_.max_flip);
        trial.time = benchmark.median_time(stage);
    });
}

void Tuner::begin(StageBenchmark& benchmark) {
    std::vector<PassTiming> passes = benchmark.run(stage_);
    reference_ = benchmark.result();
    if (options_.max_flip) benchmark.set_reference(reference_);
    if (trials_.empty()) trials_ = {measure(benchmark, stage_)};
    if (trials_[0].rejected && trials_[0].error.empty()) {
        throw Error(fmt::format("{} cannot be tuned: its pixels differ from run to run ({}). See klens check",
                                stage_.filter->name, trials_[0].difference.text()));
    }
    for (const Tunable& tunable : stage_.filter->tunables) {
        for (const int choice : tunable.choices) moves_.push_back({.constants = {{tunable.name, choice}}});
    }
    std::ranges::sort(passes, std::greater(), &PassTiming::duration);
    for (const PassTiming& pass : passes) {
        // Another shape could take such a kernel outside its local memory.
        if (std::ranges::find(stage_.filter->passes, pass.name, &Pass::name)->knows_groups) continue;
        for (const Size shape : group_shapes) {
            if (shape != pass.group) moves_.push_back({.groups = {{pass.name, shape}}});
        }
    }
}

Stage Tuner::moved(const Move& move) const {
    Stage stage = trials_[best_].stage;
    Tuning& tuning = stage.tuning.value();
    for (const auto& [kernel, shape] : move.groups) tuning.groups[kernel] = shape;
    for (const auto& [name, value] : move.constants) {
        tuning.constants[name] = value;
        const auto declared = std::ranges::find(stage_.filter->tunables, name, &Tunable::name);
        if (declared == stage_.filter->tunables.end() || declared->value == value)
            tuning.constants.erase(name);
    }
    return stage;
}

void Tuner::try_stage(StageBenchmark& benchmark, const Stage& stage) {
    const Tuning& tuning = stage.tuning.value();
    Trial trial = measure(benchmark, stage);
    // A shape that does not divide the picture, or is too large for the kernel, is replaced by another.
    const auto ignored = [&](const PassTiming& pass) {
        return tuning.groups.contains(pass.name) && pass.group != tuning.group_of(pass.name);
    };
    if (std::ranges::any_of(trial.passes, ignored)) return;

    // The machine's pace may have changed since either was timed, so one pair of runs screens it.
    const Stage& best = trials_[best_].stage;
    const auto promising = [&] {
        return trial.time < trials_[best_].time || benchmark.time(stage) < 1.05 * benchmark.time(best);
    };
    if (!trial.rejected && trial.time < 2 * trials_[best_].time && promising() &&
        time_in_turn(benchmark, best, stage, std::chrono::milliseconds(100)).is_faster()) {
        best_ = trials_.size();
        moves_since_gain_ = 0;
    }
    trials_.push_back(std::move(trial));
}

bool Tuner::step(StageBenchmark& benchmark) {
    const Clock::time_point start = Clock::now();
    if (!begun_) {
        begin(benchmark);
        begun_ = true;
    } else if (moves_since_gain_ < moves_.size() &&
               (spent_ < options_.budget || (has_earlier_ && next_ == 0))) {
        const Stage stage = moved(moves_[next_ % moves_.size()]);
        if (std::ranges::count(trials_, stage, &Trial::stage) == 0) try_stage(benchmark, stage);
        ++next_;
        ++moves_since_gain_;
    } else if (!verdict_) {
        // Its first timing may have been disturbed by whatever started the search.
        trials_[0].time = measure(benchmark, stage_).time;
        verdict_ = best_ == 0 ? Verdict{} : compare_versions(benchmark, stage_, trials_[best_].stage);
        if (!verdict_->speedup.is_faster() || verdict_->difference.largest > options_.tolerated) best_ = 0;
    }
    spent_ += Clock::now() - start;
    const std::size_t foreseen = next_ + moves_.size() - std::min(moves_since_gain_, moves_.size()) + 1;
    const double of_moves = static_cast<double>(next_) / static_cast<double>(foreseen);
    const double of_time = spent_ < options_.budget ? spent_ / options_.budget : 1;
    progress_ = std::clamp(std::max(of_moves, of_time), progress_, 0.99);
    return !verdict_;
}

std::string Tuner::conclude(const TuningBook& book) const {
    const std::string unfinished = moves_since_gain_ < moves_.size() ? " The search was cut short." : "";
    if (best_ != 0) {
        book.remember(*stage_.filter, trials_[best_].stage.tuning.value());
        return fmt::format("{} wins: {}. It is remembered for this device.{}", trials_[best_].label,
                           verdict_.value().text(), unfinished);
    }
    const std::string_view forgotten =
        unfinished.empty() && book.forget(*stage_.filter) ? " The earlier tuning is forgotten." : "";
    if (trials_.size() == 1 && unfinished.empty()) {
        return fmt::format(
            "There is nothing to try: no constant has //: @tune(...), and no other work-group shape "
            "suits this kernel at this size.{}",
            forgotten);
    }
    const bool had_rival = verdict_ && verdict_->speedup.pairs != 0;
    const std::string rematch =
        had_rival ? fmt::format(" Run in turn with it, the best trial gave: {}.", verdict_->text()) : "";
    return fmt::format("Nothing beat the filter as written by more than noise.{}{}{}", rematch, forgotten,
                       unfinished);
}

}  // namespace klens
