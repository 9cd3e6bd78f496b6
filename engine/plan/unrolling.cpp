#include "plan/unrolling.hpp"

#include <fmt/format.h>

#include <set>

namespace klens {
namespace {

/// Enough to bring any picture down to one pixel.
constexpr int most_levels = 30;

Size at_level(Size size, int level) {
    const std::size_t scale = std::size_t{1} << static_cast<unsigned>(level);
    return {static_cast<int>(divide_up(size.width, scale)), static_cast<int>(divide_up(size.height, scale))};
}

class Unroller {
public:
    Unroller(const Filter& filter, const Formula::Variables& variables, Size input)
        : filter_(filter), variables_(variables), input_(input) {}

    void run(Evaluation& evaluation) {
        add_range(0, filter_.passes.size(), 0, {});
        evaluation.passes = std::move(launches_);
        evaluation.pictures = std::move(latest_);
    }

private:
    /// `loop` is the first in Filter::loops that may start here. `place` has the turn and the level.
    void add_range(std::size_t first, std::size_t end, std::size_t loop, const ActivePass& place) {
        while (first < end) {
            while (loop < filter_.loops.size() && filter_.loops[loop].first < first) ++loop;
            if (loop < filter_.loops.size() && filter_.loops[loop].first == first) {
                add_loop(loop, place);
                first = filter_.loops[loop].last.value() + 1;
            } else {
                add_pass(first++, place);
            }
        }
    }

    void add_loop(std::size_t index, ActivePass place) {
        const Loop& loop = filter_.loops[index];
        const int count = count_of(loop, place);
        const auto output_name = [&](const Loop::Swap& swap) {
            return filter_.passes[loop.last.value()].arguments[swap.output].memory_name();
        };
        const std::set<std::string> outer_swaps = swapped_;
        const std::map<std::string, PictureSource> before = latest_;
        const auto input_name = [&](const Loop::Swap& swap) {
            return filter_.passes[loop.first].arguments[swap.input].memory_name();
        };
        for (const Loop::Swap& swap : loop.swaps) {
            // So the output stands for the input after no turn, and at a pyramid's base.
            const PictureSource start = latest(loop.first, swap.input);
            latest_[output_name(swap)] = start;
            if (loop.kind == Loop::Kind::Down) levels_[{output_name(swap), 0}] = start;
        }
        for (int turn = 0; turn < count; ++turn) {
            if (++turns_ > 10 * most_launches) throw too_many();
            place.turn = turn;
            if (loop.kind != Loop::Kind::Repeat)
                place.level = loop.kind == Loop::Kind::Down ? turn + 1 : count - 1 - turn;
            add_range(loop.first, loop.last.value() + 1, index + 1, place);
            for (const Loop::Swap& swap : loop.swaps) {
                latest_[input_name(swap)] = latest_.at(output_name(swap));
                swapped_.insert(input_name(swap));
            }
        }
        swapped_ = outer_swaps;
        for (const Loop::Swap& swap : loop.swaps) {
            if (input_name(swap) == output_name(swap)) continue;
            latest_.erase(input_name(swap));
            if (const auto old = before.find(input_name(swap)); old != before.end()) latest_.insert(*old);
        }
    }

    [[nodiscard]] int count_of(const Loop& loop, const ActivePass& place) const {
        const double count = evaluate(loop.count, place);
        const double most =
            loop.kind == Loop::Kind::Repeat ? static_cast<double>(most_launches) : most_levels;
        if (count < 0 || count > most)
            throw Error(fmt::format(
                "{} can run over 0 to {} {}, but '{}' gives {}", filter_.passes[loop.first].name, most,
                loop.kind == Loop::Kind::Repeat ? "turns" : "levels", loop.count.text(), count));
        return static_cast<int>(count);
    }

    void add_pass(std::size_t index, ActivePass launch) {
        const Pass& pass = filter_.passes[index];
        if (pass.when && evaluate(*pass.when, launch) == 0) return;
        if (launches_.size() == most_launches) throw too_many();
        launch.index = index;
        launch.makes_gray = pass.makes_gray && (*pass.makes_gray)(variables_) != 0;
        launch.size = input_;
        if (pass.size) launch.size = evaluate_size(*pass.size, launch.turn ? with_facts(launch) : variables_);
        launch.size = at_level(launch.size, launch.level.value_or(0));
        for (std::size_t i = 0; i < pass.arguments.size(); ++i)
            launch.sources.push_back(source_for(launch, i));
        for (std::size_t i = 0; i < pass.arguments.size(); ++i) {
            if (!pass.arguments[i].is_output()) continue;
            const std::string name = pass.arguments[i].memory_name();
            latest_[name] = levels_[{name, launch.level.value_or(0)}] = {launches_.size(), index, i};
        }
        launches_.push_back(std::move(launch));
    }

    [[nodiscard]] PictureSource source_for(const ActivePass& launch, std::size_t index) const {
        const Argument& argument = filter_.passes[launch.index].arguments[index];
        const auto* picture = argument.as<gets::Picture>();
        const PictureSource unwritten{std::nullopt, launch.index, index};
        if (picture == nullptr) return unwritten;
        if (!picture->level || picture->parameter) return latest(launch.index, index);
        const double level = evaluate(*picture->level, launch);
        const auto found =
            levels_.find({picture->name, static_cast<int>(std::clamp(level, -1.0, most_levels + 1.0))});
        if (found != levels_.end()) return found->second;
        if (level == 0) return unwritten;
        throw Error(fmt::format("'{}' of {} reads level {} of '{}', which no pass has written", argument.name,
                                launch.name(filter_), level, picture->name));
    }

    [[nodiscard]] PictureSource latest(std::size_t pass, std::size_t argument) const {
        const Argument& reader = filter_.passes[pass].arguments[argument];
        // A picture that the user chooses gives way only to its own loop.
        const bool is_chosen = reader.parameter() && !swapped_.contains(reader.memory_name());
        const auto found = is_chosen ? latest_.end() : latest_.find(reader.memory_name());
        return found != latest_.end() ? found->second : PictureSource{std::nullopt, pass, argument};
    }

    /// A setting's name wins over a loop's.
    [[nodiscard]] Formula::Variables with_facts(const ActivePass& place) const {
        Formula::Variables all = variables_;
        all.merge(place.facts());
        return all;
    }

    [[nodiscard]] double evaluate(const Formula& formula, const ActivePass& place) const {
        return place.turn ? formula(with_facts(place)) : formula(variables_);
    }

    static Error too_many() {
        return Error{fmt::format("with these settings its loops come to over {} launches", most_launches)};
    }

    const Filter& filter_;
    const Formula::Variables& variables_;
    Size input_;
    std::vector<ActivePass> launches_;
    std::size_t turns_ = 0;
    std::map<std::string, PictureSource> latest_;
    std::set<std::string> swapped_;  ///< The inputs that now read an earlier turn.
    std::map<std::pair<std::string, int>, PictureSource> levels_;
};

}  // namespace

void unroll_passes(const Filter& filter, Evaluation& evaluation) {
    Unroller(filter, evaluation.variables, evaluation.input.size).run(evaluation);
}

}  // namespace klens
